"""Distances and the search for neighbours, written out plainly."""

import numpy as np
from scipy.stats import rankdata


def in_order(terms):
    return np.cumsum(terms, axis=-1)[..., -1]


def unit(rows):
    return rows / np.sqrt(in_order(rows * rows))[:, None]


def centred(rows):
    return rows - in_order(rows)[:, None] / rows.shape[1]


@np.errstate(invalid="ignore")
def distances(X, Y, name, parameter=None):
    """Give a row per row of Y."""
    gaps = np.abs(X - Y[:, None])
    if name == "spearman":
        return distances(rankdata(X, axis=1), rankdata(Y, axis=1), "correlation")
    if name == "correlation":
        return distances(centred(X), centred(Y), "cosine")
    result = {
        "euclidean": lambda: np.sqrt(in_order(gaps * gaps)),
        "seuclidean": lambda: np.sqrt(in_order(np.square(gaps / parameter))),
        "cityblock": lambda: in_order(gaps),
        "chebychev": lambda: gaps.max(axis=2),
        "minkowski": lambda: in_order(gaps**parameter) ** (1 / parameter),
        "cosine": lambda: np.maximum(1 - in_order(unit(X) * unit(Y)[:, None]), 0),
        "hamming": lambda: (gaps > 0).mean(axis=2),
        "jaccard": lambda: (gaps > 0).sum(axis=2) / ((X != 0) | (Y[:, None] != 0)).sum(axis=2),
    }[name]()
    return np.where(np.isnan(gaps).any(axis=2), np.nan, result)


def nearest(matrix, k):
    rows = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    return rows + 1, np.take_along_axis(matrix, rows, axis=1)
