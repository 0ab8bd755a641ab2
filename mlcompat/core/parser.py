"""The sorting of a call's arguments into positional ones and name-value pairs."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any, get_args

from mlcompat.core.errors import NotSupportedError, OptionError
from mlcompat.core.rules import matching
from mlcompat.core.wording import describe, suggestion


class NameValueParser:
    """Sort one function's arguments into its own parameters and checked options."""

    def __init__(
        self, function: Callable[..., Any], refused: tuple[str, ...], added: Mapping[str, object]
    ) -> None:
        """``added`` holds the annotations of options beyond those that the function declares."""
        self.title = function.__qualname__.removesuffix(".__init__").rpartition(".")[2]
        self.refused = refused
        self.signature = inspect.signature(function)
        *self.own, options = self.signature.parameters.values()
        (declaration,) = get_args(options.annotation)
        self.hints = {**declaration.__annotations__, **added}
        self.options = {name: get_args(hint)[1] for name, hint in self.hints.items()}
        self.defaults = {name: option.default for name, option in self.options.items()}
        self.renamed = {each.formerly: name for name, each in self.options.items() if each.formerly}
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
        if self._meanings(arguments[position]):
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

    def _meanings(self, text: str) -> list[str]:
        names = matching(text, (*self.options, *self.renamed, *self.refused))
        return list(dict.fromkeys(self.renamed.get(name, name) for name in names))

    def _resolve(self, text: str) -> str:
        if text in self.options:
            return text
        if text.lower() in self.own_names:
            return self.own_names[text.lower()]
        names = self._meanings(text)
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
            for name, hint in self.hints.items()
        ]
        return self.signature.replace(parameters=[*self.own, *keywords])

    def documented(self, docstring: str | None, with_defaults: bool) -> str:
        section = "Other Parameters\n----------------\n"
        for name, option in self.options.items():
            default = f"; default {option.default!r}" if with_defaults else ""
            section += f"{name} : {option.rule.allowed}{default}\n"
            older = f" Its older name is {option.formerly}." if option.formerly else ""
            section += textwrap.indent(option.summary + older, "    ") + "\n"
        head, title, examples = inspect.cleandoc(docstring or "").partition("Examples\n---")
        return f"{head.rstrip()}\n\n{section}\n{title}{examples}"
