"""Class labels and group labels of any type."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import DataError
from mlcompat.core.wording import describe
from mlcompat.data.arrays import as_array, flatten, is_missing, is_number, is_table
from mlcompat.data.label_kernels import distinct_rows

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import TypeIs

# What `read_labels` gives.
Labels: TypeAlias = "np.ndarray | pd.Categorical"
MISSING = -1
_MOST_SORTED = 5000  # More texts than this are worth a compiled hash table.

# What pandas calls the labels that have an order, but are neither numbers nor text.
_ORDERED_KINDS = (
    *("datetime64", "datetime", "date", "time", "timedelta64", "timedelta"),
    *("interval", "period"),
)


class Groups(NamedTuple):
    """``levels[codes]`` are the labels; a missing label has the code `MISSING`."""

    codes: np.ndarray
    levels: np.ndarray


def is_categorical(labels: object) -> "TypeIs[pd.Categorical]":
    return hasattr(getattr(labels, "dtype", None), "categories")


def read_labels(value: Any, name: str) -> Any:
    """Copy labels into a flat array of numbers, logicals or text, or a pandas Categorical.

    Text loses surrounding blanks, with which MATLAB pads the rows of a char matrix. A missing
    label is NaN among numbers and empty among text. Dates, durations and intervals become
    categories, in ascending order.
    """
    if is_table(value) and value.shape[1] == 1:
        value = value.iloc[:, 0]
    if is_categorical(value):
        return getattr(value, "array", value).copy()
    if isinstance(value, list | tuple) and (texts := _repeated_texts(value, name)) is not None:
        return texts
    labels = as_array(value, name)
    if labels.dtype.kind == "U" and isinstance(value, list | tuple):
        labels = np.array(value, dtype=object)  # NumPy would have spelled a NaN as "nan".
    labels = flatten(labels, name)
    if labels.dtype.kind == "O" and (texts := _repeated_texts(labels.tolist(), name)) is not None:
        return texts
    if labels.dtype.kind in "mMO" and (categorical := _as_categories(labels, name)) is not None:
        return categorical
    if labels.dtype.kind in "OT":
        labels = _from_objects(labels.astype(object), name)
    if labels.dtype.kind in "US":
        return np.strings.strip(labels.astype(str, copy=False))
    if labels.dtype.kind not in "biuf":
        raise DataError(f"{name} must hold numbers, logicals, text or dates; got {labels.dtype}.")
    return labels.copy()


def _repeated_texts(values: Sequence[object], name: str) -> np.ndarray | None:
    """Convert each distinct text only once; give None unless there is text, and it repeats."""
    try:
        distinct = dict.fromkeys(values, 0)
    except TypeError:
        return None
    if len(distinct) == len(values) or not any(isinstance(each, str) for each in distinct):
        return None
    distinct.update(zip(distinct, range(len(distinct)), strict=True))
    levels: np.ndarray = read_labels(np.fromiter(distinct, object), name)
    return levels.take(np.fromiter(map(distinct.__getitem__, values), int, len(values)))


def _as_categories(labels: np.ndarray, name: str) -> Any:
    import pandas as pd

    known = labels[~is_missing(labels)]
    if pd.api.types.infer_dtype(known) not in _ORDERED_KINDS:
        return None
    try:
        return pd.Categorical(labels)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} cannot be read as categories: {error}") from None


def as_levels(categories: Any) -> np.ndarray:
    """Give categories as numbers or logicals if all of them are, and otherwise as text."""
    values = categories.tolist()
    if not all(map(is_number, values)):
        values = [str(value) for value in values]
        if len(set(values)) < len(values):
            raise DataError(f"Categories must differ when written as text; got {describe(values)}.")
    return np.asarray(read_labels(values, "Categories"))


def _from_objects(labels: np.ndarray, name: str) -> np.ndarray:
    missing = is_missing(labels)
    examples = {type(label): label for label in labels[~missing]}
    if all(isinstance(label, str) for label in examples.values()):
        return np.where(missing, "", labels).astype(str)
    if not all(is_number(label) for label in examples.values()):
        kinds = " and ".join(sorted(kind.__name__ for kind in examples))
        raise DataError(f"{name} must hold only numbers, only logicals or only text; got {kinds}.")
    numbers = np.array(np.where(missing, np.nan, labels).tolist())
    return numbers.astype(float) if numbers.dtype.kind == "O" else numbers


def has_label(labels: Any) -> np.ndarray:
    """Mark the labels, as `read_labels` gives them, that are not missing."""
    if is_categorical(labels):
        return np.asarray(labels.codes != MISSING)
    return np.asarray(labels != "" if labels.dtype.kind == "U" else labels == labels)


def group(labels: Any, by_appearance: bool = False) -> Groups:
    """Number the labels that occur, from 0, in sorted or category order.

    ``by_appearance`` orders text by first appearance instead, as MATLAB's ``grp2idx`` does.
    """
    if is_categorical(labels):
        codes, used = group(np.where(labels.codes == MISSING, np.nan, labels.codes))
        return Groups(codes, as_levels(labels.categories)[used.astype(int)])
    if not (present := has_label(labels)).all():
        codes = np.full(len(labels), MISSING)
        codes[present], levels = group(labels[present], by_appearance)
        return Groups(codes, levels)
    if labels.dtype.kind != "U":
        return _counted(labels) or Groups(*np.unique(labels, return_inverse=True)[::-1])
    if len(labels) > _MOST_SORTED:
        return _hashed(labels, by_appearance)
    levels, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first) if by_appearance else np.arange(len(levels))
    return Groups(np.argsort(order)[codes], levels[order])


def _hashed(texts: np.ndarray, by_appearance: bool) -> Groups:
    letters = kernel_input(np.ascontiguousarray(texts).view(np.uint32), np.uint32)
    codes, firsts = distinct_rows(letters.reshape(len(texts), -1), len(texts).bit_length() + 1)
    if by_appearance:
        return Groups(codes, texts[firsts])
    levels, ranks = np.unique(texts[firsts], return_inverse=True)
    return Groups(ranks[codes], levels)


def _counted(labels: np.ndarray) -> Groups | None:
    """Group small whole numbers, as most labels are, without sorting them."""
    if not len(labels) or not -len(labels) < (low := labels.min()) <= labels.max() < len(labels):
        return None
    offsets = labels.astype(int)
    if labels.dtype.kind == "f" and (offsets != labels).any():
        return None
    offsets -= int(low)
    occurs = np.bincount(offsets) > 0
    levels = (occurs.nonzero()[0] + int(low)).astype(labels.dtype)
    return Groups(offsets if occurs.all() else (occurs.cumsum() - 1)[offsets], levels)


def codes_among(levels: np.ndarray, labels: Any, name: str) -> np.ndarray:
    """Find each label's position in ``levels``; `MISSING` if it is missing or not there."""
    codes, own_levels = group(labels)
    levels = as_levels(levels) if levels.dtype.kind == "O" else levels
    if len(own_levels) and len(levels) and _kind(own_levels) != _kind(levels):
        raise DataError(f"{name} holds {_kind(own_levels)}, where {_kind(levels)} are expected.")
    position = {level: code for code, level in enumerate(levels.tolist())}
    found = [position.get(level, MISSING) for level in own_levels.tolist()]
    return np.array([*found, MISSING])[codes]


def respelled(names: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Turn names of classes into the levels' kind where they spell them, as '1' or 'true' does."""
    if _kind(names) == _kind(levels):
        return names
    by_name = dict(zip(level_names(levels), levels, strict=True))
    if levels.dtype == bool:
        by_name |= {str(level).lower(): level for level in levels}
    found = [by_name.get(name.lower()) for name in level_names(names)]
    return names if None in found else np.array(found, levels.dtype)


def _kind(levels: np.ndarray) -> str:
    return "text labels" if levels.dtype.kind == "U" else "numbers"


def level_names(levels: np.ndarray) -> list[str]:
    """Spell levels as MATLAB does: a logical as 0 or 1, a whole number without a point."""
    if levels.dtype.kind == "U":
        return list(levels.tolist())
    return [str(int(x)) if float(x).is_integer() else str(x) for x in levels]
