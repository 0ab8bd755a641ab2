"""ECOC written out, slowly and plainly."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import rel_entr

LOSSES = {
    "hinge": lambda m, s: np.maximum(0, 1 - m * s) / 2,
    "quadratic": lambda m, s: (1 - m * (2 * s - 1)) ** 2 / 2,
    "hamming": lambda m, s: (1 - np.sign(m * s)) / 2,
    "linear": lambda m, s: (1 - m * s) / 2,
    "exponential": lambda m, s: np.exp(-m * s) / 2,
    "logit": lambda m, s: np.log(1 + np.exp(-m * s)) / (2 * np.log(2)),
    "binodeviance": lambda m, s: np.log(1 + np.exp(-2 * m * s)) / (2 * np.log(2)),
}


def blobs(classes, each=15, columns=3, spread=2.0):
    source = np.random.default_rng(classes)
    y = source.permutation(classes * each) % classes
    centres = spread * source.normal(size=(classes, columns))
    return centres[y] + source.normal(size=(len(y), columns)), y


def binary_learners(fit, X, y, coding, W, prior=None, cost=None):
    for column in coding.T:
        rows, options = column[y] != 0, {}
        if cost is not None:
            minus, plus = prior * (column < 0), prior * (column > 0)
            costs = np.array([[0, minus @ cost @ plus], [plus @ cost @ minus, 0]])
            options["Cost"] = costs / (minus.sum() * plus.sum())
        yield fit(X[rows], column[y][rows], Weights=W[rows], ClassNames=[-1, 1], **options)


def negated_losses(coding, scores, loss, decoding="lossweighted"):
    terms = abs(coding) * LOSSES[loss](coding, scores[:, None])
    counted = abs(coding) if decoding == "lossweighted" else np.ones_like(coding)
    with np.errstate(invalid="ignore"):
        return -np.nansum(terms, axis=2) / (counted * ~np.isnan(terms)).sum(axis=2)


def kl_posterior(coding, r, w, starts=()):
    plus, minus = coding > 0, coding < 0

    def floored(p):
        p = np.maximum(p, 100 * 2.0**-52)
        return p / p.sum()

    def implied(p):
        return p @ plus / (p @ abs(coding)), p @ minus / (p @ abs(coding))

    def divergence(p):
        positive, negative = implied(p)
        return w @ (rel_entr(r, positive) + rel_entr(1 - r, negative))

    def support(positive, negative):
        return plus @ (w * positive) + minus @ (w * negative)

    def descend(p):
        while True:
            before, p = p, floored(p * support(r, 1 - r) / support(*implied(p)))
            if divergence(before) - divergence(p) < 1e-6:
                return p

    firsts = [np.ones(len(coding)), nnls(plus.T.astype(float), r)[0], *starts]
    return min((descend(floored(p)) for p in firsts), key=divergence)


def qp_equations(coding, r):
    return ((coding > 0) * (1 - r) - (coding < 0) * r).T
