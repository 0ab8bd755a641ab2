"""Problems for the solver, and a slow solver that is obviously right."""

import math

import numpy as np

from mlcompat.engines.svm.solver import Problem, solve


def classification(X, is_positive, kernel, box=1.0):
    count = len(X)
    return Problem(
        X, kernel, np.where(is_positive, 1.0, -1.0), -np.ones(count), box * np.ones(count)
    )


def regression(X, y, kernel, epsilon, box=1.0):
    signs, linear = np.repeat([1.0, -1.0], len(X)), np.concatenate([epsilon - y, epsilon + y])
    return Problem(X, kernel, signs, linear, np.full(len(signs), box))


def solved(*arguments, **options):
    *_, last = solve(*arguments, **options)
    return last


def grid_data(count=70, features=3):
    """Small multiples of a quarter, whose products are exact and often tie."""
    source = np.random.default_rng(count + features)
    X = source.integers(-4, 5, (count, features)) / 4
    return X, X[:, 0] - X[:, 1] ** 2 + source.integers(-2, 3, count) / 4


def naive_smo(K, problem):
    """Yield alpha and the gradient before each iteration."""
    y, C = problem.signs, problem.boxes
    alpha, G = np.zeros(len(y)), problem.linear.copy()
    while True:
        yield alpha.copy(), G.copy()
        v, up, down = -y * G, np.where(y > 0, C - alpha, alpha), np.where(y > 0, alpha, C - alpha)
        i = np.where(up > 0, v, -math.inf).argmax()
        q = np.maximum(K[i, i] + K.diagonal() - 2 * K[i], 1e-12)
        j = np.where((down > 0) & (v < v[i]), (v[i] - v) ** 2 / q, -math.inf).argmax()
        t, old = min((v[i] - v[j]) / q[j], up[i], down[j]), alpha.copy()
        alpha[[i, j]] += y[i] * t, -y[j] * t
        alpha = np.where(alpha < 1e-12 * C, 0, np.where(C - alpha < 1e-12 * C, C, alpha))
        change = y * (alpha - old)
        G += y * (K[i] * change[i] + K[j] * change[j])


def naive_isda(K, problem):
    y, C, K = problem.signs, problem.boxes, K + problem.kernel.offset
    alpha, G = np.zeros(len(y)), problem.linear.copy()
    while True:
        yield alpha.copy(), G.copy()
        i = np.maximum(np.where(alpha < C, -G, 0), np.where(alpha > 0, G, 0)).argmax()
        old, alpha[i] = alpha[i], np.clip(alpha[i] - G[i] / K[i, i], 0, C[i])
        G += y * K[i] * (y[i] * (alpha[i] - old))
