"""The splits that a growing tree notes down, and the finished tree that they make."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlcompat.engines.trees.nodes import Trees, starts_of
from mlcompat.engines.trees.state import LEFT, Growth

# A node's main split has turn 0, and its surrogates follow.
SURROGATE = np.dtype(
    [
        *[(name, np.float64) for name in ("cut", "gain", "association")],
        *[(name, np.int64) for name in ("node", "turn", "predictor", "flip")],
    ]
)
LEVEL = np.dtype([(name, np.int32) for name in ("node", "turn", "level", "side")])


class Notes(NamedTuple):
    """Surrogates and levels in batches, each in the order of the nodes. Some may be of leaves."""

    surrogates: list[np.ndarray]
    levels: list[np.ndarray]


def finished_tree(growth: Growth, classes: int, notes: Notes) -> Trees:
    count = growth.layer[0]["end"]
    nodes = growth.nodes[:count]
    child = nodes["child"]
    is_branch = child > 0
    branches = is_branch.nonzero()[0]
    children = np.empty((count, 2), np.int32)
    children[:, 0], children[:, 1] = child, child + is_branch
    tree = Trees(
        node_starts=np.array([0, count], np.int64),
        children=children,
        size=nodes["size"].astype(np.int32),
        probability=nodes["probability"].copy(),
        risk=nodes["risk"].copy(),
        counts=growth.sums[:count, classes : 2 * classes].astype(np.int32),
        values=growth.values[:count].copy(),
        split_starts=starts_of(is_branch),
        predictor=nodes["predictor"][branches].astype(np.int32),
        cut=nodes["cut"][branches],
        flip=np.ones(len(branches), np.int8),
        gain=nodes["gain"][branches],
        association=np.ones(len(branches)),
        level_starts=np.zeros(len(branches) + 1, np.int64),
        levels=np.empty(0, np.int32),
        goes_left=np.empty(0, bool),
    )
    if notes.surrogates:
        tree = _with_surrogates(tree, _of_branches(notes.surrogates, is_branch))
    if notes.levels:
        tree = _with_levels(tree, _of_branches(notes.levels, is_branch))
    return tree


def _of_branches(batches: Sequence[np.ndarray], is_branch: np.ndarray) -> np.ndarray:
    records = np.concatenate(batches, dtype=batches[0].dtype)
    return records[is_branch[records["node"]]]


def _with_surrogates(tree: Trees, surrogates: np.ndarray) -> Trees:
    owners = surrogates["node"]
    after_main = tree.split_starts[owners + 1]
    split_starts = tree.split_starts + starts_of(np.bincount(owners, minlength=len(tree.size)))
    return tree._replace(
        split_starts=split_starts,
        level_starts=np.zeros(split_starts[-1] + 1, np.int64),
        **{
            name: np.insert(getattr(tree, name), after_main, surrogates[name])
            for name in ("predictor", "cut", "flip", "gain", "association")
        },
    )


def _with_levels(tree: Trees, levels: np.ndarray) -> Trees:
    owners = tree.split_starts[levels["node"]] + levels["turn"]
    order = np.argsort(owners, kind="stable")
    return tree._replace(
        level_starts=starts_of(np.bincount(owners, minlength=len(tree.cut))),
        levels=levels["level"][order],
        goes_left=levels["side"][order] == LEFT,
    )
