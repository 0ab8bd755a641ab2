"""``save``: a MAT-file that MATLAB and Octave open."""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mlcompat.core.errors import DataError, NotSupportedError, OptionError, SizeError
from mlcompat.core.notices import warn
from mlcompat.core.rules import Rule, instance
from mlcompat.core.wording import describe
from mlcompat.data.arrays import is_number, is_series
from mlcompat.files.mat.writer5 import WholeNumbers, file_parts, stored_size
from mlcompat.files.numbers import fits_doubles, stored_dtype
from mlcompat.files.records.record import is_stored_as_record
from mlcompat.files.values import Undecoded

PATH = Rule("a file name", lambda name: Path(name).expanduser().with_name(Path(name).name))

_VALID_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,62}")
_LARGEST_VARIABLE = 2**31 - 1024  # MATLAB's limit in this version of the format.


def save(
    path: str | os.PathLike[str], variables: Mapping[str, object] | None = None, /, **named: object
) -> None:
    """Write a MAT-file (version 7). If anything fails, an existing file stays as it was.

    Flat vectors become columns, dicts structs, and lists that are not all numbers cell arrays.
    MATLAB sees Python ints and int64 arrays as doubles, unless that would lose digits. Models,
    partitions, results and DataFrames become plain structs that `load` turns back into working
    objects.

    Parameters
    ----------
    path : str or Path
        ".mat" is added if there is no suffix.
    variables : mapping, optional
    **named
        More variables.

    Examples
    --------
    >>> ml.save("fit.mat", {"c": ml.cvpartition(10, KFold=2)}, rate=0.5)
    >>> ml.load("fit.mat").c.TestSize
    array([5, 5])
    """
    target = PATH.check("path", path)
    target = (target if target.suffix else target.with_suffix(".mat")).resolve()
    if target.suffix.lower() == ".npz":
        raise OptionError("save writes only MAT-files; use numpy.savez for an .npz file.")
    if "append" in map(str.lower, named):
        raise NotSupportedError("save cannot append; use save(path, load(path) | variables).")
    given_first = {} if variables is None else variables
    given_first = dict(
        instance(Mapping, "a mapping of names to values").check("variables", given_first)
    )
    if repeated := given_first.keys() & named.keys():
        raise OptionError(f"save got {sorted(repeated)} more than once.")
    if not given_first and not named:
        raise OptionError("save got no variables.")
    contents = _struct(given_first | named, "", exact=False)
    for name, value in contents.items():
        if (size := stored_size(value)) > _LARGEST_VARIABLE:
            raise SizeError(f"{name} takes {size / 1e9:.1f} GB; a variable may take 2 GiB.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(target.parent)!r} to save into.")
    try:
        _replace(target, contents)
    except OSError as error:  # The error names our temporary file, which the user has never seen.
        reason = error.strerror or str(error)
        if isinstance(error, PermissionError):
            reason += " (the file may be open in another program, or read-only)"
        raise OSError(error.errno, f"Nothing was saved. {reason}", str(target)) from None


def _replace(target: Path, contents: Mapping[str, object]) -> None:
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(file_parts(contents))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            draft.chmod(0o600)  # Windows does not delete a read-only file.
            draft.unlink()


def _struct(fields: Mapping[str, object], prefix: str, exact: bool) -> dict[str, object]:
    for name in fields:
        if not (isinstance(name, str) and _VALID_NAME.fullmatch(name)):
            raise OptionError(
                f"{prefix}{name!r} is no MATLAB name: a letter, then up to 62 letters, digits or _."
            )
    return {name: _encode(fields[name], prefix + name, exact) for name in fields}


def _encode(value: object, name: str, exact: bool) -> object:
    """Give what `file_parts` takes. Inside a record (``exact``) a list is always a cell."""
    if isinstance(value, Undecoded):
        raise DataError(f"{name} was never decoded, so it cannot be saved: {value.reason}")
    if is_stored_as_record(value):
        from mlcompat.files.records.writing import to_record  # Plain data needs no model layer.

        return _struct(to_record(value).as_struct(), f"{name}.", exact=True)
    if isinstance(value, Mapping):
        return _struct(value, f"{name}.", exact)
    if value is None:
        return np.empty((0, 0))
    if isinstance(value, str):
        return str(value)
    if type(value) is int and abs(value) <= 2**53:
        return float(value)
    if hasattr(value, "toarray"):
        return _sparse(value, name)
    if isinstance(value, list | tuple | range):
        if not exact and (matrix := _matrix(value)) is not None:
            return _numeric(matrix, name)
        value = np.fromiter(value, object, len(value))
    if isinstance(value, np.ma.MaskedArray):
        _require_doubles(value.compressed(), name, "masked")
        value = np.ma.filled(value.astype(float), np.nan)
    if isinstance(value, np.ndarray | np.generic | int | float | complex) or (
        is_series(value) and not exact
    ):
        array = np.asarray(value)
        if array.dtype.kind in "biufc":
            return _numeric(array, name)
        if array.dtype.kind in "mM":
            if not exact:  # Only a record can name the unit.
                raise DataError(f"{name} holds dates or durations; save them in a DataFrame.")
            return array.view(np.int64)
        if array.dtype.kind in "UTO" and array.ndim:
            items = (_encode(x, f"{name}{{{i}}}", exact) for i, x in enumerate(array.flat, 1))
            return np.fromiter(items, object, array.size).reshape(array.shape)
    kind = "a function" if callable(value) else describe(value)
    raise DataError(f"{name} is {kind}, which a MAT-file cannot hold as plain data.")


def _numeric(array: np.ndarray, name: str) -> np.ndarray | WholeNumbers:
    if array.dtype.str[1:] == "i8" and fits_doubles(array):
        return WholeNumbers(array)  # MATLAB rounds all arithmetic on integers, even C ./ sum(C).
    stored = array.astype(stored_dtype(array.dtype), copy=False)
    if stored.itemsize < array.itemsize and not np.array_equal(stored, array, equal_nan=True):
        warn(f"{name} is rounded to double precision, as a MAT-file holds no long doubles.")
    return stored.astype("f") if stored.dtype.char == "e" else stored


def _sparse(matrix: Any, name: str) -> Any:
    if max(matrix.shape) >= 2**31 or matrix.ndim > 2:
        raise SizeError(f"{name} has the size {matrix.shape}, which a MAT-file cannot hold.")
    if matrix.dtype.kind in "iu":
        _require_doubles(matrix.tocoo().data, name, "sparse")
    return matrix if matrix.ndim == 2 else matrix.reshape(-1, 1)


def _require_doubles(values: np.ndarray, name: str, form: str) -> None:
    if values.dtype.kind in "iu" and not fits_doubles(values):
        raise DataError(f"{name} is a {form} array of integers above 2^53, and would lose digits.")


def _matrix(rows: Any) -> np.ndarray | None:
    """Read a list of numbers, or of equally long lists of them, as MATLAB reads such a literal."""
    is_nested = all(isinstance(row, list | tuple) and len(row) == len(rows[0]) for row in rows)
    items = [item for row in rows for item in row] if is_nested else rows
    if not all(is_number(item) for item in items):
        return None
    matrix = np.array(rows)
    if matrix.dtype.kind in "iu":
        return matrix.astype(float) if fits_doubles(matrix) else matrix
    whole = (int(item) for item in items if isinstance(item, int | np.integer))
    return None if matrix.dtype == object or any(x != float(x) for x in whole) else matrix
