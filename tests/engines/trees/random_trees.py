"""Trees of every kind of split, made without growing them, and a plain walk down them."""

import numpy as np

from mlcompat.engines.trees.nodes import Split, join, tree_of

PREDICTORS, NUMERIC, LEVELS = 6, 4, 7


def random_split(source, is_main):
    predictor = source.integers(PREDICTORS)
    if predictor < NUMERIC:
        flip = 1 if is_main else source.choice([-1, 1])
        return Split(predictor, source.integers(-3, 4) / 2, flip)
    levels = source.permutation(LEVELS)[: source.integers(2, LEVELS + 1)].tolist()
    return Split(predictor, left=levels[::2], right=levels[1::2])


def random_tree(source, branches, classes):
    children, splits = [(0, 0)], [[]]
    for _ in range(branches):
        node = source.choice([index for index, own in enumerate(splits) if not own])
        children[node] = len(children), len(children) + 1
        splits[node] = [random_split(source, rank == 0) for rank in range(source.integers(1, 4))]
        children, splits = [*children, (0, 0), (0, 0)], [*splits, [], []]
    ones = np.ones(len(children))
    values = source.random((len(children), max(classes, 1)))
    return tree_of(children, ones, ones, ones, np.ones((len(ones), classes)), values, splits)


def random_forest(classes=3):
    source = np.random.default_rng(classes)
    return join([random_tree(source, branches, classes) for branches in (30, 0, 1, 2, 9, 60)])


def random_rows(count):
    """Values that fall on cuts, with missing ones and unseen levels."""
    source = np.random.default_rng(count)
    matrix = source.integers(-4, 5, (count, PREDICTORS)) / 2
    matrix[:, NUMERIC:] = source.integers(-1, LEVELS, (count, PREDICTORS - NUMERIC))
    return np.where(source.random(matrix.shape) < 0.1, np.nan, matrix)


def side(split, row):
    value = row[split.predictor]
    if split.left:
        return 0 if value in split.left else 1 if value in split.right else None
    return None if np.isnan(value) else int((value < split.cut) != (split.flip == 1))


def walk(tree, matrix):
    splits = [tree.splits_of(node) for node in range(len(tree.children))]

    def stop(row, node=0):
        sides = [each for split in splits[node] if (each := side(split, row)) is not None]
        return stop(row, tree.children[node, sides[0]]) if sides else node

    return np.array([stop(row) for row in matrix.tolist()], int)
