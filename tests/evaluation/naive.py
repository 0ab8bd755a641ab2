"""Confusion counts, one threshold at a time."""

import numpy as np


def counts(scores, is_positive, weights, thresholds):
    """Give TP, FN, FP and TN. The first threshold rejects all, and a NaN score is always wrong."""
    called = scores >= np.asarray(thresholds)[:, None]
    called[0] = False
    called = np.where(np.isnan(scores), ~is_positive, called)
    cells = [(called, is_positive), (~called, is_positive)]
    cells += [(called, ~is_positive), (~called, ~is_positive)]
    return [(call & truth) @ weights for call, truth in cells]


def thresholds(scores):
    distinct = sorted(set(scores[~np.isnan(scores)]), reverse=True)
    return np.array([distinct[0], *distinct])


def adjusted(scores):
    others = [np.delete(scores, k, axis=1).max(axis=1) for k in range(scores.shape[1])]
    return scores - np.column_stack(others)
