"""The read-only objects that models and results are made of."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform, get_origin

import numpy as np

from mlcompat.core.display import property_list
from mlcompat.core.structs import read_only

Value = TypeVar("Value")


@dataclass_transform(kw_only_default=True, eq_default=False)
class MatlabObject:
    """A record that prints in MATLAB's layout, and is read-only but for properties with a setter.

    A subclass annotates its fields and is built from keywords. The fields are its whole state, so
    they are all that is copied, pickled and saved.
    """

    def __init__(self, **fields: object) -> None:
        if mismatch := fields.keys() ^ self._field_names():
            raise TypeError(f"{type(self).__name__} lacks, or has no, {sorted(mismatch)}.")
        self.__setstate__(fields)

    @classmethod
    @functools.cache
    def _field_names(cls) -> tuple[str, ...]:
        bases = reversed(cls.__mro__)
        hints = {k: v for base in bases for k, v in inspect.get_annotations(base).items()}
        return tuple(name for name, hint in hints.items() if get_origin(hint) is not ClassVar)

    @classmethod
    def _from_fields(cls, fields: Mapping[str, object]) -> Self:
        """Build from the fields alone, whatever arguments the class takes from users."""
        instance = cls.__new__(cls)
        MatlabObject.__init__(instance, **fields)
        return instance

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self)
        return {name: state[name] for name in self._field_names()}

    def __setstate__(self, fields: Mapping[str, object]) -> None:
        state = vars(self)
        for name in fields:
            state[name] = read_only(fields[name])

    def _replace(self, **changes: object) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(self.__getstate__())
        twin.__setstate__(changes)
        return twin

    def _assign(self, **changes: object) -> None:
        """Change fields, for a setter, and forget all that was `remembered` from the old ones."""
        object.__setattr__(self, "__dict__", vars(self._replace(**changes)))

    def _as_part_of(self, owner: object) -> Self:
        """Refuse assignments from now on, since the owner's results would not follow them."""
        vars(self)["_owner"] = type(owner).__name__
        return self

    def __setattr__(self, name: str, value: object) -> None:
        title = f"{type(self).__name__}.{name}"
        if getattr(getattr(type(self), name, None), "fset", None) is None:
            raise AttributeError(f"{title} is read-only.")
        if owner := vars(self).get("_owner"):
            raise AttributeError(f"{title} is read-only inside a {owner}; set it on a copy.copy().")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__}.{name} cannot be deleted.")

    def _title(self) -> str:
        return f"  {type(self).__name__}"

    def _displayed(self) -> Mapping[str, object]:
        return self.__getstate__()

    def _properties(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return property_list(self._title(), self._displayed())


class remembered(Generic[Value]):
    """A property that is computed once from an object's fields.

    Before Python 3.12, `functools.cached_property` makes all threads wait on one lock.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        state = vars(instance)  # An assignment in the meantime puts a new one in its place.
        value: Value = state.setdefault(self._compute.__name__, read_only(self._compute(instance)))
        return value


class AssignableArray(np.ndarray):
    """A property's array that takes ``Mdl.Cost[1, 2] = 10`` as an assignment to the property.

    After ``C = Mdl.Cost``, ``C[1, 2] = 10`` changes C alone, as in MATLAB.
    """

    _place: tuple[MatlabObject, str] | None = None

    @classmethod
    def of(cls, owner: MatlabObject, name: str, values: np.ndarray) -> np.ndarray:
        array = values.view(cls).copy()
        array.setflags(write=False)
        array._place = owner, name
        return array

    def __setitem__(self, index: Any, value: Any) -> None:
        caller = sys._getframe(1)
        variables = (*caller.f_locals.values(), *caller.f_globals.values())
        if self._place is not None and any(each is self for each in variables):
            self._place = None
            self.setflags(write=True)
        if self._place is None:
            super().__setitem__(index, value)
            return
        changed = np.array(getattr(*self._place))
        changed[index] = value
        setattr(*self._place, changed)
        self.setflags(write=True)  # A list or a struct may still hold this array.
        super().__setitem__(index, value)
        self.setflags(write=False)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Unpackable(MatlabObject):
    """A result that also acts as the tuple of the MATLAB function's outputs."""

    _outputs: ClassVar[tuple[str, ...]]

    def __len__(self) -> int:
        return len(self._outputs)

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, name) for name in self._outputs)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]
