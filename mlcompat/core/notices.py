"""Warnings: given at the user's own line, and once however many folds have the same to say."""

import contextlib
import contextvars
import itertools
import re
import sys
import traceback
import warnings
from collections.abc import Iterator

_held: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("held", default=None)


def warn(message: str) -> None:
    """Warn at the line of the user's code that called us."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    modules = (
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe())
    )
    ours = itertools.takewhile(
        lambda name: str(name).startswith(("mlcompat", "contextlib")), modules
    )
    warnings.warn(message, UserWarning, stacklevel=len(list(ours)) + 1)


@contextlib.contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect our warnings instead of giving them."""
    token = _held.set(held := list[str]())
    try:
        yield held
    finally:
        _held.reset(token)


@contextlib.contextmanager
def warnings_once() -> Iterator[None]:
    """Give only the first of the warnings that differ in nothing but their numbers."""
    try:
        with held_warnings() as held:
            yield
    finally:
        kinds: dict[str, str] = {}
        for message in held:
            kinds.setdefault(re.sub(r"(?<![\w'])-?\d[\d.,]*(e[-+]?\d+)?", "", message), message)
        for message in kinds.values():
            warn(message)
