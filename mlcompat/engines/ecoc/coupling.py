"""Class probabilities from those of binary learners.

``chances`` has a row per observation, with each learner's probability of its positive side. A NaN
is skipped. A class that no remaining learner knows gets next to nothing, and a row of NaN stays so.
"""

import math

import numpy as np

from mlcompat.compiled.jit import allocating, kernel, kernel_input, subroutine
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.ecoc.columns import Columns
from mlcompat.engines.ecoc.nonnegative import nonnegative_solution

_FLOOR = 100 * 2.0**-52
_LEAST_GAIN = 1e-6
_WORK_PER_ENTRY = 5e4  # A descent takes hundreds of steps, each with logarithms.


def by_divergence(
    columns: Columns, chances: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Lower the Kullback-Leibler divergence (Hastie and Tibshirani, 1998; Zadrozny, 2001).

    Each row descends from equal probabilities, from a least-squares guess and from its own
    ``starts``, which are rows by starts by classes. The best end wins.
    """
    chances, weights, starts = map(kernel_input, (chances, weights, starts))
    work = _WORK_PER_ENTRY * len(columns.members) * (2 + starts.shape[1])
    out = np.full((len(chances), columns.classes), np.nan)
    run_blocks(
        lambda rows: _best_descents(columns, chances[rows], weights, starts[rows], out[rows]),
        split_into_blocks(len(out), work),
    )
    return _without_unscored(out, chances)


def by_least_squares(columns: Columns, chances: np.ndarray) -> np.ndarray:
    """Solve the quadratic program of Wu, Lin and Weng (2004), for any coding."""
    chances, out = kernel_input(chances), np.empty((len(chances), columns.classes))
    run_blocks(
        lambda rows: _simplex_minima(columns, chances[rows], out[rows]),
        split_into_blocks(len(out), 20 * columns.classes * len(columns.members)),
    )
    return _without_unscored(out, chances)


def _without_unscored(probabilities: np.ndarray, chances: np.ndarray) -> np.ndarray:
    probabilities[np.isnan(chances).all(axis=1)] = np.nan
    return probabilities


@kernel
def _best_descents(
    columns: Columns, chances: np.ndarray, weights: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    p, observed, expected = np.empty(out.shape[1]), np.empty(out.shape[1]), np.empty(out.shape[1])
    for row in range(len(chances)):
        own, lowest = chances[row], np.inf
        guess = _least_squares_guess(columns, own)
        _support(columns, own, weights, observed)
        for attempt in range(-2, starts.shape[1]):
            for k in range(len(p)):
                p[k] = starts[row, attempt, k] if attempt >= 0 else guess[k] if attempt == -1 else 1
            divergence = _descend(columns, own, weights, observed, expected, p)
            if divergence < lowest:
                lowest = divergence
                for k in range(len(p)):
                    out[row, k] = p[k]


@subroutine
def _descend(
    columns: Columns,
    chances: np.ndarray,
    weights: np.ndarray,
    observed: np.ndarray,
    expected: np.ndarray,
    p: np.ndarray,
) -> float:
    """Step until one gains little. That is short of the optimum, and is where MATLAB stops."""
    before = np.inf
    while True:
        _normalize(p, _FLOOR)
        divergence = _divergence(columns, chances, weights, p, expected)
        if not before - divergence >= _LEAST_GAIN:
            return divergence
        before = divergence
        for k in range(len(p)):
            p[k] = p[k] * observed[k] / expected[k] if expected[k] > 0 else 0.0


@subroutine
def _support(columns: Columns, chances: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Add up, for each class, the weighted chances of its side."""
    out[:] = 0
    for learner, chance in enumerate(chances):
        if chance == chance:
            _credit(columns, learner, weights[learner], 1 - chance, chance, out)


@subroutine
def _divergence(
    columns: Columns, chances: np.ndarray, weights: np.ndarray, p: np.ndarray, support: np.ndarray
) -> float:
    """Give the divergence but for a constant, and the `_support` of the chances that p implies."""
    support[:] = 0
    divergence = 0.0
    for learner, chance in enumerate(chances):
        if chance == chance:
            negative = positive = 0.0
            for entry in range(columns.starts[learner], columns.starts[learner + 1]):
                positive += columns.sides[entry] * p[columns.members[entry]]
                negative += (1 - columns.sides[entry]) * p[columns.members[entry]]
            negative, positive = negative / (negative + positive), positive / (negative + positive)
            _credit(columns, learner, weights[learner], negative, positive, support)
            fit = chance * math.log(positive) + (1 - chance) * math.log(negative)
            divergence -= weights[learner] * fit
    return divergence


@subroutine
def _credit(
    columns: Columns, learner: int, weight: float, negative: float, positive: float, out: np.ndarray
) -> None:
    for entry in range(columns.starts[learner], columns.starts[learner + 1]):
        out[columns.members[entry]] += weight * (positive if columns.sides[entry] else negative)


@allocating
def _least_squares_guess(columns: Columns, chances: np.ndarray) -> np.ndarray:
    """Find the p >= 0 whose sums over the positive sides come closest to the chances."""
    gram, moments = np.zeros((columns.classes, columns.classes)), np.zeros(columns.classes)
    for learner, chance in enumerate(chances):
        if chance == chance:
            _add_equation(columns, learner, 0.0, 1.0, gram)
            _credit(columns, learner, chance, 0.0, 1.0, moments)
    return nonnegative_solution(gram, moments)


@kernel
def _simplex_minima(columns: Columns, chances: np.ndarray, out: np.ndarray) -> None:
    """The objective is homogeneous, so a penalty on sum(p) - 1 changes only the minimum's scale."""
    size = columns.classes
    for row in range(len(chances)):
        gram, is_known = np.zeros((size, size)), np.zeros(size)
        for learner, chance in enumerate(chances[row]):
            if chance == chance:
                _add_equation(columns, learner, -chance, 1 - chance, gram)
                _credit(columns, learner, 1.0, 1.0, 1.0, is_known)
        for k in range(size):
            is_known[k] = is_known[k] > 0
            for other in range(size):
                gram[k, other] += 1
        p = nonnegative_solution(gram, is_known)
        _normalize(p, 0.0)
        for k in range(size):
            out[row, k] = p[k]


@subroutine
def _add_equation(
    columns: Columns, learner: int, negative: float, positive: float, gram: np.ndarray
) -> None:
    """Add to the normal equations a row with one coefficient for each side of a column."""
    entries = range(columns.starts[learner], columns.starts[learner + 1])
    for entry in entries:
        coefficient = positive if columns.sides[entry] else negative
        if coefficient:
            _credit(columns, learner, coefficient, negative, positive, gram[columns.members[entry]])


@subroutine
def _normalize(p: np.ndarray, floor: float) -> None:
    total = 0.0
    for k in range(len(p)):
        p[k] = max(p[k], floor)
        total += p[k]
    for k in range(len(p)):
        p[k] /= total
