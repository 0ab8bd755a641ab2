"""Naive Bayes written out slowly, one class and predictor at a time."""

import numpy as np
from scipy import special, stats

KERNELS = {
    "normal": stats.norm(),
    "box": stats.uniform(-(3**0.5), 2 * 3**0.5),
    "epanechnikov": stats.beta(2, 2, -(5**0.5), 2 * 5**0.5),
    "triangle": stats.triang(0.5, -(6**0.5), 2 * 6**0.5),
}


def automatic_width(x):
    spread = np.median(np.abs(x - np.median(x))) / 0.6745 or np.ptp(x)
    return spread * (4 / (3 * len(x))) ** 0.2 or 1


def kernel_density(x, v, queries, kernel="normal", support="unbounded", width=np.nan):
    slope = 1
    if support == "positive":
        x, queries, slope = np.log(x), np.log(queries), 1 / queries
    elif support != "unbounded":
        L, U = support
        slope = 1 / (queries - L) + 1 / (U - queries)
        x, queries = np.log((x - L) / (U - x)), np.log((queries - L) / (U - queries))
    h, order = automatic_width(x) if np.isnan(width) else width, np.argsort(x, kind="stable")
    x, v = x[order], v[order]
    terms = v * KERNELS[kernel].pdf((queries[:, None] - x) / h) / h
    if kernel == "normal" and terms.size > 30000:
        first = np.minimum(np.searchsorted(x, queries - 4 * h), len(x) - 1)
        last = np.searchsorted(x, queries + 4 * h, side="right")
        terms *= (first[:, None] <= np.arange(len(x))) & (np.arange(len(x)) <= last[:, None])
    return terms.sum(axis=1) * slope


def log_density(name, x, w, queries, levels, **smoothing):
    x, v = x[~np.isnan(x)], w[~np.isnan(x)] / w[~np.isnan(x)].sum()
    if name == "normal":
        return stats.norm(v @ x, np.sqrt(np.cov(x, aweights=v))).logpdf(queries)
    if name == "kernel":
        with np.errstate(divide="ignore"):
            return np.log(kernel_density(x, v, queries, **smoothing))
    shares = (queries[:, None] == x) @ v
    return np.log((1 + len(x) * shares) / (len(levels) + len(x))) * np.isin(queries, levels)


def log_scores(X, y, weights, queries, names, **smoothing):
    scores = np.tile(np.log(np.bincount(y, weights) / weights.sum()), (len(queries), 1))
    for k, j in np.ndindex(y.max() + 1, X.shape[1]):
        levels, own = np.unique(X[~np.isnan(X[:, j]), j]), y == k
        logs = log_density(names[j], X[own, j], weights[own], queries[:, j], levels, **smoothing)
        scores[:, k] += np.where(np.isnan(queries[:, j]), 0, logs)
    return scores


def log_evidence(*arguments, **smoothing):
    return special.logsumexp(log_scores(*arguments, **smoothing), axis=1)
