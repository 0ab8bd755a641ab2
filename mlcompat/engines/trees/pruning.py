"""Cost-complexity pruning of a single tree (Breiman et al., 1984).

``risks`` holds what each node would cost as a leaf.
"""

import heapq
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlcompat.engines.trees.nodes import Trees

_TIE = 1e-12  # Risks that differ by no more than this share are equal.


class Subtrees(NamedTuple):
    """The nested subtrees of least cost. Level 0 is the whole tree, and the last is its root."""

    parents: np.ndarray  # The root is its own parent.
    levels: np.ndarray  # Where each branch is cut; 0 for a leaf, or a branch that saves nothing.
    alphas: np.ndarray  # The price of a leaf from which each level is the cheapest.

    def level_at(self, alpha: float | np.ndarray) -> np.ndarray:
        return np.asarray(np.searchsorted(self.alphas, alpha, side="right") - 1)

    def leaf_counts(self) -> np.ndarray:
        """Count the leaves at each level: two children go with every branch that is cut."""
        gone = np.bincount(self._vanishing()[1:], minlength=len(self.alphas) + 1)
        return (len(self.parents) + 1 - np.cumsum(gone)[:-1]) // 2

    def stand_ins(self, level: int) -> np.ndarray:
        """Give, for each node, itself or the ancestor that is a leaf at this level."""
        return _topmost(self.parents, self._vanishing() <= level)

    def totals(
        self, stops: np.ndarray, terms: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Add up ``terms(rows, nodes)``, a row of values per data row, at every level at once.

        Each row climbs from its stop to the root, and notes the level at which its terms change.
        """
        rows, nodes, vanishing = np.arange(len(stops)), stops, self._vanishing()
        current = terms(rows, nodes)
        changes = np.zeros((current.shape[1], len(self.alphas) + 1))
        changes[:, 0] = [column.sum() for column in current.T]
        while (climbs := nodes > 0).any():
            rows, nodes, before = rows[climbs], nodes[climbs], current[climbs]
            levels, nodes = vanishing[nodes], self.parents[nodes]
            current = terms(rows, nodes)
            for total, change in zip(changes, (current - before).T, strict=True):
                np.add.at(total, levels, change)
        return np.cumsum(changes, axis=1)[:, :-1]

    def _vanishing(self) -> np.ndarray:
        """Give the first level that lacks each node."""
        return np.maximum(self.levels[self.parents], 1)


def parents_of(tree: Trees) -> np.ndarray:
    """Give each node's parent; the root is its own."""
    parents, branches = np.zeros(len(tree.size), np.intp), np.flatnonzero(tree.is_branch)
    parents[tree.children[branches]] = branches[:, None]
    return parents


def cut_at(tree: Trees, is_cut: np.ndarray) -> Trees:
    """Make leaves of the marked nodes."""
    parents = parents_of(tree)
    is_below = is_cut[parents]
    for _ in range(len(parents).bit_length()):  # Each round looks twice as far up.
        is_below, parents = is_below | is_below[parents], parents[parents]
    return tree.with_branches(tree.is_branch & ~is_cut & ~is_below)


def merged(tree: Trees, risks: np.ndarray) -> Trees:
    """Undo, from the bottom up, each split into two leaves that saves no risk."""
    is_branch = tree.is_branch
    useless = np.flatnonzero(is_branch & (_savings(tree, risks) <= _TIE * risks))[::-1]
    if not len(useless):
        return tree
    for node, (left, right) in zip(useless.tolist(), tree.children[useless].tolist(), strict=True):
        is_branch[node] = is_branch[left] or is_branch[right]
    return tree.with_branches(is_branch)


def subtrees_of(tree: Trees, risks: np.ndarray) -> Subtrees:
    """Find the levels of weakest-link pruning."""
    parents, branches = parents_of(tree), np.flatnonzero(tree.is_branch)
    among_branches = np.searchsorted(branches, parents[branches])
    links = _links(among_branches.tolist(), _savings(tree, risks)[branches].tolist())
    alphas, tie = [0.0], _TIE * risks[0]
    for link in sorted(set(links)):
        if link > alphas[-1] + tie:
            alphas.append(link)
    levels = np.zeros(len(parents), int)
    levels[branches] = np.searchsorted(alphas[1:], links, side="right")
    return Subtrees(parents, levels, np.array(alphas))


def _savings(tree: Trees, risks: np.ndarray) -> np.ndarray:
    """Give the risk that each branch's own split saves. Rows that stay in it keep their share."""
    left, right = tree.children.T
    has_stayers = (tree.size > tree.size[left] + tree.size[right]) & (tree.probability > 0)
    moved = tree.probability[left] + tree.probability[right]
    share = np.divide(moved, tree.probability, out=np.ones(len(risks)), where=has_stayers)
    return share * risks - (risks[left] + risks[right])


def _links(parents: list[int], savings: list[float]) -> list[float]:
    """Give the price of a leaf at which each branch is cut, in O(n log n) (Horn, 1972).

    Branches that are cut together form a group, whose link is their mean saving. The strongest
    group cannot outlast the group above it, so it joins that, unless that is settled already.
    """
    count = len(parents)
    heads, sizes = list(range(count)), [1] * count
    settled: dict[int, float] = {}
    waiting = [(-saving, branch, 1) for branch, saving in enumerate(savings)]
    heapq.heapify(waiting)

    def head_of(branch: int) -> int:
        while heads[branch] != branch:
            heads[branch] = heads[heads[branch]]
            branch = heads[branch]
        return branch

    while waiting:
        _, group, size = heapq.heappop(waiting)
        if size != sizes[group]:
            continue
        above, link = head_of(parents[group]), savings[group] / size
        if group == 0 or above in settled:
            settled[group] = min(link, settled.get(above, link))
        else:
            heads[group] = above
            savings[above] += savings[group]
            sizes[above] += size
            heapq.heappush(waiting, (-savings[above] / sizes[above], above, sizes[above]))
    return [settled[head_of(branch)] for branch in range(count)]


def _topmost(parents: np.ndarray, climbs: np.ndarray) -> np.ndarray:
    """Follow each node upwards for as long as it ``climbs``, in steps that double."""
    ends = np.where(climbs, parents, np.arange(len(parents)))
    while not np.array_equal(further := ends[ends], ends):
        ends = further
    return ends
