"""``fitrqlinear`` and its models."""

from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import remembered
from mlcompat.core.options import Option, defaults
from mlcompat.core.repairs import repairs_are_on
from mlcompat.core.rules import COUNT, FLAG, NONNEGATIVE, array, choice
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import LayoutOption
from mlcompat.data.arrays import Data, require_length
from mlcompat.data.dataset import Dataset
from mlcompat.engines.network.network import FittedNetwork, Layer
from mlcompat.learners.linear.training import LinearProblem, repaired
from mlcompat.learners.network.inputs import training_rows
from mlcompat.learners.network.options import SolverOptions
from mlcompat.models.fitting import fit_function, fit_model
from mlcompat.models.model import UsesDummies
from mlcompat.models.regression.bands import draw_bands
from mlcompat.models.regression.options import PER_QUANTILE, QuantilesOption, RegressorOptions
from mlcompat.models.regression.quantile import FullQuantileRegressor, QuantileRegressor
from mlcompat.models.regression.template import QuantileTemplate
from mlcompat.models.scaling import StandardizeOption
from mlcompat.solvers import logs
from mlcompat.solvers.quasi_newton import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PREDICTORS_FOR_BFGS = 100


class LinearOptions(QuantilesOption, StandardizeOption, SolverOptions, total=False):
    Lambda: Annotated[
        float | str,
        Option("auto", choice("auto") | NONNEGATIVE, "Penalize Beta's squares; 'auto' is 1/n."),
    ]
    Solver: Annotated[
        str | None,
        Option(None, choice("bfgs", "lbfgs"), "The default is 'bfgs' for up to 100 predictors."),
    ]
    Beta: Annotated[
        ArrayLike | None,
        Option(None, array("finite numbers"), "Start here, and not at 0: predictors by quantiles."),
    ]
    Bias: Annotated[
        ArrayLike | None, Option(None, PER_QUANTILE, "Start here, and not at the quantiles of Y.")
    ]
    FitBias: Annotated[bool | str, Option(True, FLAG, "If this is off, the bias is 0.")]
    BetaTolerance: Annotated[float, Option(1e-4, NONNEGATIVE, "Stop at this relative step.")]
    HessianHistorySize: Annotated[int, Option(15, COUNT, "L-BFGS remembers this many steps.")]


class FitLinearOptions(LinearOptions, LayoutOption, RegressorOptions, total=False): ...


class CompactRegressionQuantileLinear(QuantileRegressor, UsesDummies):
    """A linear model per quantile. ``Beta`` has a row per expanded predictor, after any scaling."""

    Beta: np.ndarray  # A column per quantile; flat for one quantile.
    Bias: np.ndarray
    Lambda: float
    Solver: str

    @remembered
    def _engine(self) -> FittedNetwork:
        return FittedNetwork.of(
            [Layer(np.atleast_2d(self.Beta.T), self.Bias)], [], len(self.Quantiles)
        )

    def _responses(self, matrix: np.ndarray) -> np.ndarray:
        return self._engine.outputs(self._expanded(matrix))

    def _displayed(self) -> dict[str, object]:
        own = self._properties("ResponseTransform", "Beta", "Bias", "Quantiles")
        return super()._displayed() | own | {"Beta": self.Beta.reshape(-1, len(self.Quantiles))}


class RegressionQuantileLinear(FullQuantileRegressor, CompactRegressionQuantileLinear):
    """The result of `fitrqlinear`."""

    _compact = CompactRegressionQuantileLinear
    FitInfo: Struct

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
        fitted = self._predictions(self._data.matrix, {"PredictionForMissingValue": "omitted"})
        return draw_bands(self._data, fitted, self.Quantiles, predictor, ax)


class QuantileLinearTemplate(QuantileTemplate):
    Method, Options = "QuantileLinear", LinearOptions

    @remembered
    def options(self) -> Struct:
        options = defaults(self.Options) | self.given
        return Struct(options, Quantiles=np.ravel(options["Quantiles"]))

    def fit(self, data: Dataset) -> RegressionQuantileLinear:
        options = self.options
        rows, scaling = training_rows(data, options.Standardize)
        count, width = rows.X.shape
        solver = options.Solver or ("bfgs" if width <= _MOST_PREDICTORS_FOR_BFGS else "lbfgs")
        problem = LinearProblem(rows, options.Quantiles, options.FitBias, self._settings(solver))
        penalty = 1 / count if options.Lambda == "auto" else options.Lambda
        fit = problem.solve(_starts(problem, options), penalty, options.Verbose)
        if repairs_are_on():
            fit = repaired(problem, fit, self.given)
        beta = fit.coefficients[:-1]
        return RegressionQuantileLinear._fitted(
            self,
            data,
            Beta=beta if beta.shape[1] > 1 else beta[:, 0],
            Bias=fit.coefficients[-1],
            Lambda=fit.penalty,
            Solver=solver,
            FitInfo=_fit_info(fit.states),
            **scaling._asdict(),
        )

    def _settings(self, solver: str) -> Settings:
        return Settings(
            iteration_limit=self.options.IterationLimit,
            history=self.options.HessianHistorySize if solver == "lbfgs" else None,
            gradient_tolerance=self.options.GradientTolerance,
            relative_to="none",
            relative_step_tolerance=self.options.BetaTolerance,
        )


def _fit_info(states: np.ndarray) -> Struct:
    return Struct(
        Objective=states["value"].copy(),
        NumIterations=states["iteration"].copy(),
        GradientNorm=states["gradient_norm"].copy(),
        TerminationStatus=[logs.exit_reason(state) for state in states],
    )


def _starts(problem: LinearProblem, options: Struct) -> np.ndarray:
    """Give a column per quantile: Beta, then the bias."""
    starts = problem.constants()
    beta, bias = options["Beta"], options["Bias"]
    if beta is not None:
        if beta.squeeze().shape != starts[:-1].squeeze().shape:
            raise OptionError(
                f"Beta must be expanded predictors by quantiles, {starts[:-1].shape}; "
                f"got {beta.shape}."
            )
        starts[:-1] = beta.reshape(starts[:-1].shape)
    if bias is not None:
        if not options["FitBias"] and any(bias):
            raise OptionError("With FitBias off the bias is 0, so Bias cannot be given.")
        if len(bias) > 1:
            require_length(bias, len(problem.quantiles), "Bias", per="quantile")
        starts[-1] = bias
    return starts


@fit_function()
def fitrqlinear(X: Data, Y: Data, *pairs: object, **options: Unpack[FitLinearOptions]) -> Any:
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
    return fit_model(QuantileLinearTemplate, X, Y, options)
