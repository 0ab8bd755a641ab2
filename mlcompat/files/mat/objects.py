"""MATLAB's objects, and the arrays of version 7.3. Only this file touches mat-io's internals.

mat-io's public function reports each failure in a warning of its own, which no thread can safely
catch. Its classes are extended here so that a failure is raised, or kept in the `Instance`.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
from matio.subsystem import MatSubsystem
from matio.utils.matclass import MatlabCanonicalEmpty, PropertyType
from matio.utils.matconvert import MAT_TO_PY
from matio.v7.matreader7 import MatRead7

from mlcompat.core.memory import require_memory
from mlcompat.files.mat.hdf5_checks import has_sound_field_names
from mlcompat.files.mat.layout import Instance
from mlcompat.files.mat.reader5 import char_rows, sparse_matrix

_CONVERTERS = MAT_TO_PY | dict.fromkeys(("nominal", "ordinal"), MAT_TO_PY["categorical"])
_DURATION_UNITS = ("s", "m", "h", "d", "y")


class ObjectStore(MatSubsystem):
    """The part of a file that holds the properties of all its objects.

    Tables, strings, categoricals, dates and maps become Python's own; any other object is an
    `Instance`. ``note`` is told of what a conversion loses.
    """

    def __init__(self, contents: np.ndarray, order: str, note: Callable[[str], None]) -> None:
        super().__init__(order)
        self._note = note
        self._objects: dict[int, Any] = {}
        if "MCOS" in (contents.dtype.names or ()):
            self.load_mcos_data(contents[0, 0]["MCOS"])
            # mat-io would warn of the columns whose meaning is unknown, once for each object.
            classes = np.reshape(self.class_id_metadata, (-1, 4))  # type: ignore[has-type]
            objects = np.reshape(self.object_id_metadata, (-1, 6))  # type: ignore[has-type]
            self.class_id_metadata = (classes * [1, 1, 0, 0]).ravel()
            self.object_id_metadata = (objects * [1, 0, 0, 1, 1, 1]).ravel()

    def check_unknowns(self, cell: Any) -> None:
        """Pass over the parts that nothing reads."""

    def get_record_offset(self, region: str, metadata: Any, record: int, *sizes: int) -> int:
        if not 0 <= record <= len(metadata):
            raise ValueError("an object's number is out of range")
        return super().get_record_offset(region, metadata, record, *sizes)

    def get_property_idxs(self, *arguments: Any) -> np.ndarray:
        properties = super().get_property_idxs(*arguments)
        if not set(properties[:, 1].tolist()) <= set(PropertyType):
            raise ValueError("a property is of an unknown type")
        return properties

    def load_mcos_enumeration(self, metadata: np.ndarray, type_system: str) -> Instance:
        return Instance(self.get_classname(metadata[0, 0]["ClassName"].item()), metadata)

    def load_opaque_object(self, metadata: Any, type_system: str, classname: str = "") -> Any:
        if metadata.dtype.names:
            return self.load_mcos_enumeration(metadata, type_system)
        _, dimensions, *numbers, class_number = metadata.ravel().tolist()
        class_name = self.get_classname(class_number)
        objects = [self._object(number, class_name) for number in numbers[dimensions:]]
        if len(objects) == 1:
            return objects[0]
        return np.fromiter(objects, object).reshape(numbers[:dimensions], order="F")

    def _object(self, number: int, class_name: str) -> Any:
        if number not in self._objects:
            # The entry comes first, as an object may refer to itself.
            instance = self._objects[number] = Instance(class_name)
            try:
                instance.properties = self.get_properties(number)
                if class_name in _CONVERTERS:
                    self._objects[number] = self._converted(class_name, instance.properties)
            except Exception as error:
                instance.problem = error
        return self._objects[number]

    def _converted(self, class_name: str, saved: dict[str, Any]) -> Any:
        if class_name == "table" and "versionSavedFrom" not in (saved["props"].dtype.names or ()):
            # Older releases keep the columns in the same way, but do not give this number.
            saved["props"] = np.ones((1, 1), [("versionSavedFrom", float)])
        elif class_name == "timetable":
            _check_row_count(saved["any"][0, 0])
        elif class_name == "datetime":
            saved.pop("fmt", None)
            if np.size(saved.pop("tz", [])):
                self._note("Dates with a time zone are given in UTC, without the zone.")
        elif class_name == "duration" and "".join(saved.get("fmt", "")) not in _DURATION_UNITS:
            saved["fmt"] = np.array(["s"])
        value = _CONVERTERS[class_name](saved, byte_order=self.byte_order)
        if value is saved:
            raise ValueError(f"this version of {class_name} is unknown")
        return value


def _check_row_count(timetable: Any) -> None:
    """Evenly spaced row times are built from this count alone."""
    count = timetable["numRows"].item()
    if any(getattr(column, "shape", [count])[0] != count for column in timetable["data"].flat):
        raise ValueError("a timetable's columns contradict its number of rows")


class Hdf5Arrays(MatRead7):
    """Reads the arrays of a version 7.3 file in the forms that `Elements` gives."""

    def __init__(self, file: h5py.File, find_object: Callable[[Any, str, str], Any]) -> None:
        super().__init__(file, self)
        self._find_object = find_object
        self._has_sound_names = functools.cache(lambda: has_sound_field_names(file.filename))

    def variable(self, name: str) -> Any:
        return self.read_h5_data(self.h5stream[name])

    def object_data(self) -> np.ndarray:
        return self.read_struct(self._checked(self.h5stream["#subsystem#"]))

    def load_opaque_object(self, metadata: Any, type_system: str, classname: str = "") -> Any:
        return self._find_object(metadata, type_system, classname)

    def read_h5_data(self, node: Any) -> Any:
        value = super().read_h5_data(self._checked(node))
        if isinstance(value, np.ndarray) and value.dtype == object and not value.size:
            return np.empty((0, 0), object)  # mat-io would walk along an axis of any length.
        return np.empty((0, 0)) if isinstance(value, MatlabCanonicalEmpty) else value

    def _checked(self, node: Any) -> Any:
        if "MATLAB_fields" in node.attrs and not self._has_sound_names():
            raise ValueError("the file's field names are damaged")
        if isinstance(node, h5py.Dataset):
            require_memory(node.nbytes, "The array")
            if node.attrs.get("MATLAB_empty") and math.prod(node[()].tolist()) > 1:
                raise ValueError("an empty array has an impossible size")
        return node

    def read_char(self, node: Any, is_empty: int = 0) -> np.ndarray:
        return np.empty(0, str) if is_empty else char_rows(node[()].T.astype("<u2"), "utf-16-le")

    def read_sparse(self, node: Any, row_count: int) -> Any:
        matrix = super().read_sparse(node, row_count)
        return sparse_matrix(matrix.data, matrix.indices, matrix.indptr, matrix.shape)

    def read_function_handle(self, *arguments: Any) -> Instance:
        return Instance("function_handle", np.asarray(super().read_function_handle(*arguments)))

    def read_object(self, node: Any, class_name: str) -> Instance:
        return Instance(class_name, self.read_struct(node))
