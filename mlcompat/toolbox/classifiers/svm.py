"""The one-against-one support vector classifier, with the kernel exp(-|a - b|² / features)."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import aligned_zeros, padded
from mlcompat.core.errors import FitError
from mlcompat.core.pool import checkpoint, cut, run_blocks
from mlcompat.engines.svm import kernels
from mlcompat.engines.svm.kernels import COEFFICIENT, HIGH, LOW, POSITION, RESIDUAL, SIGN
from mlcompat.toolbox.classifiers.base import Classifier, Samples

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


class _Solution(NamedTuple):
    state: np.ndarray
    offset: float
    is_firm: bool


class _Pair:
    """The problem of two classes, whose samples stand one class after the other."""

    def __init__(self, X: np.ndarray, first: np.ndarray, second: np.ndarray, cost: float) -> None:
        self.X = padded(X[:, np.concatenate([first, second])])
        split, count = len(first), len(first) + len(second)
        self.count = count
        width = self.X.shape[1]
        slots = int(min(max(_CACHE_BYTES // (8 * width), 2), count))
        owners = np.append(np.full(slots, -1), 0)
        self.problem = self.X, aligned_zeros(slots, width), np.full(width, -1), owners
        self.steps = max(int(_WORK_PER_CALL / width), 1)
        self.start = start = np.zeros((6, width))
        start[SIGN, :split], start[SIGN, split:count] = 1, -1
        start[HIGH, :split], start[LOW, split:count] = cost, -cost
        start[RESIDUAL], start[POSITION] = start[SIGN], np.arange(width)

    def solve(self, without: int | None = None) -> _Solution:
        state = aligned_zeros(*self.start.shape)
        state[:] = self.start
        if without is not None:
            state[LOW, without] = state[HIGH, without] = 0
        for _ in range(0, _MOST_STEPS, self.steps):
            checkpoint()
            is_done, offset, is_firm = kernels.optimize(self.problem, state, self.steps)
            if is_done:
                return _Solution(state, offset, is_firm)
        raise FitError(f"The SVM did not converge in {_MOST_STEPS} steps; lower its cost.")

    def decisions(self, state: np.ndarray, offset: float, samples: range) -> np.ndarray:
        """Give the decision values of some of the problem's own samples."""
        coefficients, sums = state[COEFFICIENT, : self.count], np.empty(len(samples))
        run_blocks(
            lambda span: kernels.kernel_sums(self.X, coefficients, samples[span.start], sums[span]),
            cut(len(samples), self.count * (len(self.X) + 40)),
        )
        return sums + offset

    def retrained_decision(self, sample: int) -> float:
        state, offset, _ = self.solve(sample)
        return self.decisions(state, offset, range(sample, sample + 1))[0]

    def leave_one_out(self, solution: _Solution) -> np.ndarray:
        """Give every sample a decision value with the sign that it has when left out."""
        (state, offset, is_firm), count = solution, self.count
        decisions = self.decisions(state, offset, range(count))
        margins, shares = decisions * state[SIGN, :count], np.abs(state[COEFFICIENT, :count])
        # Leaving a sample out lowers its margin, by at most twice its coefficient.
        is_settled = is_firm & ((margins < -kernels.DOUBT) | (margins - 2 * shares > kernels.DOUBT))
        unsettled = np.flatnonzero(~is_settled)
        for span in cut(len(unsettled), 20 * count * count):
            checkpoint()
            kernels.held_out_margins(self.problem, state, unsettled[span], self.steps, decisions)
        for sample in unsettled[np.abs(decisions[unsettled]) < kernels.DOUBT]:
            decisions[sample] = self.retrained_decision(sample)
        return decisions


class _Ballot:
    """The vote among a model's classes, which are given by their places in the model."""

    def __init__(self, model: SupportVectors) -> None:
        self.classes, bounds = model.classes, np.append(0, np.cumsum(model.counts))
        self.model = (
            padded(model.vectors),
            kernel_input(model.coefficients),
            kernel_input(bounds, np.int64),
            kernel_input(model.rho),
        )
        self.work = model.vectors.shape[1] * (len(model.vectors) + 200)

    def winners(
        self, X: np.ndarray, order: np.ndarray, own_classes: np.ndarray, own_wins: np.ndarray
    ) -> np.ndarray:
        """Give the class codes that `kernels.winners` elects."""
        places = np.empty(X.shape[1], np.int64)

        def elect(span: slice) -> None:
            known = own_classes[span], own_wins[span]
            kernels.winners(self.model, kernel_input(X[:, span]), order, *known, places[span])

        run_blocks(elect, cut(len(places), self.work))
        return self.classes[places]


def _by_appearance(samples: Samples) -> list[np.ndarray]:
    return sorted(samples.by_class(), key=lambda each: each[0])


@dataclass(frozen=True)
class SupportVectorMachine(Classifier):
    name = "svmc"
    cost: float = 3

    def fit(self, samples: Samples) -> SupportVectors:
        return self._solve_pairs(samples, _by_appearance(samples), lambda *_: None)

    def _solve_pairs(
        self,
        samples: Samples,
        members: list[np.ndarray],
        on_solved: Callable[[int, int, _Pair, _Solution], None],
    ) -> SupportVectors:
        coefficients = np.zeros((len(members) - 1, len(samples.codes)))

        def solve(pair: tuple[int, int]) -> float:
            first, second = members[pair[0]], members[pair[1]]
            problem = _Pair(samples.X, first, second, self.cost)
            solution = problem.solve()
            both = solution.state[COEFFICIENT, : problem.count]
            coefficients[pair[1] - 1, first] = both[: len(first)]
            coefficients[pair[0], second] = both[len(first) :]
            on_solved(*pair, problem, solution)
            return -solution.offset

        rho = np.array(run_blocks(solve, list(itertools.combinations(range(len(members)), 2))))
        classes = samples.codes[[each[0] for each in members]]
        supports = [each[coefficients[:, each].any(axis=0)] for each in members]
        indices, counts = np.concatenate(supports), np.array([len(each) for each in supports])
        return SupportVectors(
            classes, counts, indices, samples.X[:, indices], coefficients[:, indices], rho
        )

    def predict(self, model: SupportVectors, X: np.ndarray) -> np.ndarray:
        none_known = np.zeros(X.shape[1], np.int64), np.empty((X.shape[1], 0), bool)
        return _Ballot(model).winners(X, np.arange(len(model.classes)), *none_known)

    def scores(self, model: SupportVectors, X: np.ndarray) -> np.ndarray:
        return np.full(X.shape[1], np.nan)

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Leaving a sample out changes only the votes between its own class and another."""
        members = _by_appearance(samples)
        model, wins = self._held_out_votes(samples, members)
        ballot, places = _Ballot(model), np.argsort(model.classes)[samples.codes]
        predicted = ballot.winners(samples.X, np.arange(len(members)), places, wins)
        # Without its first sample a class appears later, and so wins fewer ties.
        starts = np.array([each[0] for each in members])
        for own in members:
            if len(own) > 1:
                order, held = np.argsort(np.where(starts == own[0], own[1], starts)), own[:1]
                X = samples.X[:, held]
                predicted[held] = ballot.winners(X, order, places[held], wins[held])
        return predicted, np.zeros(len(predicted), bool)

    def _held_out_votes(
        self, samples: Samples, members: list[np.ndarray]
    ) -> tuple[SupportVectors, np.ndarray]:
        """Fit, and tell which classes each sample's own beats when that sample is left out."""
        wins = np.zeros((len(samples.codes), len(members)), bool)

        def vote(earlier: int, later: int, problem: _Pair, solution: _Solution) -> None:
            first, second = members[earlier], members[later]
            is_first = problem.leave_one_out(solution) > 0
            if len(first) > 1 and first[1] > second[0]:  # Without first[0] the classes swap.
                swapped = _Pair(samples.X, second, first, self.cost)
                is_first[0] = not swapped.retrained_decision(len(second)) > 0
            # A class of one sample vanishes with it, and so wins nothing.
            wins[first, later] = is_first[: len(first)] & (len(first) > 1)
            wins[second, earlier] = ~is_first[len(first) :] & (len(second) > 1)

        return self._solve_pairs(samples, members, vote), wins

    def gains_from_threads(self, samples: Samples) -> bool:
        return len(samples.codes) >= 100
