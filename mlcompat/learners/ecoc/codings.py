"""designecoc, and the Coding option."""

import functools
from typing import Annotated, TypedDict, Unpack

import numpy as np

from mlcompat.core.errors import OptionError, SizeError
from mlcompat.core.options import Option, matlab_call
from mlcompat.core.rules import COUNT, array, choice, integer
from mlcompat.engines.ecoc import codings
from mlcompat.engines.ecoc.codings import Design, RandomDesign
from mlcompat.stats.stream import current_stream

_DESIGNS: dict[str, Design | RandomDesign] = {
    "onevsone": codings.ONE_VERSUS_ONE,
    "allpairs": codings.ONE_VERSUS_ONE,
    "onevsall": codings.ONE_VERSUS_ALL,
    "ordinal": codings.ORDINAL,
    "binarycomplete": codings.BINARY_COMPLETE,
    "ternarycomplete": codings.TERNARY_COMPLETE,
    "denserandom": codings.DENSE_RANDOM,
    "sparserandom": codings.SPARSE_RANDOM,
}
_NAME = choice(*_DESIGNS)
CODING = _NAME | array("a matrix of -1, 0 and 1", lambda codes: np.isin(codes, (-1, 0, 1)))

_TRIALS = 10_000
_MOST_CLASSES = 5_000
_MOST_COLUMNS = 100_000
_MOST_DRAWN_ENTRIES = 5 * 10**8


class DesignOptions(TypedDict, total=False):
    NumTrials: Annotated[
        int, Option(_TRIALS, COUNT, "A random design is the best of this many matrices.")
    ]


@matlab_call()
def designecoc(K: int, name: str, *pairs: object, **options: Unpack[DesignOptions]) -> np.ndarray:
    """Make a coding matrix for `fitcecoc`.

    A design may have up to 5,000 classes and 100,000 columns. The trials of a random one may
    have 500 million entries in all.

    Parameters
    ----------
    K : int
        The number of classes.
    name : str
        "onevsone" (or "allpairs"), "onevsall", "ordinal", "binarycomplete", "ternarycomplete",
        "denserandom" or "sparserandom". The random ones are not drawn as MATLAB draws them.

    Returns
    -------
    ndarray
        A row per class and a column per binary learner, which tells the classes marked 1 from
        those marked -1, and never sees those marked 0.

    Examples
    --------
    >>> ml.designecoc(3, "onevsone").tolist()
    [[1, 1, 0], [-1, 0, 1], [0, -1, -1]]
    """
    classes = integer(2).check("K", K)
    return _designed(_NAME.check("name", name), classes, options["NumTrials"]).copy()


def is_random(coding: str | np.ndarray) -> bool:
    return isinstance(coding, str) and isinstance(_DESIGNS[coding], RandomDesign)


def coding_matrix(coding: str | np.ndarray, classes: int) -> np.ndarray:
    """Give the matrix for a value that passed `CODING` and `check_custom`."""
    if isinstance(coding, str):
        return _designed(coding, classes, _TRIALS)
    if len(coding) != classes:
        raise OptionError(
            f"Coding must have a row for each of the {classes} classes; got shape {coding.shape}."
        )
    return coding.astype(int)


def check_custom(coding: np.ndarray) -> None:
    if coding.ndim != 2:
        raise OptionError(f"Coding must be a matrix, with a row per class; got {coding.shape}.")
    _require_size("The Coding matrix", *coding.shape)
    codes = coding.astype(np.int8)
    if (is_one_sided := (codes.max(axis=0) < 1) | (codes.min(axis=0) > -1)).any():
        raise OptionError(f"Column {is_one_sided.argmax() + 1} of Coding must have both -1 and 1.")
    if (is_unused := ~codes.any(axis=1)).any():
        raise OptionError(f"Row {is_unused.argmax() + 1} of Coding must have a -1 or a 1.")
    leading = codes[(codes != 0).argmax(axis=0), np.arange(codes.shape[1])]
    _require_distinct((codes * leading).T, "Columns {} and {} of Coding are equal or opposite.")
    _require_distinct(codes, "Rows {} and {} of Coding are equal.")


def _require_distinct(rows: np.ndarray, message: str) -> None:
    numbers: dict[bytes, int] = {}
    for number, row in enumerate(rows, 1):
        if (first := numbers.setdefault(row.tobytes(), number)) != number:
            raise OptionError(message.format(first, number))


def _designed(name: str, classes: int, trials: int) -> np.ndarray:
    design, title = _DESIGNS[name], f"The Coding {name!r} of K = {classes:,} classes"
    _require_size(title, classes, design.columns(min(classes, _MOST_CLASSES)))
    if isinstance(design, Design):
        return _shared_matrix(design, classes)
    if trials > (most := _MOST_DRAWN_ENTRIES // (classes * design.columns(classes))):
        raise SizeError(f"{title} allows at most NumTrials={most} in designecoc; got {trials}.")
    return design.draw(classes, trials, current_stream().uniforms)


@functools.lru_cache(maxsize=1)
def _shared_matrix(design: Design, classes: int) -> np.ndarray:
    """The folds of a cross-validation all hold this one array."""
    return design.matrix(classes)


def _require_size(title: str, classes: int, columns: int) -> None:
    if classes > _MOST_CLASSES:
        raise SizeError(f"{title} is past the limit of {_MOST_CLASSES:,} classes.")
    if columns > _MOST_COLUMNS:
        raise SizeError(
            f"{title} is past the limit of {_MOST_COLUMNS:,} binary learners; "
            "'onevsall' needs only one per class."
        )
