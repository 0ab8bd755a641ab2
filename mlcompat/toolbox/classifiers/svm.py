"""The one-against-one support vector classifier, with the kernel exp(-|a - b|² / features)."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlcompat.core.pool import run_blocks
from mlcompat.engines.svm.kernel import Form, Kernel
from mlcompat.engines.svm.libsvm.binary import BinaryProblem, Solution
from mlcompat.engines.svm.libsvm.voting import KnownVotes, Machines, winners
from mlcompat.engines.svm.rows import Basis
from mlcompat.toolbox.classifiers.base import Classifier, Samples


def _kernel(features: int) -> Kernel:
    return Kernel(Form.GAUSSIAN, gamma=1 / features)


class SupportVectors(NamedTuple):
    """LIBSVM's layout: classes in order of first appearance, and their vectors side by side."""

    classes: np.ndarray
    counts: np.ndarray
    indices: np.ndarray
    vectors: np.ndarray  # Features by vectors.
    coefficients: np.ndarray  # For each vector, a row per other class.
    rho: np.ndarray

    def machines(self) -> Machines:
        basis = Basis.of(self.vectors.T, _kernel(len(self.vectors)))
        return Machines.of(basis, self.coefficients, self.counts, self.rho)


def _by_appearance(samples: Samples) -> list[np.ndarray]:
    return sorted(samples.by_class(), key=lambda each: each[0])


@dataclass(frozen=True)
class SupportVectorMachine(Classifier):
    name = "svmc"
    cost: float = 3

    def fit(self, samples: Samples) -> SupportVectors:
        return self._solve_pairs(samples, _by_appearance(samples), lambda *_: None)

    def _problem(self, X: np.ndarray, first: np.ndarray, second: np.ndarray) -> BinaryProblem:
        both = X.T[np.concatenate([first, second])]
        return BinaryProblem(both, len(first), self.cost, _kernel(len(X)))

    def _solve_pairs(
        self,
        samples: Samples,
        members: list[np.ndarray],
        on_solved: Callable[[int, int, BinaryProblem, Solution], None],
    ) -> SupportVectors:
        coefficients = np.zeros((len(members) - 1, len(samples.codes)))

        def solve(pair: tuple[int, int]) -> float:
            earlier, later = pair
            first, second = members[earlier], members[later]
            problem = self._problem(samples.X, first, second)
            solution = problem.solve()
            both = problem.coefficients(solution)
            coefficients[later - 1, first] = both[: len(first)]
            coefficients[earlier, second] = both[len(first) :]
            on_solved(earlier, later, problem, solution)
            return -solution.bias

        rho = np.array(run_blocks(solve, list(itertools.combinations(range(len(members)), 2))))
        classes = samples.codes[[each[0] for each in members]]
        supports = [each[coefficients[:, each].any(axis=0)] for each in members]
        indices, counts = np.concatenate(supports), np.array([len(each) for each in supports])
        return SupportVectors(
            classes, counts, indices, samples.X[:, indices], coefficients[:, indices], rho
        )

    def predict(self, model: SupportVectors, X: np.ndarray) -> np.ndarray:
        return model.classes[winners(model.machines(), X, np.arange(len(model.classes)))]

    def scores(self, model: SupportVectors, X: np.ndarray) -> np.ndarray:
        return np.full(X.shape[1], np.nan)

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Leaving a sample out changes only the votes between its own class and another."""
        members = _by_appearance(samples)
        model, wins = self._held_out_votes(samples, members)
        machines = model.machines()
        known = KnownVotes(np.argsort(model.classes)[samples.codes], wins)
        places = winners(machines, samples.X, np.arange(len(members)), known)
        # Without its first sample a class appears later, and so wins fewer ties.
        starts = np.array([each[0] for each in members])
        for own in members:
            if len(own) > 1:
                order, held = np.argsort(np.where(starts == own[0], own[1], starts)), own[:1]
                places[held] = winners(machines, samples.X[:, held], order, known.take(held))
        return model.classes[places], np.zeros(len(places), bool)

    def _held_out_votes(
        self, samples: Samples, members: list[np.ndarray]
    ) -> tuple[SupportVectors, np.ndarray]:
        """Fit, and tell which classes each sample's own beats when that sample is left out."""
        wins = np.zeros((len(samples.codes), len(members)), bool)

        def vote(earlier: int, later: int, problem: BinaryProblem, solution: Solution) -> None:
            first, second = members[earlier], members[later]
            is_first = problem.leave_one_out(solution) > 0
            if len(first) > 1 and first[1] > second[0]:  # Without first[0] the classes swap.
                swapped = self._problem(samples.X, second, first)
                is_first[0] = not swapped.retrained_decision(len(second)) > 0
            # A class of one sample vanishes with it, and so wins nothing.
            wins[first, later] = is_first[: len(first)] & (len(first) > 1)
            wins[second, earlier] = ~is_first[len(first) :] & (len(second) > 1)

        return self._solve_pairs(samples, members, vote), wins

    def gains_from_threads(self, samples: Samples) -> bool:
        return len(samples.codes) >= 100
