"""The options of the regression learners and their methods."""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import (
    COUNT,
    FINITE,
    FLAG,
    FUNCTION,
    NONNEGATIVE,
    PROBABILITY,
    VERBOSITY,
    array,
    choice,
    instance,
    list_of,
    number,
)
from mlcompat.data.dataset import DataOptions, WeightsOption
from mlcompat.engines.network.kernels import ACTIVATIONS
from mlcompat.models.partitioned import FoldOptions
from mlcompat.partitions.splits import CrossvalOptions
from mlcompat.solvers.quasi_newton import AUTO_OR_POSITIVE

REFUSED = ("HyperparameterOptimizationOptions", "Network")

_LEVELS = array(
    "a vector of distinct, increasing numbers from 0 to 1",
    lambda q: q.squeeze().ndim < 2 and all(np.diff(q.ravel()) > 0) and (q >= 0) & (q <= 1),
)
_NO_SEARCH = choice("none", refused=("auto", "all"))._replace(
    allowed="'none', as the hyperparameter search is not supported"
)
_VALIDATION = instance(Collection, "a table, (X, Y) or (X, Y, weights)")
_PATIENCE = number("a number >= 0, or inf", lambda x: x >= 0)
_NUMBERS = list_of(FINITE)._replace(allowed="a number, or one per quantile")
_MISSING = "What a row with NaN or an unseen category gets; a name refers to the training response."


class LayoutOption(TypedDict, total=False):
    ObservationsIn: Annotated[
        str, Option("rows", choice("rows", "columns"), "How a matrix X holds the observations.")
    ]


class FitOptions(DataOptions, LayoutOption, CrossvalOptions, total=False):
    CrossVal: Annotated[bool | str, Option(False, FLAG, "Cross-validate in 10 folds.")]
    ResponseTransform: Annotated[
        str | Callable[[Any], Any],
        Option("none", choice("none") | FUNCTION, "Applied to predictions."),
    ]
    IterationLimit: Annotated[int, Option(1000, COUNT, "The most iterations.")]
    GradientTolerance: Annotated[
        float, Option(1e-6, NONNEGATIVE, "Stop at a gradient this small; relative for networks.")
    ]
    Verbose: Annotated[int, Option(0, VERBOSITY, "Print the training log.")]
    OptimizeHyperparameters: Annotated[str, Option("none", _NO_SEARCH, "Must stay 'none'.")]


class LevelsOption(TypedDict, total=False):
    Quantiles: Annotated[ArrayLike, Option(0.5, _LEVELS, "The quantiles to fit.")]


class NetworkOptions(FitOptions, total=False):
    LayerSizes: Annotated[ArrayLike, Option(10, list_of(COUNT), "Units in each hidden layer.")]
    Activations: Annotated[
        str | Sequence[str],
        Option("relu", list_of(choice(*ACTIVATIONS)), "One for all hidden layers, or one each."),
    ]
    LayerWeightsInitializer: Annotated[
        str, Option("glorot", choice("glorot", "he"), "How the first weights are drawn.")
    ]
    LayerBiasesInitializer: Annotated[
        str, Option("zeros", choice("zeros", "ones"), "The first biases.")
    ]
    Lambda: Annotated[float, Option(0.0, NONNEGATIVE, "The ridge penalty on weights and biases.")]
    LossTolerance: Annotated[float, Option(1e-6, NONNEGATIVE, "Stop at an objective below this.")]
    StepTolerance: Annotated[float, Option(1e-6, NONNEGATIVE, "Stop at a step this short.")]
    InitialStepSize: Annotated[
        float | str | None, Option(None, AUTO_OR_POSITIVE, "The max-norm of the first trial step.")
    ]
    ValidationData: Annotated[Any, Option(None, _VALIDATION, "Rows for early stopping.")]
    ValidationFrequency: Annotated[int, Option(1, COUNT, "Iterations between validations.")]
    ValidationPatience: Annotated[
        float, Option(6, _PATIENCE, "Stop after this many validations without a new minimum.")
    ]
    VerboseFrequency: Annotated[int, Option(1, COUNT, "Iterations per row of log and history.")]
    StoreHistory: Annotated[
        bool | str, Option(False, FLAG, "Keep TrainingHistory; so does Verbose.")
    ]


class QuantileNetworkOptions(LevelsOption, NetworkOptions, total=False):
    pass


class LinearOptions(LevelsOption, FitOptions, total=False):
    Lambda: Annotated[
        float | str,
        Option("auto", choice("auto") | NONNEGATIVE, "The ridge penalty on Beta; 'auto' is 1/n."),
    ]
    Solver: Annotated[
        str | None, Option(None, choice("bfgs", "lbfgs"), "'bfgs' up to 100 predictors.")
    ]
    Beta: Annotated[
        ArrayLike | None,
        Option(None, array("finite numbers"), "The start, predictors by quantiles; zeros."),
    ]
    Bias: Annotated[ArrayLike | None, Option(None, _NUMBERS, "The start; the quantiles of Y.")]
    FitBias: Annotated[bool | str, Option(True, FLAG, "If off, the bias is 0.")]
    BetaTolerance: Annotated[float, Option(1e-4, NONNEGATIVE, "Stop at this relative step.")]
    HessianHistorySize: Annotated[int, Option(15, COUNT, "The pairs that L-BFGS remembers.")]


class SubsetOption(TypedDict, total=False):
    Quantiles: Annotated[
        ArrayLike,
        Option(
            "all", choice("all") | list_of(PROBABILITY), "Which of the fitted quantiles to use."
        ),
    ]


class QuantileKfoldPredictOptions(SubsetOption, total=False):
    OutputType: Annotated[
        str, Option("matrix", choice("matrix", "table"), "An array, or a DataFrame.")
    ]
    PredictionForMissingValue: Annotated[
        ArrayLike, Option("quantile", choice("quantile") | _NUMBERS, _MISSING)
    ]


class QuantileScoreOptions(SubsetOption, total=False):
    LossFun: Annotated[
        str | Callable[..., Any],
        Option("quantile", choice("quantile") | FUNCTION, "Or f(Y, Yfit, W, q), per quantile."),
    ]
    PredictionForMissingValue: Annotated[
        ArrayLike, Option("quantile", choice("quantile", "omitted") | _NUMBERS, _MISSING)
    ]


class MeanKfoldPredictOptions(TypedDict, total=False):
    PredictionForMissingValue: Annotated[
        float | str, Option("median", choice("median", "mean") | FINITE, _MISSING)
    ]


class MeanScoreOptions(TypedDict, total=False):
    LossFun: Annotated[
        str | Callable[..., Any], Option("mse", choice("mse") | FUNCTION, "Or f(Y, Yfit, W).")
    ]
    PredictionForMissingValue: Annotated[
        float | str, Option("median", choice("median", "mean", "omitted") | FINITE, _MISSING)
    ]


class QuantilePredictOptions(QuantileKfoldPredictOptions, LayoutOption, total=False):
    pass


class QuantileLossOptions(QuantileScoreOptions, LayoutOption, WeightsOption, total=False):
    pass


class QuantileKfoldLossOptions(QuantileScoreOptions, FoldOptions, total=False):
    pass


class MeanPredictOptions(MeanKfoldPredictOptions, LayoutOption, total=False):
    pass


class MeanLossOptions(MeanScoreOptions, LayoutOption, WeightsOption, total=False):
    pass


class MeanKfoldLossOptions(MeanScoreOptions, FoldOptions, total=False):
    pass
