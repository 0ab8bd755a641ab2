"""``TreeBagger``: how it is made and extended, its settings, and its plots."""

from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.notices import warnings_once
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import declared, defaults, matlab_call
from mlcompat.core.rules import COUNT, choice, instance
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data
from mlcompat.data.classes import ClassOptions
from mlcompat.engines.trees.members import proximities
from mlcompat.engines.trees.routing import Router
from mlcompat.engines.trees.sampling import sample_size
from mlcompat.learners.tree.options import GrowingOptions
from mlcompat.learners.tree.storage import stored
from mlcompat.learners.tree.template import TaskTemplate
from mlcompat.learners.treebagger.compact import CompactTreeBagger
from mlcompat.learners.treebagger.growing import Bag, Bagging, grow_bag, joined, training_set
from mlcompat.learners.treebagger.options import GrowOptions, TreeBaggerOptions, TreesOption
from mlcompat.learners.treebagger.quantiles import QuantileForest
from mlcompat.learners.treebagger.voting import Voters
from mlcompat.plots.importance import plot_importance
from mlcompat.plots.learning import plot_loss_by_learners

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The trees' own options have no default here, so that their template sees only the given ones.
_DEFAULTS = defaults(TreeBaggerOptions) | dict.fromkeys(declared(GrowingOptions))
_PLOTS = choice("loss", "error", "importance")


class TreeBagger(QuantileForest):
    """Grow a random forest (Breiman, 2001), for classification unless Method is 'regression'.

    Parameters
    ----------
    NumTrees : int
    X : matrix or DataFrame
    Y : vector or str
        The responses, their column, or a formula. Classes are named by text, whatever Y holds.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> B = ml.TreeBagger(50, iris.input.T, iris.output, OOBPrediction="on")
    >>> B.predict([[50, 34, 15, 2]]).tolist(), B.oobError(Mode="ensemble") < 0.08
    (['1'], True)
    """

    _template: TaskTemplate
    InBagFraction: float
    SampleWithReplacement: bool
    TreeArguments: list[Any]
    Proximity: np.ndarray

    @matlab_call(refuses=("ChunkSize",), fill_defaults=False)
    def __init__(
        self, NumTrees: int, X: Data, Y: Data, *pairs: object, **given: Unpack[TreeBaggerOptions]
    ) -> None:
        count = COUNT.check("NumTrees", NumTrees)
        chosen = {name: value for name, value in given.items() if value is not None}
        options = Struct(_DEFAULTS | chosen)
        if options.Method == "regression" and (wrong := chosen.keys() & declared(ClassOptions)):
            raise OptionError(f"{min(wrong)} is for classification, but Method is 'regression'.")
        with warnings_once():
            template, data = training_set(X, Y, options)
        bagging = Bagging(
            options.InBagFraction, options.SampleWithReplacement, options.OOBPredictorImportance
        )
        is_out_of_bag = options.OOBPrediction or bagging.shuffles
        takes_all = not bagging.replace and sample_size(len(data), bagging.fraction) == len(data)
        if is_out_of_bag and takes_all:
            raise OptionError(
                "No row would be out of bag. With OOBPrediction or OOBPredictorImportance, lower "
                "InBagFraction or leave SampleWithReplacement on."
            )
        classes, own = data.classes, declared(GrowingOptions)
        MatlabObject.__init__(
            self,
            **self._shared_fields(template, data),
            **_fields_of(grow_bag(template, data, bagging, count, options.NumPrint)),
            _class_names=[] if classes is None else classes.names.tolist(),
            _default_scores=(
                np.average(data.y, weights=data.weights, keepdims=True)
                if classes is None
                else classes.prior
            ),
            _prune_criterion=template.prune_criterion,
            InBagFraction=bagging.fraction,
            SampleWithReplacement=bagging.replace,
            ComputeOOBPrediction=is_out_of_bag,
            ComputeOOBPredictorImportance=bagging.shuffles,
            TreeArguments=[each for pair in chosen.items() if pair[0] in own for each in pair],
        )

    @property
    def NumPredictorsToSample(self) -> int | str:
        count: int | str = self._template.options.NumVariablesToSample
        return count

    @property
    def MinLeafSize(self) -> int:
        return int(self._template.options.MinLeafSize)

    @property
    def MergeLeaves(self) -> bool:
        return bool(self._template.options.MergeLeaves)

    @property
    def Prune(self) -> bool:
        return bool(self._template.options.Prune)

    @property
    def Prior(self) -> np.ndarray:
        return np.empty(0) if self._data.classes is None else self._data.classes.prior

    @property
    def Cost(self) -> np.ndarray:
        return np.empty(0) if self._data.classes is None else self._data.classes.cost

    # MATLAB's older names.
    NVarToSample = NumPredictorsToSample
    MinLeaf = MinLeafSize
    FBoot = property(lambda self: self.InBagFraction)

    def compact(self) -> CompactTreeBagger:
        """Give the forest without its training rows.

        Returns
        -------
        CompactTreeBagger

        Examples
        --------
        >>> ml.TreeBagger(5, [1, 2, 8, 9], [0, 0, 1, 1]).compact().NumTrees
        5
        """
        fields = {name: getattr(self, name) for name in CompactTreeBagger._field_names()}
        return CompactTreeBagger._from_fields(fields)

    @matlab_call()
    def growTrees(self, NumTrees: int, *pairs: object, **options: Unpack[GrowOptions]) -> Self:
        """Give a new TreeBagger, with this many more trees and an empty Proximity.

        Parameters
        ----------
        NumTrees : int

        Returns
        -------
        TreeBagger

        Examples
        --------
        >>> ml.TreeBagger(5, [1, 2, 8, 9], [0, 0, 1, 1]).growTrees(3).NumTrees
        8
        """
        count, shuffles = COUNT.check("NumTrees", NumTrees), self.ComputeOOBPredictorImportance
        bagging = Bagging(self.InBagFraction, self.SampleWithReplacement, shuffles)
        more = grow_bag(self._template, self._data, bagging, count, options["NumPrint"])
        return self._replace(**_fields_of(joined([self._bag(), more])))

    def append(self, other: "TreeBagger") -> Self:
        """Give a new TreeBagger with the trees of both, and an empty Proximity.

        Parameters
        ----------
        other : TreeBagger
            It must have the same training data, and the same out-of-bag options.

        Returns
        -------
        TreeBagger

        Examples
        --------
        >>> B = ml.TreeBagger(5, [1, 2, 8, 9], [0, 0, 1, 1])
        >>> B.append(B).NumTrees
        10
        """
        theirs = instance(TreeBagger, "a TreeBagger").check("other", other)._identity()
        for name, ours in self._identity().items():
            if not np.array_equal(ours, theirs[name], equal_nan=name == "X"):
                raise OptionError(f"append needs two TreeBaggers with the same {name}.")
        return self._replace(**_fields_of(joined([self._bag(), other._bag()])))

    @matlab_call(refuses=("NumPrint",))
    def fillprox(self, *pairs: object, **options: Unpack[TreesOption]) -> Self:
        """Give a new TreeBagger whose Proximity is the share of trees where two rows share a leaf.

        Returns
        -------
        TreeBagger

        Examples
        --------
        >>> B = ml.TreeBagger(3, [1, 2, 9], [0, 0, 1], SampleWithReplacement="off")
        >>> B.fillprox().Proximity[2]
        array([0., 0., 1.])
        """
        rows = len(self._data)
        chosen = Voters.of(options, rows, self.NumTrees).chosen
        require_memory(8 * rows**2, f"The Proximity of {rows:,} rows")
        router = Router(self._engine.trees.take(chosen))
        return self._replace(Proximity=proximities(router, self._data.matrix))

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the error against the number of trees, or the importance of the predictors.

        Parameters
        ----------
        kind : "loss" (or "error") or "importance", optional
            The loss is `oobError`, and is the default where OOBPrediction is on. The
            importance is OOBPermutedPredictorDeltaError if that was measured, and else
            DeltaCriterionDecisionSplit.
        ax : Axes, optional

        Returns
        -------
        Axes

        Examples
        --------
        >>> ml.TreeBagger(9, [1, 2, 8, 9], [0, 0, 1, 1], OOBPrediction="on").plot().get_ylabel()
        'Out-of-bag classification error'
        """
        default = "error" if self.ComputeOOBPrediction else "importance"
        if _PLOTS.check("kind", default if kind is None else kind) != "importance":
            measure = "classification error" if self._class_names else "mean squared error"
            curves = {"Out of bag": self.oobError()}
            return plot_loss_by_learners(curves, f"Out-of-bag {measure}", ax)
        if not self.ComputeOOBPredictorImportance:
            return plot_importance(self.DeltaCriterionDecisionSplit, self.PredictorNames, ax)
        values, label = self.OOBPermutedPredictorDeltaError, "Out-of-bag permutation importance"
        if not np.isfinite(values).all():
            raise OptionError(
                "The importance is infinite, as its trees all agree; grow more trees."
            )
        return plot_importance(values, self.PredictorNames, ax, label)

    def _bag(self) -> Bag:
        return Bag(self._engine.trees, self._counts, self._effects)

    def _identity(self) -> dict[str, Any]:
        """Give what two forests must share for their trees to be pooled."""
        names = "Method", "ComputeOOBPrediction", "ComputeOOBPredictorImportance", "ClassNames"
        data = self._data
        levels = [repr(each.levels.tolist()) for each in self._encoding.categories]
        shared = self._properties(*names, "PredictorNames", "CategoricalPredictors", "Cost")
        return shared | {"X": data.matrix, "categories": levels, "Y": data.y, "W": data.weights}

    def _displayed(self) -> dict[str, Any]:
        rows, predictors = len(self._data), len(self._encoding.names)
        flags = "SampleWithReplacement", "ComputeOOBPrediction", "ComputeOOBPredictorImportance"
        return (
            {"Training X": f"[{rows}x{predictors}]", "Training Y": f"[{rows}x1]"}
            | super()._displayed()
            | self._properties("NumPredictorsToSample", "MinLeafSize")
            | {"InBagFraction": f"{self.InBagFraction:g}"}
            | {name: int(getattr(self, name)) for name in flags}
            | {"Proximity": f"[{rows}x{rows}]" if self.Proximity.size else "[]"}
        )


def _fields_of(bag: Bag) -> dict[str, object]:
    arrays = {"_counts": bag.counts, "_effects": bag.effects, "Proximity": np.empty(0)}
    return {"_nodes": stored(bag.trees), **arrays}
