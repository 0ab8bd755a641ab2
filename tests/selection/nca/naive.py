"""NCA as the formulas say it."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax


def probabilities(queries, X, weights, length_scale=1, leave_out=False):
    distances = cdist(queries, X, "cityblock", w=weights**2) / length_scale
    if leave_out:
        np.fill_diagonal(distances, np.inf)
    return softmax(-distances, axis=1)


def objective(weights, X, pair_losses, row_weights, penalty, length_scale):
    """Give the value and the gradient."""
    chances = probabilities(X, X, weights, length_scale, leave_out=True)
    losses = (chances * pair_losses).sum(axis=1)
    factors = row_weights[:, None] * chances * (losses[:, None] - pair_losses)
    sums = np.array([(factors * np.abs(x[:, None] - x)).sum() for x in X.T])
    value = np.mean(row_weights * losses) + penalty * weights @ weights
    return value, 2 * weights * (penalty + sums / (len(X) * length_scale))
