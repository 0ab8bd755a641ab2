"""``fitrqlinear`` and its models."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.options import matlab_call
from mlcompat.core.repairs import repairs_are_on
from mlcompat.core.rules import choice
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data, require_length
from mlcompat.data.encoding import Encoding
from mlcompat.engines.network.rescaling import Rows
from mlcompat.learners.linear.training import LinearProblem, repaired
from mlcompat.models.regression.options import REFUSED, LinearOptions
from mlcompat.models.regression.regressor import QuantileRegressor
from mlcompat.models.regression.resubstitution import QuantileResubstitution
from mlcompat.models.regression.template import RegressionLearner, read_training_data
from mlcompat.solvers import logs
from mlcompat.solvers.quasi_newton import Settings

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


class RegressionQuantileLinear(
    CompactRegressionQuantileLinear, RegressionLearner, QuantileResubstitution
):
    """The result of `fitrqlinear`."""

    _compact = CompactRegressionQuantileLinear
    _name = "QuantileLinear"
    _options = LinearOptions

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
            relative_to="none",
            relative_step_tolerance=parameters["BetaTolerance"],
        )
        problem = LinearProblem(rows, quantiles, parameters["FitBias"], settings)
        fit = problem.solve(_starts(problem, parameters), penalty, parameters["Verbose"])
        if repairs_are_on():
            fit = repaired(problem, fit, parameters["GivenOptions"])
        return {
            "sizes": [width, len(quantiles)],
            "activations": [],
            "parameters": fit.coefficients.ravel(),
            "Lambda": fit.penalty,
            "Solver": name,
            "report": {
                "Objective": fit.states["value"].copy(),
                "NumIterations": fit.states["iteration"].copy(),
                "GradientNorm": fit.states["gradient_norm"].copy(),
                "TerminationStatus": [logs.exit_reason(state) for state in fit.states],
            },
        }


def _starts(problem: LinearProblem, parameters: Mapping[str, Any]) -> np.ndarray:
    """Give a column per quantile: Beta, then the bias."""
    starts = problem.constants()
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
            require_length(bias, len(problem.quantiles), "Bias", per="quantile")
        starts[-1] = bias
    return starts


@matlab_call(refuses=REFUSED, lists_given=True)
def fitrqlinear(X: Data, Y: Data, *pairs: Any, **options: Unpack[LinearOptions]) -> Any:
    """Fit a linear model for each quantile.

    Where MATLAB's defaults stop far from the minimum, the fit goes on and warns; see `repairs`.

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
