"""The options of growing a tree, and of its methods."""

from typing import Annotated, NoReturn, TypedDict

from numpy.typing import ArrayLike

from mlcompat.core.errors import NotSupportedError
from mlcompat.core.options import Option
from mlcompat.core.rules import COUNT, FLAG, INDEX, NONNEGATIVE, Rule, choice, integer, list_of
from mlcompat.core.wording import describe
from mlcompat.data.arguments import LayoutOption
from mlcompat.models.classification import options as classification
from mlcompat.models.regression import options as regression


def _refuse(value: object) -> NoReturn:
    raise NotSupportedError(describe(value))


CRITERIA: dict[str, dict[str, tuple[str, ...]]] = {
    "classification": {
        "SplitCriterion": ("gdi", "deviance", "twoing"),
        "PruneCriterion": ("error", "impurity"),
    },
    "regression": {"SplitCriterion": ("mse",), "PruneCriterion": ("mse",)},
}
_SPLIT_CRITERION = choice("gdi", "deviance", "twoing", "mse")
_PRUNE_CRITERION = choice("error", "impurity", "mse")
_SURROGATE = choice("all") | integer(0) | FLAG
_CATEGORY_SEARCH = choice("auto", "Exact", "PullLeft", "PCA", "OVAbyClass")
_SELECTION = choice("allsplits", refused=("curvature", "interaction-curvature"))
_NO_BINS = Rule("empty, as every cut is searched", lambda value: _refuse(COUNT.convert(value)))
_NOT_REPRODUCIBLE = Rule(
    "False; rng(seed) alone makes a fit repeatable",
    lambda value: FLAG.convert(value) and _refuse(value),
)
_LEVELS = choice("all") | list_of(integer(0))


class GrowingOptions(TypedDict, total=False):
    MaxNumSplits: Annotated[
        int | None, Option(None, integer(0), "A tree has at most this many branch nodes.")
    ]
    MinParentSize: Annotated[
        int, Option(10, COUNT, "A node with fewer rows is not split.", formerly="MinParent")
    ]
    SplitCriterion: Annotated[
        str | None,
        Option(None, _SPLIT_CRITERION, "It is 'gdi' by default, and 'mse' in regression."),
    ]
    MergeLeaves: Annotated[
        bool | str, Option(True, FLAG, "Undo the splits into two leaves that lower no error.")
    ]
    Prune: Annotated[
        bool | str, Option(True, FLAG, "Give PruneList and PruneAlpha; the tree stays whole.")
    ]
    PruneCriterion: Annotated[
        str | None,
        Option(None, _PRUNE_CRITERION, "It is 'error' by default, and 'mse' in regression."),
    ]
    QuadraticErrorTolerance: Annotated[
        float,
        Option(
            1e-6,
            NONNEGATIVE,
            "In regression, a node with at most this share of the root's risk is not split.",
            formerly="QEToler",
        ),
    ]
    Surrogate: Annotated[
        bool | int | str,
        Option(False, _SURROGATE, "Keep this many splits for missing values; 'on' keeps 10."),
    ]
    MaxNumCategories: Annotated[
        int,
        Option(10, integer(0), "Up to this many levels, every split is tried.", formerly="MaxCat"),
    ]
    AlgorithmForCategorical: Annotated[
        str,
        Option("auto", _CATEGORY_SEARCH, "This splits categories among three or more classes."),
    ]
    PredictorSelection: Annotated[
        str, Option("allsplits", _SELECTION, "This must stay 'allsplits'.")
    ]
    NumBins: Annotated[int | None, Option(None, _NO_BINS, "This must stay empty.")]
    Reproducible: Annotated[bool | str, Option(False, _NOT_REPRODUCIBLE, "This must stay False.")]


class TreeOptions(GrowingOptions, total=False):
    MinLeafSize: Annotated[
        int, Option(1, COUNT, "Every leaf has at least this many rows.", formerly="MinLeaf")
    ]
    NumVariablesToSample: Annotated[
        int | str,
        Option(
            "all",
            choice("all") | COUNT,
            "Each node chooses among this many random predictors.",
            formerly="NVarToSample",
        ),
    ]


class TemplateTreeOptions(TreeOptions, total=False):
    Type: Annotated[
        str | None, Option(None, choice(*CRITERIA), "By default the template serves either task.")
    ]


class FitCTreeOptions(TreeOptions, classification.ClassifierOptions, total=False): ...


class FitRTreeOptions(TreeOptions, regression.RegressorOptions, total=False): ...


class PruneOptions(TypedDict, total=False):
    Level: Annotated[int | None, Option(None, integer(0), "Prune to this level of PruneList.")]
    Alpha: Annotated[
        float | None,
        Option(None, NONNEGATIVE, "Prune to the last level whose PruneAlpha is at most this."),
    ]
    Nodes: Annotated[
        ArrayLike | None, Option(None, list_of(INDEX), "Make leaves of these nodes, from 1.")
    ]
    Criterion: Annotated[
        str | None, Option(None, _PRUNE_CRITERION, "This replaces the tree's PruneCriterion.")
    ]


class SubtreesOption(TypedDict, total=False):
    Subtrees: Annotated[
        ArrayLike,
        Option(0, _LEVELS, "Use the tree as pruned to these ascending levels; 0 leaves it whole."),
    ]


class BestLevelOptions(SubtreesOption, total=False):
    TreeSize: Annotated[
        str,
        Option(
            "se",
            choice("se", "min"),
            "BestLevel is the smallest tree within one standard error of the least loss, or at it.",
        ),
    ]


class CvlossOptions(BestLevelOptions, total=False):
    KFold: Annotated[int, Option(10, integer(2), "Cross-validate in this many folds.")]


class ViewOptions(TypedDict, total=False):
    Mode: Annotated[str, Option("text", choice("text", "graph"), "Print the tree, or draw it.")]


class RangeOptions(TypedDict, total=False):
    OmitUnusedVariables: Annotated[
        bool | str, Option(True, FLAG, "Leave out the predictors that no node on the way splits.")
    ]


class ClassPredictOptions(SubtreesOption, LayoutOption, total=False): ...


class ClassLossOptions(BestLevelOptions, classification.LossOptions, total=False): ...


class ClassResubLossOptions(BestLevelOptions, classification.LossFunOption, total=False): ...


class PredictOptions(SubtreesOption, regression.PredictOptions, total=False): ...


class ResubPredictOptions(SubtreesOption, regression.ResubPredictOptions, total=False): ...


class LossOptions(BestLevelOptions, regression.LossOptions, total=False): ...


class ResubLossOptions(BestLevelOptions, regression.ResubLossOptions, total=False): ...
