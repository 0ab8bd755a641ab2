"""Design sets: the toolbox's struct of features-by-samples ``input`` and class ``output``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.options import defaults, outputs
from mlcompat.core.rules import is_empty
from mlcompat.core.structs import Struct
from mlcompat.core.wording import describe
from mlcompat.data.arguments import DataOptions, read_arguments, read_matrix
from mlcompat.data.arrays import (
    Data,
    as_array,
    flatten,
    is_column,
    is_moderate,
    is_table,
    real_array,
    real_vector,
    require_length,
    require_moderate,
)
from mlcompat.data.dataset import Response
from mlcompat.data.labels import MISSING, group, level_names, read_labels
from mlcompat.toolbox.classifiers.base import Samples

DesignSet = Mapping[str, Any]


def designSet(X: Data, y: Data) -> Struct:
    """Make a design set from data with one row per sample.

    Parameters
    ----------
    X : matrix or DataFrame
    y : vector or str
        Labels of any type; with a table also a column's name, or a formula.

    Returns
    -------
    Struct
        ``input`` (features by samples), ``output``, ``outputName``; from a table, ``inputName``.

    Examples
    --------
    >>> ml.designSet([[1, 2], [3, 4], [5, 6]], ["a", "b", "a"]).input.shape
    (2, 3)
    """
    data = read_arguments(X, y, defaults(DataOptions), read_labels)
    DS = Struct(
        input=read_input(read_matrix(data.X, columns=len(data.names)).T.copy(), "X"),
        output=Response(is_column=data.y_is_column).shaped(data.y),
    )
    if is_table(X):
        DS.inputName = list(data.names)
    _, labels = _read_groups(data.y, "y")
    _require_classes(labels, 2, "y")
    DS.outputName = level_names(labels)
    return DS


def has_field(DS: DesignSet, name: str) -> bool:
    return name in DS and not is_empty(DS[name])


def read_input(value: Any, name: str, features: int | None = None) -> np.ndarray:
    """Read features by samples. A flat vector is one feature, unless several are expected."""
    X = real_array(value, name)
    if X.ndim > 2 or X.size == 0:
        raise DataError(f"{name} must be a matrix of features by samples; got shape {X.shape}.")
    if X.ndim < 2 or (features == 1 and X.shape[1] == 1):
        X = X.reshape((1, -1) if features in (None, 1) else (-1, 1))
    if features not in (None, len(X)):
        hint = " It looks transposed." if X.shape[1] == features else ""
        raise DataError(f"{name} must have {features} features as its rows; got {X.shape}.{hint}")
    if not is_moderate(X):
        require_moderate(X, name)
        if (is_nan := np.isnan(X)).any():
            feature, sample = np.argwhere(is_nan)[0] + 1
            raise DataError(f"{name} holds NaN, first in feature {feature} of sample {sample}.")
    return np.ascontiguousarray(X)


def read_names(value: Any, name: str) -> list[str]:
    return [str(each) for each in flatten(as_array(value, name), name)]


def input_names(DS: DesignSet) -> list[str]:
    return read_names(DS["inputName"], "DS.inputName") if has_field(DS, "inputName") else []


def like_output(output: Any, labels: np.ndarray) -> np.ndarray:
    """Make labels a column if ``output`` is one, so that comparing the two never broadcasts."""
    return labels[:, None] if is_column(output) and len(output) > 1 else labels


def read_samples(DS: DesignSet, fewest_classes: int = 2) -> Samples:
    if not isinstance(DS, Mapping) or not {"input", "output"} <= set(DS):
        got = f"the fields {list(DS)}" if isinstance(DS, Mapping) else describe(DS)
        raise DataError(
            f"DS must be a struct or dict with the fields input and output; got {got}. "
            "designSet(X, y) makes one."
        )
    X = read_input(DS["input"], "DS.input")
    codes, labels = _read_groups(DS["output"], "DS.output")
    X = X.T if X.shape == (len(codes), 1) else X
    if X.shape[1] != len(codes):
        cause = "it looks transposed" if len(X) == len(codes) else "the lengths differ"
        raise DataError(
            f"DS.input must be features by samples, with a column for each of the {len(codes)} "
            f"labels in DS.output; its shape is {X.shape}, so {cause}."
        )
    _require_classes(labels, fewest_classes, "DS.output")
    names = input_names(DS)
    if len(names) != len(X):  # Scripts cut DS.input down to some rows, and leave the names.
        names = [f"{index:>{len(str(len(X)))}}" for index in range(1, len(X) + 1)]
    groups = None
    if has_field(DS, "groupId"):
        groups = _read_groups(DS["groupId"], "DS.groupId")[0]
        require_length(groups, len(codes), "DS.groupId", per="sample")
        if not groups.any():
            raise DataError("DS.groupId has a single group, which leaves nothing to train on.")
    return Samples(X, codes, labels, names, groups)


def _require_classes(labels: np.ndarray, fewest: int, name: str) -> None:
    if len(labels) < fewest:
        raise DataError(f"{name} has a single class, {level_names(labels)[0]}; two are needed.")


def _read_groups(values: ArrayLike, name: str) -> tuple[np.ndarray, np.ndarray]:
    codes, labels = group(read_labels(values, name))
    if (codes == MISSING).any():
        raise DataError(f"{name} is NaN or missing for sample {codes.argmin() + 1}.")
    return codes, labels


def labels_of(labels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Look codes up. Numbers continue past both ends, for lsec; other labels are missing there."""
    inside = np.clip(codes, 0, len(labels) - 1)
    if (inside == codes).all():
        return labels[codes]
    if labels.dtype.kind == "U":
        return np.where(inside == codes, labels[inside], "")
    return labels[inside] + (codes - inside)


def dsClassSize(DS: DesignSet, *, nargout: int = 1) -> Any:
    """Count the samples of each class.

    Parameters
    ----------
    DS : struct or dict
    nargout : 1 or 2

    Returns
    -------
    counts : ndarray
    labels : ndarray
        In ascending order.

    Examples
    --------
    >>> ml.dsClassSize(ml.prData("wine"))
    array([59, 71, 48])
    """
    samples = read_samples(DS, fewest_classes=1)
    return outputs(nargout, np.bincount(samples.codes), samples.labels)


def inputNormalize(
    data: ArrayLike,
    mu: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    *,
    nargout: int = 1,
) -> Any:
    """Give each row the mean 0 and the standard deviation 1; a constant row becomes 0.

    Parameters
    ----------
    data : matrix
        Features by samples, such as ``DS.input``.
    mu, sigma : vector, optional
        Apply these in place of the rows' own.
    nargout : 1, 2 or 3

    Returns
    -------
    data2 : ndarray
    mu, sigma : ndarray

    Examples
    --------
    >>> ml.inputNormalize([[1, 2, 3], [5, 5, 5]])
    array([[-1.,  0.,  1.],
           [ 0.,  0.,  0.]])
    """
    if isinstance(data, Mapping):
        raise DataError("inputNormalize takes a matrix, such as DS.input, not a design set.")
    if mu is None and sigma is None:
        X = read_input(data, "data")
        # The last bit decides ties between neighbours, so sums run left to right, as cumsum's do.
        means = np.where(np.ptp(X, axis=1), X.cumsum(axis=1)[:, -1] / X.shape[1], X[:, 0])
        squares = np.square(X - means[:, None]).cumsum(axis=1)[:, -1]
        deviations = np.sqrt(squares / max(X.shape[1] - 1, 1))
    elif mu is None or sigma is None:
        raise OptionError("inputNormalize needs both mu and sigma, or neither.")
    else:
        means, deviations = real_vector(mu, "mu"), real_vector(sigma, "sigma")
        require_length(deviations, len(means), "sigma", per="value of mu")
        if not (np.isfinite([means, deviations]).all() and (deviations >= 0).all()):
            raise OptionError("mu must be finite, and sigma finite and >= 0.")
        X = read_input(data, "data", len(means))
    scaled = X - means[:, None]
    scaled /= np.where(deviations, deviations, np.inf)[:, None]
    return outputs(nargout, scaled.reshape(np.shape(data)), means, deviations)
