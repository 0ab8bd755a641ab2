"""The options of fsrnca, fscnca and their methods."""

from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import (
    COUNT,
    FUNCTION,
    NONNEGATIVE,
    POSITIVE,
    PROBABILITY,
    VERBOSITY,
    array,
    choice,
    integer,
)
from mlcompat.data.arguments import DataOptions
from mlcompat.data.classes import PriorOption
from mlcompat.models.scaling import StandardizeOption
from mlcompat.solvers.kernels import LINE_SEARCHES
from mlcompat.solvers.quasi_newton import AUTO_OR_POSITIVE

REGRESSION_LOSSES = ("mad", "mse", "epsiloninsensitive")
PairLoss = str | Callable[[Any, Any], ArrayLike]

_FIT_METHOD = choice("exact", "none", "average")
_SOLVER = choice("lbfgs", "sgd", "minibatch-lbfgs")
# Zero is allowed so that a fit can continue from its FeatureWeights.
_START = array("a weight >= 0 per predictor, not all 0", lambda w: (w >= 0) & w.any())


class SolverOptions(TypedDict, total=False):
    FitMethod: Annotated[
        str, Option("exact", _FIT_METHOD, "Fit all rows, keep the start, or fit disjoint parts.")
    ]
    NumPartitions: Annotated[
        int | None, Option(None, integer(2), "The parts for 'average'; max(2, min(10, n)).")
    ]
    LengthScale: Annotated[float, Option(1.0, POSITIVE, "The width of the kernel.")]
    InitialFeatureWeights: Annotated[ArrayLike | None, Option(None, _START, "All 1 by default.")]
    Solver: Annotated[str | None, Option(None, _SOLVER, "'lbfgs' up to 1000 rows, else 'sgd'.")]
    Verbose: Annotated[int, Option(0, VERBOSITY, "Print the solver's log.")]
    CacheSize: Annotated[
        float, Option(1000.0, POSITIVE, "Megabytes in which to keep values of pairs.")
    ]
    IterationLimit: Annotated[
        int | None, Option(None, COUNT, "Iterations or mini-batches; 10000 for 'sgd', else 1000.")
    ]
    StepTolerance: Annotated[float, Option(1e-6, POSITIVE, "Stop at a step this short.")]
    GradientTolerance: Annotated[
        float, Option(1e-6, POSITIVE, "L-BFGS stops at a relative gradient this small.")
    ]
    HessianHistorySize: Annotated[int, Option(15, COUNT, "The pairs that L-BFGS remembers.")]
    InitialStepSize: Annotated[
        float | str, Option("auto", AUTO_OR_POSITIVE, "The max-norm of L-BFGS's first trial step.")
    ]
    LineSearchMethod: Annotated[
        str, Option("weakwolfe", choice(*LINE_SEARCHES), "What a step must achieve.")
    ]
    MaxLineSearchIterations: Annotated[int, Option(20, COUNT, "Trials in one line search.")]
    InitialLearningRate: Annotated[
        float | str,
        Option("auto", AUTO_OR_POSITIVE, "The rate in the first pass; 'auto' tunes it."),
    ]
    MiniBatchSize: Annotated[int | None, Option(None, COUNT, "Rows per batch; min(10, n).")]
    PassLimit: Annotated[int, Option(5, COUNT, "Passes through the rows.")]
    NumPrint: Annotated[int, Option(10, COUNT, "Mini-batches per row of the log.")]
    NumTuningIterations: Annotated[int, Option(20, COUNT, "Trials in tuning the rate.")]
    TuningSubsetSize: Annotated[int, Option(100, COUNT, "Rows used in tuning the rate.")]
    MiniBatchLBFGSIterations: Annotated[int, Option(10, COUNT, "L-BFGS iterations per batch.")]


class RefitOptions(SolverOptions, total=False):
    Lambda: Annotated[
        float | None, Option(None, NONNEGATIVE, "The penalty on the squared weights; 1/n.")
    ]


class EpsilonOption(TypedDict, total=False):
    Epsilon: Annotated[
        float | None, Option(None, NONNEGATIVE, "For 'epsiloninsensitive'; iqr(Y)/13.49.")
    ]


class RegressionOptions(RefitOptions, EpsilonOption, StandardizeOption, total=False):
    LossFunction: Annotated[
        PairLoss,
        Option(
            "mad",
            choice(*REGRESSION_LOSSES) | FUNCTION,
            "The loss of a pair; a function turns u and v responses into a u-by-v matrix.",
        ),
    ]


class ClassificationOptions(RefitOptions, PriorOption, StandardizeOption, total=False):
    LossFunction: Annotated[
        PairLoss,
        Option(
            "classiferror",
            choice("classiferror") | FUNCTION,
            "The loss of a pair; a function turns u and v labels into a u-by-v matrix.",
        ),
    ]


class FitRegressionOptions(RegressionOptions, DataOptions, total=False): ...


class FitClassificationOptions(ClassificationOptions, DataOptions, total=False): ...


class RegressionLossOptions(TypedDict, total=False):
    LossFunction: Annotated[
        str, Option("mse", choice("mse", "mad"), "The mean squared or mean absolute error.")
    ]


class ClassificationLossOptions(TypedDict, total=False):
    LossFunction: Annotated[
        str,
        Option(
            "classiferror",
            choice("classiferror", "quadratic"),
            "The fraction wrong, or the mean squared error of the posteriors.",
        ),
    ]


class SelectionOptions(TypedDict, total=False):
    NumFeatures: Annotated[int | None, Option(None, COUNT, "Keep this many.")]
    MaxWeightFraction: Annotated[
        float | None, Option(None, PROBABILITY, "Keep weights >= this times max(1, the largest).")
    ]
