"""Prediction by the votes of a two-class SVM for each pair of classes."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import WIDE, aligned_rows
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.svm.rows import Basis, fill_row


class Machines(NamedTuple):
    """The machines of all pairs in LIBSVM's layout, where they share their support vectors."""

    basis: Basis
    coefficients: np.ndarray  # Each vector has a row per other class.
    bounds: np.ndarray  # The vectors of class k are those from bounds[k] up to bounds[k + 1].
    rho: np.ndarray

    @classmethod
    def of(
        cls, basis: Basis, coefficients: np.ndarray, counts: np.ndarray, rho: np.ndarray
    ) -> "Machines":
        bounds = kernel_input(np.append(0, np.cumsum(counts)), np.int64)
        return cls(basis, kernel_input(coefficients), bounds, kernel_input(rho))


class KnownVotes(NamedTuple):
    """For leave-one-out: each query's own class, and which of the classes it beats."""

    classes: np.ndarray
    wins: np.ndarray

    def take(self, queries: slice | np.ndarray) -> "KnownVotes":
        return KnownVotes(self.classes[queries], self.wins[queries])


def winners(
    model: Machines, X: np.ndarray, order: np.ndarray, known: KnownVotes | None = None
) -> np.ndarray:
    """Give each column of X the class with the most votes. A tie goes to the first in ``order``."""
    count = X.shape[1]
    known = known or KnownVotes(np.zeros(count, np.int64), np.empty((count, 0), bool))
    classes = np.empty(count, np.int64)
    run_blocks(
        lambda span: _vote(
            model, kernel_input(X[:, span].T), order, known.take(span), classes[span]
        ),
        split_into_blocks(count, model.coefficients.shape[1] * (len(X) + 200)),
    )
    return classes


@inlined
def _add_terms(
    summed: float, coefficients: np.ndarray, row: np.ndarray, start: int, stop: int
) -> float:
    for vector in range(np.uint64(start), np.uint64(stop)):
        summed += coefficients[vector] * row[vector]
    return summed


@subroutine
def _loser(model: Machines, row: np.ndarray, first: int, second: int) -> int:
    """Decide between an earlier and a later class. A positive value votes for the earlier."""
    _, coefficients, bounds, rho = model
    summed = _add_terms(0.0, coefficients[second - 1], row, bounds[first], bounds[first + 1])
    summed = _add_terms(summed, coefficients[first], row, bounds[second], bounds[second + 1])
    pair = first * (2 * len(coefficients) + 1 - first) // 2 + second - first - 1
    return second if summed - rho[pair] > 0 else first


@subroutine
def _most_voted(
    model: Machines,
    row: np.ndarray,
    order: np.ndarray,
    tally: np.ndarray,
    last_met: np.ndarray,
    query: int,
) -> int:
    """Find the first class in ``order`` with the fewest lost votes.

    A class meets further rivals only while it may still win, so most pairs are never decided
    (Beretta and others, 2019). ``last_met`` holds the last query that decided each pair.
    """
    losses, rivals, count = tally[0], tally[1], len(order)
    for allowed in range(count):
        for own in order:
            while losses[own] <= allowed and rivals[own] < count - 1:
                rivals[own] += 1
                rival = (own + rivals[own]) % count
                first, second = min(own, rival), max(own, rival)
                if last_met[first, second] != query:
                    last_met[first, second] = query
                    losses[_loser(model, row, first, second)] += 1
            if losses[own] <= allowed:
                return own
    return -1


@kernel
def _vote(
    model: Machines, queries: np.ndarray, order: np.ndarray, known: KnownVotes, out: np.ndarray
) -> None:
    row, count = aligned_rows(np.int64(1), len(model.basis.tiles) * WIDE)[0], len(order)
    tally, last_met = np.empty((2, count), np.int64), np.empty((count, count), np.int64)
    last_met[:] = -1
    for query in range(len(out)):
        fill_row(model.basis, queries[query], row)
        tally[:] = 0
        own = known.classes[query]
        for rival in range(known.wins.shape[1]):
            if rival != own:
                last_met[min(own, rival), max(own, rival)] = query
                tally[0, rival if known.wins[query, rival] else own] += 1
        out[query] = _most_voted(model, row, order, tally, last_met, query)
