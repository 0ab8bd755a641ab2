"""The sigmoid that turns scores into probabilities (Platt, 1999), by plain maximum likelihood."""

from typing import NamedTuple

import numpy as np

_MOST_STEPS = 100
_MOST_HALVINGS = 50
_TOLERANCE = 1e-10


class Sigmoid(NamedTuple):
    """The probability of the positive class is 1 / (1 + exp(slope * score + intercept))."""

    slope: float
    intercept: float


def fit_sigmoid(scores: np.ndarray, is_positive: np.ndarray) -> Sigmoid:
    """Take Newton steps on standardized scores, and halve any that overshoots."""
    centre, unit = scores.mean(), scores.std() or 1.0
    design = np.array([(scores - centre) / unit, np.ones(len(scores))])
    signs, point = np.where(is_positive, 1.0, -1.0), np.zeros(2)

    def exponents(point: np.ndarray) -> np.ndarray:
        return signs * (point[0] * design[0] + point[1])

    def loss(point: np.ndarray) -> float:
        return float(np.logaddexp(0, exponents(point)).sum())

    for _ in range(_MOST_STEPS):
        errors = np.exp(-np.logaddexp(0, -exponents(point)))
        gradient = (design * (signs * errors)).sum(axis=1)
        hessian = (design[:, None] * (design * (errors * (1 - errors)))).sum(axis=2)
        step, before = np.linalg.lstsq(hessian, gradient)[0], loss(point)
        for _ in range(_MOST_HALVINGS):
            if loss(point - step) <= before * (1 + _TOLERANCE):
                break
            step /= 2
        point -= step
        if np.abs(step).max() <= _TOLERANCE * max(1, np.abs(point).max()):
            break
    return Sigmoid(float(point[0] / unit), float(point[1] - point[0] * centre / unit))
