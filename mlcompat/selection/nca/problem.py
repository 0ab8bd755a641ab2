"""A fit's rows and options, translated for the engine."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.pool import split_into_blocks
from mlcompat.data.arrays import real_array
from mlcompat.data.dataset import Dataset
from mlcompat.data.labels import Labels
from mlcompat.engines.nca import kernels
from mlcompat.engines.nca.neighbours import Neighbours
from mlcompat.engines.nca.objective import WORK_PER_TABLE_ENTRY, NcaObjective, symmetric_loss

# Every option of a fit under MATLAB's name, with the defaults that depend on the data filled in.
Parameters: TypeAlias = Mapping[str, Any]

_LOSS_KINDS = {
    "mad": kernels.ABSOLUTE,
    "epsiloninsensitive": kernels.ABSOLUTE,
    "mse": kernels.SQUARED,
    "classiferror": kernels.AGREEMENT,
}


class Problem(NamedTuple):
    """Training rows, ready for any number of fits."""

    points: np.ndarray  # With dummy columns, and standardized if that was asked for.
    targets: np.ndarray  # Responses, or class codes.
    weights: np.ndarray
    responses: Labels  # As the user's loss function gets them.

    @classmethod
    def of(cls, points: np.ndarray, data: Dataset) -> "Problem":
        return cls(points, data.y, data.weights, data.response.shaped(given_responses(data)))

    @property
    def is_classification(self) -> bool:
        return self.targets.dtype.kind == "i"

    def take(self, rows: np.ndarray) -> "Problem":
        """Keep some rows, with the same mean weight as before."""
        weights = self.weights[rows] / (self.weights[rows].mean() or 1) * self.weights.mean()
        return Problem(self.points[rows], self.targets[rows], weights, self.responses[rows])

    def objective(self, parameters: Parameters) -> NcaObjective:
        loss, megabytes = parameters["LossFunction"], parameters["CacheSize"]
        epsilon = parameters["Epsilon"] if loss == "epsiloninsensitive" else 0.0
        return NcaObjective(
            self.points,
            self.weights,
            UserLosses(loss, self.responses, megabytes)
            if callable(loss)
            else symmetric_loss(_LOSS_KINDS[loss], epsilon, self.targets),
            penalty=parameters["Lambda"],
            length_scale=parameters["LengthScale"],
            pair_megabytes=megabytes if parameters["Solver"] == "lbfgs" else None,
        )

    def neighbours(self, feature_weights: np.ndarray, length_scale: float) -> Neighbours:
        """Let the rows predict: the mean response, or a posterior for each class."""
        count = len(self.targets)
        if self.is_classification:
            values, outputs = np.ones(count), self.targets
        else:
            values, outputs = self.targets, np.zeros(count, int)
        return Neighbours(self.points, values, outputs, feature_weights, length_scale)


def given_responses(data: Dataset) -> Labels:
    """Give the numbers, or the labels in the user's own type."""
    return data.y if data.classes is None else data.classes.labels(data.y)


class UserLosses:
    """The pair losses of a user's function, kept if they fit in the cache."""

    def __init__(
        self, function: Callable[[Labels, Labels], ArrayLike], responses: Labels, megabytes: float
    ) -> None:
        self.function, self.responses = function, responses
        self.table: np.ndarray | None = None
        count = len(responses)
        if 8 * count**2 <= 1e6 * megabytes:
            table = np.empty((count, count))
            for span in split_into_blocks(count, count * WORK_PER_TABLE_ENTRY):
                table[span] = self(np.arange(count)[span])
            self.table = table

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Give the losses of each of ``rows`` against all rows."""
        if self.table is not None:
            return self.table[rows]
        shape = (len(rows), len(self.responses))
        wanted = f"LossFunction must turn vectors of lengths {shape} into a matrix of that shape"
        try:
            result = self.function(self.responses[rows], self.responses.copy())
        except (ValueError, TypeError) as error:
            raise OptionError(f"{wanted}; it failed: {error}") from error
        losses = real_array(result, "The result of LossFunction")
        if [n for n in losses.shape if n != 1] != [n for n in shape if n != 1]:
            raise OptionError(f"{wanted}; got shape {losses.shape}.")
        if not np.isfinite(losses).all():
            raise OptionError("LossFunction gave NaN or Inf.")
        return losses.reshape(shape)
