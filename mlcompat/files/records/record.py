"""A record: a class's name, a version, and plain fields with a description of their types.

A MAT-file forgets whether a value was an int or a float, flat or a column, a list or a tuple. So a
record describes its fields' types in JSON.
"""

import importlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mlcompat.core.objects import MatlabObject
from mlcompat.files.numbers import stored_dtype
from mlcompat.files.records import frames

CLASS, VERSION = "mlcompat_class", "mlcompat_version"
RELEASE, TYPES = "mlcompat_release", "mlcompat_types"

# A file may hold anything under any name, so what is read from these is checked before use.
Fields: TypeAlias = dict[str, Any]
Description: TypeAlias = str | dict[str, Any]

_SCALARS = {"bool": bool, "int": int, "float": float, "complex": complex, "str": str}
# Only some platforms know these names, which format 1 has for long doubles.
_PORTABLE_DTYPES = {"float128": "longdouble", "complex256": "clongdouble"}

# Only the lazy list of public names and the version are used, so this imports no other module.
package = importlib.import_module("mlcompat")


@dataclass(frozen=True)
class Record:
    """An object as it is stored. The objects in the fields of one that was read are records too."""

    name: str
    version: int
    fields: Fields

    def as_struct(self) -> Fields:
        types = json.dumps(_field_types(self.fields), separators=(",", ":"))
        head = {CLASS: self.name, VERSION: self.version, RELEASE: package.__version__}
        return head | {TYPES: types} | self.fields

    @classmethod
    def of_struct(cls, struct: Mapping[str, Any]) -> "Record":
        types = json.loads(struct[TYPES])
        fields = {name: _typed(struct[name], types[name]) for name in types}
        return cls(str(struct[CLASS]), int(struct[VERSION]), fields)


def is_stored_as_record(value: object) -> bool:
    return isinstance(value, MatlabObject | Record) or frames.is_frame(value)


def map_records(value: Any, convert: Callable[[Record], object]) -> Any:
    """Convert the outermost records in a field's value, however deep in structs and cells."""
    if isinstance(value, Record):
        return convert(value)
    if isinstance(value, dict):
        return {name: map_records(value[name], convert) for name in value}
    if isinstance(value, list | tuple):
        return type(value)(map_records(each, convert) for each in value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        return _cells(map_records(list(value.flat), convert), value.shape)
    return value


def require(is_sound: object, problem: str) -> None:
    """Refuse a damaged record, which `load` then gives as an `Undecoded`."""
    if not is_sound:
        raise ValueError(problem)


def vector(value: object, name: str, kinds: str, length: int | None = None) -> np.ndarray:
    """Require a flat array whose dtype has one of the ``kinds``."""
    if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.kind not in kinds:
        raise ValueError(f"{name} is not a vector of the right type")
    require(length in (None, len(value)), f"{name} has {len(value)} values for {length} places")
    return value


def _field_types(fields: Mapping[str, object]) -> dict[str, Description]:
    return {name: _description(fields[name]) for name in fields}


def _description(value: object) -> Description:
    if is_stored_as_record(value) or hasattr(value, "toarray"):
        return "record"
    if isinstance(value, Mapping):
        return {"struct": _field_types(value)}
    if isinstance(value, list | tuple | range):
        return {"list" if isinstance(value, list) else "tuple": list(map(_description, value))}
    if isinstance(value, np.ndarray) and frames.is_mixed(value):
        return {"cells": [value.shape, list(map(_description, value.flat))]}
    if isinstance(value, np.ndarray | np.datetime64 | np.timedelta64):
        dtype = "str" if value.dtype.kind in "UTO" else stored_dtype(value.dtype).name
        return {"array": [dtype, *value.shape]}
    if isinstance(value, np.inexact):  # A long double's item() is no Python number.
        return "float" if isinstance(value, np.floating) else "complex"
    value = value.item() if isinstance(value, np.generic) else value
    # `save` refuses any other value but None, by its name.
    return next((name for name in _SCALARS if isinstance(value, _SCALARS[name])), "none")


def _typed(value: Any, description: Description) -> object:
    """Give a value that `load` has read the type that it was saved with."""
    if description == "record":
        return value if hasattr(value, "toarray") else Record.of_struct(value)
    if isinstance(description, str):
        return None if description == "none" else _SCALARS[description](value)
    ((kind, parts),) = description.items()
    if kind == "struct":
        return {name: _typed(value[name], parts[name]) for name in parts}
    if kind == "array":
        dtype = _PORTABLE_DTYPES.get(parts[0], parts[0])
        require(np.dtype(dtype).kind in "biufcUmM", f"it asks for the array type {parts[0]}")
        return np.array(value, dtype, order="C").reshape(parts[1:])[()]
    if kind == "cells":
        return _cells(_typed_items(value, parts[1]), parts[0])
    items = _typed_items(value, parts)
    return items if kind == "list" else tuple(items)


def _typed_items(cell: np.ndarray | list[object], types: list[Description]) -> list[object]:
    items = cell.ravel().tolist() if isinstance(cell, np.ndarray) else cell
    return [_typed(item, each) for item, each in zip(items, types, strict=True)]


def _cells(items: list[object], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(shape)
