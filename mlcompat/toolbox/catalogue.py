"""The toolbox's classifiers by name: their options, and their models as ``cPrm`` structs."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.options import Option
from mlcompat.core.rules import (
    COUNT,
    NONNEGATIVE,
    POSITIVE,
    choice,
    instance,
    integer,
    is_empty,
    list_of,
    matching,
)
from mlcompat.core.structs import Struct
from mlcompat.core.wording import suggestion
from mlcompat.engines.mixture import em
from mlcompat.toolbox import model_structs
from mlcompat.toolbox.classifiers.base import Classifier
from mlcompat.toolbox.classifiers.estimator import Estimator, Fittable
from mlcompat.toolbox.classifiers.gaussian import NaiveBayes, QuadraticClassifier
from mlcompat.toolbox.classifiers.least_squares import LeastSquares
from mlcompat.toolbox.classifiers.mixture import MixtureClassifier
from mlcompat.toolbox.classifiers.neighbours import NearestNeighbours
from mlcompat.toolbox.classifiers.svm import SupportVectorMachine

NameOrEstimator = str | Fittable

_STRUCT = instance(Mapping, "a struct or dict of options")
_PRIOR = Option(None, list_of(POSITIVE), "Weight the classes by these, not by their counts.")


class Entry(NamedTuple):
    options: dict[str, Any]  # Each value is an Option, or a dict like this one.
    engine: Callable[[Struct], Classifier]
    pack: Callable[[Any, Any], Struct]  # It takes the engine and its model.
    unpack: Callable[[Struct], model_structs.Unpacked]


def _prior(opt: Struct) -> np.ndarray | None:
    return None if opt.prior is None else np.array(opt.prior)


def _neighbours(opt: Struct) -> Classifier:
    return NearestNeighbours(opt.k, opt.centerNum4eachClass if opt.method == "kMeans" else None)


def _mixtures(opt: Struct) -> Classifier:
    arch, train = opt.arch, opt.train
    settings = em.Settings(arch.covType, train.maxIteration, train.minImprove, train.minVariance)
    return MixtureClassifier(_prior(opt), tuple(np.ravel(arch.gaussianNum)), settings)


CATALOGUE = {
    "knnc": Entry(
        {
            "k": Option(1, COUNT, "Let this many neighbours vote."),
            "method": Option(
                "none", choice("none", "kMeans"), "Keep the samples, or only centres."
            ),
            "centerNum4eachClass": Option(
                4, COUNT, "With 'kMeans', keep this many centres per class."
            ),
        },
        _neighbours,
        model_structs.pack_neighbours,
        model_structs.unpack_neighbours,
    ),
    "svmc": Entry(
        {"cost": Option(3.0, POSITIVE, "Limit each coefficient to this box constraint.")},
        lambda opt: SupportVectorMachine(opt.cost),
        model_structs.pack_support_vectors,
        model_structs.unpack_support_vectors,
    ),
    "qc": Entry(
        {"prior": _PRIOR},
        lambda opt: QuadraticClassifier(_prior(opt)),
        model_structs.pack_quadratic,
        model_structs.unpack_quadratic,
    ),
    "nbc": Entry(
        {"prior": _PRIOR},
        lambda opt: NaiveBayes(_prior(opt)),
        model_structs.pack_naive_bayes,
        model_structs.unpack_naive_bayes,
    ),
    "gmmc": Entry(
        {
            "arch": {
                "gaussianNum": Option(
                    2, list_of(COUNT), "Use this many Gaussians in all classes, or in each."
                ),
                "covType": Option(
                    2, integer(1, 3), "Make covariances spherical (1), diagonal (2) or full (3)."
                ),
            },
            "train": {
                "useKmeans": Option(
                    1,
                    integer(1, 1)._replace(allowed="1 (0 is not supported)"),
                    "Start from k-means.",
                ),
                "maxIteration": Option(100, COUNT, "Take at most this many EM steps."),
                "minImprove": Option(
                    2.0**-52, NONNEGATIVE, "Stop at a smaller gain in log likelihood."
                ),
                "minVariance": Option(
                    2.0**-52, POSITIVE, "Raise every covariance entry to at least this."
                ),
                "showInfo": Option(
                    0, integer(0, 0)._replace(allowed="0 (1 is not supported)"), "Print nothing."
                ),
            },
            "prior": _PRIOR,
        },
        _mixtures,
        model_structs.pack_mixtures,
        model_structs.unpack_mixtures,
    ),
    "lsec": Entry(
        {},
        lambda opt: LeastSquares(),
        model_structs.pack_coefficients,
        model_structs.unpack_coefficients,
    ),
}
_NAME = choice(*CATALOGUE, refused=("src", "linc"))
_NAME_OR_OBJECT = _NAME._replace(allowed=f"{_NAME.allowed}, or an object with fit and predict")


def is_estimator(classifier: object) -> bool:
    return not isinstance(classifier, type) and all(
        hasattr(classifier, m) for m in ("fit", "predict")
    )


def entry_for(classifier: object) -> Entry:
    return CATALOGUE[_NAME_OR_OBJECT.check("classifier", classifier)]


def engine_for(classifier: NameOrEstimator, opt: object, argument: str = "opt") -> Classifier:
    """Make an engine with the given options; errors call them by the name ``argument``."""
    if is_estimator(classifier):
        return Estimator(classifier, {} if is_empty(opt) else _STRUCT.check(argument, opt))
    entry = entry_for(classifier)
    return entry.engine(read_options(entry.options, opt, argument))


def read_options(declaration: dict[str, Any], given: object, path: str) -> Struct:
    """Check a struct of options, and fill in the defaults."""
    given = {} if is_empty(given) else _STRUCT.check(path, given)
    values = {}
    for text in given:
        names = matching(str(text), declaration)
        if len(names) != 1 or names[0] in values:
            hint = suggestion(str(text), declaration)
            raise OptionError(
                f"{path} has an unknown, ambiguous or repeated field {text!r}. {hint}"
            )
        values[names[0]] = given[text]

    def read(name: str, option: Any) -> Any:
        if isinstance(option, dict):
            return read_options(option, values.get(name), f"{path}.{name}")
        value = option.check(f"{path}.{name}", values.get(name))
        return option.default if value is None else value

    return Struct({name: read(name, option) for name, option in declaration.items()})
