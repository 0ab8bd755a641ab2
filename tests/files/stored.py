"""One of each kind of object that ``save`` stores, and what each must still do when loaded.

``python -m tests.files.stored FILE`` writes the fixture for a new format version.
"""

import sys

import numpy as np
import pandas as pd

import mlcompat as ml

CLASSIFIERS = ("knnc", "svmc", "qc", "nbc", "gmmc", "lsec")


def objects():
    ml.rng(3)
    X, iris = ml.rand(24, 3), ml.prData("iris")
    y = X[:, 0] + 0.1 * ml.randn(24, 1)[:, 0]
    T = pd.DataFrame(X, 2 * np.arange(24), ["größe $", "b", "c"]).assign(
        kind=["u", "v", None] * 8,
        size=pd.Categorical(["s", "l"] * 12, ["s", "l"], ordered=True),
        flag=X[:, 1] > 0.5,
        y=y,
    )
    short = {"IterationLimit": 5}
    return {
        "X": X,
        "T": T,
        "nca": ml.fsrnca(X, y[:, None], Standardize=True),
        "nca_table": ml.fsrnca(T, "y", Solver="sgd", FitMethod="average", NumPartitions=2),
        "nca_text": ml.fscnca(X, np.where(y > 0.5, "high", "low"), Prior="uniform"),
        "nca_categories_table": ml.fscnca(T, "size"),
        "search": ml.ncaLambdaSearch(X, y, Lambda=[0.01, 0.1], KFold=2),
        "network": ml.fitrqnet(X, y, Quantiles=[0.1, 0.9], LayerSizes=[3, 2], **short),
        "compact_table": ml.fitrqnet(T, "y", Standardize=True, **short).compact(),
        "mean": ml.fitrnet(X, y, ValidationData=(X, y), StoreHistory=True, **short),
        "linear": ml.fitrqlinear(X, y[:, None]),
        "folds": ml.fitrqlinear(T, "y ~ b + kind", Quantiles=[0.2, 0.8], KFold=3),
        "mean_folds": ml.fitrnet(X, y, Holdout=0.25, **short),
        "partition": ml.cvpartition(T.kind, KFold=4),
        "selection": ml.inputSelectSequential(iris, plotOpt=0, Verbose=0),
        "sequential": ml.sequentialfs(lambda X: abs(X.sum() - 20), X, CV="none"),
        **{name: ml.classifierTrain(name, iris) for name in CLASSIFIERS},
    }


def behaviour(d):
    """Use every object through its public face."""
    results = {"search": d["search"].Model.predict(d["X"]), "partition": d["partition"].test("all")}
    for name, value in d.items():
        if hasattr(value, "predict"):
            predictions = value.predict(d["T" if name.endswith("table") else "X"])
            results[name] = np.asarray(predictions).tolist()
        elif hasattr(value, "kfoldLoss"):
            results[name] = np.append(value.kfoldLoss(), value.kfoldPredict())
        elif hasattr(value, "names"):
            results[name] = {"mask": value.mask, "names": value.names}
        elif name in CLASSIFIERS:
            classes, scores = ml.classifierEval(name, ml.prData("iris"), value, nargout=2)
            results[name] = np.append(classes, scores)
    return results


if __name__ == "__main__":
    stored = objects()
    ml.save(sys.argv[1], stored, expected=behaviour(stored))
