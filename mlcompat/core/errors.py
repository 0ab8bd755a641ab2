"""The errors that mlcompat raises, and the wording they share."""

import difflib
import itertools
import reprlib
import sys
import traceback
import warnings
from collections.abc import Iterable
from typing import Any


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
    modules = (
        frame.f_globals.get("__package__") for frame, _ in traceback.walk_stack(sys._getframe())
    )
    ours = itertools.takewhile(lambda name: str(name).startswith("mlcompat"), modules)
    warnings.warn(message, UserWarning, stacklevel=len(list(ours)) + 1)


def require_memory(size: float, purpose: str) -> None:
    """Refuse a request for more bytes than the machine has, before anything is allocated."""
    if size < 2**28:
        return
    import psutil

    installed = psutil.virtual_memory().total
    if size > installed:
        raise SizeError(
            f"{purpose} needs {size / 1e9:,.1f} GB of memory; "
            f"this machine has {installed / 1e9:,.1f} GB."
        )
