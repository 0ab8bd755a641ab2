"""The errors that mlcompat raises, and the wording they share."""

import contextlib
import contextvars
import difflib
import itertools
import re
import reprlib
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_held: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("held", default=None)
# Where Linux's control groups, versions 2 and 1, state a container's limit in bytes.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class OptionError(ValueError, TypeError):
    """An argument has an unknown name, or a value that is not allowed."""


class NotSupportedError(OptionError):
    """MATLAB has this feature and mlcompat does not."""


class DataError(ValueError, TypeError):
    """The data cannot be used as given."""


class FileError(ValueError):
    """A file, or text pasted from MATLAB, cannot be read."""


class FitError(ValueError):
    """A fit diverged or went non-finite."""


class FoldError(ValueError):
    """A user's function failed on a fold, or gave a result that does not fit."""


class SizeError(ValueError):
    """A request is past a stated size limit."""


def given(value: Any) -> str:
    """Describe a value briefly, for an error message."""
    shape = getattr(value, "shape", None)
    if not isinstance(shape, tuple):
        return reprlib.repr(value)
    if hasattr(value, "tolist") and value.size <= 6:
        return reprlib.repr(value.tolist())
    return f"{type(value).__name__} of shape {shape}"


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Offer the valid names nearest to a wrong one, or list them if none is near."""
    by_lowercase = {each.lower(): each for each in valid}
    nearest = difflib.get_close_matches(name.lower(), by_lowercase)
    if nearest:
        return "Did you mean " + " or ".join(repr(by_lowercase[each]) for each in nearest) + "?"
    names = [repr(each) for each in by_lowercase.values()]
    return "Valid names: " + (", ".join(names[:40]) or "none") + (", ..." if names[40:] else ".")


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


def require_memory(size: float, purpose: str) -> None:
    """Refuse a request for more bytes than the machine has, before anything is allocated."""
    if size < 2**28:
        return
    import psutil

    installed = psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # No such file, or "max" for no limit.
            installed = min(installed, int(Path(path).read_bytes()))
    if size > installed:
        raise SizeError(
            f"{purpose} needs {size / 1e9:,.1f} GB of memory; "
            f"this machine has {installed / 1e9:,.1f} GB."
        )
