"""What the MAT-file readers give, turned into plain Python values."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.core.notices import warn
from mlcompat.core.objects import MatlabObject
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import is_table
from mlcompat.files.mat.layout import Instance
from mlcompat.files.matlab.partitions import from_saved_partition
from mlcompat.files.records.record import CLASS, RELEASE, Record
from mlcompat.stats.dimensions import squeezed

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_REASON = 200
_MOST_NAMED = 5


class Undecoded(MatlabObject):
    """Stands for a value in a file that could not be decoded, with its ``name`` and ``reason``."""

    name: str
    reason: str


class Decoder:
    """Converts the values of one file, and gathers what goes wrong for a single report."""

    def __init__(self) -> None:
        self.lost: dict[str, str] = {}
        self._notes: set[str] = set()

    def note(self, message: str) -> None:
        self._notes.add(message)

    def undecoded(self, name: str, reason: object) -> Undecoded:
        self.lost[name] = brief(reason)
        return Undecoded(name=name, reason=self.lost[name])

    def report(self) -> None:
        for message in sorted(self._notes):
            warn(message)
        if self.lost:
            first, *others = self.lost
            named = ", ".join(map(brief, others[:_MOST_NAMED]))
            named += ", ..." if others[_MOST_NAMED:] else "."
            more = f" Also undecoded ({len(others)} more): {named}" if others else ""
            warn(f"Could not decode {brief(first)}: {self.lost[first]}.{more}")

    def convert(self, value: Any, name: str) -> object:
        """Make vectors flat, single values scalars, chars text, structs `Struct`, cells lists."""
        if isinstance(value, np.ndarray):
            return self._array(value, name)
        if isinstance(value, Instance):
            return self._object(value, name)
        if is_table(value):
            return self._table(value, name)
        if hasattr(value, "categories"):
            return value.ravel() if value.size in (0, max(value.shape)) else np.asarray(value)
        if isinstance(value, Mapping):
            return {key: self.convert(value[key], f"{name}({key!r})") for key in value}
        return np.empty(0) if value is None else value

    def _array(self, value: np.ndarray, name: str) -> object:
        if value.size == 1 and value.dtype.kind in "biufc":  # Cells often hold many of these.
            return value.item()
        if value.dtype.names is not None:
            return self._structs(value, name)
        if value.dtype.kind == "O":
            is_bare_struct = value.size == 1 and value.flat[0] is None
            return Struct() if is_bare_struct else self._cells(value, name)
        if value.dtype.kind == "U":  # The readers have joined each row of a char matrix.
            return np.strings.rstrip(squeezed(value)) if value.size > 1 else "".join(value.flat)
        if value.dtype.kind == "T":
            value = np.where(np.isnan(value), "", value).astype(object).astype(str)
        return simplified(value)

    def _cells(self, cells: np.ndarray, name: str) -> object:
        items = [self.convert(item, f"{name}{{{i}}}") for i, item in enumerate(cells.flat, 1)]
        arranged = _arranged(items, cells.shape)
        is_text = items and all(isinstance(item, str) for item in items)
        return np.array(arranged, dtype=str) if is_text else arranged

    def _structs(self, structs: np.ndarray, name: str) -> object:
        if structs.size == 1:
            return self._struct(structs.flat[0], name)
        items = [self._struct(each, f"{name}({i})") for i, each in enumerate(structs.flat, 1)]
        return _arranged(items, structs.shape)

    def _struct(self, struct: np.void, name: str) -> object:
        if CLASS in (struct.dtype.names or ()):
            return self._record(_RecordDecoder()._struct(struct, name), name)
        return self._fields(struct, name)

    def _fields(self, struct: np.void, name: str) -> Struct:
        keys = struct.dtype.names or ()
        return Struct({key: self.convert(struct[key], f"{name}.{key}") for key in keys})

    def _record(self, struct: Struct, name: str) -> object:
        from mlcompat.files.records.reading import restore  # Plain data needs no model layer.

        try:
            return restore(Record.of_struct(struct))
        except Exception as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            writer = f" (saved by mlcompat {struct[RELEASE]})" if RELEASE in struct else ""
            reason = f"it is not a valid stored {struct[CLASS]}: {brief(problem)}{writer}"
            return self.undecoded(name, reason)

    def _table(self, table: "pd.DataFrame", name: str) -> "pd.DataFrame":
        table = table.copy(deep=False)  # Several variables may share one saved table.
        labels: list[str] = list(table.select_dtypes(object, exclude="string").columns)
        for label in labels:
            cells = [self.convert(cell, f"{name}.{label}") for cell in table[label]]
            table[label] = np.fromiter(cells, object, len(cells))
        return table.infer_objects()

    def _object(self, value: Instance, name: str) -> object:
        kind = value.class_name
        if value.problem:
            return self.undecoded(name, f"the saved {kind} is unreadable: {value.problem}")
        if kind != "cvpartition":
            return self.undecoded(name, f"MATLAB's class {kind} has no counterpart here")
        try:
            return from_saved_partition(value.properties.get("Impl", value).properties)
        except Exception as error:
            return self.undecoded(name, error)


class _RecordDecoder(Decoder):
    """Leaves the records within a record as structs, so that an upgrade can reshape them all."""

    def _struct(self, struct: np.void, name: str) -> Struct:
        return self._fields(struct, name)


def brief(reason: object) -> str:
    """Shorten a message, which may quote any amount of a damaged file."""
    text = (str(reason) or type(reason).__name__).rstrip(".")
    return text if len(text) <= _LONGEST_REASON else f"{text[:_LONGEST_REASON]}..."


def simplified(array: np.ndarray) -> object:
    if array.dtype.kind in "mM" and array.size == 1:
        return array.flat[0]
    if array.size == 0 and max(array.shape) <= 1:
        array = array.reshape(0)
    return squeezed(array.astype(array.dtype.newbyteorder("="), copy=False))


def _arranged(items: list[object], shape: tuple[int, ...]) -> list[object] | np.ndarray:
    if len(items) in (0, max(shape, default=1)):
        return items
    return np.fromiter(items, object, len(items)).reshape(shape)
