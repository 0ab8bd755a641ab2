"""MATLAB's struct, and read-only views of values."""

from typing import Any, NoReturn

import numpy as np

from mlcompat.core.display import property_list
from mlcompat.core.wording import suggestion


class Struct(dict[str, Any]):
    """A dict whose fields are also attributes, like a MATLAB struct.

    A field hides a dict method of the same name, such as ``values``; ``dict(s)`` always works.

    Examples
    --------
    >>> s = ml.Struct(k=3)
    >>> s.k, s["k"]
    (3, 3)
    """

    def __getattribute__(self, name: str) -> Any:
        return self[name] if name in self else super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"The struct has no field {name!r}. {suggestion(name, map(str, self))}"
        )

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *map(str, self)]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    def __repr__(self) -> str:
        return property_list("  struct with fields:\n", self)

    def copy(self) -> "Struct":
        return Struct(self)


class ReadOnlyStruct(Struct):
    """A struct that belongs to a read-only object."""

    def __reduce__(self) -> tuple[Any, ...]:
        return read_only, (dict(self),)

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise AttributeError("This struct is read-only; change a copy() of it.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def read_only(value: Any) -> Any:
    """Give a view of an array or a struct that cannot be written to."""
    if isinstance(value, np.ndarray):
        if value.flags.writeable:
            value = value.view()
            value.setflags(write=False)
        return value
    if (kind := type(value)) is dict or kind is Struct:
        return ReadOnlyStruct({name: read_only(each) for name, each in dict.items(value)})
    if kind is list or kind is tuple:
        is_plain = set(map(type, value)) <= {str, int, float}  # Such as thousands of names.
        return kind(value if is_plain else map(read_only, value))
    return value
