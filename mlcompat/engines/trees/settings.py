"""The choices that shape a tree."""

from typing import NamedTuple


class Settings(NamedTuple):
    """How to grow a tree. Regression has 0 classes, and sampling 0 predictors means all."""

    classes: int = 0
    criterion: str = "gdi"  # Or "deviance" or "twoing"; regression ignores it.
    max_splits: int = 2**31 - 1
    min_leaf: int = 1
    min_parent: int = 10
    tolerance: float = 1e-6  # A regression node with this share of the root's risk is a leaf.
    sampled: int = 0
    surrogates: int = 0
    max_categories: int = 10
    category_search: str = "auto"  # Or "exact", "pullleft", "pca" or "ovabyclass".
