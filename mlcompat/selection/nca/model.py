"""What the regression and the classification model have in common."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.objects import remembered
from mlcompat.core.options import at_most_one, defaults, matlab_call, outputs
from mlcompat.core.rules import choice, integer
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import require_length, require_moderate
from mlcompat.data.dataset import Dataset, read_dataset
from mlcompat.data.encoding import EncodedModel, Encoding, HoldsData
from mlcompat.data.labels import has_label
from mlcompat.engines.nca.neighbours import Neighbours
from mlcompat.engines.nca.objective import Problem
from mlcompat.plots.curves import plot_curves
from mlcompat.plots.weights import plot_weights
from mlcompat.selection.nca import training
from mlcompat.selection.nca.diagnosis import has_collapsed
from mlcompat.selection.nca.options import RefitOptions, SelectionOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DATA_OPTIONS = ("Weights", "CategoricalPredictors", "PredictorNames", "ResponseName")


def _parameter(name: str) -> Any:
    return property(lambda model: model.ModelParameters[name], doc=f"The option {name}, as used.")


class NcaModel(EncodedModel, HoldsData):
    ModelParameters: Struct
    FeatureWeights: np.ndarray
    FitInfo: Any
    InitialLearningRate: Any

    Lambda = _parameter("Lambda")
    FitMethod = _parameter("FitMethod")
    Solver = _parameter("Solver")
    GradientTolerance = _parameter("GradientTolerance")
    IterationLimit = _parameter("IterationLimit")
    PassLimit = _parameter("PassLimit")
    Verbose = _parameter("Verbose")
    InitialFeatureWeights = _parameter("InitialFeatureWeights")

    @property
    def W(self) -> np.ndarray:
        """The rows' weights, which sum to the number of rows."""
        return self.data.like_response(self.data.weights)

    @staticmethod
    def _read_response(value: Any, name: str) -> Any:
        raise NotImplementedError

    @staticmethod
    def _is_usable(y: Any) -> np.ndarray:
        return np.isfinite(y) if y.dtype.kind == "f" else has_label(y)

    @staticmethod
    def _targets_and_weights(data: Dataset, options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Give the responses as the kernels take them, and each row's weight."""
        raise NotImplementedError

    @classmethod
    def _usable_rows(cls, X: Any, Y: Any, options: Mapping[str, Any]) -> Dataset:
        data = read_dataset(X, Y, options, cls._read_response)
        data = data.take(data.weights > 0)
        encoding = Encoding.of(data)
        encoding.require_values(matrix := encoding.expand(data.X))
        encoding.warn_incomplete(matrix, "they take no part in the fit")
        return data.take(np.isfinite(matrix).all(axis=1) & cls._is_usable(data.y))

    @classmethod
    def _unfitted(cls, data: Dataset, options: Mapping[str, Any]) -> Self:
        """Prepare the rows. `refit` then turns this into any number of fitted models."""
        if len(data) < 2:
            raise DataError(
                "NCA needs at least 2 rows without NaN, Inf or a missing label, and some weight "
                f"on them; got {len(data)}."
            )
        weights = cls._targets_and_weights(data, options)[1]
        if not weights.all():  # A class has the prior 0.
            return cls._unfitted(data.take(weights > 0), options)
        encoding = Encoding.of(data)
        if not (matrix := encoding.encode(data.X)).size:
            raise DataError("X has no usable predictor: an ordinal one needs two levels.")
        if options["Standardize"]:
            encoding = encoding.standardized(matrix, np.ones(len(data)))
        return cls._from_fields(
            {
                "encoding": encoding,
                "ResponseName": data.response_name,
                "data": data._replace(weights=weights / weights.mean()),
                "ModelParameters": {k: v for k, v in options.items() if k not in _DATA_OPTIONS},
            }
        )

    def _problem(self) -> Problem:
        targets = self._targets_and_weights(self.data, self.ModelParameters)[0]
        return Problem(self.encoding.encode(self.data.X), targets, self.data.weights, self.Y)

    def _fitted(self, problem: Problem, parameters: Mapping[str, Any]) -> Self:
        fits, parameters = training.train(problem, parameters)
        is_single = len(fits) == 1
        rates = [fit.rate for fit in fits if fit.rate is not None]
        weights = np.column_stack([fit.weights for fit in fits])
        return self._replace(
            ModelParameters=parameters,
            FeatureWeights=weights[:, 0] if is_single else weights,
            FitInfo=fits[0].info if is_single else tuple(fit.info for fit in fits),
            InitialLearningRate=rates[0] if len(rates) == 1 else np.array(rates),
        )

    @matlab_call(fill_defaults=False, lists_given=True)
    def refit(self, *pairs: Any, **options: Unpack[RefitOptions]) -> Self:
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
        problem = self._problem()
        return self._fitted(problem, training.resolve(self._options_with(options), problem))

    def _options_with(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Merge new options into the model's, keeping track of which the user chose."""
        kept = [name for name in self._given_options() if name not in changes]
        given = sorted([*kept, *changes["GivenOptions"]])
        options = {**self.ModelParameters, **changes, "GivenOptions": given}
        # A repair may have replaced the default Lambda, and has to be judged anew.
        return options if "Lambda" in given else options | {"Lambda": None}

    def _given_options(self) -> list[str]:
        """Models stored in format 1 lack this list; in them, what is not a default was given."""
        used = self.ModelParameters
        if "GivenOptions" in used:
            return list(used.GivenOptions)
        unset = training.resolve(defaults(RefitOptions), self._problem())
        return [name for name in unset if not np.array_equal(used[name], unset[name])]

    @matlab_call()
    def selectFeatures(
        self, *pairs: Any, nargout: int = 1, **options: Unpack[SelectionOptions]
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
        if has_collapsed(self._problem().points, weights, self.ModelParameters.LengthScale):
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
        if self.FitMethod == "average":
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

    @remembered
    def _neighbours(self) -> Neighbours:
        return self._problem().voters(self._mean_weights(), self.ModelParameters.LengthScale)

    def _averages(self, matrix: np.ndarray) -> np.ndarray:
        """Average the training rows' votes for each expanded row; NaN for an incomplete one."""
        is_complete = np.isfinite(matrix).all(axis=1)
        if not is_complete.all():
            matrix = np.where(is_complete[:, None], matrix, 0)
        require_moderate(matrix, "X")
        averages = self._neighbours().averages(self.encoding.scale(matrix))
        if not np.isfinite(averages[is_complete]).all():
            raise DataError("The distances from X to the training rows overflow; scale X down.")
        averages[~is_complete] = np.nan
        return averages

    def _predictions(self, X: Any) -> np.ndarray:
        averages = self._averages(self.encoding.expand(X))
        if count := np.isnan(averages[:, 0]).sum():
            warn(f"{count} rows of X hold NaN, Inf or an unseen category and get no prediction.")
        return averages

    def _scored_rows(self, X: Any, Y: Any) -> tuple[np.ndarray, Any]:
        """Give the averages and the responses of the rows that a fit would use."""
        averages = self._averages(matrix := self.encoding.expand(X))
        y = self._read_response(self._responses(X, Y), "Y")
        require_length(y, len(averages), "Y")
        usable = ~np.isnan(averages[:, 0]) & self._is_usable(y)
        if not usable.any():
            raise DataError("There is no complete row in X and Y to compute a loss on.")
        self.encoding.warn_incomplete(matrix, "the loss leaves them out")
        return averages[usable], y[usable]

    def _displayed(self) -> dict[str, Any]:
        shown = self._properties(
            *("NumObservations", "ModelParameters", "Lambda", "FitMethod", "Solver"),
            *("GradientTolerance", "IterationLimit", "PassLimit", "InitialLearningRate", "Verbose"),
            *("InitialFeatureWeights", "FeatureWeights", "FitInfo", "Mu", "Sigma", "X", "Y", "W"),
        )
        is_flat = [name for name, value in shown.items() if getattr(value, "ndim", 0) == 1]
        return shown | {k: shown[k][:, None] for k in is_flat if isinstance(shown[k], np.ndarray)}
