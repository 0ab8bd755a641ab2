"""``classify``: a discriminant's fit and predictions in one call."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.options import outputs
from mlcompat.core.rules import choice, integer, is_empty
from mlcompat.data import labels
from mlcompat.data.arguments import numbered_names, per_row, read_matrix
from mlcompat.data.arrays import (
    Data,
    is_column,
    is_table,
    real_array,
    require_length,
    require_moderate,
)
from mlcompat.data.classes import PRIOR, Classes, PriorValue, read_classes
from mlcompat.data.dataset import Response
from mlcompat.data.encoding import Encoding
from mlcompat.data.tables import as_row, column_names
from mlcompat.engines.gaussian.discriminant import Discriminant, Form, require_invertible
from mlcompat.engines.gaussian.estimates import estimate
from mlcompat.engines.gaussian.moments import Sample, all_rows, divided
from mlcompat.engines.softmax import log_sum_exp, softmax
from mlcompat.learners.discriminant.coefficients import FieldNames, boundaries
from mlcompat.learners.discriminant.options import naming_singularities
from mlcompat.models.classification.classifier import NO_SCORES
from mlcompat.models.classification.scores import Scores

_TYPE = choice("linear", "quadratic", "diagLinear", "diagQuadratic", "mahalanobis")
_PRIOR = PRIOR._replace(
    allowed=PRIOR.allowed.replace("ClassNames and ClassProbs", "group and prob")
)
_FIELDS = FieldNames("type", "const", "linear", "quadratic", "name1", "name2")


def classify(
    sample: Data,
    training: Data,
    group: Data,
    type: str | None = "linear",
    prior: PriorValue | None = None,
    *,
    nargout: int = 1,
) -> Any:
    """Classify the rows of ``sample`` by a discriminant that is fitted to ``training``.

    Parameters
    ----------
    sample, training : matrix or DataFrame
    group : vector
        The label of each training row. A row with NaN or without a label is ignored.
    type : 'linear', 'quadratic', 'diagLinear', 'diagQuadratic' or 'mahalanobis'
        The last chooses the nearest mean, under each group's own covariance.
    prior : vector, 'empirical', or a struct with the fields group and prob
        By default all groups are equally likely, unlike in `fitcdiscr`. Groups are in the order
        of `grp2idx`.
    nargout : 1 to 5

    Returns
    -------
    class : ndarray or Categorical
    err : float
        Each group's share of misclassified training rows, averaged with the prior.
    posterior, logp : ndarray
        For the rows of ``sample``; empty for 'mahalanobis'.
    coeff : ndarray of structs
        ``coeff[i][j]`` holds the boundary between two groups, which count from 0.

    Examples
    --------
    >>> ml.classify([4, 6], [1, 2, 3, 7, 8, 9], ["a", "a", "a", "b", "b", "b"]).tolist()
    ['a', 'b']
    """
    kind = "linear" if is_empty(type) else _TYPE.check("type", type)
    wanted = integer(1, 5).check("nargout", nargout)
    rows, classes, encoding = _read_training(training, group, prior)
    matrix = _read_sample(sample, encoding)
    discriminant = _fit(rows, kind, classes, encoding)
    log_prior = discriminant.log_prior(classes.prior)
    if kind == "mahalanobis":  # This cancels the determinants in coeff, and leaves the distances.
        log_prior = discriminant.log_determinants / 2

    def scored(X: np.ndarray) -> Scores:
        if kind == "mahalanobis":
            return Scores(-discriminant.distances(X, all_rows(X)), classes, "none", False)
        return Scores(discriminant.log_scores(X, all_rows(X), log_prior), classes, "none", False)

    scores = scored(matrix)
    results: list[Any] = [None] * 5
    results[0] = Response(is_column=is_column(group)).shaped(classes.labels(scores.predicted()))
    if wanted > 1:
        results[1] = _error(scored(rows.X).predicted(), rows.codes, classes)
    if wanted > 2:
        results[2:4] = np.empty(0), np.empty(0)
    if wanted > 2 and kind != "mahalanobis":
        densities = discriminant.log_densities(matrix, all_rows(matrix), log_prior)
        results[2:4] = softmax(scores.raw), log_sum_exp(densities)
    if wanted > 4:
        results[4] = boundaries(discriminant, log_prior, classes, kind, _FIELDS)
    return outputs(nargout, *results)


def _read_training(
    training: Data, group: Data, prior: PriorValue | None
) -> tuple[Sample, Classes, Encoding]:
    given = labels.read_labels(per_row(training, group, "group"), "group")
    matrix = read_matrix(_numbers(training, "training"), rows=len(given))
    require_length(given, len(matrix), "group", per="row of training")
    require_moderate(matrix, "training")
    names = column_names(training) if is_table(training) else numbered_names(matrix.shape[1])
    encoding = Encoding(names=names, from_table=is_table(training), categories=())
    gaps = np.isnan(matrix)
    is_used = labels.has_label(given) & ~gaps.any(axis=1)
    if not (matrix.size and is_used.any()):
        raise DataError("training has no row that is free of NaN and has a label in group.")
    encoding.warn_of_gaps(gaps, "they take no part in the fit")
    if labels.is_categorical(given):
        levels = labels.as_levels(given.categories)
    else:
        levels = labels.group(given, by_appearance=True).levels
    weights = is_used.astype(float)
    classes, codes = read_classes(given, weights, {"ClassNames": levels, "Prior": _prior(prior)})
    classes = classes.balanced(classes.shares)
    used = slice(None) if is_used.all() else is_used
    return Sample.of(matrix[used], codes[used], weights[used], len(classes)), classes, encoding


def _prior(prior: PriorValue | None) -> PriorValue:
    if not isinstance(prior, Mapping):
        return "uniform" if is_empty(prior) else _PRIOR.check("prior", prior)
    if not {"group", "prob"} <= set(prior):
        raise OptionError(f"prior needs the fields group and prob; got {list(prior)}.")
    return {"ClassNames": prior["group"], "ClassProbs": prior["prob"]}


def _read_sample(sample: Data, encoding: Encoding) -> np.ndarray:
    columns = len(encoding.names)
    sample = as_row(sample, encoding.names)
    sample = encoding.matched(sample) if is_table(sample) and encoding.from_table else sample
    matrix = read_matrix(_numbers(sample, "sample"), columns=columns)
    if matrix.shape[1] != columns:
        raise DataError(
            f"sample must have the {columns} columns of training; got shape {matrix.shape}."
        )
    require_moderate(matrix, "sample")
    encoding.warn_of_gaps(np.isnan(matrix), NO_SCORES)
    return kernel_input(matrix)


def _numbers(values: Data, name: str) -> Data:
    """Refuse what is no matrix of numbers, under the argument's own name."""
    if is_table(values):
        return values
    if (numbers := real_array(values, name)).ndim > 2:
        raise DataError(f"{name} must be a matrix; got shape {numbers.shape}.")
    return numbers


def _fit(rows: Sample, kind: str, classes: Classes, encoding: Encoding) -> Discriminant:
    is_linear, is_diagonal = kind.lower().endswith("linear"), kind.startswith("diag")
    gaussians = estimate(rows, is_linear, is_diagonal)
    with naming_singularities(classes, encoding.names, " in training"):
        require_invertible(gaussians, is_linear, needs_full_rank=not is_diagonal)
    return Discriminant(gaussians, Form(is_linear, shrinkage=float(is_diagonal)))


def _error(predicted: np.ndarray, codes: np.ndarray, classes: Classes) -> float:
    wrong = classes.totals(codes, predicted != codes)
    return float((classes.prior * divided(wrong, np.bincount(codes, minlength=len(classes)))).sum())
