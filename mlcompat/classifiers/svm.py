"""The one-against-one support vector classifier, with the kernel exp(-|a - b|² / features)."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlcompat.classifiers import svm_kernels as kernels
from mlcompat.classifiers.base import Classifier, Samples
from mlcompat.classifiers.svm_kernels import COEFFICIENT, HIGH, LOW, POSITION, RESIDUAL, SIGN
from mlcompat.core.errors import FitError
from mlcompat.core.jit import kernel_input
from mlcompat.core.pool import checkpoint, cut, run_blocks
from mlcompat.core.simd import aligned_zeros, padded

_CACHE_BYTES = 256e6
_WORK_PER_CALL = 2e7  # Samples times steps.
_MOST_STEPS = 10**7


class SupportVectors(NamedTuple):
    """LIBSVM's layout: classes in order of first appearance, and their vectors side by side."""

    classes: np.ndarray
    counts: np.ndarray
    indices: np.ndarray
    vectors: np.ndarray  # Features by vectors.
    coefficients: np.ndarray  # For each vector, a row per other class.
    rho: np.ndarray


class _Pair:
    """The problem of two classes, whose samples stand one class after the other."""

    def __init__(self, X: np.ndarray, first: np.ndarray, second: np.ndarray, cost: float) -> None:
        self.members, self.split = np.concatenate([first, second]), len(first)
        self.X, count = padded(X[:, self.members]), len(self.members)
        width = self.X.shape[1]
        slots = int(min(max(_CACHE_BYTES // (8 * width), 2), count))
        owners = np.append(np.full(slots, -1), 0)
        self.problem = self.X, aligned_zeros(slots, width), np.full(width, -1), owners
        self.steps = max(int(_WORK_PER_CALL / width), 1)
        self.start = start = np.zeros((6, width))
        start[SIGN, : self.split], start[SIGN, self.split : count] = 1, -1
        start[HIGH, : self.split], start[LOW, self.split : count] = cost, -cost
        start[RESIDUAL], start[POSITION] = start[SIGN], np.arange(width)

    def solve(self, without: int | None = None) -> tuple[np.ndarray, float, bool]:
        state = aligned_zeros(*self.start.shape)
        state[:] = self.start
        if without is not None:
            state[LOW, without] = state[HIGH, without] = 0
        for _ in range(0, _MOST_STEPS, self.steps):
            checkpoint()
            is_done, offset, is_firm = kernels.optimize(self.problem, state, self.steps)
            if is_done:
                return state, offset, is_firm
        raise FitError(f"The SVM did not converge in {_MOST_STEPS} steps; lower its cost.")

    def decisions(self, state: np.ndarray, offset: float, queries: np.ndarray) -> np.ndarray:
        bounds = np.array([0, self.split, len(self.members)])
        return _kernel_sums(self.X, state[None, COEFFICIENT], bounds, queries)[:, 0] + offset

    def leave_one_out(self, X: np.ndarray) -> np.ndarray:
        """Give every sample a decision value with the sign that it has when left out."""
        state, offset, is_firm = self.solve()
        decisions = self.decisions(state, offset, X)
        own, count = decisions[self.members], len(self.members)
        margins, shares = own * state[SIGN, :count], np.abs(state[COEFFICIENT, :count])
        # Leaving a sample out lowers its margin, by at most twice its coefficient.
        is_settled = is_firm & ((margins < -kernels.DOUBT) | (margins - 2 * shares > kernels.DOUBT))
        unsettled = np.flatnonzero(~is_settled)
        for span in cut(len(unsettled), 20 * count * count):
            checkpoint()
            kernels.held_out_margins(self.problem, state, unsettled[span], self.steps, own)
        for sample in unsettled[np.abs(own[unsettled]) < kernels.DOUBT]:
            own[sample] = self.decisions(*self.solve(sample)[:2], self.X[:, [sample]])[0]
        decisions[self.members] = own
        return decisions


def _kernel_sums(
    vectors: np.ndarray, coefficients: np.ndarray, bounds: np.ndarray, queries: np.ndarray
) -> np.ndarray:
    model = vectors, kernel_input(coefficients), kernel_input(bounds, np.int64)
    queries, classes = kernel_input(queries), len(bounds) - 1
    out = np.empty((queries.shape[1], classes * (classes - 1) // 2))
    run_blocks(
        lambda span: kernels.decision_values(*model, queries, span.start, out[span]),
        cut(len(out), vectors.shape[1] * (len(vectors) + 20 * classes)),
    )
    return out


def _pairs(count: int) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(count), 2))


def _winners(decisions: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A positive value votes for the earlier class, which also wins a tie in votes."""
    tally = np.zeros((len(classes), decisions.shape[1]), int)
    for (first, second), values in zip(_pairs(len(classes)), decisions, strict=True):
        tally[first] += values > 0
        tally[second] += ~(values > 0)
    return classes[tally.argmax(axis=0)]


def _by_appearance(samples: Samples) -> tuple[np.ndarray, list[np.ndarray]]:
    members = sorted(samples.by_class(), key=lambda each: each[0])
    return samples.codes[[each[0] for each in members]], members


@dataclass(frozen=True)
class SupportVectorMachine(Classifier):
    name = "svmc"
    cost: float = 3

    def fit(self, samples: Samples) -> SupportVectors:
        classes, members = _by_appearance(samples)
        coefficients = np.zeros((len(classes) - 1, len(samples.codes)))

        def solve(pair: tuple[int, int]) -> float:
            first, second = members[pair[0]], members[pair[1]]
            state, offset, _ = _Pair(samples.X, first, second, self.cost).solve()
            coefficients[pair[1] - 1, first] = state[COEFFICIENT, : len(first)]
            coefficients[pair[0], second] = state[COEFFICIENT, len(first) :][: len(second)]
            return -offset

        rho = np.array(run_blocks(solve, _pairs(len(classes))))
        supports = [each[coefficients[:, each].any(axis=0)] for each in members]
        indices, counts = np.concatenate(supports), np.array([len(each) for each in supports])
        return SupportVectors(
            classes, counts, indices, samples.X[:, indices], coefficients[:, indices], rho
        )

    def predict(self, model: SupportVectors, X: np.ndarray) -> np.ndarray:
        bounds = np.append(0, np.cumsum(model.counts))
        sums = _kernel_sums(padded(model.vectors), model.coefficients, bounds, X)
        return _winners((sums - model.rho).T, model.classes)

    def scores(self, model: SupportVectors, X: np.ndarray) -> np.ndarray:
        return np.full(X.shape[1], np.nan)

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        classes, members = _by_appearance(samples)

        def decide(pair: tuple[int, int]) -> np.ndarray:
            problem = _Pair(samples.X, members[pair[0]], members[pair[1]], self.cost)
            return problem.leave_one_out(samples.X)

        decisions = np.array(run_blocks(decide, _pairs(len(classes))))
        # Without its first sample a class may vanish, or appear after the next one.
        unsure = np.zeros(len(samples.codes), bool)
        next_starts = [*(each[0] for each in members[1:]), len(unsure)]
        for own, next_start in zip(members, next_starts, strict=True):
            unsure[own[0]] = len(own) == 1 or own[1] > next_start
        return _winners(decisions, classes), unsure

    def gains_from_threads(self, samples: Samples) -> bool:
        return len(samples.codes) >= 100
