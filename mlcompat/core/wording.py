"""Phrases that error messages share."""

import difflib
import reprlib
from collections.abc import Iterable
from typing import Any


def describe(value: Any) -> str:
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
