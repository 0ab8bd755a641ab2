"""A discriminant by the textbook's formulas, with dense matrices."""

import numpy as np
from scipy.special import logsumexp, softmax

TYPES = ["linear", "quadratic", "diagLinear", "diagQuadratic", "pseudoLinear", "pseudoQuadratic"]


def clouds(rows=90, columns=4, classes=3):
    source = np.random.default_rng(rows + columns)
    y = source.permutation(rows) % classes
    mixing = np.eye(columns) + 0.4 * source.normal(size=(columns, columns)) / np.sqrt(columns)
    noise = source.normal(size=(rows, columns)) @ mixing * (1 + y[:, None] / classes)
    return 1.5 * source.normal(size=(classes, columns))[y] / np.sqrt(columns) + noise, y


def posteriors(model, X):
    return model.predict(X, nargout=2)[1]


class NaiveDiscriminant:
    def __init__(self, X, y, weights, DiscrimType="linear", Gamma=0.0, Delta=0.0):
        masks = [y == label for label in np.unique(y)]
        self.prior = np.array([weights[mask].sum() for mask in masks]) / weights.sum()
        self.means = np.array([np.average(X[mask], 0, weights[mask]) for mask in masks])
        self.centre, self.delta = np.average(X, 0, weights), Delta
        sigmas = [np.atleast_2d(np.cov(X[mask].T, aweights=weights[mask])) for mask in masks]
        if DiscrimType.lower().endswith("linear"):
            freedom = [weights[m].sum() - (weights[m] ** 2).sum() / weights[m].sum() for m in masks]
            sigmas = [np.average(sigmas, 0, freedom)] * len(masks)
        gamma = 1 if DiscrimType.startswith("diag") else Gamma
        self.sigmas = [(1 - gamma) * each + gamma * np.diag(np.diag(each)) for each in sigmas]
        self.inverses, self.log_determinants = [], []
        for sigma in self.sigmas:
            scales = np.outer(*[np.sqrt(np.diag(sigma))] * 2)
            values = np.linalg.eigvalsh(sigma / scales)
            self.inverses.append(np.linalg.pinv(sigma / scales, 1e-11, hermitian=True) / scales)
            self.log_determinants.append(
                np.log(values[values > 1e-11]).sum() + np.log(np.diag(sigma)).sum()
            )

    def mahal(self, X):
        pairs = zip(self.means, self.inverses, strict=True)
        return np.column_stack([((X - m) @ inverse * (X - m)).sum(axis=1) for m, inverse in pairs])

    def log_densities(self, X):
        constants = np.array(self.log_determinants) + X.shape[1] * np.log(2 * np.pi)
        return np.log(self.prior) - (self.mahal(X) + constants) / 2

    def logp(self, X):
        return logsumexp(self.log_densities(X), axis=1)

    def posteriors(self, X):
        if not self.delta:
            return softmax(self.log_densities(X), axis=1)
        slopes = (self.means - self.centre) @ self.inverses[0]
        slopes[np.abs(slopes) * np.sqrt(np.diag(self.sigmas[0])) < self.delta] = 0
        intercepts = np.log(self.prior) - (slopes * (self.means + self.centre)).sum(axis=1) / 2
        return softmax(X @ slopes.T + intercepts, axis=1)
