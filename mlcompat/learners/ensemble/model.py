"""What compact ensembles of classifiers and of regression trees share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.cells import MadeOnDemand
from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.objects import remembered
from mlcompat.core.options import outputs
from mlcompat.core.rules import INDEX, choice, is_empty, list_of
from mlcompat.core.structs import Struct
from mlcompat.data.classes import Classes
from mlcompat.data.dataset import Response
from mlcompat.engines.trees.importance import predictor_importance, surrogate_association
from mlcompat.engines.trees.nodes import Trees
from mlcompat.engines.trees.routing import Sums
from mlcompat.learners.ensemble.members import ModelMembers, Selection, TreeMembers
from mlcompat.learners.ensemble.methods import Vote
from mlcompat.learners.tree.compact import compact_tree
from mlcompat.learners.tree.storage import stored
from mlcompat.models.model import Model
from mlcompat.plots.importance import plot_importance

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Ensemble(Model):
    """It holds either trees, as flat arrays, or other learners."""

    TrainedWeights: np.ndarray
    CombineWeights: str  # "WeightedSum" or "WeightedAverage".
    UsePredForLearner: np.ndarray  # Predictors by learners; empty if each sees all.
    _vote: Vote
    _nodes: Struct | None
    _prune_criterion: str | None  # None if the trees have no PruneList.
    _learners: tuple[Model, ...]

    @property
    def NumTrained(self) -> int:
        return len(self.TrainedWeights)

    @property
    def Trained(self) -> Sequence[Any]:
        """The compact learners."""
        return MadeOnDemand(self.NumTrained, lambda index: self._learner(index)._as_part_of(self))

    def removeLearners(self, idx: ArrayLike) -> Self:
        """Give a compact ensemble without some of its learners.

        Parameters
        ----------
        idx : vector
            The learners to remove, counted from 1.

        Returns
        -------
        compact ensemble

        Examples
        --------
        >>> x = np.arange(30.0)
        >>> ml.fitrensemble(x, x**2).compact().removeLearners(range(11, 101)).NumTrained
        10
        """
        removed = [] if is_empty(idx) else list_of(INDEX).check("idx", idx)
        kept = np.delete(np.arange(self.NumTrained), self._positions("idx", removed))
        columns = self.UsePredForLearner
        return self._replace(
            TrainedWeights=self.TrainedWeights[kept],
            UsePredForLearner=columns[:, kept] if columns.size else columns,
            _nodes=None if self._nodes is None else stored(self._trees("").take(kept)),
            _learners=tuple(self._learners[index] for index in kept if self._learners),
        )

    def predictorImportance(self, *, nargout: int = 1) -> Any:
        """Average the trees' importances, with TrainedWeights.

        Parameters
        ----------
        nargout : 1 or 2

        Returns
        -------
        imp : ndarray
            A value per predictor.
        ma : ndarray
            Entry (i, j) is the mean association of j's surrogate splits with the splits on i.

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> Mdl = ml.fitensemble(iris.input.T, iris.output, "AdaBoostM2", 100, "tree")
        >>> Mdl.predictorImportance().round(2)
        array([0.  , 0.  , 0.13, 0.03])
        """
        trees, count = self._trees("predictorImportance"), len(self._encoding.names)
        shares = self.TrainedWeights / (self.TrainedWeights.sum() or 1)
        importance = (shares[:, None] * predictor_importance(trees, count)).sum(axis=0)
        association = None if nargout == 1 else surrogate_association(trees, count, shares)
        return outputs(nargout, importance, association)

    def plot(self, kind: str = "importance", ax: "Axes | None" = None) -> "Axes":
        """Draw the importance of the predictors.

        Parameters
        ----------
        kind : "importance"
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> X = ml.rand(50, 3)
        >>> len(ml.fitrensemble(X, X[:, 1]).compact().plot().patches)
        3
        """
        choice("importance").check("kind", kind)
        return plot_importance(self.predictorImportance(), self.PredictorNames, ax)

    def _learner(self, index: int) -> Model:
        raise NotImplementedError

    def _members(self) -> TreeMembers | ModelMembers:
        raise NotImplementedError

    @remembered
    def _engine(self) -> TreeMembers | ModelMembers:
        members, weights = self._members(), self.TrainedWeights
        if weights.shape != (len(members),) or not np.isfinite(weights).all():
            raise DataError("The model's TrainedWeights do not fit its learners.")
        is_known = self.CombineWeights in ("WeightedSum", "WeightedAverage")
        if not is_known or self._vote not in get_args(Vote):
            raise DataError("The model combines its learners in an unknown way.")
        return members

    def _trees(self, purpose: str) -> Trees:
        if not isinstance(self._engine, TreeMembers):
            raise OptionError(f"{purpose} needs an ensemble of trees; this one has other learners.")
        return self._engine.trees

    def _tree(self, index: int, response: Response, classes: Classes | None) -> Model:
        tree = self._trees("Trained").tree(index)
        return compact_tree(tree, self._encoding, response, classes, self._prune_criterion)

    def _positions(self, name: str, numbers: list[int]) -> np.ndarray:
        if max(numbers, default=0) > self.NumTrained:
            raise OptionError(
                f"{name} must be at most NumTrained, which is {self.NumTrained}; "
                f"got {max(numbers)}."
            )
        return np.array(numbers, np.int64) - 1

    def _selection(self, rows: int, options: Mapping[str, Any]) -> Selection:
        numbers, mask = options.get("Learners"), options.get("UseObsForLearner")
        count = self.NumTrained
        chosen = np.arange(count) if numbers is None else self._positions("Learners", numbers)
        if mask is not None and mask.ndim == 1 and 1 in (rows, count) and len(mask) == rows * count:
            mask = mask.reshape(rows, count)
        if mask is not None and mask.shape != (rows, count):
            raise OptionError(
                f"UseObsForLearner must be {rows}-by-{count}, with a row per observation and a "
                f"column per learner; got shape {mask.shape}."
            )
        return Selection(chosen, self.TrainedWeights[chosen], mask)

    def _combined(self, sums: Sums, selection: Selection) -> np.ndarray:
        """Give fresh scores or responses; NaN for a row on which no learner has voted."""
        # A tree that is no better than chance votes too, with a weight of 0.
        is_whole = self._nodes is not None and selection.mask is None and len(selection.chosen) > 0
        has_votes = (sums.weights[:, None] > 0) | is_whole
        divisors = sums.weights[:, None] if self.CombineWeights == "WeightedAverage" else 1.0
        return sums.values / np.where(has_votes, divisors, np.nan)

    def _outputs(self, matrix: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        selection = self._selection(len(matrix), options)
        return self._combined(self._engine.sums(matrix, selection), selection)

    def _stages(self, matrix: np.ndarray, options: Mapping[str, Any]) -> Iterator[np.ndarray]:
        """Give the outputs that the option Mode asks for, one after another."""
        members, selection = self._engine, self._selection(len(matrix), options)
        if options["Mode"] == "cumulative":
            running = members.running_sums(matrix, selection)
            return (self._combined(sums, selection) for sums in running)
        selections = selection.singles() if options["Mode"] == "individual" else [selection]
        return (self._combined(members.sums(matrix, each), each) for each in selections)

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("NumTrained")


def by_mode(values: list[float], options: Mapping[str, Any]) -> Any:
    return float(values[0]) if options["Mode"] == "ensemble" else np.array(values, float)
