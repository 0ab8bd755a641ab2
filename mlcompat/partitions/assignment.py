"""MATLAB's rules for dealing rows to test sets. Each gives a fold number per row."""

import heapq
import math

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.data.labels import MISSING
from mlcompat.stats.stream import current_stream

LEFT_OUT = -1


def draw_folds(
    rows: int,
    Type: str,
    amount: float,
    groups: np.ndarray | None,
    IsGrouped: bool,
    IsStratified: bool,
) -> np.ndarray:
    used = np.ones(rows, bool) if groups is None else groups != MISSING
    count = int(np.count_nonzero(used))
    if count < (1 if Type == "resubstitution" else 2):
        raise DataError(f"A partition needs at least 2 rows with data; got n = {count}.")
    kept = slice(None) if count == rows else used
    codes = groups[kept] if groups is not None else np.zeros(count, int)
    if not (IsGrouped or IsStratified):
        codes = np.zeros_like(codes)
    folds = np.full(rows, LEFT_OUT)
    if Type == "resubstitution":
        folds[kept] = 1
    elif Type == "leaveout":
        folds[kept] = np.arange(1, count + 1)
    elif Type == "holdout":
        folds[kept] = _holdout(codes, amount)
    elif IsGrouped:
        folds[kept] = _whole_groups(codes, _at_most(int(amount), codes.max() + 1, "groups"))
    elif groups is None:
        folds[kept] = 1 + (current_stream().permutation(count) + 1) % _at_most(int(amount), count)
    else:
        folds[kept] = _stratified(codes, _at_most(int(amount), count))
    return folds


def _at_most(fold_count: int, available: int, unit: str = "rows") -> int:
    if available < 2:
        raise DataError(f"KFold needs at least 2 {unit}; got {available}.")
    if fold_count > available:
        warn(f"KFold={fold_count} is more than the {available} {unit}; using {available} folds.")
    return min(fold_count, int(available))


def _stratified(codes: np.ndarray, fold_count: int) -> np.ndarray:
    if np.bincount(codes).min() < fold_count:
        warn("A class has fewer rows than there are folds, so some test sets lack it.")
    shuffled = current_stream().permutation(len(codes))
    order = shuffled[codes.astype(np.min_scalar_type(codes.max()))[shuffled].argsort(kind="stable")]
    folds = np.empty(len(codes), int)
    one_round = 1 + np.arange(1, fold_count + 1) % fold_count
    folds[order] = np.tile(one_round, len(codes) // fold_count + 1)[: len(codes)]
    return folds


def _holdout(codes: np.ndarray, amount: float) -> np.ndarray:
    rows, sizes = len(codes), np.bincount(codes)
    if amount < 1:
        wanted, shares = math.floor(amount * rows), np.floor(amount * sizes).astype(int)
    else:
        wanted, shares = int(amount), int(min(amount, rows)) * sizes // rows
    if not 0 < wanted < rows:
        raise OptionError(
            f"Holdout={amount} gives {wanted} test rows of {rows}; it must give 1 to {rows - 1}."
        )
    if shortfall := wanted - shares.sum():
        shares[current_stream().permutation(len(sizes))[:shortfall]] += 1
    is_test = [
        current_stream().permutation(size) >= size - share
        for size, share in zip(sizes, shares, strict=True)
    ]
    folds = np.empty(rows, int)
    folds[np.argsort(codes, kind="stable")] = np.concatenate(is_test)
    return folds


def _whole_groups(codes: np.ndarray, fold_count: int) -> np.ndarray:
    """Deal whole groups into folds of even size. MATLAB's rule is unknown.

    Dealing the largest group first (Graham, 1969) gives even folds, but the same ones for every
    seed. So orders that blur the sizes at random are tried before it, and the most even one wins.
    """
    sizes = np.bincount(codes)
    draws = current_stream().uniforms(len(sizes))
    orders = (np.lexsort((draws, sizes * (blur * draws - 1))) for blur in (1, 0.5, 0.25, 0))
    deals = (_to_smallest_fold(sizes, order, fold_count) for order in orders)
    return min(deals, key=lambda folds: np.ptp(np.bincount(folds, sizes)[1:]))[codes]


def _to_smallest_fold(sizes: np.ndarray, order: np.ndarray, fold_count: int) -> np.ndarray:
    fold_of_group = np.empty(len(sizes), int)
    filling = [(0, fold) for fold in range(1, fold_count + 1)]
    for code in order:
        size, fold_of_group[code] = filling[0]
        heapq.heapreplace(filling, (size + int(sizes[code]), filling[0][1]))
    return fold_of_group


def custom_folds(test_sets: np.ndarray) -> np.ndarray:
    """Read fold numbers, one mask, or a matrix with a mask in each column."""
    is_mask = np.isin(test_sets, (0, 1)).all()
    if test_sets.size == max(test_sets.shape):
        folds = test_sets.ravel()
    elif is_mask and (test_sets.sum(axis=1) <= 1).all() and test_sets.any(axis=0).all():
        folds = test_sets @ np.arange(1, test_sets.shape[1] + 1)
    else:
        raise OptionError("The columns of CustomPartition must be disjoint, non-empty masks.")
    numbers = np.unique(folds)
    if len(numbers) < 2:
        raise OptionError("CustomPartition must leave rows both for training and for testing.")
    if not is_mask and not np.array_equal(numbers, np.arange(1, len(numbers) + 1)):
        raise OptionError(
            "CustomPartition must number its folds 1, 2, ... without gaps (indices start at 1, "
            f"never 0); got {len(numbers)} numbers from {numbers[0]:g} to {numbers[-1]:g}."
        )
    return folds.astype(int)
