"""A classifier's scores for some rows, and all that follows from them: labels, losses, margins."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.rules import FUNCTION, choice
from mlcompat.data.classes import Classes
from mlcompat.data.dataset import Transform
from mlcompat.models.classification import kernels
from mlcompat.models.classification.transforms import transformed
from mlcompat.partitions.callbacks import one_number

LossFunction: TypeAlias = str | Callable[..., ArrayLike]

_NEAR_TIE = 1e-9  # Far above the rounding of a sum of posteriors.
# These are functions of the true class's score, not of the margin.
_OF_TRUE_SCORE: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "binodeviance": lambda score: np.logaddexp(0, -2 * score),
    "exponential": lambda score: np.exp(-score),
    "hinge": lambda score: np.maximum(0, 1 - score),
    "logit": lambda score: np.logaddexp(0, -score),
    "quadratic": lambda score: np.square(1 - score),
}
LOSS_FUNCTION = (
    choice("classiferror", "classifcost", "mincost", *_OF_TRUE_SCORE, "crossentropy") | FUNCTION
)


class Scores(NamedTuple):
    """``raw`` has a row per observation and a column per class, before any ScoreTransform."""

    raw: np.ndarray
    classes: Classes
    transform: Transform
    are_posteriors: bool  # Then the label has the least expected cost, else the highest score.

    def take(self, mask: np.ndarray) -> "Scores":
        return self if mask.all() else self._replace(raw=self.raw[mask])

    def values(self) -> np.ndarray:
        return transformed(self.raw, self.transform)

    def expected_costs(self) -> np.ndarray:
        posteriors = self.raw if self.are_posteriors else self.values()
        return kernels.expected_costs(kernel_input(posteriors), kernel_input(self.classes.cost))

    def predicted(self) -> np.ndarray:
        """Give the code of each row's predicted class."""
        return self._cheapest() if self.are_posteriors else self._highest()

    def margins(self, codes: np.ndarray) -> np.ndarray:
        """Give the true class's score less the largest other one."""
        others, rows = self.values().copy(), np.arange(len(codes))
        own = others[rows, codes]
        others[rows, codes] = np.nan
        with np.errstate(invalid="ignore"):
            return own - np.fmax.reduce(others, axis=1) if others.shape[1] > 1 else own

    def edge(self, codes: np.ndarray, weights: np.ndarray) -> float:
        return _mean(self.margins(codes), weights)

    def loss(self, function: LossFunction, codes: np.ndarray, weights: np.ndarray) -> float:
        if isinstance(function, str):
            with np.errstate(all="ignore"):
                return _mean(self.row_losses(function, codes), weights)
        is_true = codes[:, None] == np.arange(len(self.classes))
        arguments = self.values().copy(), weights / _total(weights), self.classes.cost.copy()
        try:
            result = function(is_true, *arguments)
        except TypeError as error:
            raise OptionError(
                f"LossFun is called as f(C, S, W, Cost); it failed: {error}"
            ) from error
        return one_number(result, "The result of LossFun")

    def row_losses(self, name: str, codes: np.ndarray) -> np.ndarray:
        if name == "classiferror":
            return self._highest() != codes
        if name in ("classifcost", "mincost"):
            chosen = self._cheapest() if name == "mincost" else self._highest()
            return (
                chosen != codes
                if self.classes.given_cost is None
                else self.classes.cost[codes, chosen]
            )
        true_scores = self.values()[np.arange(len(codes)), codes]
        if name == "crossentropy":
            return -np.log(true_scores) / len(self.classes)
        return _OF_TRUE_SCORE[name](true_scores)

    def _cheapest(self) -> np.ndarray:
        if self.classes.given_cost is not None or not self.are_posteriors:
            return self._first_maxima(-self.expected_costs())[0]
        # Under the default Cost the likeliest class is the cheapest, unless rounding decides.
        chosen, leads = self._first_maxima(self.raw)
        if (is_close := leads < _NEAR_TIE).any():
            chosen[is_close] = self._first_maxima(-self.take(is_close).expected_costs())[0]
        return chosen

    def _highest(self) -> np.ndarray:
        return self._first_maxima(self.values())[0]

    def _first_maxima(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return kernels.first_maxima(kernel_input(values), int(self.classes.prior.argmax()))


def _total(weights: np.ndarray) -> float:
    if not (total := float(weights.sum())):
        raise DataError("No row has both a weight and a label of a class whose Prior is above 0.")
    return total


def _mean(terms: np.ndarray, weights: np.ndarray) -> float:
    """Average with weights. A row without weight counts for nothing, even if its term is NaN."""
    if not weights.all():
        terms = np.where(weights > 0, terms, 0)
    return float((terms * weights).sum()) / _total(weights)
