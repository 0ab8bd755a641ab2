"""The options that regression models and their methods share.

A method on the training rows or the folds takes the first group of its kind. One on new rows adds
how they are laid out and weighted.
"""

from collections.abc import Callable
from typing import Annotated, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import FINITE, FUNCTION, PROBABILITY, array, choice, list_of
from mlcompat.data.arguments import LayoutOption, WeightsOption
from mlcompat.data.dataset import Transform
from mlcompat.models.fitting import FitOptions
from mlcompat.models.partitioned import FoldOptions

RESPONSE_TRANSFORM = choice("none") | FUNCTION
PER_QUANTILE = list_of(FINITE)._replace(allowed="a number, or one per quantile")
_LEVELS = array(
    "a vector of distinct, increasing numbers from 0 to 1",
    lambda q: q.squeeze().ndim < 2 and all(np.diff(q.ravel()) > 0) and (q >= 0) & (q <= 1),
)
_MISSING = "What a row with NaN or an unseen category gets; a name refers to the training response."


class RegressorOptions(FitOptions, total=False):
    ResponseTransform: Annotated[
        Transform, Option("none", RESPONSE_TRANSFORM, "This is applied to the predictions.")
    ]


class ResubPredictOptions(TypedDict, total=False):
    PredictionForMissingValue: Annotated[
        float | str, Option("median", choice("median", "mean") | FINITE, _MISSING)
    ]


class ResubLossOptions(TypedDict, total=False):
    LossFun: Annotated[
        str | Callable[..., ArrayLike],
        Option("mse", choice("mse") | FUNCTION, "A function is called as f(Y, Yfit, W)."),
    ]
    PredictionForMissingValue: Annotated[
        float | str, Option("median", choice("median", "mean", "omitted") | FINITE, _MISSING)
    ]


class PredictOptions(ResubPredictOptions, LayoutOption, total=False): ...


class LossOptions(ResubLossOptions, LayoutOption, WeightsOption, total=False): ...


class KfoldLossOptions(ResubLossOptions, FoldOptions, total=False): ...


class QuantilesOption(TypedDict, total=False):
    Quantiles: Annotated[ArrayLike, Option(0.5, _LEVELS, "The quantiles to fit.")]


class _ChosenQuantilesOption(TypedDict, total=False):
    Quantiles: Annotated[
        ArrayLike,
        Option(
            "all", choice("all") | list_of(PROBABILITY), "Which of the fitted quantiles to use."
        ),
    ]


class QuantileResubPredictOptions(_ChosenQuantilesOption, total=False):
    OutputType: Annotated[
        str, Option("matrix", choice("matrix", "table"), "Return an array, or a DataFrame.")
    ]
    PredictionForMissingValue: Annotated[
        ArrayLike, Option("quantile", choice("quantile") | PER_QUANTILE, _MISSING)
    ]


class QuantileResubLossOptions(_ChosenQuantilesOption, total=False):
    LossFun: Annotated[
        str | Callable[..., ArrayLike],
        Option(
            "quantile",
            choice("quantile") | FUNCTION,
            "A function is called as f(Y, Yfit, W, q) for each quantile q.",
        ),
    ]
    PredictionForMissingValue: Annotated[
        ArrayLike, Option("quantile", choice("quantile", "omitted") | PER_QUANTILE, _MISSING)
    ]


class QuantilePredictOptions(QuantileResubPredictOptions, LayoutOption, total=False): ...


class QuantileLossOptions(QuantileResubLossOptions, LayoutOption, WeightsOption, total=False): ...


class QuantileKfoldLossOptions(QuantileResubLossOptions, FoldOptions, total=False): ...
