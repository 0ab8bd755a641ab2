"""The parts that models share, as record fields. Each reader takes its fields out, and checks them.

Capitalized names are MATLAB's properties. The others hold what MATLAB has no property for.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.core.objects import MatlabObject
from mlcompat.data.arrays import is_table
from mlcompat.data.classes import Classes
from mlcompat.data.dataset import Dataset, Predictors, Response
from mlcompat.data.encoding import Category, Encoding
from mlcompat.data.labels import MISSING, is_categorical
from mlcompat.files.records.record import Fields, require, vector
from mlcompat.models.classification.transforms import SCORE_TRANSFORM
from mlcompat.models.regression.options import RESPONSE_TRANSFORM
from mlcompat.partitions.assignment import LEFT_OUT
from mlcompat.partitions.cvpartition import cvpartition

_LABEL_KINDS = "biufU"
_MOST_CLASSES_FOR_DEFAULT_COST = 100  # Beyond this, a Cost that nobody gave is stored as empty.
_PARTITION_TYPES = ("kfold", "holdout", "leaveout", "resubstitution")


class Summary(NamedTuple):
    """What even a compact model knows of its training data."""

    encoding: Encoding
    response: Response
    classes: Classes | None


def summary_fields(summary: Summary) -> Fields:
    encoding, response, classes = summary
    fields = encoding_fields(encoding) | _response_fields(response, classes is not None)
    return fields if classes is None else fields | class_fields(classes)


def read_summary(fields: Fields) -> Summary:
    has_classes = "ClassNames" in fields
    classes = _read_classes(fields) if has_classes else None
    return Summary(read_encoding(fields), _read_response(fields, has_classes), classes)


def dataset_fields(data: Dataset) -> Fields:
    summary = Summary(data.encoding, data.response, data.classes)
    return summary_fields(summary) | data_fields(data, data.weights)


def read_dataset(fields: Fields) -> Dataset:
    return read_data(fields, read_summary(fields))


def encoding_fields(encoding: Encoding) -> Fields:
    return {
        "PredictorNames": encoding.names,
        "CategoricalPredictors": np.array(encoding.categorical, int) + 1,
        "levels": [category.levels for category in encoding.categories],
        "is_ordinal": np.array([category.is_ordinal for category in encoding.categories], bool),
        "from_table": encoding.from_table,
    }


def read_encoding(fields: Fields) -> Encoding:
    names, levels = fields.pop("PredictorNames"), fields.pop("levels")
    require(all(isinstance(name, str) for name in names), "PredictorNames are not all text")
    columns = vector(fields.pop("CategoricalPredictors"), "CategoricalPredictors", "i", len(levels))
    are_in_range = ((columns >= 1) & (columns <= len(names))).all()
    are_distinct = len(set(columns.tolist())) == len(columns)
    require(are_in_range and are_distinct, "CategoricalPredictors are out of range or repeated")
    ordinal = vector(fields.pop("is_ordinal"), "is_ordinal", "b", len(levels))
    categories = tuple(
        Category(int(column) - 1, vector(each, "levels", _LABEL_KINDS), bool(is_ordinal))
        for column, each, is_ordinal in zip(columns, levels, ordinal, strict=True)
    )
    return Encoding(names=list(names), from_table=fields.pop("from_table"), categories=categories)


def _response_fields(response: Response, has_classes: bool) -> Fields:
    return {
        "ResponseName": response.name,
        "ScoreTransform" if has_classes else "ResponseTransform": response.transform,
        "y_is_column": response.is_column,
    }


def _read_response(fields: Fields, has_classes: bool) -> Response:
    name = "ScoreTransform" if has_classes else "ResponseTransform"
    transform = fields.pop(name)
    if not isinstance(transform, MatlabObject):
        transform = (SCORE_TRANSFORM if has_classes else RESPONSE_TRANSFORM).check(name, transform)
    return Response(str(fields.pop("ResponseName")), bool(fields.pop("y_is_column")), transform)


def class_fields(classes: Classes) -> Fields:
    is_given = classes.given_cost is not None
    return {
        "ClassNames": classes.names,
        "Prior": classes.prior,
        "Cost": classes.cost
        if is_given or len(classes) <= _MOST_CLASSES_FOR_DEFAULT_COST
        else None,
        "cost_is_given": is_given,
        "class_shares": classes.shares,
    }


def _read_classes(fields: Fields) -> Classes:
    names, cost = fields.pop("ClassNames"), fields.pop("Cost")
    count = len(names if is_categorical(names) else vector(names, "ClassNames", _LABEL_KINDS))
    prior, shares = (_weights(fields.pop(name), name, count) for name in ("Prior", "class_shares"))
    if not fields.pop("cost_is_given"):
        return Classes(names=names, prior=prior, shares=shares, given_cost=None)
    require(np.shape(cost) == (count, count), "Cost does not have a row and a column per class")
    return Classes(names=names, prior=prior, shares=shares, given_cost=np.asarray(cost, float))


def data_fields(data: Dataset, shown_weights: np.ndarray) -> Fields:
    """Write only the data's own rows. Weights that equal the field before them are left empty."""
    weights, given = data.weights, data.given_weights
    return {
        "X": data.X,
        "Y": data.y if data.classes is None else data.classes.labels(data.y),
        "W": shown_weights,
        "weights": None if np.array_equal(weights, shown_weights) else weights,
        "given_weights": None if np.array_equal(given, weights) else given,
        "RowsUsed": data.rows_used,
    }


def read_data(fields: Fields, summary: Summary) -> Dataset:
    encoding, response, classes = summary
    X, Y, rows_used = fields.pop("X"), fields.pop("Y"), fields.pop("RowsUsed")
    require(is_table(X) or X.dtype.kind in "biuf", "X is neither a table nor a matrix of numbers")
    require(X.shape == (len(Y), len(encoding.names)), "X does not fit Y and PredictorNames")
    y = vector(Y, "Y", "f") if classes is None else vector(classes.codes(Y), "Y", "i")
    require(classes is None or (y != MISSING).all(), "Y has a missing label")
    if rows_used is not None:
        require(vector(rows_used, "RowsUsed", "b").sum() == len(y), "RowsUsed does not fit Y")
    shown, weights, given = (fields.pop(name) for name in ("W", "weights", "given_weights"))
    weights = _weights(shown if weights is None else weights, "W", len(y))
    return Dataset(
        predictors=Predictors(X=X, encoding=encoding),
        rows=None,
        y=y,
        weights=weights,
        given_weights=weights if given is None else _weights(given, "given_weights", len(y)),
        classes=classes,
        response=response,
        rows_used=rows_used,
    )


def partition_fields(partition: cvpartition) -> Fields:
    shown = partition._properties("NumObservations", "TrainSize", "TestSize")
    return shown | partition.__getstate__()


def read_partition(fields: Fields) -> cvpartition:
    folds, count = vector(fields["folds"], "folds", "i"), fields["NumTestSets"]
    require(fields["Type"] in _PARTITION_TYPES, "its Type is unknown")
    is_possible = isinstance(count, int) and 1 <= count <= len(folds)
    require(is_possible and LEFT_OUT <= folds.min() <= folds.max() <= count, "folds are impossible")
    if (groups := fields["groups"]) is not None:
        limit = len(folds if fields["labels"] is None else fields["labels"])
        vector(groups, "groups", "i", len(folds))
        require(MISSING <= groups.min() <= groups.max() < limit, "groups are out of range")
    return cvpartition._from_fields({name: fields[name] for name in cvpartition._field_names()})


def _weights(value: object, name: str, length: int) -> np.ndarray:
    weights = vector(value, name, "f", length)
    require(np.isfinite(weights).all() and (weights >= 0).all(), f"{name} is not all >= 0")
    return weights
