"""The trees of a ``TreeBagger``, the properties that follow from them, and its display."""

from typing import Any

import numpy as np

from mlcompat.core.console import printable
from mlcompat.core.errors import OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.objects import remembered
from mlcompat.core.structs import Struct
from mlcompat.data.classes import Classes
from mlcompat.data.labels import Labels, group, level_names
from mlcompat.engines.trees.importance import predictor_importance, surrogate_association
from mlcompat.engines.trees.routing import Router
from mlcompat.learners.tree.compact import compact_tree
from mlcompat.learners.tree.storage import checked
from mlcompat.models.model import Model

_MOST_CLASSES_SHOWN = 20


def text_labels(labels: Labels) -> np.ndarray:
    """Spell labels as a TreeBagger's ClassNames are spelled. A missing one is empty."""
    codes, levels = group(labels)
    return np.array([*level_names(levels), ""])[codes]


class Forest(Model):
    _nodes: Struct
    _class_names: list[str]  # Empty in regression.
    _default_scores: np.ndarray  # The Prior, or the weighted mean response.
    _prune_criterion: str | None  # None if the trees have no PruneList.

    @remembered
    def _engine(self) -> Router:
        return self._router()

    def _router(self) -> Router:
        classes = len(self._class_names)
        trees = checked(self._nodes, self._encoding, classes)
        if not trees.tree_count or np.shape(self._default_scores) != (max(classes, 1),):
            raise ValueError("it has no trees, or a default prediction that does not fit them")
        return Router(trees)

    @remembered
    def _text_classes(self) -> Classes | None:
        if not self._class_names:
            return None
        names, prior = np.array(self._class_names, str), self._default_scores
        return Classes(names=names, prior=prior, shares=prior, given_cost=None)

    @property
    def Method(self) -> str:
        return "classification" if self._class_names else "regression"

    @property
    def ClassNames(self) -> np.ndarray:
        """The classes as text, whatever Y was; empty in regression."""
        return np.array(self._class_names, str)

    @property
    def DefaultYfit(self) -> str | float:
        """The prediction for a row that no tree may predict."""
        if self._class_names:
            return self._class_names[self._default_scores.argmax()]
        return float(self._default_scores[0])

    @property
    def NumTrees(self) -> int:
        return self._engine.trees.tree_count

    @remembered
    def Trees(self) -> tuple[Any, ...]:
        """The compact trees, which are made on first use."""
        shared = self._encoding, self._response, self._text_classes, self._prune_criterion
        trees = map(self._engine.trees.tree, range(self.NumTrees))
        return tuple(compact_tree(tree, *shared)._as_part_of(self) for tree in trees)

    @remembered
    def DeltaCriterionDecisionSplit(self) -> np.ndarray:
        """The mean of the trees' ``predictorImportance``."""
        return predictor_importance(self._engine.trees, len(self._encoding.names)).mean(axis=0)

    @remembered
    def NumPredictorSplit(self) -> np.ndarray:
        """Each predictor's share of a tree's branches, summed over the trees."""
        trees = self._engine.trees
        branches = np.diff(trees.node_starts) // 2
        shares = 1 / np.repeat(branches, branches)
        predictors = trees.predictor[trees.main_splits]
        return np.bincount(predictors, shares, len(self._encoding.names)).astype(float)

    @remembered
    def SurrogateAssociation(self) -> np.ndarray:
        """The mean of the trees' ``surrogateAssociation``."""
        predictors = len(self._encoding.names)
        require_memory(8 * predictors**2, f"The association of {predictors} predictors")
        return surrogate_association(self._engine.trees, predictors, np.ones(self.NumTrees))

    # MATLAB's older names.
    NTrees = NumTrees
    VarNames = Model.PredictorNames
    DeltaCritDecisionSplit = DeltaCriterionDecisionSplit
    NVarSplit = NumPredictorSplit
    VarAssoc = SurrogateAssociation

    def _require_method(self, method: str, purpose: str) -> None:
        if self.Method != method:
            raise OptionError(f"{purpose} needs a TreeBagger whose Method is {method!r}.")

    def _displayed(self) -> dict[str, Any]:
        return {"Method": self.Method, "NumPredictors": len(self._encoding.names)}

    def __repr__(self) -> str:
        lines = [self._title(), f"Ensemble with {self.NumTrees} bagged decision trees:"]
        lines += [f"{name:>30}: {value:>20}" for name, value in self._displayed().items()]
        if names := [f"'{name}'".rjust(15) for name in self._class_names[:_MOST_CLASSES_SHOWN]]:
            more = " ..." if len(self._class_names) > len(names) else ""
            lines.append(f"{'ClassNames':>30}: {' '.join(names)}{more}")
        return printable("\n".join(lines))
