"""What the objects in the wide fixture of format 1 are, and how their behaviour is observed.

Release 0.1.0 ran this file once, to write version_1_wide.mat and version_1_wide.json.gz. Both are
evidence of what users have on disk, so they are never written again.
"""

import gzip
import json
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

import mlcompat as ml

OBJECTS = Path(__file__).with_name("version_1_wide.mat")
OBSERVATIONS = Path(__file__).with_name("version_1_wide.json.gz")
_LOWER_CASE_PROPERTIES = (
    *("tf", "history", "mask", "names", "bestSelectedInput", "bestRecogRate"),
    *("allSelectedInput", "allRecogRate", "elapsedTime", "classifier", "inputName"),
)


def objects():
    """A name that ends in _table was fitted to T, in _levels to L, and any other to X."""
    ml.rng(11)
    X, w = ml.rand(30, 3), 0.5 + ml.rand(30, 1)[:, 0]
    y = 2 * X[:, 0] - X[:, 2] + 0.1 * ml.randn(30, 1)[:, 0]
    grade = pd.Categorical.from_codes(np.digitize(y, [0, 0.8]), ["low", "mid", "high", "unused"])
    T = pd.DataFrame(X, 3 * np.arange(30), ["größe $", "b", "c"]).assign(
        kind=["u", "v", "w", "u", None] * 6,
        size=pd.Categorical(["s", "m", "l"] * 10, ["s", "m", "l"], ordered=True),
        flag=X[:, 1] > 0.5,
        grade=grade,
        w=w,
        y=y,
    )
    L = np.column_stack([X, np.arange(30) % 3])
    holes, gaps = X.copy(), y.copy()
    holes[4, 1] = gaps[7] = np.nan
    labels = np.array(["b", "a", "c"])[grade.codes]
    short, formula = {"IterationLimit": 4}, "y ~ b + c + kind + size + flag"
    mean = ml.fitrnet(holes, gaps, Weights=w, Standardize=True, LayerSizes=[3, 2], **short)
    network = ml.fitrqnet(T, formula, Weights="w", Quantiles=[0.2, 0.8], Lambda=0.01, **short)
    linear = ml.fitrqlinear(X, y[:, None], Quantiles=[0.25, 0.5], Weights=w, Standardize=True)
    iris, quiet = ml.prData("iris"), {"plotOpt": 0, "Verbose": 0}
    return {
        **{"X": X, "y": y, "T": T, "L": L, "grade": grade},
        "nca": ml.fsrnca(holes, gaps, Weights=w, Lambda=0.01, Standardize=True),
        "nca_column": ml.fsrnca(X, y[:, None], LossFunction="epsiloninsensitive", LengthScale=2),
        "nca_unfitted": ml.fsrnca(X, y, FitMethod="none", InitialFeatureWeights=[1, 2, 3]),
        "nca_sgd": ml.fsrnca(X, y, Solver="sgd", InitialLearningRate=2, PassLimit=2),
        "nca_tuned": ml.fsrnca(X, y, Solver="minibatch-lbfgs", NumTuningIterations=3),
        "nca_average": ml.fsrnca(X, y, FitMethod="average", NumPartitions=2),
        "nca_table": ml.fsrnca(T, formula, Weights="w"),
        "nca_levels": ml.fsrnca(L, y, CategoricalPredictors=4, PredictorNames=list("abcd")),
        "classes_text": ml.fscnca(X, labels, Weights=w, Prior="uniform"),
        "classes_logical": ml.fscnca(X, (y > 0.5)[:, None]),
        "classes_numbers": ml.fscnca(
            X, 2.0 * (y > 0.5) - 1, Prior={"ClassNames": [1, -1], "ClassProbs": [0.3, 0.7]}
        ),
        "classes_categorical": ml.fscnca(X, grade),
        "classes_table": ml.fscnca(T, "grade ~ b + c + kind", Weights="w"),
        "search": ml.ncaLambdaSearch(X, y, Lambda=[0.01, 0.1], KFold=2, Weights=w),
        "search_classes": ml.ncaLambdaSearch(X, labels, Lambda=[0.01, 0.1], KFold=2),
        "mean": mean,
        "mean_compact": mean.compact(),
        "part_data": mean.data,
        "part_encoding": network.encoding,
        "mean_validated": ml.fitrnet(
            X, y[:, None], ValidationData=(X[:9], y[:9], w[:9]), StoreHistory=True, **short
        ),
        "mean_table": ml.fitrnet(T, formula, ValidationData=T, Activations="tanh", **short),
        "mean_levels": ml.fitrnet(L, y, CategoricalPredictors=[4], ResponseName="r", **short),
        "network_table": network,
        "network_compact_table": network.compact(),
        "network_he": ml.fitrqnet(
            X,
            y,
            LayerSizes=[2, 2],
            Activations=["sigmoid", "none"],
            LayerWeightsInitializer="he",
            LayerBiasesInitializer="ones",
            **short,
        ),
        "linear": linear,
        "linear_compact": linear.compact(),
        "linear_started": ml.fitrqlinear(X, y, Beta=[1, 0, 0], FitBias=False, Solver="lbfgs"),
        "linear_table": ml.fitrqlinear(T, formula, Lambda=0.1),
        "folds_mean": ml.fitrnet(holes, gaps, Weights=w, KFold=3, **short),
        "folds_holdout": ml.fitrnet(X, y[:, None], Holdout=0.3, **short),
        "folds_network": ml.fitrqnet(T, formula, Quantiles=[0.1, 0.9], KFold=2, **short),
        "folds_leaveout": ml.fitrqlinear(X[:6], y[:6], Leaveout=True),
        "folds_given": ml.fitrqlinear(X, gaps, CVPartition=ml.cvpartition(30, KFold=2)),
        "kfold": ml.cvpartition(30, KFold=4),
        "holdout": ml.cvpartition(30, Holdout=0.2),
        "holdout_count": ml.cvpartition(30, Holdout=7),
        "leaveout": ml.cvpartition(5, "Leaveout"),
        "resubstitution": ml.cvpartition(5, "Resubstitution"),
        "stratified": ml.cvpartition(grade, KFold=3),
        "stratified_holdout": ml.cvpartition(labels, Holdout=0.3),
        "unstratified": ml.cvpartition(labels, KFold=3, Stratify=False),
        "unlabelled": ml.cvpartition(T.kind, KFold=3),
        "grouped": ml.cvpartition(30, KFold=3, GroupingVariables=np.arange(30) // 4),
        "custom": ml.cvpartition(CustomPartition=np.arange(30) % 3 + 1),
        "custom_holdout": ml.cvpartition(CustomPartition=y > 0.5),
        "sequential_inputs": ml.inputSelectSequential(iris, 3, "qc", **quiet),
        "exhaustive_inputs": ml.inputSelectExhaustive(iris, 2, **quiet),
        "forward": ml.sequentialfs(lambda X: abs(X.sum() - 30), X, CV="none"),
        "backward": ml.sequentialfs(
            lambda A, B: B.to_numpy().sum(), T[["b", "c"]], CV=2, Direction="backward"
        ),
    }


def plain(value):
    """Turn a value into what JSON holds, keeping its shape and the kind of its elements."""
    if isinstance(value, pd.DataFrame):
        columns = {str(name): plain(column.array) for name, column in value.items()}
        return {"index": value.index.tolist(), "columns": columns}
    if isinstance(value, pd.Categorical):
        return {"categories": value.categories.tolist(), "codes": value.codes.tolist()}
    if isinstance(value, Mapping):
        return {name: plain(value[name]) for name in value}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return [None if np.all(pd.isna(each)) else plain(each) for each in value]
    if isinstance(value, np.ndarray):
        return {"shape": list(value.shape), "values": plain(value.ravel().tolist())}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    return {"class": type(value).__name__} | {
        name: plain(getattr(value, name))
        for name in dir(value)
        if name[0].isupper() or name in _LOWER_CASE_PROPERTIES
    }


def actions(name, d):
    """Name each thing that a user can do with one stored object."""
    value = d[name]
    X = d["T"] if name.endswith("_table") else d["L"] if name.endswith("_levels") else d["X"]
    Y = None if name.endswith("_table") else value.Y if name.startswith("classes") else d["y"]
    possible = {
        "predict": lambda: value.predict(X),
        "loss": lambda: value.loss(X, Y),
        "refit": lambda: value.refit(Lambda=0.05).FeatureWeights,
        "selectFeatures": lambda: value.selectFeatures(nargout=3),
        "crossval": lambda: value.crossval(KFold=2).kfoldLoss(),
        "compact": lambda: (value.compact(), value.compact().predict(X)),
        "kfoldLoss": lambda: (value.kfoldLoss(), value.kfoldLoss(Mode="individual")),
        "kfoldPredict": lambda: value.kfoldPredict(),
        "kfoldfun": lambda: value.kfoldfun(lambda model, *parts: parts[-1].sum()),
        "test": lambda: value.test("all"),
        "training": lambda: value.training("all"),
        "repartition": lambda: None if value.IsCustom else value.repartition().test("all"),
    }
    always = {"properties": lambda: value, "display": lambda: repr(value)}
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Categorical) or name.startswith("part_"):
        return {"properties": always["properties"]}
    return always | {method: possible[method] for method in possible if hasattr(value, method)}


def observed(action):
    ml.rng(5)
    with warnings.catch_warnings(action="ignore"):
        return plain(action())


def recorded():
    return json.loads(gzip.decompress(OBSERVATIONS.read_bytes()))


if __name__ == "__main__":
    stored = objects()
    assert not OBJECTS.exists() and ml.save(OBJECTS, stored) is None
    seen = {
        name: {title: observed(action) for title, action in actions(name, stored).items()}
        for name in stored
    }
    OBSERVATIONS.write_bytes(gzip.compress(json.dumps(seen).encode(), mtime=0))
