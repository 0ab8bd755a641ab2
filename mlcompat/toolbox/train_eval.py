"""``classifierTrain`` and ``classifierEval``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.options import outputs
from mlcompat.core.rules import COUNT, FLAG, choice, instance, integer
from mlcompat.core.structs import Struct
from mlcompat.core.unpacking import warn_of_forgotten_nargout
from mlcompat.data.labels import codes_among, has_label, read_labels
from mlcompat.toolbox.catalogue import (
    CATALOGUE,
    NameOrEstimator,
    engine_for,
    entry_for,
    is_estimator,
    read_options,
)
from mlcompat.toolbox.classifiers import neighbours
from mlcompat.toolbox.classifiers.base import Classifier
from mlcompat.toolbox.classifiers.estimator import Estimator, Fitted
from mlcompat.toolbox.design_sets import (
    DesignSet,
    has_field,
    input_names,
    labels_of,
    like_output,
    read_input,
    read_samples,
)
from mlcompat.toolbox.recognition_rates import show_samples

_MODEL = instance(Mapping, "the struct that training returned")


def classifierTrain(
    classifier: NameOrEstimator,
    DS: DesignSet | str,
    opt: Mapping[str, Any] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Train a classifier, and score it on its training set.

    Parameters
    ----------
    classifier : str or estimator
        "knnc", "svmc", "qc", "nbc", "gmmc", "lsec", or an object with ``fit`` and ``predict``.
    DS : struct or dict
        The design set; "defaultOpt" asks for the default options instead.
    opt : struct or dict, optional
    showPlot : bool, default False
    nargout : 1 to 4

    Returns
    -------
    cPrm : Struct
    logLike, recogRate, hitIndex
        As from `classifierEval`.

    Examples
    --------
    >>> ml.classifierTrain("qc", ml.prData("iris"), nargout=3)[2]
    0.98
    """
    integer(1, 4).check("nargout", nargout)
    if isinstance(DS, str):
        choice("defaultOpt").check("DS, if it is text,", DS)
        return read_options(entry_for(classifier).options, None, "opt")
    engine, samples = engine_for(classifier, opt), read_samples(DS)
    model = engine.fit(samples)
    if is_estimator(classifier):
        cPrm = Struct(estimator=model.estimator, dim=len(samples.X))
    else:
        cPrm = entry_for(classifier).pack(engine, model)
    cPrm.labels = like_output(DS["output"], samples.labels)
    if input_names(DS) == samples.names:
        cPrm.inputName = list(samples.names)
    if nargout == 1 and not FLAG.check("showPlot", showPlot):
        warn_of_forgotten_nargout(4)
        return cPrm
    return outputs(nargout, cPrm, *classifierEval(classifier, DS, cPrm, showPlot, nargout=4)[1:])


def classifierEval(
    classifier: NameOrEstimator,
    DS: DesignSet | ArrayLike,
    cPrm: Mapping[str, Any],
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Classify samples with a trained classifier.

    Parameters
    ----------
    classifier : str or estimator
    DS : struct, dict or matrix
        A design set, or only the features-by-samples input. If it has the training set's
        ``inputName`` in another order, the features are matched by name.
    cPrm : struct
        From training. For knnc also a design set, with an optional field ``k``.
    showPlot : bool, default False
    nargout : 1 to 4; for knnc up to 5

    Returns
    -------
    computedClass : ndarray
    logLike : ndarray
        Classes by samples. For knnc it is 1 / (1 + the squared distance to the class's nearest
        member); for svmc and lsec a vector of NaN.
    recogRate : float
        This and ``hitIndex`` are empty arrays if there is no ``output`` to compare with.
    hitIndex : ndarray
        The correct samples, from 1.
    neighbours : ndarray
        For knnc: k by samples, from 1, among the model's samples.

    Examples
    --------
    >>> DS, TS = ml.prData("iris", nargout=2)
    >>> ml.classifierEval("qc", TS, ml.classifierTrain("qc", DS), nargout=3)[2]
    0.96
    """
    engine, model, features, labels = _unpack(classifier, _MODEL.check("cPrm", cPrm))
    is_knnc = isinstance(engine, neighbours.NearestNeighbours)
    integer(1, 5 if is_knnc else 4).check("nargout", nargout)
    name = "DS.input"
    if not (isinstance(DS, Mapping) and "input" in DS):
        DS, name = {"input": DS}, "DS"
    X = read_input(DS["input"], name, features)
    trained, given = input_names(cPrm), input_names(DS)
    if len(set(given)) == len(X) and given != trained and sorted(given) == sorted(trained):
        X, DS = X[[given.index(name) for name in trained]], {**DS, "inputName": trained}
    predicted, has_truth = engine.predict(model, X), has_field(DS, "output")
    output = DS["output"] if has_truth else dict(cPrm).get("output", dict(cPrm).get("labels"))
    computed = like_output(output, labels_of(labels, predicted))
    rate, hits, is_right = np.empty(0), np.empty(0, int), None
    if has_truth:
        samples = read_samples({**DS, "input": X, "groupId": None}, fewest_classes=1)
        truth = codes_among(labels, samples.labels, "DS.output")[samples.codes]
        is_right = (predicted == truth) & (truth >= 0)
        rate, hits = is_right.mean().item(), np.flatnonzero(is_right) + 1
    if FLAG.check("showPlot", showPlot):
        shown = samples if has_truth else read_samples({**DS, "input": X, "output": computed}, 1)
        show_samples(DS, shown, None if is_right is None else ~is_right)
    scores = engine.scores(model, X) if nargout > 1 else None
    nearest = (
        neighbours.nearest(model.X, vars(engine)["k"], X).indices.T + 1 if nargout > 4 else None
    )
    return outputs(nargout, computed, scores, rate, hits, nearest)


def _unpack(
    classifier: NameOrEstimator, cPrm: Mapping[str, Any]
) -> tuple[Classifier, Any, int, np.ndarray]:
    entry = None if is_estimator(classifier) else entry_for(classifier)
    if entry is CATALOGUE["knnc"] and "input" in cPrm:
        samples, k = read_samples(cPrm), COUNT.check("cPrm.k", dict(cPrm).get("k", 1))
        return neighbours.NearestNeighbours(k), samples, len(samples.X), samples.labels
    try:
        if entry is None:
            labels = read_labels(cPrm["labels"], "cPrm.labels")
            return Estimator(classifier, {}), Fitted(cPrm["estimator"], labels), cPrm["dim"], labels
        engine, model, features, classes = entry.unpack(Struct(cPrm))
        # The toolbox's own structs have no labels: it numbers the classes from 1.
        labels = read_labels(dict(cPrm).get("labels", np.arange(classes or 1) + 1), "cPrm.labels")
        if len(labels) != (classes or len(labels) or 1) or not has_label(labels).all():
            raise ValueError("it needs one label for each class")
        return engine, model, features, labels
    except OptionError:
        raise
    except (LookupError, ValueError, TypeError) as error:
        problem = f"it lacks the field {error}" if isinstance(error, KeyError) else str(error)
        raise OptionError(
            f"cPrm is not a model of {classifier}: {problem or 'a field has a wrong value'}."
        ) from error
