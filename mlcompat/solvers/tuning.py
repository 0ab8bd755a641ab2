"""The choice of a learning rate by trials on a subset of the rows (after Bottou, 2012).

The rule and the order of its draws are inferred from the logs and losses that MathWorks publishes
for fscnca and fsrnca, which they reproduce.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.solvers.logs import StochasticLog
from mlcompat.solvers.stochastic import StochasticSolver
from mlcompat.stats.stream import Stream

_FIRST_RATE = 0.1


class Tuning(NamedTuple):
    trials: int  # The trial at the first rate is not counted.
    subset_size: int


class Trial(NamedTuple):
    score: float
    rate: float


class TuningRows(NamedTuple):
    orders: list[np.ndarray]  # The same rows, shuffled anew for each trial.
    scored: np.ndarray


def draw_tuning_rows(tuning: Tuning, rows: int, stream: Stream) -> TuningRows:
    size = min(tuning.subset_size, rows)
    trained, scored = stream.sample(rows, size), stream.sample(rows, size)
    orders = [trained[stream.permutation(size)] for _ in range(tuning.trials + 1)]
    stream.permutation(size)  # MATLAB draws one more shuffle, with no visible effect.
    return TuningRows(orders, scored)


def tune_rate(solver: StochasticSolver, rows: TuningRows, log: StochasticLog) -> float:
    """Keep doubling or halving the best rate, and turn round after each trial that fails."""

    def trial(rate: float, order: np.ndarray) -> Trial:
        return Trial(solver.score(solver.sweep(order, rate), rows.scored), rate)

    best, factor, history = trial(_FIRST_RATE, rows.orders[0]), 2.0, []
    for order in rows.orders[1:]:
        if math.isinf(best.score):
            factor = 0.5
        tried = trial(factor * best.rate, order)
        wins_ties = factor > 1 or math.isinf(best.score)
        if tried.score < best.score or (tried.score == best.score and wins_ties):
            best = tried
        else:
            factor = 1 / factor
        history.append(best)
    log.tuning(history, len(rows.scored))
    return best.rate
