"""A whole fit: its parts, if it averages several, and its repairs."""

from contextlib import nullcontext

from mlcompat.core.notices import held_warnings, warn, warnings_once
from mlcompat.core.repairs import repairs_are_on
from mlcompat.partitions.cvpartition import cvpartition
from mlcompat.selection.nca.overshoot import solve_and_check
from mlcompat.selection.nca.problem import Parameters, Problem
from mlcompat.selection.nca.rescaling import Trained, in_natural_units
from mlcompat.selection.nca.solving import Fit, is_stochastic, skip_solve
from mlcompat.stats.stream import current_stream, stream_at


def train(problem: Problem, parameters: Parameters, given: frozenset[str]) -> Trained:
    """Fit as MATLAB does, and repair the result if it is useless."""
    draws = is_stochastic(parameters) or parameters["FitMethod"] == "average"
    origin = current_stream().position if draws else None

    def train_again(problem: Problem, parameters: Parameters) -> list[Fit]:
        with stream_at(origin) if origin else nullcontext():
            return _fit_parts(problem, parameters)

    with held_warnings() as warnings:
        trained = Trained(_fit_parts(problem, parameters), parameters)
    if repairs_are_on() and (repaired := in_natural_units(problem, trained, given, train_again)):
        return repaired
    with warnings_once():
        for message in warnings:
            warn(message)
    return trained


def skip_training(rows: int, parameters: Parameters) -> None:
    """Advance the stream as `train` does if no solver stops early."""
    is_averaged = parameters["FitMethod"] == "average"
    for size in _draw_partition(rows, parameters).TestSize if is_averaged else [rows]:
        skip_solve(int(size), parameters)


def _fit_parts(problem: Problem, parameters: Parameters) -> list[Fit]:
    if parameters["FitMethod"] != "average":
        return [solve_and_check(problem, parameters)]
    partition = _draw_partition(len(problem.points), parameters)
    parts = [problem.take(partition.test(part + 1)) for part in range(partition.NumTestSets)]
    return [solve_and_check(part, parameters) for part in parts]


def _draw_partition(rows: int, parameters: Parameters) -> cvpartition:
    count = parameters["NumPartitions"]
    if 2 * count > rows:
        warn(f"With NumPartitions={count} some parts have one row, which teaches nothing.")
    return cvpartition(rows, KFold=count)
