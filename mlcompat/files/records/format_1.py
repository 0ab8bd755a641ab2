"""Format 1, which release 0.1.0 wrote: its exact fields, and their upgrade to version 2.

Users have such files, so `FIELDS` never changes, and each upgrade gives version 2 for good.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mlcompat.data.classes import read_classes
from mlcompat.data.encoding import Encoding
from mlcompat.files.records import frames, parts
from mlcompat.files.records.lookup import TEMPLATE, template_class
from mlcompat.files.records.record import Fields, Record, map_records, require
from mlcompat.models.template import Template

if TYPE_CHECKING:
    from mlcompat.selection.nca.template import NcaTemplate

_VERSION = 2

_NCA = "encoding ResponseName data ModelParameters FeatureWeights FitInfo InitialLearningRate"
_COMPACT = (
    "encoding ResponseName ResponseTransform y_is_column quantiles fallbacks "
    "sizes activations parameters"
)
_FULL = f"{_COMPACT} data ModelParameters report"
_PARTITIONED = "data CrossValidatedModel ModelParameters Partition Trained"
FIELDS = {
    "Dataset": "X y weights names response_name categorical y_is_column rows_used",
    "Encoding": "names from_table categorical levels ordinal mu sigma",
    "cvpartition": "Type NumTestSets amount IsCustom IsGrouped IsStratified folds groups",
    "FeatureSelectionNCAClassification": _NCA,
    "FeatureSelectionNCARegression": _NCA,
    "NCALambdaSearch": "Lambda Loss MeanLoss BestLambda Model Partition",
    "CompactRegressionNeuralNetwork": _COMPACT,
    "CompactRegressionQuantileNeuralNetwork": _COMPACT,
    "CompactRegressionQuantileLinear": f"{_COMPACT} Lambda Solver",
    "RegressionNeuralNetwork": _FULL,
    "RegressionQuantileNeuralNetwork": _FULL,
    "RegressionQuantileLinear": f"{_FULL} Lambda Solver",
    "RegressionPartitionedModel": _PARTITIONED,
    "RegressionPartitionedQuantileModel": _PARTITIONED,
    "InputSelection": "callingFunction classifier inputName allRecogRate elapsedTime parents added",
    "SequentialSelection": "tf history PredictorNames steps",
}


def upgraded(record: Record) -> Record:
    old = _checked(record, record.name)
    return Record(record.name, _VERSION, _UPGRADES.get(record.name, dict)(old))


def _checked(record: Record, name: str) -> Fields:
    require(record.name == name and name in FIELDS, f"format 1 has no {record.name} in this place")
    mismatch = record.fields.keys() ^ set(FIELDS[name].split())
    require(not mismatch, f"the fields {sorted(mismatch)} are missing or unknown")
    return record.fields


def _frame(record: Record) -> object:
    """Read a table or a categorical, which are plain data and the same in every format."""
    require(record.name in frames.NAMES, f"a {record.name} stands where data belongs")
    return frames.read(record.name, map_records(record.fields, _frame))


def _encoding(old: Fields) -> Fields:
    return {
        "PredictorNames": old["names"],
        "CategoricalPredictors": np.array(old["categorical"], int) + 1,
        "levels": old["levels"],
        "is_ordinal": np.array(old["ordinal"], bool),
        "from_table": old["from_table"],
    }


def _scaled_encoding(model: Fields) -> Fields:
    """Give a model's predictors and their scaling, which its encoding used to hold."""
    old = _checked(model["encoding"], "Encoding")
    if old["mu"] is None:
        return _encoding(old) | {"Mu": np.empty(0), "Sigma": np.empty(0)}
    return _encoding(old) | {"Mu": old["mu"], "Sigma": old["sigma"]}


def _rows(old: Fields, has_classes: bool) -> Fields:
    fields = {
        "ResponseName": old["response_name"],
        "ScoreTransform" if has_classes else "ResponseTransform": "none",
        "y_is_column": old["y_is_column"],
        "X": old["X"],
        "Y": old["y"],
        "W": old["weights"],
        "weights": None,
        "given_weights": None,
        "RowsUsed": old["rows_used"],
    }
    if has_classes:
        classes, _ = read_classes(map_records(old["y"], _frame), old["weights"], {})
        fields |= parts.class_fields(classes)
    return fields


def _dataset(old: Fields) -> Fields:
    """A dataset had no encoding, and did not say whether it held labels."""
    encoding = Encoding.of(map_records(old["X"], _frame), old["names"], old["categorical"])
    holds_numbers = isinstance(old["y"], np.ndarray) and old["y"].dtype.kind == "f"
    return parts.encoding_fields(encoding) | _rows(old, has_classes=not holds_numbers)


def _template(template: Template, options: Fields, unset: Mapping[str, object]) -> Fields:
    """Format 1 did not note which options were given, so those that are not the default count."""
    given = {k: v for k, v in options.items() if k in unset and not _is_default(v, unset[k])}
    fields = template._properties("Method", "Type") | {"given": given}
    return {"ModelParameters": options, "template": Record(TEMPLATE, _VERSION, fields)}


def _regression_template(method: str, options: Fields) -> Fields:
    template = template_class("regression", method).of({})
    unset = dict(template.options)
    if "LayerSizes" in options:  # Activations had one name for each layer.
        unset["Activations"] = template.replace(
            LayerSizes=options["LayerSizes"]
        ).options.Activations
    return _template(template, options, unset)


def _is_default(value: Any, default: Any) -> bool:
    if value is None or default is None:
        return value is None
    if isinstance(value, dict | tuple):  # A Prior's struct, or ValidationData.
        return False
    return np.ravel(value).tolist() == np.ravel(default).tolist()


def _regression(old: Fields, method: str) -> Fields:
    fields = _scaled_encoding(old) | {"DefaultResponse": old["fallbacks"]}
    if "data" in old:
        fields |= _rows(_checked(old["data"], "Dataset"), has_classes=False)
        fields |= _regression_template(method, old["ModelParameters"])
    if len(old["quantiles"]):
        fields["Quantiles"] = old["quantiles"]
    return fields | _picked(old, "ResponseName", "ResponseTransform", "y_is_column")


def _layers(old: Fields) -> list[np.ndarray]:
    """Unpack each layer as a row of weights per input, then a row of biases."""
    sizes = np.array(old["sizes"])
    ends = np.cumsum((sizes[:-1] + 1) * sizes[1:])
    require(old["parameters"].shape == (ends[-1],), "its parameters do not fit its layer sizes")
    pieces = np.split(old["parameters"], ends[:-1])
    return [piece.reshape(-1, outputs) for piece, outputs in zip(pieces, sizes[1:], strict=True)]


def _network(old: Fields) -> Fields:
    method = "QuantileNeuralNetwork" if len(old["quantiles"]) else "NeuralNetwork"
    layers, names = _layers(old), old["activations"]
    fields = _regression(old, method) | {
        "LayerWeights": [layer[:-1].T for layer in layers],
        "LayerBiases": [layer[-1] for layer in layers],
        "Activations": names[0] if len(set(names)) == 1 else names,
    }
    return fields | {"own_convergence": old["report"]} if "report" in old else fields


def _linear(old: Fields) -> Fields:
    (layer,) = _layers(old)
    beta = layer[:-1] if layer.shape[1] > 1 else layer[:-1, 0]
    fields = _regression(old, "QuantileLinear") | {"Beta": beta, "Bias": layer[-1]}
    fields |= _picked(old, "Lambda", "Solver")
    return fields | {"FitInfo": old["report"]} if "report" in old else fields


def _partitioned(old: Fields) -> Fields:
    fields = _dataset(_checked(old["data"], "Dataset")) | _picked(old, "Partition", "Trained")
    return fields | _regression_template(old["CrossValidatedModel"], old["ModelParameters"])


def _nca(old: Fields, task: str) -> Fields:
    rows = _rows(_checked(old["data"], "Dataset"), has_classes=task == "classification")
    fields, options = _scaled_encoding(old) | rows, old["ModelParameters"]
    # NCA's defaults follow from the data, and that of IterationLimit also from the Solver.
    data = parts.read_dataset(map_records(fields, _frame))
    plain = cast("NcaTemplate", template_class(task, "NCA").of({}))
    limit = plain.replace(Solver=options["Solver"]).parameters(data)["IterationLimit"]
    fields |= _template(plain, options, {**plain.parameters(data), "IterationLimit": limit})
    fields["Lambda"] = options["Lambda"]
    return fields | _picked(old, "FeatureWeights", "FitInfo", "InitialLearningRate")


def _picked(old: Fields, *names: str) -> Fields:
    return {name: old[name] for name in names if name in old}


# The other classes have kept their fields.
_UPGRADES: dict[str, Callable[[Fields], Fields]] = {
    "Dataset": _dataset,
    "Encoding": _encoding,
    "cvpartition": lambda old: old | {"labels": None},
    "FeatureSelectionNCAClassification": lambda old: _nca(old, "classification"),
    "FeatureSelectionNCARegression": lambda old: _nca(old, "regression"),
    "CompactRegressionNeuralNetwork": _network,
    "CompactRegressionQuantileNeuralNetwork": _network,
    "CompactRegressionQuantileLinear": _linear,
    "RegressionNeuralNetwork": _network,
    "RegressionQuantileNeuralNetwork": _network,
    "RegressionQuantileLinear": _linear,
    "RegressionPartitionedModel": _partitioned,
    "RegressionPartitionedQuantileModel": _partitioned,
}
