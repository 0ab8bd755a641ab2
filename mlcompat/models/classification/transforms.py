"""ScoreTransform: the named functions of a matrix of scores."""

from collections.abc import Callable

import numpy as np

from mlcompat.core.rules import FUNCTION, choice
from mlcompat.data.dataset import Transform
from mlcompat.partitions.callbacks import same_shape


def _logit(scores: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-scores))


def _is_max(scores: np.ndarray) -> np.ndarray:
    """Mark each row's first maximum by 1; a row without scores stays NaN."""
    is_missing = np.isnan(scores)
    best = np.where(is_missing, -np.inf, scores).argmax(axis=1, keepdims=True)
    return np.where(is_missing, np.nan, np.arange(scores.shape[1]) == best)


_NAMED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda scores: scores,
    "identity": lambda scores: scores,
    "logit": _logit,
    "invlogit": lambda scores: np.log(scores / (1 - scores)),
    "doublelogit": lambda scores: _logit(2 * scores),
    "symmetric": lambda scores: 2 * scores - 1,
    "symmetriclogit": lambda scores: 2 * _logit(scores) - 1,
    "sign": np.sign,
    "ismax": _is_max,
    "symmetricismax": lambda scores: 2 * _is_max(scores) - 1,
}
SCORE_TRANSFORM = choice(*_NAMED) | FUNCTION


def transformed(scores: np.ndarray, transform: Transform) -> np.ndarray:
    if callable(transform):
        return same_shape(transform(scores.copy()), scores, "ScoreTransform")
    with np.errstate(all="ignore"):  # Scores of 0 and 1 rightly give infinities.
        return _NAMED[transform](scores)
