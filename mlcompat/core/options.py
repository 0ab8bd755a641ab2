"""Name-value arguments.

A function declares its options once, in a ``TypedDict`` whose fields are annotated with an
`Option`. Type checkers read that class; `matlab_call` derives from it the parsing, the checks,
the signature and the docstring.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar, cast, get_args

from mlcompat.core.errors import OptionError
from mlcompat.core.parser import NameValueParser
from mlcompat.core.rules import Rule, integer, is_empty
from mlcompat.core.unpacking import warn_of_forgotten_nargout

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


class Option(NamedTuple):
    """One name-value argument.

    None and ``[]`` stand for the default. ``alone`` is the value that the name has when it ends
    the call without one, as in ``cvpartition(n, "Leaveout")``. ``formerly`` is an older name of
    MATLAB's, which is accepted too.
    """

    default: Any
    rule: Rule
    summary: str
    alone: Any = None
    formerly: str | None = None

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

    return lambda function: _parsing(
        NameValueParser(function, refuses, {}), function, fill_defaults, has_defaults
    )


def with_options(declaration: type, *methods: str) -> Callable[[Class], Class]:
    """Add options to methods that a class inherits, or give options of theirs another rule."""

    def decorate(cls: Class) -> Class:
        for name in methods:
            method = getattr(cls, name)
            body, added = method.__wrapped__, method.parser.hints | declaration.__annotations__
            setattr(cls, name, _parsing(NameValueParser(body, method.parser.refused, added), body))
        return cls

    return decorate


def _parsing(
    parser: NameValueParser, body: Function, fill_defaults: bool = True, has_defaults: bool = True
) -> Function:
    filled = parser.defaults if fill_defaults else {}

    @functools.wraps(body)
    def call(*arguments: Any, **keywords: Any) -> Any:
        positional, named = parser.parse(arguments, keywords)
        chosen = {k: v for k, v in named.items() if v is not None or k not in filled}
        return body(*positional, **(filled | chosen))

    call.__doc__ = parser.documented(body.__doc__, has_defaults)
    vars(call).update(__signature__=parser.full_signature(has_defaults), parser=parser)
    return cast(Function, call)
