"""The options of fsrnca, fscnca and their methods."""

from collections.abc import Callable
from typing import Annotated, TypedDict

import numpy as np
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
PairLoss = str | Callable[[np.ndarray, np.ndarray], ArrayLike]

_FIT_METHOD = choice("exact", "none", "average")
_SOLVER = choice("lbfgs", "sgd", "minibatch-lbfgs")
# Zero is allowed so that a fit can continue from its FeatureWeights.
_START = array("a weight >= 0 per predictor, not all 0", lambda w: (w >= 0) & w.any())


class SolverOptions(TypedDict, total=False):
    FitMethod: Annotated[
        str, Option("exact", _FIT_METHOD, "Fit all rows, keep the start, or fit disjoint parts.")
    ]
    NumPartitions: Annotated[
        int | None,
        Option(None, integer(2), "'average' fits this many parts; by default min(10, n)."),
    ]
    LengthScale: Annotated[
        float, Option(1.0, POSITIVE, "Distances are divided by this, the kernel's width.")
    ]
    InitialFeatureWeights: Annotated[
        ArrayLike | None,
        Option(None, _START, "The solver starts from these weights; by default all 1."),
    ]
    Solver: Annotated[
        str | None,
        Option(None, _SOLVER, "The default is 'lbfgs' up to 1000 rows, and 'sgd' for more."),
    ]
    Verbose: Annotated[int, Option(0, VERBOSITY, "Print the solver's log.")]
    CacheSize: Annotated[
        float,
        Option(1000.0, POSITIVE, "Keep up to this many megabytes of values of pairs of rows."),
    ]
    IterationLimit: Annotated[
        int | None,
        Option(
            None,
            COUNT,
            "Stop after this many iterations or mini-batches; by default 1000, or 10000 for 'sgd'.",
        ),
    ]
    StepTolerance: Annotated[float, Option(1e-6, POSITIVE, "Stop at a step this short.")]
    GradientTolerance: Annotated[
        float, Option(1e-6, POSITIVE, "L-BFGS stops at a relative gradient this small.")
    ]
    HessianHistorySize: Annotated[
        int, Option(15, COUNT, "L-BFGS remembers this many of its steps.")
    ]
    InitialStepSize: Annotated[
        float | str,
        Option(
            "auto", AUTO_OR_POSITIVE, "L-BFGS's first trial changes no weight by more than this."
        ),
    ]
    LineSearchMethod: Annotated[
        str,
        Option(
            "weakwolfe", choice(*LINE_SEARCHES), "L-BFGS accepts a step that meets this condition."
        ),
    ]
    MaxLineSearchIterations: Annotated[
        int, Option(20, COUNT, "A line search tries at most this many steps.")
    ]
    InitialLearningRate: Annotated[
        float | str,
        Option("auto", AUTO_OR_POSITIVE, "The first pass runs at this rate; 'auto' tunes it."),
    ]
    MiniBatchSize: Annotated[
        int | None, Option(None, COUNT, "A mini-batch has this many rows; by default min(10, n).")
    ]
    PassLimit: Annotated[int, Option(5, COUNT, "Stop after this many passes through the rows.")]
    NumPrint: Annotated[
        int, Option(10, COUNT, "The log has a line for every so many mini-batches.")
    ]
    NumTuningIterations: Annotated[
        int, Option(20, COUNT, "Tune the learning rate in this many trials.")
    ]
    TuningSubsetSize: Annotated[
        int, Option(100, COUNT, "Tune the learning rate on this many rows.")
    ]
    MiniBatchLBFGSIterations: Annotated[
        int, Option(10, COUNT, "Run up to this many L-BFGS iterations on each mini-batch.")
    ]


class RefitOptions(SolverOptions, total=False):
    Lambda: Annotated[
        float | None,
        Option(
            None,
            NONNEGATIVE,
            "The penalty is this times the sum of squared weights; by default 1/n.",
        ),
    ]


class EpsilonOption(TypedDict, total=False):
    Epsilon: Annotated[
        float | None,
        Option(
            None,
            NONNEGATIVE,
            "'epsiloninsensitive' ignores errors up to this; by default iqr(Y)/13.49.",
        ),
    ]


class RegressionOptions(RefitOptions, EpsilonOption, StandardizeOption, total=False):
    LossFunction: Annotated[
        PairLoss,
        Option(
            "mad",
            choice(*REGRESSION_LOSSES) | FUNCTION,
            "This scores a pair of rows; a function turns u and v responses into a u-by-v matrix.",
        ),
    ]


class ClassificationOptions(RefitOptions, PriorOption, StandardizeOption, total=False):
    LossFunction: Annotated[
        PairLoss,
        Option(
            "classiferror",
            choice("classiferror") | FUNCTION,
            "This scores a pair of rows; a function turns u and v labels into a u-by-v matrix.",
        ),
    ]


class FitRegressionOptions(RegressionOptions, DataOptions, total=False): ...


class FitClassificationOptions(ClassificationOptions, DataOptions, total=False): ...


class RegressionLossOptions(TypedDict, total=False):
    LossFunction: Annotated[
        str,
        Option("mse", choice("mse", "mad"), "Give the mean squared or the mean absolute error."),
    ]


class ClassificationLossOptions(TypedDict, total=False):
    LossFunction: Annotated[
        str,
        Option(
            "classiferror",
            choice("classiferror", "quadratic"),
            "Give the fraction of wrong labels, or the mean squared error of the posteriors.",
        ),
    ]


class SelectionOptions(TypedDict, total=False):
    NumFeatures: Annotated[int | None, Option(None, COUNT, "Keep this many features.")]
    MaxWeightFraction: Annotated[
        float | None, Option(None, PROBABILITY, "Keep weights >= this times max(1, the largest).")
    ]
