"""``sidebyside``: pair MATLAB's variables with ours, and compare each pair."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypedDict, Unpack

import numpy as np

from mlcompat.core.errors import DataError, FileError, OptionError, given
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import Option, matlab_call
from mlcompat.core.rules import NONNEGATIVE
from mlcompat.data import tables
from mlcompat.data.arrays import as_array, is_missing, is_table, real_array
from mlcompat.porting.comparison import DIFFERS, Comparison, Tolerance, compare, compare_sizes
from mlcompat.porting.pasted import OnlySize, Printed, Shown, parse
from mlcompat.porting.reading import load
from mlcompat.porting.report import Report
from mlcompat.porting.values import Undecoded
from mlcompat.validation.partition import cvpartition

Source = Mapping[str, Any] | str | os.PathLike[str]

_ABSENT = object()
_TIMINGS = ("elapsedTime", "Time", "History")  # No two runs agree on these fields of our objects.


class ToleranceOptions(TypedDict, total=False):
    RelTol: Annotated[
        float, Option(1e-8, NONNEGATIVE, "A value may be off by AbsTol + RelTol * |MATLAB's|.")
    ]
    AbsTol: Annotated[float, Option(1e-12, NONNEGATIVE, "See RelTol.")]


@matlab_call()
def sidebyside(
    matlab: Source, python: Source, *pairs: Any, **options: Unpack[ToleranceOptions]
) -> Report:
    """Check a port's results against MATLAB's, and name the likely cause of each difference.

    Pasted decimals are held to the digits printed, and all else to the tolerances. Row against
    column does not matter. A variable that is missing on one side fails.

    Parameters
    ----------
    matlab : path, mapping or str
        A MAT-file, variables by name, or text from the command window (also as a text file).
    python : mapping or path
        Our values, models and results. A MATLAB struct is compared with a model's properties, and
        so is a variable that is named like a property of exactly one of them.

    Returns
    -------
    Report

    Examples
    --------
    >>> ml.sidebyside("L = 1×2\\n 0.0230 0.0875", {"L": [0.02304, 0.08746]}).ok
    True
    >>> ml.sidebyside({"rate": 96}, {"rate": 0.96})["rate"].cause
    'percent against fraction: MATLAB has percent'
    """
    theirs, ours = _variables(matlab, "matlab"), _variables(python, "python")
    matched = list(_match_variables(theirs, ours))
    arrays = [side for _, *sides in matched for side in sides if isinstance(side, np.ndarray)]
    counts = {length for array in arrays for length in array.shape}
    tolerance = Tolerance(options["RelTol"], options["AbsTol"], sorted(counts))
    return Report([_judge(*pair, tolerance) for pair in matched])


def _variables(source: Source, name: str) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return {str(key): source[key] for key in source}
    if not isinstance(source, str | os.PathLike):
        raise OptionError(f"{name} must be a mapping, a file or pasted text; got {given(source)}.")
    looks_pasted = isinstance(source, str) and (
        "=" in source or "\n" in source or not source.strip()
    )
    if isinstance(source, str) and looks_pasted and not os.path.isfile(source):
        return parse(source)
    path = Path(source)
    if path.suffix.lower() in (".mat", ".npz") or not path.is_file():
        return dict(load(path))
    try:
        return parse(path.read_text("utf-8"))
    except UnicodeDecodeError as error:
        raise FileError(
            f"{path} is not named .mat or .npz, and is no UTF-8 text: {error}"
        ) from None


def _match_variables(
    theirs: dict[str, Any], ours: dict[str, Any]
) -> Iterator[tuple[str, Any, Any]]:
    objects = {k: v for k, v in ours.items() if isinstance(v, MatlabObject) and k not in theirs}
    unused = dict.fromkeys(name for name in ours if name not in theirs)
    for name, value in theirs.items():
        partner, (owner, _, path) = ours.get(name, _ABSENT), name.partition(".")
        owners = [key for key in objects if _member(objects[key], name) is not _ABSENT]
        if partner is _ABSENT and (path or len(owners) == 1):
            owner, path = (owner, path) if path else (owners[0], name)
            partner = ours.get(owner, _ABSENT)
            for step in path.split("."):
                partner = _member(partner, step)
            unused.pop(owner, None)
        yield from _leaves(name, value, partner)
    yield from ((name, _ABSENT, ours[name]) for name in unused)


def _member(container: Any, name: str) -> Any:
    if isinstance(container, Mapping):
        return container[name] if name in container else _ABSENT  # noqa: SIM401 (a field may hide get)
    member = getattr(container, name, _ABSENT) if isinstance(container, MatlabObject) else _ABSENT
    return _ABSENT if callable(member) else member


def _fields(value: Any) -> Mapping[str, Any] | None:
    if is_table(value) and value.columns.is_unique:
        arrays = (column.to_numpy() for _, column in value.items())
        columns = dict(zip(tables.column_names(value), arrays, strict=True))
        return columns if value.index.dtype.kind in "iu" else columns | {"(rows)": value.index}
    if isinstance(value, MatlabObject) and not isinstance(value, Undecoded):
        return {"folds": value.folds} if isinstance(value, cvpartition) else vars(value)
    return value if isinstance(value, Mapping) else None


def _leaves(
    name: str, theirs: Any, ours: Any, is_ours: bool = False
) -> Iterator[tuple[str, Any, Any]]:
    """Descend through structs, tables, objects and cell arrays to the pairs of plain values."""
    their_fields, our_fields = _fields(theirs), _fields(ours)
    if their_fields is not None and our_fields is not None:
        is_ours = is_ours or isinstance(theirs, MatlabObject)
        is_excerpt = isinstance(theirs, Shown) or (isinstance(ours, MatlabObject) and not is_ours)
        if is_excerpt and not their_fields:
            yield name, _ABSENT, ours
        for field in dict.fromkeys([*their_fields, *(() if is_excerpt else our_fields)]):
            if not (is_ours and field in _TIMINGS):
                partner = _member(ours if is_excerpt else our_fields, field)
                yield from _leaves(
                    f"{name}.{field}", _member(their_fields, field), partner, is_ours
                )
    elif _is_cell(theirs) and _is_cell(ours) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True), 1):
            yield from _leaves(f"{name}{{{index}}}", *pair, is_ours)
    else:
        yield name, theirs, ours


def _is_cell(value: Any) -> bool:
    """Tell a list of separate things from a vector or matrix that is spelled as a list."""
    if isinstance(value, Printed) or not isinstance(value, list | tuple):
        return isinstance(value, np.ndarray) and value.dtype == object and _is_cell(value.tolist())
    try:
        _array(value)
    except DataError:
        return True
    return False


def _array(value: Any) -> np.ndarray:
    """Give numbers or text, or raise DataError."""
    if isinstance(value, Printed):
        return value.values
    if isinstance(value, cvpartition):
        value = value.folds
    value = value.toarray() if hasattr(value, "toarray") else [] if value is None else value
    array = as_array(value, "The value")
    if array.dtype.kind == "U" and isinstance(value, list | tuple):
        array = np.array(value, dtype=object)
    if array.dtype.kind == "O" and array.ndim:
        filled = np.where(is_missing(array), "", array)
        if all(isinstance(item, str) for item in filled.flat):
            array = filled.astype(str)
    if array.dtype.kind in "mM":
        return array.astype(f"{array.dtype.kind}8[ns]").astype(str)
    return array if array.dtype.kind in "Uc" else real_array(array, "The value")


def _judge(name: str, theirs: Any, ours: Any, tolerance: Tolerance) -> Comparison:
    for side, value in (("MATLAB", theirs), ("Python", ours)):
        if value is _ABSENT:
            return Comparison(name, f"missing in {side}")
        if isinstance(value, Undecoded):
            return Comparison(name, "not decoded", cause=value.reason)
    if isinstance(theirs, OnlySize):
        is_one = isinstance(ours, Mapping | MatlabObject)
        shape = () if is_one else (len(ours),) if _is_cell(ours) else np.shape(ours)
        return compare_sizes(name, theirs.shape, shape)
    try:
        arrays = _array(theirs), _array(ours)
    except DataError:
        kinds = [type(each).__name__.replace("Printed", "numbers") for each in (theirs, ours)]
        return Comparison(name, DIFFERS, cause=f"cannot compare {kinds[0]} with {kinds[1]}")
    units = np.zeros(arrays[0].shape, bool)
    for side in (theirs, ours):
        if isinstance(side, Printed) and side.units.squeeze().shape == units.squeeze().shape:
            units = np.maximum(units, side.units.reshape(units.shape))
    return compare(name, arrays[0], units, arrays[1], tolerance)
