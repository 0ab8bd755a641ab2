"""Name-value arguments.

A function declares its options once, in a ``TypedDict`` whose fields are annotated with an
`Option`. Type checkers read that class; `matlab_call` derives from it the parsing, the checks,
the signature and the docstring.
"""

import functools
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from typing import Any, NamedTuple, TypeVar, cast, get_args

from mlcompat.core.errors import NotSupportedError, OptionError
from mlcompat.core.rules import Rule, integer, is_empty, matching
from mlcompat.core.unpacking import warn_of_forgotten_nargout
from mlcompat.core.wording import describe, suggestion

Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    """One name-value argument.

    None and ``[]`` stand for the default. ``alone`` is the value that the name has when it ends
    the call without one, as in ``cvpartition(n, "Leaveout")``.
    """

    default: Any
    rule: Rule
    summary: str
    alone: Any = None

    def check(self, name: str, value: Any) -> Any:
        """Give the converted value, or None where it stands for the default."""
        return None if is_empty(value) else self.rule.check(name, value)


@functools.cache
def declared(options: type) -> Mapping[str, Option]:
    """List the options of a declaration by name."""
    return {name: get_args(hint)[1] for name, hint in options.__annotations__.items()}


def defaults(options: type) -> dict[str, Any]:
    return {name: option.default for name, option in declared(options).items()}


def outputs(nargout: int, *values: Any) -> Any:
    """Return the first output, or the first ``nargout`` as a tuple.

    Returning through this function is what gives a call the warning for a forgotten ``nargout``.
    """
    if type(nargout) is int and nargout == 1:
        warn_of_forgotten_nargout(len(values))
        return values[0]
    count = integer(1, len(values)).check("nargout", nargout)
    return values[0] if count == 1 else values[:count]


def search_outputs(nargout: int | None, result: Any) -> Any:
    """Return a search's result, which unpacks into all its outputs, or else the first few."""
    return result if nargout is None else outputs(nargout, *result)


def at_most_one(options: Mapping[str, Any], names: Iterable[str]) -> str | None:
    """Find which of several options that exclude each other is set."""
    chosen = [name for name in names if options[name] is not None and options[name] is not False]
    if len(chosen) > 1:
        raise OptionError(f"{' and '.join(chosen)} exclude each other; give only one.")
    return chosen[0] if chosen else None


class NameValueParser:
    """Sort one function's arguments into its own parameters and checked options."""

    def __init__(self, function: Callable[..., Any], refused: tuple[str, ...]) -> None:
        self.title = function.__qualname__.removesuffix(".__init__").rpartition(".")[2]
        self.refused = refused
        self.signature = inspect.signature(function)
        *self.own, options = self.signature.parameters.values()
        (self.declaration,) = get_args(options.annotation)
        self.options = declared(self.declaration)
        self.defaults = defaults(self.declaration)
        self.slots = [each for each in self.own if each.kind is Parameter.POSITIONAL_OR_KEYWORD]
        rest = [each.name for each in self.own if each.kind is Parameter.VAR_POSITIONAL]
        self.takes_more_data = rest != ["pairs"]
        self.own_names = {
            each.name.lower(): each.name for each in self.own if each.name not in rest
        }

    def parse(
        self, arguments: tuple[Any, ...], keywords: Mapping[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        start = self._first_pair(arguments)
        named: dict[str, Any] = {}
        for text, value in (*self._pairs(arguments[start:]), *keywords.items()):
            name = self._resolve(text)
            if name in named or any(name == slot.name for slot in self.slots[:start]):
                raise OptionError(f"{self.title} got {name} more than once.")
            named[name] = self.options[name].check(name, value) if name in self.options else value
        return arguments[:start], named

    def _first_pair(self, arguments: tuple[Any, ...]) -> int:
        for position, argument in enumerate(arguments):
            if position >= len(self.slots):
                if isinstance(argument, str) or not self.takes_more_data:
                    return position
            elif isinstance(argument, str) and self._begins_pairs(arguments, position):
                return position
        return len(arguments)

    def _begins_pairs(self, arguments: tuple[Any, ...], position: int) -> bool:
        """Tell whether text is an option's name, where a positional argument could stand."""
        if self.slots[position].default is Parameter.empty or (len(arguments) - position) % 2:
            return False
        if matching(arguments[position], (*self.options, *self.refused)):
            return True
        # What follows the last parameter must be a name; if it is not, this one was misspelled.
        is_last = position == len(self.slots) - 1 and not self.takes_more_data
        return is_last and not isinstance(arguments[position + 1], str)

    def _pairs(self, arguments: tuple[Any, ...]) -> list[tuple[str, Any]]:
        for name in arguments[::2]:
            if not isinstance(name, str):
                raise OptionError(f"{self.title} expected an option's name; got {describe(name)}.")
        if len(arguments) % 2:
            last = self._resolve(arguments[-1])
            if last not in self.options or self.options[last].alone is None:
                raise OptionError(f"{self.title} got the name {last} without a value.")
            arguments = (*arguments, self.options[last].alone)
        return list(zip(arguments[::2], arguments[1::2], strict=True))

    def _resolve(self, text: str) -> str:
        if text in self.options:
            return text
        if text.lower() in self.own_names:
            return self.own_names[text.lower()]
        names = matching(text, (*self.options, *self.refused))
        if not names:
            hint = suggestion(text, self.options)
            raise OptionError(f"{self.title} has no option {text!r}. {hint}")
        if len(names) > 1:
            raise OptionError(f"{text!r} is ambiguous in {self.title}: {' or '.join(names)}?")
        if names[0] in self.refused:
            raise NotSupportedError(f"The option {names[0]} of {self.title} is not supported.")
        return names[0]

    def full_signature(self, with_defaults: bool) -> inspect.Signature:
        keywords = [
            Parameter(
                name,
                Parameter.KEYWORD_ONLY,
                default=self.defaults[name] if with_defaults else ...,
                annotation=get_args(hint)[0],
            )
            for name, hint in self.declaration.__annotations__.items()
        ]
        return self.signature.replace(parameters=[*self.own, *keywords])

    def documented(self, docstring: str | None, with_defaults: bool) -> str:
        section = "Other Parameters\n----------------\n"
        for name, option in self.options.items():
            default = f"; default {option.default!r}" if with_defaults else ""
            section += f"{name} : {option.rule.allowed}{default}\n"
            section += textwrap.indent(option.summary, "    ") + "\n"
        head, title, examples = inspect.cleandoc(docstring or "").partition("Examples\n---")
        return f"{head.rstrip()}\n\n{section}\n{title}{examples}"


def matlab_call(
    refuses: tuple[str, ...] = (), fill_defaults: bool = True, has_defaults: bool = True
) -> Callable[[Function], Function]:
    """Give MATLAB's calling rules to ``def f(..., *pairs, **options: Unpack[Declaration])``.

    The body receives every option, checked, under its declared name; ``pairs`` arrives empty.
    Under any other name the starred parameter collects data, up to the first text argument.

    Parameters
    ----------
    refuses
        Options that MATLAB has and we lack.
    fill_defaults
        If false, the body receives only the options that the caller gave, with None for ``[]``.
    has_defaults
        False where an option that is not given keeps an earlier value, so that help shows none.
    """

    def decorate(function: Function) -> Function:
        parser = NameValueParser(function, refuses)
        filled = parser.defaults if fill_defaults else {}

        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            positional, named = parser.parse(arguments, keywords)
            named |= {
                name: filled[name] for name in named if named[name] is None and name in filled
            }
            return function(*positional, **(filled | named))

        call.__doc__ = parser.documented(function.__doc__, has_defaults)
        vars(call).update(__signature__=parser.full_signature(has_defaults), parser=parser)
        return cast(Function, call)

    return decorate
