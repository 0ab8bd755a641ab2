"""The options of fitcsvm, fitrsvm and templateSVM."""

from collections.abc import Callable
from typing import Annotated, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import (
    COUNT,
    FLAG,
    FUNCTION,
    NONNEGATIVE,
    POSITIVE,
    VERBOSITY,
    array,
    choice,
    integer,
    number,
)
from mlcompat.models.classification.options import ClassifierOptions
from mlcompat.models.regression.options import RegressorOptions
from mlcompat.models.scaling import StandardizeOption

KernelFunction = str | Callable[[np.ndarray, np.ndarray], ArrayLike]

_KERNEL = choice("linear", "gaussian", "rbf", "polynomial") | FUNCTION
_BOX = number("a number > 0, or Inf", lambda box: box > 0)
_OUTLIERS = number("a fraction from 0 to below 1", lambda share: 0 <= share < 1)
_NU = number("a number above 0 and at most 1", lambda nu: 0 < nu <= 1)
_ALPHA = array("a vector of finite numbers", lambda alpha: alpha.squeeze().ndim < 2)
_TYPE = choice("classification", refused=("regression",))
_LOSS = choice("mse", "epsiloninsensitive") | FUNCTION


class LogOptions(TypedDict, total=False):
    Verbose: Annotated[
        int, Option(0, VERBOSITY, "Print the solver's progress, and keep it in ConvergenceInfo.")
    ]
    NumPrint: Annotated[
        int, Option(1000, integer(0), "Verbose prints a row after this many iterations.")
    ]


class MachineOptions(StandardizeOption, LogOptions, total=False):
    KernelFunction: Annotated[
        KernelFunction | None,
        Option(
            None,
            _KERNEL,
            "By default 'linear', but 'gaussian' for one class. A function is called as G(U, V) on "
            "scaled rows, and gives a value for each pair of a row of U and a row of V.",
        ),
    ]
    PolynomialOrder: Annotated[
        int, Option(3, COUNT, "The polynomial kernel is raised to this power.")
    ]
    KernelScale: Annotated[
        float | str,
        Option(
            1.0,
            POSITIVE | choice("auto"),
            "The predictors are divided by this. 'auto' takes it from a random sample of rows.",
        ),
    ]
    KernelOffset: Annotated[
        float | None,
        Option(None, NONNEGATIVE, "This is added to the kernel; by default 0, but 0.1 with ISDA."),
    ]
    BoxConstraint: Annotated[
        float | None,
        Option(
            None,
            _BOX,
            "This bounds Alpha, and so prices a training error. By default it is 1, but "
            "iqr(Y)/1.349 in regression with the Gaussian kernel.",
        ),
    ]
    OutlierFraction: Annotated[
        float, Option(0.0, _OUTLIERS, "This share of the training rows is taken to be outliers.")
    ]
    Solver: Annotated[
        str | None,
        Option(
            None,
            choice("SMO", "ISDA", "L1QP"),
            "By default 'SMO', but 'ISDA' with OutlierFraction, unless there is only one class. "
            "'L1QP' runs SMO to a tolerance of 1e-9.",
        ),
    ]
    Alpha: Annotated[
        ArrayLike | None,
        Option(None, _ALPHA, "The solver starts from these coefficients, one for each row."),
    ]
    DeltaGradientTolerance: Annotated[
        float | None,
        Option(
            None,
            NONNEGATIVE,
            "Stop when the worst pair's gradients differ by less. By default it is 1e-3 for a "
            "classifier with SMO, and else 0.",
        ),
    ]
    GapTolerance: Annotated[
        float | None,
        Option(
            None,
            NONNEGATIVE,
            "Stop when the relative duality gap is smaller. By default it is 1e-3 in regression, "
            "and else 0.",
        ),
    ]
    KKTTolerance: Annotated[
        float | None,
        Option(
            None,
            NONNEGATIVE,
            "Stop when no row violates the optimality conditions by more. By default it is 1e-3 "
            "for a classifier with ISDA, and else 0.",
        ),
    ]
    IterationLimit: Annotated[int, Option(10**6, COUNT, "Stop after this many iterations.")]
    CacheSize: Annotated[
        float | str,
        Option(1000.0, POSITIVE | choice("maximal"), "Keep this many megabytes of kernel values."),
    ]
    ClipAlphas: Annotated[
        bool | str, Option(True, FLAG, "Put a coefficient that is all but at a bound on the bound.")
    ]
    ShrinkagePeriod: Annotated[
        int, Option(0, integer(0), "This changes nothing, as the solver never shrinks.")
    ]
    RemoveDuplicates: Annotated[bool | str, Option(False, FLAG, "This must stay False.")]


class ClassSVMOptions(MachineOptions, total=False):
    Nu: Annotated[
        float, Option(0.5, _NU, "With one class, at least this share of rows are support vectors.")
    ]


class TemplateSVMOptions(ClassSVMOptions, total=False):
    SaveSupportVectors: Annotated[
        bool | str | None,
        Option(
            None,
            FLAG,
            "Keep the support vectors of a linear kernel, which predicts without them. By default "
            "the binary learners of fitcecoc do not.",
        ),
    ]


class TemplateCallOptions(TemplateSVMOptions, total=False):
    Type: Annotated[
        str, Option("classification", _TYPE, "This must stay 'classification'; see also fitrsvm.")
    ]


class FitClassSVMOptions(ClassSVMOptions, ClassifierOptions, total=False): ...


class RegressionSVMOptions(MachineOptions, total=False):
    Epsilon: Annotated[
        float | None,
        Option(None, NONNEGATIVE, "An error up to this costs nothing; by default iqr(Y)/13.49."),
    ]


class FitRegressionSVMOptions(RegressionSVMOptions, RegressorOptions, total=False): ...


class RegressionLossOption(TypedDict, total=False):
    LossFun: Annotated[
        str | Callable[..., ArrayLike],
        Option("mse", _LOSS, "A function is called as f(Y, Yfit, W)."),
    ]
