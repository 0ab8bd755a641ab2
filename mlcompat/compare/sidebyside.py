"""``sidebyside``: pair MATLAB's variables with ours, and compare each pair."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

import numpy as np

from mlcompat.compare.comparison import Tolerance
from mlcompat.compare.judging import ABSENT, column_values, is_cell, judge
from mlcompat.compare.pasted import Shown, parse
from mlcompat.compare.properties import is_data, public_properties
from mlcompat.compare.report import Report
from mlcompat.core.errors import FileError, OptionError
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import Option, matlab_call
from mlcompat.core.rules import NONNEGATIVE
from mlcompat.core.wording import describe
from mlcompat.data import tables
from mlcompat.data.arrays import is_series, is_table
from mlcompat.files.load import load
from mlcompat.files.values import Undecoded

Source = Mapping[str, object] | str | os.PathLike[str]

# Left to choose among all encodings, a detector reads the × of a short log as Japanese.
_LOG_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class ToleranceOptions(TypedDict, total=False):
    RelTol: Annotated[
        float | None,
        Option(
            None,
            NONNEGATIVE,
            "A value may be off by AbsTol + RelTol * |MATLAB's|. "
            "By default it is 1e-8, and 0 between whole numbers.",
        ),
    ]
    AbsTol: Annotated[
        float | None,
        Option(
            None,
            NONNEGATIVE,
            "By default it is 1e-12 times the variable's largest magnitude, and at most 1e-12.",
        ),
    ]


class Pair(NamedTuple):
    """Two values to compare; either may be `ABSENT`."""

    name: str
    theirs: object
    ours: object


@matlab_call()
def sidebyside(
    matlab: Source, python: Source, *pairs: object, **options: Unpack[ToleranceOptions]
) -> Report:
    """Check a port's results against MATLAB's, and name the likely cause of each difference.

    Pasted decimals are held to the digits that MATLAB prints, so 0.9 stands for 0.90000. All else
    is held to the tolerances. Row against column does not matter. A variable that is missing on
    one side fails.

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
    return Report([judge(*pair, tolerance) for pair in matched])


def _variables(source: Source, name: str) -> dict[str, object]:
    if isinstance(source, Mapping):
        return {str(key): source[key] for key in source}
    if not isinstance(source, str | os.PathLike):
        raise OptionError(
            f"{name} must be a mapping, a file or pasted text; got {describe(source)}."
        )
    looks_pasted = isinstance(source, str) and (
        "=" in source or "\n" in source or not source.strip()
    )
    if isinstance(source, str) and looks_pasted and not os.path.isfile(source):
        return parse(source)
    path = Path(source)
    if path.suffix.lower() in (".mat", ".npz") or not path.is_file():
        return dict(load(path))
    return _read_log(path)


def _read_log(path: Path) -> dict[str, object]:
    import charset_normalizer

    # Columns of numbers look like noise to a detector of prose, so no amount of that disqualifies.
    text = charset_normalizer.from_path(path, cp_isolation=_LOG_ENCODINGS, threshold=10).best()
    if text is None:
        raise FileError(f"{path} is not named .mat or .npz, and is not text; save it as UTF-8.")
    if not (variables := parse(str(text))):
        raise FileError(f"{path} holds no variables; expected lines such as 'x = 1'.")
    return variables


def _match_variables(theirs: dict[str, object], ours: dict[str, object]) -> Iterator[Pair]:
    objects = {k: v for k, v in ours.items() if isinstance(v, MatlabObject) and k not in theirs}
    unused = dict.fromkeys(name for name in ours if name not in theirs)
    for name, value in theirs.items():
        partner, (owner, _, path) = ours.get(name, ABSENT), name.partition(".")
        owners = [key for key in objects if _member(objects[key], name) is not ABSENT]
        if partner is ABSENT and (path or len(owners) == 1):
            owner, path = (owner, path) if path else (owners[0], name)
            partner = ours.get(owner, ABSENT)
            for step in path.split("."):
                partner = _member(partner, step)
            unused.pop(owner, None)
        yield from _leaves(name, value, partner)
    yield from (Pair(name, ABSENT, ours[name]) for name in unused)


def _member(container: object, name: str) -> object:
    if isinstance(container, Mapping):
        return container[name] if name in container else ABSENT  # noqa: SIM401 (a field may hide get)
    member = getattr(container, name, ABSENT) if isinstance(container, MatlabObject) else ABSENT
    return member if is_data(member) else ABSENT


def _has_fields(value: object) -> bool:
    is_container = is_table(value) or isinstance(value, Mapping | MatlabObject)
    return is_container and not isinstance(value, Undecoded)


def _fields(value: Any) -> Mapping[str, object]:
    if is_table(value):
        names = tables.column_names(value)
        if len(set(names)) < len(names):
            names = [f"{name}({position})" for position, name in enumerate(names, 1)]
        return dict(zip(names, (column_values(column) for _, column in value.items()), strict=True))
    return public_properties(value) if isinstance(value, MatlabObject) else value


def _leaves(name: str, theirs: Any, ours: Any) -> Iterator[Pair]:
    """Descend through structs, tables, objects and cell arrays to the pairs of plain values."""
    yield from _labels(name, theirs, ours)
    if _has_fields(theirs) and _has_fields(ours):
        yield from _field_leaves(name, theirs, ours)
    elif (
        _has_only_empty_cells(theirs) and _has_only_empty_cells(ours) and theirs.shape == ours.shape
    ):
        yield Pair(name, [], [])  # A tree's CutCategories would fill two rows for each node.
    elif is_cell(theirs) and is_cell(ours) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True), 1):
            yield from _leaves(f"{name}{{{index}}}", *pair)
    else:
        yield Pair(name, theirs, ours)


def _has_only_empty_cells(value: object) -> bool:
    if not (isinstance(value, np.ndarray) and value.dtype == object and value.size):
        return False
    return all(isinstance(cell, np.ndarray) and not cell.size for cell in value.flat)


def _field_leaves(name: str, theirs: object, ours: object) -> Iterator[Pair]:
    """Pair fields by name. A display, or a struct beside a model, need not show them all."""
    is_excerpt = isinstance(theirs, Shown) or (
        isinstance(ours, MatlabObject) and not isinstance(theirs, MatlabObject)
    )
    their_fields = _fields(theirs)
    if is_excerpt and not their_fields:
        yield Pair(name, ABSENT, ours)
    our_fields = {k: _member(ours, k) for k in their_fields} if is_excerpt else _fields(ours)
    for field in dict.fromkeys([*their_fields, *our_fields]):
        sides = _member(their_fields, field), _member(our_fields, field)
        yield from _leaves(f"{name}.{field}", *sides)


def _labels(name: str, theirs: Any, ours: Any) -> Iterator[Pair]:
    """Pair what tells two values apart besides their contents: the class, and the row labels."""
    sides = theirs, ours
    if all(isinstance(side, MatlabObject) for side in sides) and type(theirs) is not type(ours):
        yield Pair(f"{name}.(class)", type(theirs).__name__, type(ours).__name__)
    if all(is_table(side) or is_series(side) for side in sides):
        # MATLAB's rows have no numbers, so those that pandas keeps after filtering mean nothing.
        is_plain = np.array_equal(theirs.index, np.arange(len(theirs)))
        if not (is_plain and ours.index.dtype.kind in "iu"):
            yield Pair(f"{name}.(rows)", theirs.index, ours.index)
