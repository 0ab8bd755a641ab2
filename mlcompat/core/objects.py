"""Structs, and the read-only objects that models and results are made of."""

import functools
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NoReturn, Self, TypeVar, dataclass_transform

import numpy as np

from mlcompat.core.display import property_list
from mlcompat.core.errors import suggestion

Value = TypeVar("Value")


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

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise AttributeError("This struct is read-only; change a copy() of it.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def read_only(value: Any) -> Any:
    """Give a view of an array or a struct that cannot be written to."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    elif isinstance(value, dict):
        value = ReadOnlyStruct({name: read_only(value[name]) for name in value})
    elif type(value) in (tuple, list):
        value = type(value)(map(read_only, value))
    return value


@dataclass_transform(kw_only_default=True, eq_default=False)
class MatlabObject:
    """A read-only record that prints in MATLAB's layout.

    A subclass annotates its fields and is built from keywords. The fields are its whole state:
    ``type(x).from_fields(vars(x))`` equals ``x``, which is how objects are pickled and saved.
    """

    def __init__(self, **fields: Any) -> None:
        self.__setstate__(fields)

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        instance = cls.__new__(cls)
        instance.__setstate__(fields)
        return instance

    def _replace(self, **changes: Any) -> Self:
        return self.from_fields(vars(self) | changes)

    def __setstate__(self, fields: Mapping[str, Any]) -> None:
        vars(self).update({name: read_only(fields[name]) for name in fields})

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__}.{name} is read-only.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def _title(self) -> str:
        return f"  {type(self).__name__}"

    def _displayed(self) -> Mapping[str, Any]:
        return vars(self)

    def _properties(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return property_list(self._title(), self._displayed())


class Unpackable(MatlabObject):
    """A result that also acts as the tuple of the MATLAB function's outputs."""

    _outputs: ClassVar[tuple[str, ...]]

    def __len__(self) -> int:
        return len(self._outputs)

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, name) for name in self._outputs)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]


def remembered(method: Callable[[Any], Value]) -> Callable[[Any], Value]:
    """Compute a method once per object, and keep the result out of the object's fields."""
    results: weakref.WeakKeyDictionary[Any, Value] = weakref.WeakKeyDictionary()

    @functools.wraps(method)
    def recall(self: Any) -> Value:
        if self not in results:
            results[self] = method(self)
        return results[self]

    return recall
