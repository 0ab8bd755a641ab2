"""NCA's objective, on plain arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import padded
from mlcompat.core.errors import OptionError
from mlcompat.core.pool import cut, sum_blocks
from mlcompat.data.arrays import real_array
from mlcompat.engines.nca import kernels
from mlcompat.engines.nca.neighbours import WORK_PER_PAIR, Neighbours, pack
from mlcompat.engines.nca.pairs import AllPairs

_KINDS = {"mse": kernels.SQUARED, "classiferror": kernels.AGREEMENT}
_WORK_PER_USER_PAIR = 200
_WORK_TO_SHARE_A_BATCH = 2e6  # Per row; below it, waking a thread takes as long as it saves.


class Problem(NamedTuple):
    """Training rows, ready for any number of fits."""

    points: np.ndarray
    targets: np.ndarray  # Responses, or class codes.
    weights: np.ndarray
    responses: Any  # As the user's loss function gets them.

    @property
    def is_classification(self) -> bool:
        return self.targets.dtype.kind == "i"

    def take(self, rows: np.ndarray) -> "Problem":
        """Keep some rows, with the same mean weight as before."""
        weights = self.weights[rows] / (self.weights[rows].mean() or 1) * self.weights.mean()
        return Problem(self.points[rows], self.targets[rows], weights, self.responses[rows])

    def voters(self, feature_weights: np.ndarray, length_scale: float) -> Neighbours:
        """Let the rows predict: the mean response, or a posterior for each class."""
        floors, count = np.zeros(len(feature_weights)), len(self.targets)
        scales = kernels.distance_scales(np.array(feature_weights), length_scale, floors)
        if self.is_classification:
            return Neighbours(self.points, np.ones(count), self.targets, scales)
        return Neighbours(self.points, self.targets, np.zeros(count, int), scales)


class UserLosses:
    """The pair losses of a user's function, kept if they fit in the cache."""

    def __init__(self, function: Callable[..., Any], responses: Any, megabytes: float) -> None:
        self.function, self.responses = function, responses
        self.table: np.ndarray | None = None
        count = len(responses)
        if 8 * count**2 <= 1e6 * megabytes:
            table = np.empty((count, count))
            for span in cut(count, count * _WORK_PER_USER_PAIR):
                table[span] = self(np.arange(count)[span])
            self.table = table

    def __call__(self, rows: np.ndarray) -> np.ndarray:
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


class NcaObjective:
    """The mean leave-one-out loss plus the ridge penalty, as the solvers call it."""

    def __init__(self, problem: Problem, parameters: Any) -> None:
        self.penalty, self.length_scale = parameters["Lambda"], parameters["LengthScale"]
        loss, count = parameters["LossFunction"], len(problem.points)
        epsilon = parameters["Epsilon"] if loss == "epsiloninsensitive" else 0.0
        self._data = pack(problem.points), kernel_input(problem.points)
        self._weights = kernel_input(problem.weights)
        self._work_per_row = count * (2 * problem.points.shape[1] + WORK_PER_PAIR)
        # Most weights of a wide fit fall so low that together they cannot change a bit of
        # exp(-distance). The distances skip those; the gradient does not, as they may grow back.
        spans = np.maximum(np.ptp(problem.points, axis=0), 1e-300)
        self._floors = 2.0**-55 / len(spans) / spans
        self._all_pairs = None
        self._targets: Callable[[np.ndarray], np.ndarray]
        if callable(loss):
            losses = UserLosses(loss, problem.responses, parameters["CacheSize"])
            self._loss, self._targets = (kernels.TABLE, epsilon), lambda rows: padded(losses(rows))
            self._work_per_row += count * _WORK_PER_USER_PAIR
            return
        targets = padded(problem.targets[None])
        self._loss = _KINDS.get(loss, kernels.ABSOLUTE), epsilon
        self._targets = lambda rows: targets
        if parameters["Solver"] == "lbfgs" and count > 1:
            sizes = self._work_per_row, parameters["CacheSize"]
            self._all_pairs = AllPairs(self._data, (*self._loss, targets), *sizes)

    def __call__(
        self,
        point: np.ndarray,
        gradient: np.ndarray | None,
        rows: np.ndarray | None = None,
    ) -> float:
        scales = kernels.distance_scales(point, self.length_scale, self._floors)
        count = len(self._weights)
        if count == 1:  # A lone row has no neighbour, and so no loss.
            sums = np.zeros(len(point) + 1)
        elif rows is None and self._all_pairs:
            sums, rest = self._all_pairs.sums(scales, self._weights, gradient is not None)
            if len(rest):
                sums += self._by_groups(scales, kernel_input(rest, np.int64), gradient)
        else:
            rows = kernel_input(np.arange(count), np.int64) if rows is None else rows
            sums = self._by_groups(scales, rows, gradient)
        factors = count if rows is None else len(rows), self.length_scale, self.penalty
        return kernels.penalize(point, sums, *factors, sums if gradient is None else gradient)

    def _by_groups(self, scales: np.ndarray, rows: np.ndarray, gradient: Any) -> np.ndarray:
        def block(span: slice) -> np.ndarray:
            arguments = self._targets(rows[span]), rows[span], scales, gradient is not None
            return kernels.loss_and_gradient(*self._data, self._weights, *self._loss, *arguments)

        is_heavy = self._work_per_row >= _WORK_TO_SHARE_A_BATCH
        spans = cut(len(rows), self._work_per_row, kernels.TILE if is_heavy else kernels.GROUP)
        return sum_blocks(block, spans)
