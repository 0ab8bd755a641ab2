"""ScoreTransform: the named functions of a matrix of scores, and those that fitPosterior fits."""

import re
from collections.abc import Callable

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.rules import FUNCTION, Rule, choice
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


def _sigmoid(scores: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    return _logit(-(slope * scores + intercept))


def _step(scores: np.ndarray, low: float, high: float, between: float) -> np.ndarray:
    return np.select([scores < low, scores > high, scores >= low], [0, 1, between], np.nan)


def _constant(scores: np.ndarray, predicted_class: float) -> np.ndarray:
    return np.full(len(scores), float(predicted_class > 0))


# Each gives the second class's posterior from its score, and has this many parameters.
_POSTERIORS: dict[str, tuple[Callable[..., np.ndarray], int]] = {
    "sigmoid": (_sigmoid, 2),
    "step": (_step, 3),
    "constant": (_constant, 1),
}
_POSTERIOR_TEXT = re.compile(rf"@\(S\)({'|'.join(_POSTERIORS)})\(S,([-+.,e0-9]+)\)")


def posterior_transform(kind: str, *parameters: float) -> str:
    """Spell a fitted transform. Like MATLAB, a model keeps only this text, with its 7 digits."""
    return f"@(S){kind}(S,{','.join(f'{each:e}' for each in parameters)})"


def _read_posterior(text: str) -> tuple[Callable[..., np.ndarray], list[float]]:
    """Match the text against the known forms; it is never evaluated."""
    if (found := _POSTERIOR_TEXT.fullmatch(text)) is None:
        raise ValueError
    (function, count), parameters = _POSTERIORS[found[1]], list(map(float, found[2].split(",")))
    if len(parameters) != count:
        raise ValueError
    return function, parameters


def _checked_posterior(text: str) -> str:
    _read_posterior(text)
    return text


SCORE_TRANSFORM = (
    choice(*_NAMED) | FUNCTION | Rule("a transform from fitPosterior", _checked_posterior)
)


def transformed(scores: np.ndarray, transform: Transform) -> np.ndarray:
    if callable(transform):
        return same_shape(transform(scores.copy()), scores, "ScoreTransform")
    with np.errstate(all="ignore"):  # Scores of 0 and 1 rightly give infinities.
        if transform in _NAMED:
            return _NAMED[transform](scores)
        if scores.shape[1] != 2:
            raise OptionError(f"The ScoreTransform {transform} is for a model of two classes.")
        function, parameters = _read_posterior(transform)
        posteriors = function(scores[:, 1], *parameters)
        return np.column_stack([1 - posteriors, posteriors])
