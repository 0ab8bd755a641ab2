"""Finding the method that a function stands for."""

import functools
from collections.abc import Callable
from typing import Any

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import MatlabObject
from mlcompat.core.wording import describe


def method_of(owner: object, name: str, nargout: int = 1) -> Callable[..., Any]:
    """Give an object's method, set to return ``nargout`` outputs.

    A function warns of a forgotten ``nargout`` only if it has a parameter of that name.
    """
    is_ours = isinstance(owner, MatlabObject)
    method = getattr(owner, name, None) if is_ours else None
    if not callable(method):
        got = type(owner).__name__ if is_ours else describe(owner)
        raise OptionError(
            f"The first argument of {name} must be a model, partition or other object that has "
            f"the method {name}; got {got}."
        )
    # A method with a single output takes no nargout.
    is_single = type(nargout) is int and nargout == 1
    return method if is_single else functools.partial(method, nargout=nargout)
