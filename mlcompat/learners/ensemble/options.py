"""The options of an ensemble's fit, and of its predictions."""

from typing import Annotated, Any, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import (
    COUNT,
    FLAG,
    INDEX,
    MASK,
    POSITIVE,
    SHARE,
    Rule,
    choice,
    instance,
    list_of,
)
from mlcompat.learners.discriminant.training import DiscriminantTemplate
from mlcompat.learners.ensemble.methods import METHODS
from mlcompat.learners.knn.template import KNNTemplate
from mlcompat.learners.tree.template import TreeTemplate
from mlcompat.models.classification.options import ClassifierOptions, LossFunOption
from mlcompat.models.regression.options import RegressorOptions, ResubLossOptions
from mlcompat.models.template import Template
from mlcompat.partitions.statset import ParallelOption

Learner: TypeAlias = str | Template

ALL_SUBSETS = "AllPredictorCombinations"
TEMPLATES: dict[str, type[Template]] = {
    "tree": TreeTemplate,
    "knn": KNNTemplate,
    "discriminant": DiscriminantTemplate,
}
METHOD = choice(*METHODS, refused=("LPBoost", "TotalBoost", "RobustBoost"))
CYCLES = COUNT | choice(ALL_SUBSETS)
_LEARNER = choice(*TEMPLATES) | instance(tuple(TEMPLATES.values()), "a template of one of these")
_TYPE = choice("classification", "regression")


def _only_learner(value: Any) -> Learner:
    (learner,) = list_of(_LEARNER).convert(value)
    return learner


LEARNER = Rule(_LEARNER.allowed, _only_learner)


class PrintOption(TypedDict, total=False):
    NPrint: Annotated[
        int | str,
        Option("off", COUNT | choice("off"), "Print a line each time so many have been grown."),
    ]


class _RoundOptions(PrintOption, total=False):
    LearnRate: Annotated[float, Option(1.0, SHARE, "Boosting shrinks each learner by this.")]
    Resample: Annotated[
        bool | str | None,
        Option(None, FLAG, "Fit each learner to a sample. Bag, FResample and Replace imply it."),
    ]
    FResample: Annotated[float, Option(1.0, SHARE, "A sample has this share of the rows.")]
    Replace: Annotated[bool | str, Option(True, FLAG, "A sample may hold a row more than once.")]


class _ClassRoundOptions(TypedDict, total=False):
    NPredToSample: Annotated[
        int, Option(1, COUNT, "Subspace gives each learner this many predictors.")
    ]
    RatioToSmallest: Annotated[
        ArrayLike,
        Option(
            1.0,
            list_of(POSITIVE),
            "RUSBoost samples this multiple of the smallest class's size from each class.",
        ),
    ]


class RegressionEnsembleOptions(_RoundOptions, total=False):
    Method: Annotated[
        str | None,
        Option(
            None,
            METHOD,
            "Trees default to LogitBoost for two classes, AdaBoostM2 for more, and LSBoost in "
            "regression; other learners default to Subspace.",
        ),
    ]
    NumLearningCycles: Annotated[
        int | str, Option(100, CYCLES, "Fit this many learners.", formerly="NLearn")
    ]
    Learners: Annotated[
        Learner | None, Option(None, LEARNER, "These default to trees, and to k-NN for Subspace.")
    ]


class ClassificationEnsembleOptions(RegressionEnsembleOptions, _ClassRoundOptions, total=False):
    pass


class FitClassificationOptions(
    ClassificationEnsembleOptions, ClassifierOptions, ParallelOption, total=False
):
    pass


class FitRegressionOptions(
    RegressionEnsembleOptions, RegressorOptions, ParallelOption, total=False
):
    pass


class TemplateOptions(_RoundOptions, _ClassRoundOptions, total=False):
    Type: Annotated[
        str | None, Option(None, _TYPE, "This tells Bag its task; other methods have only one.")
    ]


class FitOptions(TemplateOptions, ClassifierOptions, RegressorOptions, ParallelOption, total=False):
    pass


class LearnersOption(TypedDict, total=False):
    Learners: Annotated[
        ArrayLike | None,
        Option(None, list_of(INDEX), "Use only these learners, counted from 1; by default all."),
    ]


class MaskOption(TypedDict, total=False):
    UseObsForLearner: Annotated[
        ArrayLike | None,
        Option(
            None,
            MASK,
            "Entry (i, j) tells whether learner j takes part in the prediction of row i.",
        ),
    ]


class ModeOption(TypedDict, total=False):
    Mode: Annotated[
        str,
        Option(
            "ensemble",
            choice("ensemble", "individual", "cumulative"),
            "Give one value, one for each learner alone, or one for the first 1, 2, ... learners.",
        ),
    ]


class CurveOptions(LearnersOption, ModeOption, total=False):
    pass


class OutOfBagLossOptions(LossFunOption, CurveOptions, total=False):
    pass


class OutOfBagResponseLossOptions(ResubLossOptions, CurveOptions, total=False):
    pass


class ImportanceOptions(LearnersOption, ParallelOption, total=False):
    pass


class FoldModeOption(TypedDict, total=False):
    Mode: Annotated[
        str,
        Option(
            "average",
            choice("average", "individual", "cumulative"),
            "Pool the test rows, give a value per fold, or pool with the first 1, 2, ... learners.",
        ),
    ]
