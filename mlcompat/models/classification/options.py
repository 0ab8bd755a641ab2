"""The options that all classifiers and their methods share."""

from typing import Annotated, TypedDict

from mlcompat.core.options import Option
from mlcompat.data.arguments import LayoutOption, WeightsOption
from mlcompat.data.classes import ClassOptions
from mlcompat.data.dataset import Transform
from mlcompat.models.classification.scores import LOSS_FUNCTION, LossFunction
from mlcompat.models.classification.transforms import SCORE_TRANSFORM
from mlcompat.models.fitting import FitOptions
from mlcompat.models.partitioned import FoldOptions


class ClassifierOptions(ClassOptions, FitOptions, total=False):
    ScoreTransform: Annotated[
        Transform, Option("none", SCORE_TRANSFORM, "This is applied to the scores of predict.")
    ]


class NoOptions(TypedDict, total=False):
    """For a method to which only some learners add options."""


class LossFunOption(TypedDict, total=False):
    LossFun: Annotated[
        LossFunction | None,
        Option(
            None,
            LOSS_FUNCTION,
            "By default 'mincost' where the scores are probabilities, and else 'classiferror'. "
            "A function is called as f(C, S, W, Cost).",
        ),
    ]


class EdgeOptions(WeightsOption, LayoutOption, total=False):
    pass


class LossOptions(LossFunOption, EdgeOptions, total=False):
    pass


class KfoldLossOptions(LossFunOption, FoldOptions, total=False):
    pass
