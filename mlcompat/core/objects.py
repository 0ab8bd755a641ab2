"""The read-only objects that models and results are made of."""

import functools
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from mlcompat.core.display import property_list
from mlcompat.core.structs import read_only

Value = TypeVar("Value")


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
