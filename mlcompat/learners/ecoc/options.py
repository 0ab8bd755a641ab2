"""The options of ECOC's fit, and of its predictions."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import FLAG, FUNCTION, VERBOSITY, Rule, choice, instance, integer, list_of
from mlcompat.data.arguments import LayoutOption
from mlcompat.engines.ecoc.decoding import Loss
from mlcompat.learners.discriminant.training import DiscriminantTemplate
from mlcompat.learners.ecoc.codings import CODING
from mlcompat.learners.knn.template import KNNTemplate
from mlcompat.learners.naive_bayes.template import NaiveBayesTemplate
from mlcompat.learners.svm.classification import SVMTemplate
from mlcompat.learners.tree.template import ClassificationTreeTemplate, TreeTemplate
from mlcompat.models.classification.options import ClassifierOptions
from mlcompat.models.classification.scores import LossFunction
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.partitions.statset import ParallelOption

Learner: TypeAlias = str | ClassifierTemplate
BinaryLossValue: TypeAlias = str | Callable[..., ArrayLike]

TEMPLATES: dict[str, type[ClassifierTemplate]] = {
    "svm": SVMTemplate,
    "knn": KNNTemplate,
    "discriminant": DiscriminantTemplate,
    "naivebayes": NaiveBayesTemplate,
    "tree": ClassificationTreeTemplate,
}
_OTHER_LEARNERS = tuple({"linear", "kernel", "ensemble"} - TEMPLATES.keys())
_TEMPLATE = instance(ClassifierTemplate, "a classifier's template")
_LEARNER = choice(*TEMPLATES, refused=_OTHER_LEARNERS) | _TEMPLATE._replace(
    convert=lambda value: _TEMPLATE.convert(
        value.for_task("classification") if isinstance(value, TreeTemplate) else value
    )
)
_LEARNERS = _LEARNER | Rule("a list with one for each column", list_of(_LEARNER).convert)
BINARY_LOSS = choice(*(loss.name.lower() for loss in Loss)) | FUNCTION
_DECODING = choice("lossweighted", "lossbased")
_LOSS_FUNCTION = choice("classiferror", "classifcost") | FUNCTION


class VerboseOption(TypedDict, total=False):
    Verbose: Annotated[int, Option(0, VERBOSITY, "Print a line for each binary learner.")]


class ECOCOptions(VerboseOption, total=False):
    Coding: Annotated[
        str | ArrayLike,
        Option("onevsone", CODING, "This is a design of designecoc, or a matrix of your own."),
    ]
    Learners: Annotated[
        Learner | TreeTemplate | Sequence[Learner | TreeTemplate],
        Option("svm", _LEARNERS, "These are fitted to the columns of the coding."),
    ]
    FitPosterior: Annotated[
        bool | str, Option(False, FLAG, "Turn the scores of SVMs into probabilities.")
    ]


class FitECOCOptions(ECOCOptions, ClassifierOptions, LayoutOption, ParallelOption, total=False):
    pass


class BinaryLossOption(TypedDict, total=False):
    BinaryLoss: Annotated[
        BinaryLossValue | None,
        Option(
            None,
            BINARY_LOSS,
            "By default this is the model's. A function f(M, s) gets the coding matrix, with NaN "
            "for 0, and one row of binary scores; it returns each class's loss.",
        ),
    ]


class TemplateOptions(ECOCOptions, BinaryLossOption, total=False):
    """A BinaryLoss that was assigned to a model reaches its folds through the template."""


class DecodingOptions(BinaryLossOption, ParallelOption, total=False):
    Decoding: Annotated[
        str,
        Option("lossweighted", _DECODING, "Average over the class's own learners, or over all."),
    ]
    Verbose: Annotated[int, Option(0, VERBOSITY, "This changes nothing in a prediction.")]


class PredictOptions(DecodingOptions, total=False):
    PosteriorMethod: Annotated[
        str,
        Option("kl", choice("kl", "qp"), "Fit the posteriors by divergence, or by least squares."),
    ]
    NumKLInitializations: Annotated[
        int, Option(0, integer(0, 1000), "The method 'kl' also tries this many random starts.")
    ]


class LossOptions(DecodingOptions, total=False):
    LossFun: Annotated[
        LossFunction,
        Option("classiferror", _LOSS_FUNCTION, "A function is called as f(C, S, W, Cost)."),
    ]
