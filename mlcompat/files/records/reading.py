"""From a record to its object: upgrade the fields, check them, and only then fill the class."""

from collections.abc import Iterator

from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import declared
from mlcompat.data.dataset import Dataset
from mlcompat.data.encoding import Encoding
from mlcompat.files.records import format_1, frames, parts
from mlcompat.files.records.lookup import class_for, version_of
from mlcompat.files.records.record import Fields, Record, map_records, require
from mlcompat.files.records.writing import own_fields
from mlcompat.models.fitting import Job
from mlcompat.models.model import HoldsData, Model
from mlcompat.models.partitioned import PartitionedModel, fold_jobs
from mlcompat.models.template import Template
from mlcompat.partitions.cvpartition import cvpartition


def restore(record: Record) -> object:
    if record.name in frames.NAMES:
        _require_known(record.version, frames.VERSION)
        return frames.read(record.name, map_records(record.fields, restore))
    kind, fields = _upgraded(record)
    if issubclass(kind, Model):
        return _model(kind, fields)
    fields = map_records(fields, restore)
    if kind is cvpartition:
        return parts.read_partition(fields)
    if kind is Encoding:
        return parts.read_encoding(fields)
    if kind is Dataset:
        return parts.read_dataset(fields)
    if issubclass(kind, Template):
        return _template(kind, fields)
    return _filled(kind, {}, fields)


def _require_known(version: int, newest: int) -> None:
    require(
        1 <= version <= newest,
        f"its format version is {version}, and this mlcompat reads up to {newest}",
    )


def _upgraded(record: Record) -> tuple[type[MatlabObject], Fields]:
    """Bring the fields to the class's version. The records among them are still unbuilt."""
    kind = class_for(record.name, record.fields)
    _require_known(record.version, version_of(kind))
    record = format_1.upgraded(record) if record.version == 1 else record
    fields, upgrades = dict(record.fields), getattr(kind, "_upgrades", {})
    for version in range(record.version, version_of(kind)):
        require(version in upgrades, f"its class has no upgrade from version {version}")
        fields = upgrades[version](fields)
    return kind, fields


def _filled(kind: type[MatlabObject], shared: Fields, fields: Fields) -> MatlabObject:
    own = own_fields(kind)
    mismatch = fields.keys() ^ set(own.values())
    require(not mismatch, f"the fields {sorted(mismatch)} are missing or unknown")
    wanted = {name: shared[name] for name in kind._field_names() if name not in own}
    return kind._from_fields(wanted | {name: fields[own[name]] for name in own})


def _template(kind: type[Template], fields: Fields) -> MatlabObject:
    """Keep the given options as they are: today's defaults fill in the rest."""
    del fields["Method"], fields["Type"]
    unknown = fields["given"].keys() - declared(kind.Options).keys()
    require(not unknown, f"it has the unknown options {sorted(unknown)}")
    return _filled(kind, {}, fields)


def _model(kind: type[Model], stored: Fields, job: Job | None = None) -> MatlabObject:
    """Build a model. A fold's model that stores no rows has those of its ``job``."""
    trained = stored.pop("Trained") if issubclass(kind, PartitionedModel) else None
    fields = map_records(stored, restore)
    summary = parts.read_summary(fields)
    require(summary.classes or "_classes" not in kind._field_names(), "it has no ClassNames")
    shared = {f"_{name}": part for name, part in summary._asdict().items()}
    if issubclass(kind, HoldsData):
        shared |= _training(kind, fields, summary, job)
    if issubclass(kind, PartitionedModel):
        require(isinstance(fields["Partition"], cvpartition), "its Partition is no cvpartition")
        jobs = fold_jobs(shared["_template"], shared["_data"], fields["Partition"])
        shared["_trained"] = None if trained is None else (*_folds(trained, summary, jobs),)
    model = _filled(kind, shared, fields)
    getattr(model, "_engine", None)  # Building it checks the shapes of the learner's own fields.
    return model


def _training(
    kind: type[HoldsData], fields: Fields, summary: parts.Summary, job: Job | None
) -> Fields:
    if job and "X" not in fields:
        data = job.training_data()._replace(classes=summary.classes)
        return {"_data": data, "_template": job.template}
    if "ModelParameters" not in kind._field_names():
        del fields["ModelParameters"]  # It is stored for readers in MATLAB; the template gives it.
    require(isinstance(fields["template"], Template), "its template is no FitTemplate")
    return {"_data": parts.read_data(fields, summary), "_template": fields.pop("template")}


def _folds(
    records: tuple[Record, ...], summary: parts.Summary, jobs: list[Job]
) -> Iterator[MatlabObject]:
    """Build the folds' models, which take from their parent's ``summary`` what they left out."""
    shared = parts.summary_fields(summary)
    require(len(records) == len(jobs), "Trained does not have a model per fold")
    for record, job in zip(records, jobs, strict=True):
        if record.version > 1:
            record = Record(record.name, record.version, shared | record.fields)
        kind, fields = _upgraded(record)
        if not issubclass(kind, Model):
            raise ValueError("Trained holds something that is no model")
        yield _model(kind, fields, job)
