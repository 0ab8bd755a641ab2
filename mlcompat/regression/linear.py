"""``fitrqlinear`` and its models."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from mlcompat.core.errors import OptionError, warn
from mlcompat.core.objects import Struct
from mlcompat.core.options import matlab_call
from mlcompat.core.progress import progress
from mlcompat.core.rules import choice
from mlcompat.data.arrays import Data, require_length
from mlcompat.data.encoding import Encoding
from mlcompat.regression.learner import RegressionLearner, Rows, read_training_data
from mlcompat.regression.network import Network, NetworkObjective
from mlcompat.regression.options import REFUSED, LinearOptions
from mlcompat.regression.predictors import QuantileRegressor
from mlcompat.solvers import logs
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings
from mlcompat.stats.quantiles import weighted_quantiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PREDICTORS_FOR_BFGS = 100


class CompactRegressionQuantileLinear(QuantileRegressor):
    """A linear model per quantile. ``Beta`` has a row per expanded predictor, after any scaling."""

    Lambda: float
    Solver: str

    @property
    def Beta(self) -> np.ndarray:
        beta = self.parameters.reshape(-1, len(self.quantiles))[:-1]
        return beta if beta.shape[1] > 1 else beta[:, 0]

    @property
    def Bias(self) -> np.ndarray:
        return self.parameters[-len(self.quantiles) :]

    def _displayed(self) -> dict[str, Any]:
        own = self._properties("ResponseTransform", "Beta", "Bias", "Quantiles")
        return super()._displayed() | own | {"Beta": self.Beta.reshape(-1, len(self.quantiles))}


class RegressionQuantileLinear(CompactRegressionQuantileLinear, RegressionLearner):
    """The result of `fitrqlinear`."""

    _compact = CompactRegressionQuantileLinear
    _name = "QuantileLinear"

    @property
    def FitInfo(self) -> Struct:
        return self.report

    def plot(
        self, kind: str = "bands", ax: "Axes | None" = None, predictor: int | str = 1
    ) -> "Axes":
        """Draw the predicted quantiles over the training data.

        Parameters
        ----------
        kind : "bands"
        ax : matplotlib Axes, optional
        predictor : int or str, default 1
            The horizontal axis.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> x = ml.rand(20, 1)
        >>> ml.fitrqlinear(x, 2 * x).plot().get_xlabel()
        'x1'
        """
        choice("bands").check("kind", kind)
        return self._plot_bands(predictor, ax)

    @classmethod
    def _train(
        cls, rows: Rows, encoding: Encoding, parameters: Mapping[str, Any], drawn: Any
    ) -> dict[str, Any]:
        (count, width), quantiles = rows[0].shape, parameters["Quantiles"]
        penalty = 1 / count if parameters["Lambda"] == "auto" else parameters["Lambda"]
        name = parameters["Solver"] or ("bfgs" if width <= _MOST_PREDICTORS_FOR_BFGS else "lbfgs")
        settings = Settings(
            iteration_limit=parameters["IterationLimit"],
            history=parameters["HessianHistorySize"] if name == "lbfgs" else None,
            gradient_tolerance=parameters["GradientTolerance"],
            relative_gradient=False,
            relative_step_tolerance=parameters["BetaTolerance"],
        )
        network = Network([width, 1], [], bias=parameters["FitBias"])
        penalties = np.append(np.full(width, penalty), 0)
        solvers = [QuasiNewton(start, settings) for start in _starts(rows, parameters).T]
        for level, solver in zip(quantiles, solvers, strict=True):
            objective = NetworkObjective(network, [level], rows, penalties)
            _minimize(objective, solver, settings, level, parameters["Verbose"])
        states = np.array([solver.state for solver in solvers])
        return {
            "sizes": [width, len(quantiles)],
            "activations": [],
            "parameters": np.column_stack([solver.point for solver in solvers]).ravel(),
            "Lambda": penalty,
            "Solver": name,
            "report": {
                "Objective": states["value"].copy(),
                "NumIterations": states["iteration"].copy(),
                "GradientNorm": states["gradient_norm"].copy(),
                "TerminationStatus": [logs.exit_reason(state) for state in states],
            },
        }


def _starts(rows: Rows, parameters: Mapping[str, Any]) -> np.ndarray:
    """Give a column per quantile: Beta, then the bias."""
    (X, y, weights), quantiles = rows, parameters["Quantiles"]
    starts = np.zeros((X.shape[1] + 1, len(quantiles)))
    beta, bias = parameters["Beta"], parameters["Bias"]
    if beta is not None:
        if beta.squeeze().shape != starts[:-1].squeeze().shape:
            raise OptionError(
                f"Beta must be expanded predictors by quantiles, {starts[:-1].shape}; "
                f"got {beta.shape}."
            )
        starts[:-1] = beta.reshape(starts[:-1].shape)
    if bias is not None:
        if not parameters["FitBias"] and any(bias):
            raise OptionError("With FitBias off the bias is 0, so Bias cannot be given.")
        if len(bias) > 1:
            require_length(bias, len(quantiles), "Bias", per="quantile")
        starts[-1] = bias
    elif parameters["FitBias"]:
        starts[-1] = weighted_quantiles(y, weights, quantiles)
    return starts


def _minimize(
    objective: NetworkObjective,
    solver: QuasiNewton,
    settings: Settings,
    level: float,
    verbose: bool,
) -> None:
    if verbose:
        print(f"\nQuantile {level:g}")
    with progress(f"Quantile {level:g}", shown=not verbose) as advance:
        for state in objective.minimize(solver, every_iteration=verbose):
            advance()
            if verbose:
                logs.print_lbfgs_iteration(state, settings)
    if verbose:
        logs.print_lbfgs_exit(solver.state)
    if solver.never_moved and solver.state["value"] > 0:
        warn(
            f"For quantile {level:g} the line search found no step, so the coefficients are still "
            "the initial ones. Either they are optimal, or the data needs scaling."
        )


@matlab_call(refuses=REFUSED)
def fitrqlinear(X: Data, Y: Data, *pairs: Any, **options: Unpack[LinearOptions]) -> Any:
    """Fit a linear model for each quantile.

    Like MATLAB's, the iteration can stop far from the minimum on unscaled data.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The responses; with a table also a column's name, or a formula such as ``"y ~ a + b"``.

    Returns
    -------
    RegressionQuantileLinear
        Or, with a cross-validation option, a RegressionPartitionedQuantileModel.

    Examples
    --------
    >>> x = np.linspace(0, 1, 21)
    >>> ml.fitrqlinear(x, 1 + 2 * x, Lambda=0).Beta.round(2)
    array([2.])
    """
    return RegressionQuantileLinear._from_call(read_training_data(X, Y, options), options)
