"""``grp2idx`` and ``confusionmat``, which number text labels by first appearance."""

from collections.abc import Collection
from typing import Annotated, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.options import Option, matlab_call, outputs
from mlcompat.core.rules import instance
from mlcompat.data.arrays import Data, require_length
from mlcompat.data.labels import (
    MISSING,
    Groups,
    as_levels,
    codes_among,
    group,
    is_categorical,
    level_names,
    read_labels,
)
from mlcompat.data.tables import require_same_order


class ConfusionOptions(TypedDict, total=False):
    Order: Annotated[
        ArrayLike | None,
        Option(None, instance(Collection, "a vector of labels"), "Put the classes in this order."),
    ]


def _numbered(labels: Any) -> Groups:
    """Unlike a fit, these functions also count the categories that do not occur."""
    if is_categorical(labels):
        return Groups(labels.codes.astype(int), as_levels(labels.categories))
    return group(labels, by_appearance=True)


def _as_given(levels: np.ndarray, labels: Any) -> np.ndarray:
    """Turn levels back into the dates, durations or intervals that they spell."""
    if not is_categorical(labels) or levels.dtype.kind != "U":
        return levels
    if labels.categories.inferred_type == "string":
        return levels
    positions = codes_among(as_levels(labels.categories), levels, "The labels")
    return levels if MISSING in positions else np.asarray(labels.categories[positions])


def _order(wanted: ArrayLike, found: np.ndarray) -> np.ndarray:
    labels = read_labels(np.asarray(wanted), "Order")
    codes, levels = _numbered(labels)
    lacking = MISSING in codes_among(levels, found, "group, beside Order,")
    if lacking or len(levels) < len(codes):
        raise OptionError(f"Order must list every label once: {level_names(found)}.")
    return levels[codes]


def grp2idx(s: Data, *, nargout: int = 1) -> Any:
    """Number groups from 1: numbers and dates ascending, categories in order, text as it appears.

    Parameters
    ----------
    s : vector
    nargout : 1, 2 or 3

    Returns
    -------
    g : ndarray
        Integers; floats with NaN if a label is missing.
    gN : list of str
    gL : ndarray
        The groups' names, and their labels.

    Examples
    --------
    >>> ml.grp2idx(["b", "a", "b"], nargout=2)
    (array([1, 2, 1]), ['b', 'a'])
    """
    labels = read_labels(s, "s")
    codes, levels = _numbered(labels)
    numbers = np.where(codes == MISSING, np.nan, codes + 1) if MISSING in codes else codes + 1
    names = level_names(levels) if nargout != 1 else None
    return outputs(nargout, numbers, names, _as_given(levels, labels))


@matlab_call()
def confusionmat(
    group: Data, grouphat: Data, *pairs: Any, nargout: int = 1, **options: Unpack[ConfusionOptions]
) -> Any:
    """Count each pair of true and predicted label, skipping pairs with a missing one.

    Parameters
    ----------
    group, grouphat : vector
        The true labels, which index the rows, and the predicted ones.
    nargout : 1 or 2

    Returns
    -------
    C : ndarray
    order : ndarray
        The labels, as `grp2idx` numbers them, the true ones first.

    Examples
    --------
    >>> ml.confusionmat(["b", "a", "b"], ["b", "b", "b"])
    array([[2, 0],
           [1, 0]])
    """
    require_same_order(group, grouphat, "grouphat")
    known, predicted = read_labels(group, "group"), read_labels(grouphat, "grouphat")
    require_length(predicted, len(known), "grouphat", per="value of group")
    if is_categorical(known) and is_categorical(predicted) and not is_categorical(group):
        # Dates ascend, whichever side has them.
        known = known.set_categories(known.categories.union(predicted.categories))
    (rows, first), (columns, second) = _numbered(known), _numbered(predicted)
    further = second[codes_among(first, second, "grouphat") == MISSING]
    order = np.concatenate([first, further]) if len(further) else first
    if order.dtype.kind != "U" and not is_categorical(known):
        order = np.sort(order)
    if options["Order"] is not None:
        order = _order(options["Order"], order)
    size, is_counted = len(order), (rows != MISSING) & (columns != MISSING)
    require_memory(8 * size**2, f"A confusion matrix of {size} distinct labels")
    cells = size * codes_among(order, first, "group")[rows[is_counted]]
    cells += codes_among(order, second, "grouphat")[columns[is_counted]]
    counts = np.bincount(cells, minlength=size**2).reshape(size, size)
    return outputs(nargout, counts, _as_given(order, known))
