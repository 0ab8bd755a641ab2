"""What the regression and the classification model have in common."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack, cast

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.objects import remembered
from mlcompat.core.options import at_most_one, matlab_call, outputs
from mlcompat.core.rules import choice, integer
from mlcompat.core.structs import Struct
from mlcompat.data import dummies
from mlcompat.data.arrays import Data, require_length, require_moderate
from mlcompat.data.labels import Labels
from mlcompat.engines.nca.neighbours import Neighbours
from mlcompat.models.model import HoldsData, UsesDummies
from mlcompat.models.scaling import Scaling
from mlcompat.plots.curves import plot_curves
from mlcompat.plots.weights import plot_weights
from mlcompat.selection.nca.diagnosis import has_collapsed
from mlcompat.selection.nca.options import RefitOptions, SelectionOptions
from mlcompat.selection.nca.problem import Problem
from mlcompat.selection.nca.template import NcaTemplate, has_response

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DISPLAYED = (
    "NumObservations ModelParameters Lambda FitMethod Solver GradientTolerance IterationLimit "
    "PassLimit InitialLearningRate Verbose InitialFeatureWeights FeatureWeights FitInfo Mu Sigma "
    "X Y W"
)


def _parameter(name: str) -> Any:
    return property(lambda model: model.ModelParameters[name], doc=f"The option {name}, as used.")


class ScoredRows(NamedTuple):
    """The rows that a loss is taken over."""

    averages: np.ndarray  # A column of predictions, or a column of posteriors per class.
    y: Labels


class NcaModel(UsesDummies, HoldsData):
    _template: NcaTemplate
    Lambda: float  # A repair may have replaced the default.
    FeatureWeights: np.ndarray  # With FitMethod="average", these three have an entry per part.
    FitInfo: Struct | tuple[Struct, ...]
    InitialLearningRate: float | np.ndarray

    FitMethod = _parameter("FitMethod")
    Solver = _parameter("Solver")
    GradientTolerance = _parameter("GradientTolerance")
    IterationLimit = _parameter("IterationLimit")
    PassLimit = _parameter("PassLimit")
    Verbose = _parameter("Verbose")
    InitialFeatureWeights = _parameter("InitialFeatureWeights")

    @property
    def ModelParameters(self) -> Struct:
        """Every option, as it was used."""
        return self._parameters

    @remembered
    def _parameters(self) -> Struct:
        return Struct(self._template.parameters(self._data), Lambda=self.Lambda)

    @property
    def W(self) -> np.ndarray:
        """The rows' weights, which sum to the number of rows."""
        return self._response.shaped(self._data.weights)

    @matlab_call(fill_defaults=False, has_defaults=False)
    def refit(self, *pairs: object, **options: Unpack[RefitOptions]) -> Self:
        """Fit again on the stored data, starting from InitialFeatureWeights.

        Options that are not given keep the model's values.

        Returns
        -------
        model

        Examples
        --------
        >>> X = ml.rand(30, 2)
        >>> ml.fsrnca(X, X[:, 0]).refit(Lambda=0.1).Lambda
        0.1
        """
        # The limit stays the model's own, although its default depends on the Solver.
        template = self._template.replace(**{"IterationLimit": self.IterationLimit, **options})
        data = self._data
        if not data.weights.all():  # A model that was stored in format 1 may hold such rows.
            data = template.with_weights(data, data.weights)
        return cast(Self, template.fit(data))

    @matlab_call()
    def selectFeatures(
        self, *pairs: object, nargout: int = 1, **options: Unpack[SelectionOptions]
    ) -> Any:
        """Rank the expanded predictors by weight, the largest first; ties keep their order.

        If all weights have collapsed to about 0, a warning says that the order means nothing.

        Parameters
        ----------
        nargout : 1, 2 or 3

        Returns
        -------
        indices : ndarray
            Counted from 1.
        mask : ndarray of bool
        names : list of str

        Examples
        --------
        >>> X = ml.rand(60, 3)
        >>> ml.fsrnca(X, 5 * X[:, 1]).selectFeatures(NumFeatures=1, nargout=3)
        (array([2]), array([False,  True, False]), ['x2'])
        """
        at_most_one(options, ("NumFeatures", "MaxWeightFraction"))
        weights = self._mean_weights()
        count = integer(1, len(weights)).check(
            "NumFeatures", options["NumFeatures"] or len(weights)
        )
        if has_collapsed(self._points(), weights, self._length_scale):
            warn(
                "All feature weights collapsed to about 0, so their order means nothing. Either "
                f"no predictor helps, or Lambda={self.Lambda:.3g} is too large."
            )
        order = np.argsort(-weights, kind="stable")[:count]
        order = order[weights[order] >= (options["MaxWeightFraction"] or 0) * max(1, weights.max())]
        names = self.ExpandedPredictorNames
        mask = np.isin(np.arange(len(weights)), order)
        return outputs(nargout, order + 1, mask, [names[index] for index in order])

    def plot(self, kind: str = "weights", ax: "Axes | None" = None) -> "Axes":
        """Draw the feature weights, or the objective by iteration.

        Parameters
        ----------
        kind : "weights" or "objective"
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> X = ml.rand(30, 2)
        >>> ml.fsrnca(X, X[:, 0]).plot().get_ylabel()
        'Feature weight'
        """
        if choice("weights", "objective").check("kind", kind) == "weights":
            return plot_weights(self._mean_weights(), self.ExpandedPredictorNames, ax)
        if self.FitMethod == "none":
            raise OptionError("There is no objective to plot, as FitMethod is 'none'.")
        if isinstance(self.FitInfo, tuple):
            infos = enumerate(self.FitInfo, 1)
            curves = {f"Part {part}": (info.Iteration, info.Objective) for part, info in infos}
        else:
            info = self.FitInfo
            curves = {
                "With the penalty": (info.Iteration, info.Objective),
                "Without": (info.Iteration, info.UnregularizedObjective),
            }
        unit = "Iteration" if self.Solver == "lbfgs" else "Mini-batch"
        return plot_curves(curves, unit, "Objective", ax)

    def _mean_weights(self) -> np.ndarray:
        return self.FeatureWeights.reshape(len(self.FeatureWeights), -1).mean(axis=1)

    @property
    def _length_scale(self) -> float:
        return float(self._template.options["LengthScale"])

    def _points(self) -> np.ndarray:
        return self._expanded(self._data.matrix)

    @remembered
    def _engine(self) -> Neighbours:
        problem = Problem.of(self._points(), self._data)
        return problem.neighbours(self._mean_weights(), self._length_scale)

    def _averages(self, matrix: np.ndarray) -> np.ndarray:
        """Average the training rows' votes for each encoded row; NaN for an incomplete one."""
        matrix = dummies.expand(matrix, self._encoding)
        is_complete = np.isfinite(matrix).all(axis=1)
        if not is_complete.all():
            matrix = np.where(is_complete[:, None], matrix, 0)
        require_moderate(matrix, "X")
        averages = self._engine.averages(Scaling(self.Mu, self.Sigma).apply(matrix))
        if not np.isfinite(averages[is_complete]).all():
            raise DataError("The distances from X to the training rows overflow; scale X down.")
        averages[~is_complete] = np.nan
        return averages

    def _predictions(self, X: Data) -> np.ndarray:
        averages = self._averages(self._encoding.encode(X))
        if count := np.isnan(averages[:, 0]).sum():
            warn(f"{count} rows of X hold NaN, Inf or an unseen category and get no prediction.")
        return averages

    def _scored_rows(
        self, X: Data, Y: "Data | None", read_response: Callable[[Data, str], Labels]
    ) -> ScoredRows:
        """Leave out the rows that a fit would drop."""
        averages = self._averages(matrix := self._encoding.encode(X))
        y = read_response(self._given_response(X, Y), "Y")
        require_length(y, len(averages), "Y")
        is_complete = ~np.isnan(averages[:, 0])
        is_usable = is_complete & has_response(y)
        if not is_usable.any():
            raise DataError("There is no complete row in X and Y to compute a loss on.")
        if not is_complete.all():
            self._encoding.warn_of_gaps(self._encoding.gaps(matrix), "the loss leaves them out")
        return ScoredRows(averages[is_usable], y[is_usable])

    def _displayed(self) -> dict[str, object]:
        """Show vectors as columns, which they are in MATLAB."""
        return {
            name: value[:, None] if isinstance(value, np.ndarray) and value.ndim == 1 else value
            for name, value in self._properties(*_DISPLAYED.split()).items()
        }
