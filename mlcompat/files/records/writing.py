"""From an object to its record: the shared parts, then the class's own fields by their names."""

from collections.abc import Iterator, Mapping

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.objects import MatlabObject
from mlcompat.data.dataset import Dataset
from mlcompat.data.encoding import Encoding
from mlcompat.data.labels import is_categorical
from mlcompat.files.records import frames, parts
from mlcompat.files.records.lookup import class_for, stored_name, version_of
from mlcompat.files.records.record import Fields, Record
from mlcompat.models.fitting import Job
from mlcompat.models.model import HoldsData, Model
from mlcompat.models.partitioned import PartitionedModel, fold_jobs
from mlcompat.models.template import Template
from mlcompat.partitions.cvpartition import cvpartition

# The fields that the model layer declares, and that have a hand-written form.
SHARED = ("_encoding", "_response", "_classes", "_data", "_template", "_trained")


def to_record(value: object) -> Record:
    if isinstance(value, Record):
        return value
    if not isinstance(value, MatlabObject):
        name, fields = frames.written(value)
        return Record(name, frames.VERSION, fields)
    return _record(type(value), _fields(value))


def own_fields(kind: type[MatlabObject]) -> dict[str, str]:
    """Give the stored name of each of a class's own fields. No MATLAB name starts with _."""
    shared = SHARED if issubclass(kind, Model) else ()
    names = (name for name in kind._field_names() if name not in shared)
    return {name: f"own{name}" if name.startswith("_") else name for name in names}


def _record(kind: type[MatlabObject], fields: Fields) -> Record:
    name = stored_name(kind)
    found = class_for(name, fields)
    if (found.__module__, found.__qualname__) != (kind.__module__, kind.__qualname__):
        raise DataError(
            f"{kind.__module__}.{kind.__name__} cannot be saved, as it would load as "
            f"{found.__module__}.{found.__name__}; give it a name (or a Method) of its own."
        )
    return Record(name, version_of(kind), fields)


def _fields(value: MatlabObject) -> Fields:
    if isinstance(value, Model):
        return _model_fields(value)
    if isinstance(value, cvpartition):
        return parts.partition_fields(value)
    if isinstance(value, Encoding):
        return parts.encoding_fields(value)
    if isinstance(value, Dataset):
        return parts.dataset_fields(value)
    if isinstance(value, Template):
        return _with_own(value._properties("Method", "Type"), value)
    return _with_own({}, value)


def _with_own(fields: Fields, value: MatlabObject) -> Fields:
    for name, stored in own_fields(type(value)).items():
        if stored in fields:
            raise DataError(f"{type(value).__name__}.{name} takes the name of a stored field.")
        fields[stored] = getattr(value, name)
    return fields


def _model_fields(model: Model) -> Fields:
    fields = _summary_fields(model)
    if isinstance(model, HoldsData):
        fields |= _training_fields(model)
    if isinstance(model, PartitionedModel):
        fields["Trained"] = None if model._trained is None else tuple(_folds(model, model._trained))
    return _with_own(fields, model)


def _summary_fields(model: Model) -> Fields:
    classes = vars(model).get("_classes")
    if classes is None and isinstance(model, HoldsData):
        classes = model._data.classes
    return parts.summary_fields(parts.Summary(model._encoding, model._response, classes))


def _training_fields(model: HoldsData) -> Fields:
    fields = parts.data_fields(model._data, np.ravel(model.W))
    if "ModelParameters" not in model._field_names():
        fields["ModelParameters"] = model.ModelParameters
    return fields | {"template": model._template}


def _folds(parent: PartitionedModel, trained: tuple[Model, ...]) -> Iterator[Record]:
    """Write the folds' models without what the parent has, or can make again."""
    shared = _summary_fields(parent)
    jobs = fold_jobs(parent._template, parent._data, parent.Partition)
    for fitted, job in zip(trained, jobs, strict=True):
        model = fitted._replace(_response=parent._response)
        is_plain = not isinstance(model, HoldsData) or _holds_just(model, job)
        fields = _with_own(_summary_fields(model), model) if is_plain else _model_fields(model)
        repeated = {name for name in shared if name in fields and _same(shared[name], fields[name])}
        yield _record(type(model), {name: fields[name] for name in fields if name not in repeated})


def _holds_just(model: HoldsData, job: Job) -> bool:
    """Tell whether a fold's model holds its job's template and training rows, unchanged."""
    if type(model._template) is not type(job.template):
        return False
    ours, theirs = model._data, job.training_data()
    names = ("rows", "y", "weights", "given_weights", "rows_used")
    return _same(model._template.given, job.template.given) and all(
        _same(getattr(ours, name), getattr(theirs, name)) for name in names
    )


def _same(first: object, second: object) -> bool:
    """Tell whether two values are surely equal, in their types too."""
    if first is second:
        return True
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first.dtype == second.dtype != object and np.array_equal(first, second)
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return list(first) == list(second) and all(_same(first[k], second[k]) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same, first, second))
    if is_categorical(first):
        return bool(first.equals(second))
    return isinstance(first, str | int | float) and type(first) is type(second) and first == second
