"""What full ensembles add to compact ones: the record of the training, and more of it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.options import matlab_call
from mlcompat.core.pool import checkpoint
from mlcompat.core.progress import progress
from mlcompat.core.rules import COUNT, choice
from mlcompat.core.structs import Struct
from mlcompat.engines.trees.permutation import permutation_effects, standardized
from mlcompat.learners.ensemble.methods import METHODS
from mlcompat.learners.ensemble.model import Ensemble
from mlcompat.learners.ensemble.options import ImportanceOptions, PrintOption
from mlcompat.models.model import FullModel
from mlcompat.plots.learning import plot_loss_by_learners

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mlcompat.learners.ensemble.template import EnsembleTemplate

_COLUMNS = ("FitInfo", "FitInfoDescription")


class FullEnsemble(FullModel, Ensemble):
    FitInfo: np.ndarray
    ReasonForTermination: str

    @property
    def _recipe(self) -> "EnsembleTemplate":
        return cast("EnsembleTemplate", self._template).resolved(self._data)

    @property
    def Method(self) -> str:
        return str(self._recipe.options.Method)

    @property
    def LearnerNames(self) -> list[str]:
        return [self._recipe.learner.Method]

    @property
    def FitInfoDescription(self) -> list[str] | str:
        if not (error := METHODS[self.Method].error):
            return "None"
        return ["A vector with an element per learner.", f"Element t is {error} of learner t."]

    @property
    def ModelParameters(self) -> Struct:
        return self._recipe.parameters

    @matlab_call()
    def resume(
        self, NumLearningCycles: int, *pairs: object, **options: Unpack[PrintOption]
    ) -> Self:
        """Train more learners, and give a new ensemble.

        Parameters
        ----------
        NumLearningCycles : int
            The number of learners to add.

        Returns
        -------
        ensemble

        Examples
        --------
        >>> x = np.arange(30.0)
        >>> ml.fitrensemble(x, x**2, NumLearningCycles=10).resume(5).NumTrained
        15
        """
        count = COUNT.check("NumLearningCycles", NumLearningCycles)
        template = cast("EnsembleTemplate", self._template)
        return cast(Self, template.resumed(self, count, options["NPrint"]))

    def removeLearners(self, idx: ArrayLike) -> Self:
        """Refuse, as only a compact ensemble can do without some of its learners.

        Examples
        --------
        >>> x = np.arange(30.0)
        >>> ml.fitrensemble(x, x**2).compact().removeLearners(1).NumTrained
        99
        """
        raise OptionError("removeLearners needs a compact ensemble; call compact on it first.")

    def plot(self, kind: str = "loss", ax: "Axes | None" = None) -> "Axes":
        """Draw the loss against the number of learners, or the importance of the predictors.

        The loss is that of the training rows and, after resampling, also that out of bag.

        Parameters
        ----------
        kind : "loss" or "importance"
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> X = ml.rand(50, 3)
        >>> [line.get_label() for line in ml.fitrensemble(X, X[:, 1], Method="Bag").plot().lines]
        ['Training', 'Out of bag']
        """
        if choice("loss", "importance").check("kind", kind) == "importance":
            return super().plot(ax=ax)
        return plot_losses(self._loss_curves(), self._template.Type, ax)

    def _loss_curves(self) -> dict[str, np.ndarray]:
        return {"Training": cast(Any, self).resubLoss(Mode="cumulative")}

    def _displayed(self) -> dict[str, Any]:
        shown = self._properties("Method", "LearnerNames", "ReasonForTermination", *_COLUMNS)
        if METHODS[self.Method].boosts:
            shown |= {name: np.reshape(shown[name], (-1, 1)) for name in _COLUMNS}
        return super()._displayed() | shown


def plot_losses(curves: dict[str, np.ndarray], task: str, ax: "Axes | None") -> "Axes":
    loss = "classification error" if task == "classification" else "mean squared error"
    label = f"{next(iter(curves))} {loss}" if len(curves) == 1 else loss.capitalize()
    return plot_loss_by_learners(curves, label, ax, xlabel="Number of learners")


class BaggedEnsemble(FullEnsemble):
    """An ensemble whose learners were fitted to samples of the rows."""

    UseObsForLearner: np.ndarray  # Rows by learners; True where the row was in the sample.

    @property
    def FResample(self) -> float:
        return float(self._template.options.FResample)

    @property
    def Replace(self) -> bool:
        return bool(self._template.options.Replace)

    @matlab_call()
    def oobPermutedPredictorImportance(
        self, *pairs: object, **options: Unpack[ImportanceOptions]
    ) -> np.ndarray:
        """Measure how the trees' out-of-bag errors rise when one predictor is shuffled.

        Returns
        -------
        ndarray
            For each predictor, the mean rise over the trees divided by its standard deviation.

        Examples
        --------
        >>> X = ml.rand(100, 3)
        >>> Mdl = ml.fitrensemble(X, X[:, 1], Method="Bag")
        >>> (Mdl.oobPermutedPredictorImportance() > 1).tolist()
        [False, True, False]
        """
        name, data = "oobPermutedPredictorImportance", self._data
        if self.Method != "Bag":
            raise OptionError(f"{name} needs Method='Bag'; got {self.Method!r}.")
        trees, matrix, rises = self._trees(name), data.matrix, []
        chosen, _, is_out = self._selection(len(data), self._out_of_bag(options))
        with progress("Trees", len(chosen)) as advance:
            for index in chosen:
                checkpoint()
                rows = np.flatnonzero(cast(np.ndarray, is_out)[:, index])
                parts = matrix[rows], data.y[rows], data.weights[rows]
                rises.append(permutation_effects(trees.tree(index), *parts).error)
                advance()
        return standardized(np.array(rises))

    def _out_of_bag(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Add the mask that keeps each learner from the rows that it has seen."""
        if self.UseObsForLearner.dtype != bool:
            raise DataError("The model's UseObsForLearner is no logical matrix.")
        return {**options, "UseObsForLearner": ~self.UseObsForLearner}

    def _loss_curves(self) -> dict[str, np.ndarray]:
        return super()._loss_curves() | {"Out of bag": cast(Any, self).oobLoss(Mode="cumulative")}

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("FResample", "Replace", "UseObsForLearner")
