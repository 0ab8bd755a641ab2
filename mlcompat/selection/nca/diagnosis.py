"""Measures that tell a useless fit from a sound one. None of them draws from the stream."""

import math

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.notices import held_warnings
from mlcompat.selection.nca.problem import Parameters, Problem
from mlcompat.selection.nca.solving import solve

_COLLAPSED_WEIGHT = 0.1
_COLLAPSED_DISTANCE = 0.01
_SAMPLED_ROWS = 1000
_PROBE_ITERATIONS = 50
_SIGNIFICANT_Z = 3


def spaced_rows(rows: int, count: int = _SAMPLED_ROWS) -> np.ndarray:
    """Pick up to ``count`` evenly spaced rows."""
    count = min(count, rows)
    return kernel_input(np.arange(count) * rows // count, np.int64)


def has_collapsed(points: np.ndarray, weights: np.ndarray, length_scale: float) -> bool:
    """Tell whether all weights are so near 0 that every row is as close as any other."""
    if not weights.max() < _COLLAPSED_WEIGHT:
        return False
    distance = (np.square(weights) * points.std(axis=0)).sum() / length_scale
    return bool(distance < _COLLAPSED_DISTANCE)


def loss_scale(problem: Problem, parameters: Parameters) -> float:
    """Give the size of the loss of a pair of rows that are picked blindly."""
    sample = problem.take(spaced_rows(len(problem.points)))
    return abs(sample.objective(parameters)(np.zeros(sample.points.shape[1]), None))


def prediction_error(problem: Problem, weights: np.ndarray, length_scale: float) -> float:
    """Give the leave-one-out squared error of a regression's predictions, on some rows."""
    rows = spaced_rows(len(problem.points))
    predictions = problem.neighbours(weights, length_scale).averages(problem.points, left_out=rows)
    return float(np.square(predictions[:, 0] - problem.targets[rows]).mean())


def has_signal(problem: Problem, parameters: Parameters) -> bool:
    """Tell whether a fit to half of the rows predicts the other half better than chance.

    A fit always finds a pattern in its own rows, so only held-out rows tell signal from noise.
    """
    rows = spaced_rows(len(problem.points), 2 * _SAMPLED_ROWS)
    odd, even = problem.take(rows[::2]), problem.take(rows[1::2])
    probe = {**parameters, "Solver": "lbfgs", "IterationLimit": _PROBE_ITERATIONS, "Verbose": 0}

    def z_score(train: Problem, test: Problem) -> float:
        with held_warnings():
            weights = solve(train, probe).weights
        votes = train.neighbours(weights, probe["LengthScale"]).averages(test.points)
        if problem.is_classification:
            return _z_of_hits(votes, test.targets)
        return _z_of_rank_correlation(votes[:, 0], test.targets)

    # The mean of the two scores varies no more than one does, however they depend on each other.
    return len(even.points) > 3 and (z_score(odd, even) + z_score(even, odd)) / 2 > _SIGNIFICANT_Z


def _z_of_rank_correlation(predicted: np.ndarray, actual: np.ndarray) -> float:
    """Give Spearman's correlation as a standard normal score (Fisher, 1921)."""
    from scipy.stats import spearmanr

    if not (np.ptp(predicted) > 0 and np.ptp(actual) > 0):
        return 0.0
    correlation = np.clip(spearmanr(predicted, actual).statistic, -0.999, 0.999)
    return math.atanh(correlation) * math.sqrt(len(actual) - 3)


def _z_of_hits(posteriors: np.ndarray, actual: np.ndarray) -> float:
    """Compare the number of right labels with that of the same labels in a random order."""
    predicted = (posteriors - posteriors.mean(axis=0)).argmax(axis=1)
    chances = np.bincount(actual, minlength=posteriors.shape[1])[predicted] / len(actual)
    variance = (chances * (1 - chances)).sum()
    return float(((predicted == actual).sum() - chances.sum()) / math.sqrt(variance or math.inf))
