"""The options of ``TreeBagger`` and of its methods."""

from typing import Annotated, TypedDict

from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import (
    COUNT,
    FLAG,
    INDEX,
    MASK,
    PROBABILITY,
    SHARE,
    array,
    choice,
    integer,
    list_of,
)
from mlcompat.data.arguments import DataOptions, WeightsOption
from mlcompat.data.classes import ClassOptions
from mlcompat.learners.tree.options import GrowingOptions
from mlcompat.partitions.statset import ParallelOption

_ALL = choice("all")
_TREE_WEIGHTS = array("numbers >= 0, not all 0", lambda w: (w >= 0) & w.any())
_MODE = choice("cumulative", "individual", "ensemble")
_MODE_SUMMARY = "Give a result for the first 1, 2, ... trees, for each tree alone, or for them all."


class GrowOptions(ParallelOption, total=False):
    NumPrint: Annotated[
        int,
        Option(0, integer(0), "Print a line each time so many trees are done.", formerly="NPrint"),
    ]


class TreeBaggerOptions(GrowOptions, GrowingOptions, ClassOptions, DataOptions, total=False):
    Method: Annotated[
        str,
        Option(
            "classification",
            choice("classification", "regression"),
            "Numbers in Y count as classes too, unless this is 'regression'.",
        ),
    ]
    InBagFraction: Annotated[
        float, Option(1.0, SHARE, "A tree's sample has this share of the rows.", formerly="FBoot")
    ]
    SampleWithReplacement: Annotated[
        bool | str, Option(True, FLAG, "A sample may hold a row more than once.")
    ]
    NumPredictorsToSample: Annotated[
        int | str | None,
        Option(
            None,
            COUNT | _ALL,
            "Each node chooses among this many: by default the root of their number, and a third "
            "of it in regression.",
            formerly="NVarToSample",
        ),
    ]
    MinLeafSize: Annotated[
        int | None,
        Option(
            None,
            COUNT,
            "A leaf has at least this many rows: by default 1, and 5 in regression.",
            formerly="MinLeaf",
        ),
    ]
    OOBPrediction: Annotated[
        bool | str, Option(False, FLAG, "Allow the out-of-bag methods.", formerly="OOBPred")
    ]
    OOBPredictorImportance: Annotated[
        bool | str,
        Option(
            False,
            FLAG,
            "Measure what shuffling each predictor does out of bag; this sets OOBPrediction.",
            formerly="OOBVarImp",
        ),
    ]


class TreesOption(TypedDict, total=False):
    Trees: Annotated[
        ArrayLike, Option("all", _ALL | list_of(INDEX), "Use these trees, counted from 1.")
    ]


class OobOptions(TreesOption, total=False):
    TreeWeights: Annotated[
        ArrayLike | None,
        Option(None, _TREE_WEIGHTS, "Weight the trees that are used so; equally by default."),
    ]


class PredictOptions(OobOptions, total=False):
    UseInstanceForTree: Annotated[
        ArrayLike,
        Option(
            "all",
            _ALL | MASK,
            "Entry (i, j) tells whether tree j takes part in the prediction of row i.",
            formerly="UseIforT",
        ),
    ]


class OobCurveOptions(OobOptions, total=False):
    Mode: Annotated[str, Option("cumulative", _MODE, _MODE_SUMMARY)]


class MarginOptions(OobCurveOptions, PredictOptions, total=False):
    pass


class CurveOptions(MarginOptions, WeightsOption, total=False):
    pass


class OobQuantileOptions(OobOptions, total=False):
    Quantile: Annotated[
        ArrayLike, Option(0.5, list_of(PROBABILITY), "These are the quantiles to predict.")
    ]


class QuantileOptions(OobQuantileOptions, PredictOptions, total=False):
    pass


class OobQuantileErrorOptions(OobQuantileOptions, total=False):
    Mode: Annotated[str, Option("ensemble", _MODE, _MODE_SUMMARY)]


class QuantileErrorOptions(OobQuantileErrorOptions, PredictOptions, WeightsOption, total=False):
    pass
