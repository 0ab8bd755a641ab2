"""What the splits of trees say about their predictors."""

import numpy as np

from mlcompat.engines.trees.nodes import Trees


def predictor_importance(trees: Trees, predictors: int) -> np.ndarray:
    """Give, in a row per tree, each predictor's gains per branch, those as a surrogate included."""
    count, tree_of_node = trees.tree_count, _owners(trees.node_starts)
    cells = tree_of_node[_owners(trees.split_starts)] * predictors + trees.predictor
    gains = np.bincount(cells, trees.gain, count * predictors).reshape(count, predictors)
    branches = np.bincount(tree_of_node[trees.is_branch], minlength=count)
    return gains / np.maximum(branches, 1)[:, None]


def surrogate_association(
    trees: Trees, predictors: int, tree_weights: np.ndarray, nodes: np.ndarray | None = None
) -> np.ndarray:
    """Give in entry (i, j) the mean association of j, over a tree's branches that split on i.

    The trees are averaged with their weights. ``nodes`` is a mask of those that count.
    """
    owners = _owners(trees.split_starts)
    splits = np.arange(len(owners)) if nodes is None else np.flatnonzero(nodes[owners])
    mains, tree = trees.split_starts[owners[splits]], _owners(trees.node_starts)[owners[splits]]
    rows = trees.predictor[mains].astype(np.int64)
    groups = tree * predictors + rows
    shares = tree_weights[tree] / tree_weights.sum() / np.bincount(groups, splits == mains)[groups]
    association = np.zeros((predictors, predictors))
    np.add.at(association, (rows, trees.predictor[splits]), shares * trees.association[splits])
    np.fill_diagonal(association, 1)
    return association


def _owners(starts: np.ndarray) -> np.ndarray:
    """Give the owner of each item, from where the owners' spans start."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))
