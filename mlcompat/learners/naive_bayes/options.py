"""The options of naive Bayes, and what they mean for each predictor."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.options import Option
from mlcompat.core.rules import Rule, array, choice, is_empty, list_of
from mlcompat.data.encoding import Encoding
from mlcompat.engines.naive_bayes import smoothing
from mlcompat.models.classification.options import ClassifierOptions
from mlcompat.models.scaling import StandardizeOption

Support: TypeAlias = str | np.ndarray
Value = TypeVar("Value")

KERNELS = {
    "normal": smoothing.NORMAL,
    "box": smoothing.BOX,
    "epanechnikov": smoothing.EPANECHNIKOV,
    "triangle": smoothing.TRIANGLE,
}


def _one_or_each(rule: Rule) -> Rule:
    """Allow one value, or a list in which ``[]`` leaves a predictor at the default."""

    def convert(values: Any) -> list[Any]:
        items = values.ravel() if isinstance(values, np.ndarray) else values
        if isinstance(items, str) or len(items) == 0:
            raise ValueError
        return [None if is_empty(item) else rule.convert(item) for item in items]

    return rule | Rule("a list with one of those per predictor", convert)


def _widths(value: Any) -> np.ndarray:
    widths = np.asarray(value)
    if (
        widths.dtype.kind not in "iuf"
        or widths.ndim > 2
        or ((widths <= 0) | np.isinf(widths)).any()
    ):
        raise ValueError
    return widths.astype(float)


_NAMES = choice("normal", "kernel", "mvmn", "mn") | list_of(
    choice("normal", "kernel", "mvmn", "mn")
)
_BOUNDS = array("finite bounds [L, U] with L < U", lambda b: b.size == 2 and b.flat[0] < b.flat[1])
SUPPORT = choice("unbounded", "positive") | Rule(
    _BOUNDS.allowed, lambda value: _BOUNDS.convert(value).ravel()
)
_WIDTH = Rule("a number > 0 or NaN, or a row, a column or a matrix of them", _widths)


class NaiveBayesOptions(StandardizeOption, total=False):
    DistributionNames: Annotated[
        str | Sequence[str] | None,
        Option(
            None,
            _NAMES._replace(
                allowed="'normal', 'kernel' or 'mvmn', a list with one per predictor, or 'mn'"
            ),
            "By default categorical predictors are 'mvmn' and the others 'normal'. Naming 'mvmn' "
            "makes a predictor categorical; 'mn' takes each row as counts of tokens.",
        ),
    ]
    Kernel: Annotated[
        str | Sequence[str | None],
        Option("normal", _one_or_each(choice(*KERNELS)), "This smooths the 'kernel' predictors."),
    ]
    Support: Annotated[
        str | ArrayLike | Sequence[str | ArrayLike | None],
        Option("unbounded", _one_or_each(SUPPORT), "A 'kernel' predictor's values lie in here."),
    ]
    Width: Annotated[
        ArrayLike | None,
        Option(
            None,
            _WIDTH,
            "The kernels' widths have a row per class and a column per predictor. Where one is "
            "NaN, as by default, it is chosen from the data.",
        ),
    ]


class FitNaiveBayesOptions(NaiveBayesOptions, ClassifierOptions, total=False):
    pass


def as_list(value: Value | list[Value]) -> list[Value]:
    return value if isinstance(value, list) else [value]


def per_predictor(option: str, value: Any, count: int) -> list[Any]:
    values = as_list(value)
    if len(values) not in (1, count):
        raise OptionError(
            f"{option} must have one value, or one per predictor ({count}); got {len(values)}."
        )
    return values * (count // len(values))


def distribution_names(given: str | list[str] | None, encoding: Encoding) -> list[str]:
    """Name each predictor's distribution. One 'normal' or 'kernel' is for the numeric ones."""
    count, categorical = len(encoding.names), encoding.categorical
    names = per_predictor("DistributionNames", given or "normal", count)
    is_for_numbers = given in ("normal", "kernel") and len(categorical) < count
    for column in categorical:
        if not (given is None or is_for_numbers or names[column] == "mvmn"):
            raise OptionError(
                f"Predictor {encoding.names[column]!r} is categorical, so its entry in "
                f"DistributionNames must be 'mvmn'; got {names[column]!r}."
            )
        names[column] = "mvmn"
    return names


def width_matrix(given: np.ndarray | None, classes: int, count: int) -> np.ndarray:
    """Give classes by predictors. A flat vector is a row, unless only a column fits."""
    widths = np.asarray(np.nan if given is None else given)
    if widths.ndim == 1 and len(widths) != count:
        widths = widths[:, None]
    try:
        return np.broadcast_to(widths, (classes, count))
    except ValueError:
        raise OptionError(
            f"Width must be a number, 1-by-{count} (predictors), {classes}-by-1 (classes) or "
            f"{classes}-by-{count}; got shape {np.asarray(given).shape}."
        ) from None
