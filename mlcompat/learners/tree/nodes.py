"""A tree's node properties, which have a row per node and count nodes from 1."""

from collections.abc import Callable
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.objects import remembered
from mlcompat.core.rules import Rule, integer, list_of
from mlcompat.core.structs import Struct
from mlcompat.engines.trees.nodes import Split, Trees
from mlcompat.engines.trees.pruning import Subtrees, parents_of, subtrees_of
from mlcompat.learners.tree.storage import checked
from mlcompat.models.model import Model

Value = TypeVar("Value")


class HasNodes(Model):
    """A model that is one tree."""

    _nodes: Struct
    _prune_criterion: str | None  # None where the options asked for no PruneList.

    @remembered
    def _engine(self) -> Trees:
        trees = checked(self._nodes, self._encoding, self._class_count())
        if trees.tree_count != 1:
            raise ValueError("it does not hold one tree")
        return trees

    def _as_sound(self) -> Self:
        """Skip the check of nodes that are known to be sound; it would slow small fits."""
        vars(self)["_engine"] = Trees(**self._nodes)
        return self

    def _class_count(self) -> int:
        return 0

    def _error_risks(self) -> np.ndarray:
        return self._engine.risk

    @remembered
    def _subtrees(self) -> Subtrees:
        is_by_impurity = self._prune_criterion == "impurity"
        return subtrees_of(self._engine, self.NodeRisk if is_by_impurity else self._error_risks())

    @property
    def NumNodes(self) -> int:
        return len(self._engine.size)

    @remembered
    def Parent(self) -> np.ndarray:
        return np.append(0, parents_of(self._engine)[1:] + 1)

    @remembered
    def Children(self) -> np.ndarray:
        return self._engine.children.astype(int) + self.IsBranchNode[:, None]

    @remembered
    def IsBranchNode(self) -> np.ndarray:
        return self._engine.is_branch

    @remembered
    def NodeSize(self) -> np.ndarray:
        return self._engine.size.astype(int)

    @property
    def NodeProbability(self) -> np.ndarray:
        return self._engine.probability

    @property
    def NodeRisk(self) -> np.ndarray:
        return self._engine.risk

    @remembered
    def PruneList(self) -> np.ndarray:
        return self._subtrees.levels if self._prune_criterion else np.empty(0, int)

    @remembered
    def PruneAlpha(self) -> np.ndarray:
        return self._subtrees.alphas if self._prune_criterion else np.empty(0)

    @remembered
    def CutPredictorIndex(self) -> np.ndarray:
        return self._of_main_splits(self._engine.predictor.astype(int) + 1, 0)

    @remembered
    def CutPoint(self) -> np.ndarray:
        return self._of_main_splits(self._engine.cut, np.nan)

    @remembered
    def CutPredictor(self) -> np.ndarray:
        return np.array(["", *self._encoding.names], object)[self.CutPredictorIndex]

    @property
    def CutVar(self) -> np.ndarray:
        return self.CutPredictor

    @remembered
    def CutType(self) -> np.ndarray:
        kinds = self.IsBranchNode * (1 + np.isnan(self.CutPoint))
        return np.array(["", "continuous", "categorical"], object)[kinds]

    @remembered
    def CutCategories(self) -> np.ndarray:
        """The levels that go left and those that go right; empty but at a categorical cut."""
        sides = np.empty((self.NumNodes, 2), object)
        sides.fill(np.empty(0))
        for node in np.flatnonzero(self.CutType == "categorical").tolist():
            sides[node, 0], sides[node, 1] = self._sides(self._engine.splits_of(node)[0])
        return sides

    @remembered
    def CategoricalSplit(self) -> np.ndarray:
        return self.CutCategories[self.CutType == "categorical"]

    @remembered
    def SurrogateCutPredictor(self) -> list[list[str]]:
        return self._of_surrogates(lambda split: self._encoding.names[split.predictor])

    @remembered
    def SurrogateCutType(self) -> list[list[str]]:
        return self._of_surrogates(lambda split: "categorical" if split.left else "continuous")

    @remembered
    def SurrogateCutCategories(self) -> list[list[tuple[np.ndarray, np.ndarray]]]:
        return self._of_surrogates(self._sides)

    @remembered
    def SurrogateCutPoint(self) -> list[np.ndarray]:
        return list(map(np.array, self._of_surrogates(lambda split: split.cut)))

    @remembered
    def SurrogateCutFlip(self) -> list[np.ndarray]:
        """1 where values below the cut go left, and -1 where they go right."""
        return [np.array(flips, int) for flips in self._of_surrogates(lambda split: split.flip)]

    @remembered
    def SurrogatePredictorAssociation(self) -> list[np.ndarray]:
        return list(map(np.array, self._of_surrogates(lambda split: split.association)))

    def _of_main_splits(self, values: np.ndarray, at_leaves: float) -> np.ndarray:
        result = np.full(self.NumNodes, at_leaves, values.dtype)
        result[self.IsBranchNode] = values[self._engine.main_splits]
        return result

    def _of_surrogates(self, value_of: Callable[[Split], Value]) -> list[list[Value]]:
        tree = self._engine
        if len(tree.predictor) == len(tree.main_splits):
            return []
        return [list(map(value_of, tree.splits_of(node)[1:])) for node in range(self.NumNodes)]

    @remembered
    def _levels(self) -> dict[int, np.ndarray]:
        return {category.column: category.levels for category in self._encoding.categories}

    def _sides(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        levels = self._levels.get(split.predictor, np.empty(0))
        return levels[list(split.left)], levels[list(split.right)]

    def _node_mask(self, name: str, numbers: ArrayLike) -> np.ndarray:
        """Mark the nodes that a user listed."""
        mask = np.zeros(self.NumNodes, bool)
        mask[np.array(list_of(self._node_rule()).check(name, numbers)) - 1] = True
        return mask

    def _node_rule(self) -> Rule:
        rule = integer(1, self.NumNodes)
        return rule._replace(allowed=f"a node's number, counted from 1 up to {self.NumNodes}")
