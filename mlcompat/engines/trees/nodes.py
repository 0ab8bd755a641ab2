"""The flat arrays that hold one tree or many."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Split(NamedTuple):
    """One split. A categorical one has no cut, but the level codes of each side."""

    predictor: int
    cut: float = math.nan
    flip: int = 1
    gain: float = 0.0
    association: float = 1.0
    left: Sequence[int] = ()
    right: Sequence[int] = ()


class Trees(NamedTuple):
    """Trees laid end to end. Every index counts from 0, and a child comes after its parent.

    Tree t owns the nodes ``node_starts[t]:node_starts[t + 1]``. In the same way a node owns
    splits, and a split owns levels. A leaf has no split; a branch has its main split and then its
    surrogates, best first. A row goes left if ``(x < cut) == (flip == 1)``. A categorical split
    has a NaN cut, and lists the levels that it saw in ascending order, each with its side.
    """

    node_starts: np.ndarray  # int64

    children: np.ndarray  # int32, left and right, counted from the tree's root; 0 at a leaf
    size: np.ndarray  # int32
    probability: np.ndarray
    risk: np.ndarray
    counts: np.ndarray  # int32, a column per class; none in regression
    values: np.ndarray  # A column of probabilities per class, or one column of means
    split_starts: np.ndarray  # int64

    predictor: np.ndarray  # int32
    cut: np.ndarray
    flip: np.ndarray  # int8
    gain: np.ndarray
    association: np.ndarray
    level_starts: np.ndarray  # int64

    levels: np.ndarray  # int32
    goes_left: np.ndarray  # bool

    @property
    def tree_count(self) -> int:
        return len(self.node_starts) - 1

    @property
    def is_branch(self) -> np.ndarray:
        return self.children[:, 0] > 0

    @property
    def main_splits(self) -> np.ndarray:
        """The position of each branch's main split."""
        return self.split_starts[:-1][self.is_branch]

    def tree(self, index: int) -> "Trees":
        """View one tree."""
        nodes, node_starts = _owned(self.node_starts, slice(index, index + 1))
        splits, split_starts = _owned(self.split_starts, nodes)
        levels, level_starts = _owned(self.level_starts, splits)
        return self._part(node_starts, nodes, split_starts, splits, level_starts, levels)

    def take(self, indices: np.ndarray) -> "Trees":
        """Copy some of the trees."""
        nodes, node_starts = _gathered(self.node_starts, indices)
        splits, split_starts = _gathered(self.split_starts, nodes)
        levels, level_starts = _gathered(self.level_starts, splits)
        return self._part(node_starts, nodes, split_starts, splits, level_starts, levels)

    def with_branches(self, branches: np.ndarray) -> "Trees":
        """Cut a single tree back to a mask of its branches, which must hold their ancestors too."""
        kept = np.zeros(len(branches), bool)
        kept[0] = kept[self.children[branches]] = True
        nodes = np.flatnonzero(kept)
        splits, _ = _gathered(self.split_starts, np.flatnonzero(branches))
        split_starts = starts_of((np.diff(self.split_starts) * branches)[nodes])
        levels, level_starts = _gathered(self.level_starts, splits)
        part = self._part(
            starts_of([len(nodes)]), nodes, split_starts, splits, level_starts, levels
        )
        numbers = np.cumsum(kept, dtype=np.int32) - 1
        return part._replace(children=numbers[part.children] * branches[nodes, None])

    def splits_of(self, node: int) -> list[Split]:
        return [self._split(at) for at in range(*self.split_starts[node : node + 2])]

    def _split(self, at: int) -> Split:
        span = slice(*self.level_starts[at : at + 2])
        levels, left = self.levels[span], self.goes_left[span]
        return Split._make(
            [getattr(self, name)[at].item() for name in _SPLIT_TYPES]
            + [levels[left].tolist(), levels[~left].tolist()]
        )

    def _part(
        self,
        node_starts: np.ndarray,
        nodes: slice | np.ndarray,
        split_starts: np.ndarray,
        splits: slice | np.ndarray,
        level_starts: np.ndarray,
        levels: slice | np.ndarray,
    ) -> "Trees":
        return Trees(
            node_starts=node_starts,
            split_starts=split_starts,
            level_starts=level_starts,
            levels=self.levels[levels],
            goes_left=self.goes_left[levels],
            **{name: getattr(self, name)[nodes] for name in _NODE_FIELDS},
            **{name: getattr(self, name)[splits] for name in _SPLIT_TYPES},
        )


_NODE_FIELDS = ("children", "size", "probability", "risk", "counts", "values")
_SPLIT_TYPES = {
    "predictor": np.int32,
    "cut": np.float64,
    "flip": np.int8,
    "gain": np.float64,
    "association": np.float64,
}


def starts_of(lengths: ArrayLike) -> np.ndarray:
    """Give where each of these spans starts when they lie end to end, and where the last ends."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def _owned(starts: np.ndarray, owners: slice) -> tuple[slice, np.ndarray]:
    """Give the items of adjacent owners, and the owners' starts among them."""
    own = starts[owners.start : owners.stop + 1]
    return slice(own[0], own[-1]), own - own[0]


def _gathered(starts: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the items of any owners, and the owners' starts among them."""
    firsts = starts[:-1][owners]
    lengths = starts[1:][owners] - firsts
    own = starts_of(lengths)
    return np.arange(own[-1]) + np.repeat(firsts - own[:-1], lengths), own


def join(parts: Sequence[Trees]) -> Trees:
    """Lay one or more sets of trees end to end."""
    return Trees._make(
        starts_of(np.concatenate([np.diff(starts) for starts in arrays]))
        if name.endswith("_starts")
        else np.concatenate(arrays)
        for name, arrays in zip(Trees._fields, zip(*parts, strict=True), strict=True)
    )


def no_trees(classes: int) -> Trees:
    """Make an empty set of trees. Regression has 0 classes."""
    counts, values = np.empty((0, classes)), np.empty((0, max(classes, 1)))
    return tree_of([], [], [], [], counts, values, [])._replace(node_starts=starts_of([]))


def tree_of(
    children: ArrayLike,
    size: ArrayLike,
    probability: ArrayLike,
    risk: ArrayLike,
    counts: ArrayLike,
    values: ArrayLike,
    splits: Sequence[Sequence[Split]],
) -> Trees:
    """Build one tree from a row of each array, and a list of splits, per node."""
    flat = [split for own in splits for split in own]
    sides = [
        (level, level in left)
        for split in flat
        for left in [set(split.left)]
        for level in sorted([*split.left, *split.right])
    ]
    return Trees(
        node_starts=starts_of([len(splits)]),
        children=np.array(children, np.int32, order="C").reshape(-1, 2),
        size=np.array(size, np.int32),
        probability=np.array(probability, np.float64),
        risk=np.array(risk, np.float64),
        counts=np.array(counts, np.int32, order="C"),
        values=np.array(values, np.float64, order="C"),
        split_starts=starts_of([len(own) for own in splits]),
        level_starts=starts_of([len(split.left) + len(split.right) for split in flat]),
        levels=np.array([level for level, _ in sides], np.int32),
        goes_left=np.array([left for _, left in sides], bool),
        **{
            name: np.array([getattr(split, name) for split in flat], dtype)
            for name, dtype in _SPLIT_TYPES.items()
        },
    )
