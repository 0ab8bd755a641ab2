"""The decision values of many support vector machines at once, as machines by rows."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.compiled.simd import WIDE, aligned_rows, fma, load_vector, splat, store_vector
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.svm.decisions import Expansion
from mlcompat.engines.svm.kernel import Formula
from mlcompat.engines.svm.rows import Basis, fill_rows, fill_tiles, work_per_value


class Hyperplanes(NamedTuple):
    """The functions (x - centre)·slope + bias, each with its own centre."""

    centres: np.ndarray
    slopes: np.ndarray
    biases: np.ndarray

    def decisions(self, X: np.ndarray) -> np.ndarray:
        X, out = kernel_input(X), _padded_output(len(self.biases), len(X))
        parts = [kernel_input(part) for part in self]
        run_blocks(
            lambda rows: _plane_sums(*parts, X[rows], rows.start, out),
            split_into_blocks(len(X), 2 * self.slopes.size, WIDE),
        )
        return out[:, : len(X)]


class SharedExpansions(NamedTuple):
    """Expansions in one kernel, which is evaluated once for a vector that several of them have.

    The terms of expansion l are at ``starts[l]`` up to ``starts[l + 1]``. They keep their order,
    so each sum has the bits of the expansion's own.
    """

    formula: Formula
    vectors: np.ndarray
    starts: np.ndarray
    positions: np.ndarray  # Of each term's vector.
    coefficients: np.ndarray
    biases: np.ndarray

    @classmethod
    def of(cls, expansions: Sequence[Expansion]) -> Self:
        known: dict[bytes, int] = {}
        positions = [
            known.setdefault(vector, len(known))
            for each in expansions
            for vector in each.vectors.view(f"V{each.vectors[0].nbytes}").ravel().tolist()
        ]
        return cls(
            expansions[0].kernel.formula(),
            kernel_input(np.frombuffer(b"".join(known)).reshape(len(known), -1)),
            kernel_input(np.cumsum([0] + [len(each.vectors) for each in expansions]), np.int64),
            kernel_input(positions, np.uint64),
            kernel_input(np.concatenate([each.coefficients for each in expansions])),
            kernel_input([each.bias for each in expansions]),
        )

    def decisions(self, X: np.ndarray) -> np.ndarray:
        X, out = kernel_input(X), _padded_output(len(self.biases), len(X))
        work = len(self.vectors) * work_per_value(X) + 2 * len(self.positions)
        run_blocks(
            lambda rows: _shared_sums(self, X[rows], rows.start, out),
            split_into_blocks(len(X), work, WIDE),
        )
        return out[:, : len(X)]


def _padded_output(machines: int, rows: int) -> np.ndarray:
    """Leave room for the last tile's spare lanes."""
    return np.empty((machines, rows + -rows % WIDE))


@kernel
def _plane_sums(
    centres: np.ndarray,
    slopes: np.ndarray,
    biases: np.ndarray,
    X: np.ndarray,
    first: int,
    out: np.ndarray,
) -> None:
    tile = np.zeros((1, X.shape[1], WIDE))
    for start in range(0, len(X), WIDE):
        fill_tiles(X[start : start + WIDE], tile)
        for machine in range(len(biases)):
            sums = splat(0.0, WIDE)
            for feature in range(X.shape[1]):
                centred = load_vector(tile, (0, feature, 0), WIDE) - centres[machine, feature]
                sums = fma(centred, slopes[machine, feature], sums)
            store_vector(out, (machine, first + start), sums + biases[machine])


@kernel
def _shared_sums(shared: SharedExpansions, X: np.ndarray, first: int, out: np.ndarray) -> None:
    tile = aligned_rows(X.shape[1], np.int64(WIDE)).reshape(1, X.shape[1], WIDE)
    values = aligned_rows(len(shared.vectors), np.int64(WIDE))
    basis, numbers = Basis(tile, shared.formula), np.arange(len(values))
    tile[:] = 0
    for start in range(0, len(X), WIDE):
        fill_tiles(X[start : start + WIDE], tile)
        fill_rows(basis, shared.vectors, values, numbers)
        for machine in range(len(shared.biases)):
            sums = splat(0.0, WIDE)
            for term in range(shared.starts[machine], shared.starts[machine + 1]):
                kernel_values = load_vector(values, (shared.positions[term], 0), WIDE)
                sums = sums + kernel_values * shared.coefficients[term]
            store_vector(out, (machine, first + start), sums + shared.biases[machine])
