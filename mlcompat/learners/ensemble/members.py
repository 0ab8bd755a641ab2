"""The fitted learners of an ensemble, and weighted sums of their votes."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mlcompat.core.pool import checkpoint
from mlcompat.data.classes import Classes
from mlcompat.engines.trees.nodes import Trees
from mlcompat.engines.trees.routing import Router, Sums
from mlcompat.models.classification.classifier import Classifier

# Turns a learner's scores or responses into what the ensemble adds up.
Voting = Callable[[np.ndarray], np.ndarray]


class Selection(NamedTuple):
    """The learners that take part in a prediction."""

    chosen: np.ndarray  # Counted from 0.
    weights: np.ndarray  # One for each that is chosen.
    mask: np.ndarray | None  # Which of all the learners each row may use.

    def singles(self) -> Iterator["Selection"]:
        for at in range(len(self.chosen)):
            yield Selection(self.chosen[at : at + 1], self.weights[at : at + 1], self.mask)


def class_pair(classes: Classes) -> np.ndarray:
    """Give the two classes of a binary method, since ClassNames may list some that have no rows."""
    return np.sort(np.argsort(classes.prior == 0, kind="stable")[:2])


class TreeMembers:
    def __init__(self, trees: Trees, voting: Voting) -> None:
        self.trees = trees
        self._router, self._votes = Router(trees), voting(trees.values)

    def __len__(self) -> int:
        return self.trees.tree_count

    def sums(self, matrix: np.ndarray, selection: Selection) -> Sums:
        return self._router.sums(matrix, values=self._votes, **selection._asdict())

    def running_sums(self, matrix: np.ndarray, selection: Selection) -> Iterator[Sums]:
        """Give `sums` after each learner. The same arrays are updated in place."""
        return self._router.running_sums(matrix, values=self._votes, **selection._asdict())


class Member(NamedTuple):
    """A classifier that sees some of the ensemble's predictors."""

    model: Classifier
    columns: np.ndarray

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        return self.model._scores(matrix.take(self.columns, axis=1))


class ModelMembers:
    """Learners other than trees. One that lacks a value in a row has no vote on that row."""

    def __init__(self, members: list[Member], class_count: int, voting: Voting) -> None:
        self.members, self._voting = members, voting
        self._width = voting(np.empty((0, class_count))).shape[1]

    def __len__(self) -> int:
        return len(self.members)

    def sums(self, matrix: np.ndarray, selection: Selection) -> Sums:
        last = deque(self.running_sums(matrix, selection), maxlen=1)
        return last[0] if last else self._zeros(len(matrix))

    def running_sums(self, matrix: np.ndarray, selection: Selection) -> Iterator[Sums]:
        values, weights = sums = self._zeros(len(matrix))
        for index, weight in zip(selection.chosen, selection.weights, strict=True):
            checkpoint()
            scores = self.members[index].scores(matrix)
            is_used = ~np.isnan(scores[:, 0])
            if selection.mask is not None:
                is_used &= selection.mask[:, index]
            values += np.where(is_used[:, None], weight * self._voting(scores), 0)
            weights += weight * is_used
            yield sums

    def _zeros(self, rows: int) -> Sums:
        return Sums(np.zeros((rows, self._width)), np.zeros(rows))
