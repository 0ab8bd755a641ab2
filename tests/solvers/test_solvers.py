import itertools

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

import mlcompat as ml
from mlcompat.solvers import kernels
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings


def rosenbrock(point, gradient):
    gradient[:] = rosen_der(point)
    return rosen(point)


@pytest.mark.parametrize("history", [5, None])
@pytest.mark.parametrize("line_search", kernels.LINE_SEARCHES)
def test_steps_meet_their_conditions_and_reach_the_minimum(history, line_search):
    solver = QuasiNewton(np.zeros(9), Settings(2000, history, 1e-10, line_search=line_search))
    points = [solver.point.copy() for _ in solver.minimize(rosenbrock)]
    assert solver.point == pytest.approx(1, abs=1e-6)
    for before, after in itertools.pairwise(points[:20]):
        slope, later = (rosen_der(point) @ (after - before) for point in (before, after))
        assert rosen(after) <= rosen(before) + 1e-4 * slope
        assert line_search == "backtracking" or later >= 0.9 * slope
        assert line_search != "strongwolfe" or later <= -0.9 * slope


@pytest.mark.parametrize("history", [3, None])
def test_directions_follow_the_textbook_update(history):
    solver = QuasiNewton(np.zeros(4), Settings(9, history, 0))
    pairs, before = [], None
    for _ in solver.minimize(rosenbrock):
        now = np.array([solver.point, solver.gradient])
        pairs += [] if before is None else [now - before]
        before, inverse = now, np.eye(4)
        if pairs:
            step, change = pairs[-1 if history else 0]
            inverse *= (step @ change) / (change @ change)
        for step, change in pairs[-(history or 0) :]:
            turn = np.eye(4) - np.outer(step, change) / (step @ change)
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / (step @ change)
        assert solver.workspace[1][kernels.DIRECTION, :4] == pytest.approx(-inverse @ now[1])


def test_a_non_finite_trial_is_too_far_but_a_non_finite_start_is_an_error():
    def walled(point, gradient):
        gradient[:] = 200 * point
        return 100 * point @ point if abs(point[0]) < 2 else np.nan

    solver = QuasiNewton(np.ones(1), Settings(50, 5, 1e-9))
    assert [state["value"] for state in solver.minimize(walled)][-1] < 1e-12
    with pytest.raises(ml.FitError, match="not finite"):
        list(QuasiNewton(np.full(1, 3.0), Settings(50, 5, 1e-9)).minimize(walled))


@pytest.mark.parametrize("relative_to", kernels.GRADIENT_SCALES)
@pytest.mark.parametrize("floor", [0, 30, 1e6])
def test_the_gradient_stop_comes_at_the_first_iteration_that_meets_its_rule(relative_to, floor):
    solver = QuasiNewton(np.full(4, 3.0), Settings(500, 5, 1e-3, relative_to))
    states = solver.minimize(lambda point, gradient: floor + rosenbrock(point, gradient))
    values, norms = np.array([(state["value"], state["gradient_norm"]) for state in states]).T
    scale = {"none": 1, "start": norms[0], "objective": np.minimum(values, norms[0])}[relative_to]
    assert np.flatnonzero(norms <= 1e-3 * np.maximum(scale, 1)).tolist() == [len(norms) - 1]
