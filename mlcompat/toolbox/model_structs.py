"""Each engine's model as the toolbox's ``cPrm`` struct, and back.

Users edit these structs and carry them through MAT-files, where vectors come back flat and a list
of one struct comes back as that struct. So unpacking restores every shape.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.rules import COUNT, POSITIVE, array, list_of
from mlcompat.core.structs import Struct
from mlcompat.engines.mixture.em import FULL, SPHERICAL, Mixture
from mlcompat.toolbox.classifiers.base import Classifier, Samples
from mlcompat.toolbox.classifiers.gaussian import Gaussians, NaiveBayes, QuadraticClassifier
from mlcompat.toolbox.classifiers.least_squares import LeastSquares
from mlcompat.toolbox.classifiers.mixture import MixtureClassifier, Mixtures
from mlcompat.toolbox.classifiers.neighbours import NearestNeighbours
from mlcompat.toolbox.classifiers.svm import SupportVectorMachine, SupportVectors


class Unpacked(NamedTuple):
    engine: Classifier
    model: Any
    features: int
    classes: int | None  # None if the model does not fix their number.


_NUMBERS = array("finite numbers")


def _each(structs: Any) -> list[Any]:
    return [structs] if isinstance(structs, Mapping) else list(structs)


def _numbers(value: Any, *shape: int) -> np.ndarray:
    return np.ascontiguousarray(_NUMBERS.convert(value).reshape(shape))


def _field(structs: list[Any], name: str, *shape: int) -> np.ndarray:
    return _numbers([each[name] for each in structs], len(structs), *shape)


def _prior(cPrm: Struct, classes: list[Any]) -> np.ndarray:
    return _numbers(list_of(POSITIVE).check("cPrm.prior", cPrm["prior"]), len(classes))


def _gaussian(mean: Any, covariance: np.ndarray) -> Struct:
    constant = -0.5 * (len(covariance) * math.log(2 * math.pi) + np.linalg.slogdet(covariance)[1])
    return Struct(mu=mean, sigma=covariance, invSigma=np.linalg.inv(covariance), gconst=constant)


def pack_neighbours(engine: NearestNeighbours, model: Samples) -> Struct:
    classes = [Struct(data=model.X[:, members]) for members in model.by_class()]
    return Struct({"k": engine.k, "dim": len(model.X), "class": classes})


def unpack_neighbours(cPrm: Struct) -> Unpacked:
    features = COUNT.convert(cPrm["dim"])
    parts = [_numbers(each["data"], features, -1) for each in _each(cPrm["class"])]
    codes = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    model = Samples(np.hstack(parts), codes, np.arange(len(parts)), [])
    return Unpacked(
        NearestNeighbours(COUNT.check("cPrm.k", cPrm["k"])), model, features, len(parts)
    )


def pack_support_vectors(engine: SupportVectorMachine, model: SupportVectors) -> Struct:
    return Struct(
        Parameters=np.array([0, 2, 3, 1 / len(model.vectors), 0]),  # LIBSVM's C-SVC, RBF, gamma.
        nr_class=len(model.classes),
        totalSV=len(model.indices),
        rho=model.rho,
        Label=model.classes + 1,
        sv_indices=model.indices + 1,
        nSV=model.counts,
        sv_coef=model.coefficients.T,
        SVs=model.vectors.T,
    )


def unpack_support_vectors(cPrm: Struct) -> Unpacked:
    counts = np.array(list_of(COUNT).convert(cPrm["nSV"]))
    count, classes = counts.sum(), len(counts)
    vectors = _numbers(cPrm["SVs"], count, -1).T
    if not math.isclose(_numbers(cPrm["Parameters"], 5)[3], 1 / len(vectors)):
        raise ValueError("gamma must be 1 / features")
    model = SupportVectors(
        classes=_numbers(cPrm["Label"], classes).astype(int) - 1,
        counts=counts,
        indices=np.arange(count),
        vectors=vectors,
        coefficients=_numbers(cPrm["sv_coef"], count, classes - 1).T,
        rho=_numbers(cPrm["rho"], classes * (classes - 1) // 2),
    )
    return Unpacked(SupportVectorMachine(), model, len(vectors), classes)


def pack_quadratic(engine: Classifier, model: Gaussians) -> Struct:
    classes = [_gaussian(*moments) for moments in zip(model.means, model.covariances, strict=True)]
    return Struct({"class": classes, "prior": model.prior})


def unpack_quadratic(cPrm: Struct) -> Unpacked:
    classes = _each(cPrm["class"])
    means = _field(classes, "mu", -1)
    features = means.shape[1]
    model = Gaussians(means, _field(classes, "sigma", features, features), _prior(cPrm, classes))
    return Unpacked(QuadraticClassifier(), model, features, len(classes))


def pack_naive_bayes(engine: Classifier, model: Gaussians) -> Struct:
    def one(mean: float, variance: float) -> Struct:
        constant = -0.5 * math.log(2 * math.pi * variance)
        return Struct(mu=mean, sigma=variance, invSigma=1 / variance, gconst=constant)

    moments = zip(model.means.tolist(), model.covariances[..., 0].tolist(), strict=True)
    classes = [Struct(dim=list(map(one, means, variances))) for means, variances in moments]
    return Struct({"class": classes, "prior": model.prior})


def unpack_naive_bayes(cPrm: Struct) -> Unpacked:
    classes = [_each(each["dim"]) for each in _each(cPrm["class"])]
    means = np.array([_field(dimensions, "mu") for dimensions in classes])
    variances = np.array([_field(dimensions, "sigma", 1) for dimensions in classes])
    model = Gaussians(means, variances, _prior(cPrm, classes))
    return Unpacked(NaiveBayes(), model, means.shape[1], len(classes))


def pack_mixtures(engine: MixtureClassifier, model: Mixtures) -> Struct:
    def one(weight: float, mean: np.ndarray, covariance: np.ndarray) -> Struct:
        sigma = {SPHERICAL: covariance[0, 0], FULL: covariance}.get(
            engine.settings.kind, covariance[:, 0]
        )
        return Struct(w=weight, mu=mean, sigma=sigma)

    classes = [Struct(gmmPrm=list(map(one, *mixture))) for mixture in model.classes]
    return Struct(gmm=classes, prior=model.prior)


def unpack_mixtures(cPrm: Struct) -> Unpacked:
    mixtures = []
    for each in _each(cPrm["gmm"]):
        parts = _each(each["gmmPrm"])
        means = _field(parts, "mu", -1)
        features, sigmas = means.shape[1], _field(parts, "sigma", -1)
        shape = len(parts), features, features if sigmas.shape[1] > features else 1
        covariances = np.broadcast_to(sigmas, (len(parts), math.prod(shape[1:]))).reshape(shape)
        mixtures.append(Mixture(_field(parts, "w"), means, covariances.copy()))
    (features,) = {mixture.means.shape[1] for mixture in mixtures}
    model = Mixtures(mixtures, _prior(cPrm, mixtures))
    return Unpacked(MixtureClassifier(), model, features, len(mixtures))


def pack_coefficients(engine: Classifier, model: np.ndarray) -> Struct:
    return Struct(coef=model)


def unpack_coefficients(cPrm: Struct) -> Unpacked:
    coefficients = _numbers(cPrm["coef"], -1)
    return Unpacked(LeastSquares(), coefficients, len(coefficients) - 1, None)
