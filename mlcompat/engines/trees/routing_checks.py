"""The check that lets kernels trust flat arrays that came from a file."""

import numpy as np

from mlcompat.engines.trees.nodes import Trees, no_trees

_MOST_NODES = 2**31 - 1


def require_sound(trees: Trees, predictors: int, classes: int) -> None:
    """Refuse trees in which a row could leave an array or go round in circles."""
    for name, part, model in zip(Trees._fields, trees, no_trees(classes), strict=True):
        is_alike = isinstance(part, np.ndarray) and part.dtype == model.dtype and part.ndim > 0
        _require(is_alike and part.shape[1:] == model.shape[1:], f"{name} has the wrong form")
    _require_spans(
        trees, "node_starts", "children", "size", "probability", "risk", "counts", "values"
    )
    _require_spans(trees, "split_starts", "predictor", "cut", "flip", "gain", "association")
    _require_spans(trees, "level_starts", "levels", "goes_left")
    _require(len(trees.split_starts) == len(trees.children) + 1, "split_starts misses nodes")
    _require(len(trees.level_starts) == len(trees.predictor) + 1, "level_starts misses splits")
    _require_links(trees)
    are_known = (trees.predictor >= 0) & (trees.predictor < predictors)
    _require(are_known.all(), "predictors are out of range")
    _require((np.abs(trees.flip) == 1).all(), "flips are not all 1 or -1")
    _require(np.isfinite(trees.values).all(), "values are not all finite")
    _require_levels(trees)


def _require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise ValueError(f"the trees' {fault}")


def _require_spans(trees: Trees, name: str, *owned: str) -> None:
    starts = getattr(trees, name)
    _require(
        len(starts) > 0 and starts[0] == 0 and (starts[1:] >= starts[:-1]).all(),
        f"{name} does not rise from 0",
    )
    for part in owned:
        _require(len(getattr(trees, part)) == starts[-1], f"{part} does not fit {name}")


def _require_links(trees: Trees) -> None:
    sizes, is_branch = np.diff(trees.node_starts), trees.is_branch
    _require(sizes.all() and len(is_branch) <= _MOST_NODES, "numbers of nodes are impossible")
    has_split = np.diff(trees.split_starts) > 0
    _require(np.array_equal(has_split, is_branch), "splits do not match their branches")
    left, right = trees.children.T
    are_pairs = (left >= 0) & (right == left + is_branch.astype(np.int64))
    _require(are_pairs.all(), "children are not pairs of adjacent nodes")
    branches = np.flatnonzero(is_branch)
    owners = np.repeat(np.arange(len(sizes)), sizes)[branches]
    lefts = trees.node_starts[owners] + left[branches]
    are_below = (lefts > branches) & (right[branches] < sizes[owners])
    _require(are_below.all(), "children do not follow their parents")
    entries = np.concatenate((trees.node_starts[:-1], lefts, lefts + 1))
    parents = np.bincount(entries, minlength=len(is_branch))
    _require((parents == 1).all(), "nodes do not have one parent each")


def _require_levels(trees: Trees) -> None:
    counts = np.diff(trees.level_starts)
    _require(np.array_equal(counts > 0, np.isnan(trees.cut)), "levels do not match their cuts")
    rises = np.diff(trees.levels, prepend=0) > 0
    rises[trees.level_starts[:-1][counts > 0]] = True
    _require((rises & (trees.levels >= 0)).all(), "levels do not rise from 0")
