"""Each public class's version and record fields, as record_fields.txt lists them.

``python -m tests.files.golden`` adds new classes and new versions. It never changes a line.
"""

import inspect
from pathlib import Path

import numpy as np

import mlcompat as ml
from mlcompat.core.objects import MatlabObject
from mlcompat.data.classes import read_classes
from mlcompat.data.dataset import Dataset, Predictors, Response
from mlcompat.data.encoding import Encoding
from mlcompat.files.records import parts
from mlcompat.files.records.lookup import version_of
from mlcompat.files.records.writing import own_fields, to_record
from mlcompat.models.model import HoldsData, Model
from mlcompat.models.partitioned import PartitionedModel

LISTING = Path(__file__).with_name("record_fields.txt")


def public_classes():
    classes = filter(inspect.isclass, (getattr(ml, name) for name in ml.__all__))
    return [each for each in classes if issubclass(each, MatlabObject) and each is not ml.Undecoded]


def record_fields(kind):
    if kind is ml.cvpartition:
        return set(to_record(ml.cvpartition(2, "Leaveout")).fields)
    return set(own_fields(kind).values()) | (_shared(kind) if issubclass(kind, Model) else set())


def _shared(kind):
    X, ones = np.eye(2), np.ones(2)
    encoding, (classes, y) = Encoding.of(X, ["a", "b"], []), read_classes(np.arange(2), ones, {})
    summary = parts.Summary(encoding, Response(), classes if hasattr(kind, "ClassNames") else None)
    fields = set(parts.summary_fields(summary))
    if issubclass(kind, HoldsData):
        rows = {"predictors": Predictors(X=X, encoding=encoding), "rows": None, "rows_used": None}
        weights = {"weights": ones, "given_weights": ones}
        data = Dataset(**rows, **weights, y=y, classes=classes, response=Response())
        fields |= {*parts.data_fields(data, ones), "ModelParameters", "template"}
    return fields | {"Trained"} if issubclass(kind, PartitionedModel) else fields


def key(kind):
    return f"{kind.__name__} {version_of(kind)}"


def listed():
    lines = (line.split(": ") for line in LISTING.read_text("utf-8").splitlines())
    return {name: set(fields.split()) for name, fields in lines}


if __name__ == "__main__":
    classes = {key(kind): record_fields(kind) for kind in public_classes()} | listed()
    lines = [f"{name}: {' '.join(sorted(classes[name]))}\n" for name in sorted(classes)]
    LISTING.write_text("".join(lines), "utf-8")
