"""Every public function beside its nearest peer, small and large, through each kind of input.

A row shows the kind of input on which we compare worst.
"""

import contextlib
import io
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from scipy import special, stats
from scipy.spatial.distance import cdist
from sklearn import metrics, model_selection
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, QuantileRegressor
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data, regression_data

KINDS = {
    "array": np.asarray,
    "DataFrame": lambda X: pd.DataFrame(X).add_prefix("v"),
    "float32": lambda X: X.astype(np.float32),
    "Fortran": np.asfortranarray,
}
LEVELS = np.array([0.1, 0.5, 0.9])
ESTIMATORS = {
    "knnc": lambda: KNeighborsClassifier(1),
    "svmc": lambda: SVC(C=3, gamma="auto"),
    "qc": QuadraticDiscriminantAnalysis,
    "nbc": GaussianNB,
    "lsec": LinearRegression,
}


def doubles(X):
    """Peers must compute in float64 too."""
    return np.asarray(X, float)


def statistics(X, y, labels):
    vector, legacy = doubles(X)[:, 0].copy(), np.random.RandomState(0)
    for name, level, peer in (("quantile", 1, np.quantile), ("prctile", 100, np.percentile)):
        yield (
            name,
            lambda name=name, level=level: getattr(ml, name)(X, LEVELS * level),
            ("NumPy", lambda p=peer, level=level: p(doubles(X), LEVELS * level, 0, method="hazen")),
        )
    yield "zscore", lambda: ml.zscore(X), ("SciPy", lambda: stats.zscore(doubles(X), ddof=1))
    yield "maxk", lambda: ml.maxk(X, 5), ("NumPy", lambda: np.argsort(-doubles(X), 0, "stable")[:5])
    yield "mink", lambda: ml.mink(vector, 5), ("NumPy", lambda: vector.argsort(kind="stable")[:5])
    yield "grp2idx", lambda: ml.grp2idx(labels), ("pandas", lambda: pd.factorize(labels, sort=True))
    pair = labels, labels[::-1]
    peer = "scikit-learn", lambda: metrics.confusion_matrix(*pair)
    yield "confusionmat", lambda: ml.confusionmat(*pair), peer
    shape, n = X.shape, len(X)
    yield "rand", lambda: ml.rand(*shape), ("NumPy", lambda: legacy.random_sample(shape))
    yield "randn", lambda: ml.randn(*shape), ("NumPy", lambda: legacy.standard_normal(shape))
    yield "randi", lambda: ml.randi(9, *shape), ("NumPy", lambda: legacy.randint(1, 10, shape))
    yield "randperm", lambda: ml.randperm(n), ("NumPy", lambda: legacy.permutation(n))
    peer = "NumPy", lambda: legacy.choice(n, n // 10, replace=False)
    yield "randsample", lambda: ml.randsample(n, n // 10), peer
    yield "rng", lambda: ml.rng(1), ("NumPy", lambda: (legacy.get_state(), legacy.seed(1)))
    folds = model_selection.StratifiedKFold(5, shuffle=True)

    def masks():
        c = ml.cvpartition(labels, KFold=5)
        return [(ml.training(c, fold), ml.test(c, fold)) for fold in range(1, 6)]

    yield "cvpartition, training, test", masks, ("scikit-learn", lambda: [*folds.split(X, labels)])


def forward(model, X):
    (first, second), (inner, outer) = model.LayerWeights, model.LayerBiases
    return lambda: np.maximum(doubles(X) @ first.T + inner, 0) @ second.T + outer


def pinball(y, predictions):
    errors = y[:, None] - predictions
    return (errors * (LEVELS - (errors < 0))).mean(axis=0)


def predictions(X, y, labels):
    few = {"Quantiles": LEVELS, "IterationLimit": 5}
    network, linear = ml.fitrqnet(X, y, **few), ml.fitrqlinear(X, y, **few)
    mean, beta, bias = ml.fitrnet(X, y, IterationLimit=5), linear.Beta, linear.Bias
    for name, model, peer, loss in (
        ("fitrqnet", network, forward(network, X), pinball),
        ("fitrqlinear", linear, lambda: doubles(X) @ beta + bias, pinball),
        ("fitrnet", mean, forward(mean, X), lambda y, fit: np.square(y - fit[:, 0]).mean()),
    ):
        yield f"predict, {name}", lambda m=model: ml.predict(m, X), ("NumPy", peer)
        peer_loss = "NumPy", lambda peer=peer, loss=loss: loss(y, peer())
        yield f"loss, {name}", lambda m=model: ml.loss(m, X, y), peer_loss


def files(X, y, labels):
    with tempfile.TemporaryDirectory() as folder:
        path, variables = Path(folder) / "data.mat", {"X": doubles(X), "y": y}
        peer = "SciPy", lambda: scipy.io.savemat(path, variables, do_compression=True)
        yield "save", lambda: ml.save(path, variables), peer
        peer = "SciPy", lambda: scipy.io.loadmat(path, mat_dtype=True, simplify_cells=True)
        yield "load", lambda: ml.load(path), peer
    pair = doubles(X), doubles(X) * (1 + 1e-12)
    peer = "NumPy", lambda: np.testing.assert_allclose(*pair)
    yield "sidebyside", lambda: ml.sidebyside(*({"X": each} for each in pair)), peer


def neighbourhoods(X, y, labels):
    def chances():
        return special.softmax(-cdist(doubles(X), doubles(X), "cityblock"), axis=1)

    regression = ml.fsrnca(X, y, FitMethod="none")
    classes, votes = ml.fscnca(X, labels, FitMethod="none"), np.eye(4)[labels]
    yield "predict, fsrnca", lambda: regression.predict(X), ("SciPy", lambda: chances() @ y)
    peer = "SciPy", lambda: np.square(chances() @ y - y).mean()
    yield "loss, fsrnca", lambda: regression.loss(X, y), peer
    peer = "SciPy", lambda: (chances() @ votes).argmax(axis=1)
    yield "predict, fscnca", lambda: classes.predict(X), peer
    yield "loss, fscnca", lambda: classes.loss(X, labels), ("SciPy", lambda: peer[1]() != labels)
    yield "fsrnca", lambda: ml.fsrnca(X, y), None
    yield "fscnca", lambda: ml.fscnca(X, labels), None
    yield "refit", lambda: ml.refit(regression, FitMethod="exact"), None
    yield "selectFeatures", lambda: ml.selectFeatures(regression), None


def regressions(X, y, labels):
    network = MLPRegressor(hidden_layer_sizes=[10], solver="lbfgs", max_iter=100, tol=0)
    peer = "scikit-learn", lambda: network.fit(doubles(X), y)
    yield "fitrnet", lambda: ml.fitrnet(X, y, IterationLimit=100), peer
    yield "fitrqnet", lambda: ml.fitrqnet(X, y, IterationLimit=100), peer
    peer = "scikit-learn", lambda: QuantileRegressor(alpha=0).fit(doubles(X), y)
    yield "fitrqlinear", lambda: ml.fitrqlinear(X, y), peer
    model = ml.fitrnet(X, y, IterationLimit=100)
    peer = "scikit-learn", lambda: model_selection.cross_val_score(network, doubles(X), y)
    yield "crossval and kfoldLoss", lambda: ml.kfoldLoss(ml.crossval(model, KFold=5)), peer
    folded = model.crossval(KFold=5)
    yield "kfoldPredict", lambda: ml.kfoldPredict(folded), None
    yield "kfoldfun", lambda: ml.kfoldfun(folded, lambda *fold: 0), None
    yield "compact", lambda: ml.compact(model), None

    def predict(Xtrain, ytrain, Xtest):
        return LinearRegression().fit(Xtrain, ytrain).predict(Xtest)

    def error(Xtrain, ytrain, Xtest, ytest):
        return np.square(predict(Xtrain, ytrain, Xtest) - ytest).sum()

    peer = "scikit-learn", lambda: model_selection.cross_val_score(LinearRegression(), X, y)
    yield "crossval, a function", lambda: ml.crossval("mse", X, y, Predfun=predict, KFold=5), peer
    selector = SequentialFeatureSelector(LinearRegression(), n_features_to_select=2)
    peer = "scikit-learn", lambda: selector.fit(X, y)
    yield "sequentialfs", lambda: ml.sequentialfs(error, X, y, CV=5, NFeatures=2), peer


def classifiers(X, y, labels):
    DS = {"input": X.T, "output": labels}

    def mixtures():
        shape = {"n_components": 2, "covariance_type": "diag", "tol": 1e-15}
        return [GaussianMixture(**shape).fit(doubles(X)[labels == each]) for each in (1, 2, 3)]

    for name in (*ESTIMATORS, "gmmc"):
        make = ESTIMATORS.get(name)
        fit = (lambda make=make: make().fit(doubles(X), labels)) if make else mixtures
        yield f"{name}Train", lambda n=name: ml.classifierTrain(n, DS), ("scikit-learn", fit)
        model, theirs = ml.classifierTrain(name, DS), fit()
        yield (
            f"{name}Eval",
            lambda name=name, model=model: ml.classifierEval(name, DS["input"], model),
            (
                "scikit-learn",
                lambda make=make, fitted=theirs: (
                    fitted.predict(doubles(X)) if make else [x.score_samples(X) for x in fitted]
                ),
            ),
        )
    for name, ours, k in (("knncLoo", ml.knncLoo, 1), ("knncLooWrtK", ml.knncLooWrtK, 15)):
        peer = "scikit-learn", lambda k=k: NearestNeighbors(n_neighbors=k).fit(X).kneighbors()
        yield name, lambda ours=ours: ours(DS), peer
    quadratic = QuadraticDiscriminantAnalysis()
    peer = "scikit-learn", lambda: model_selection.cross_val_score(quadratic, X, labels, cv=10)
    yield "perfCv", lambda: ml.perfCv(DS), peer
    yield "perfLoo", lambda: ml.perfLoo(DS), None
    peer = "SciPy", lambda: stats.zscore(doubles(X), ddof=1)
    yield "inputNormalize", lambda: ml.inputNormalize(DS["input"]), peer
    peer = "NumPy", lambda: np.unique(labels, return_counts=True)
    yield "dsClassSize", lambda: ml.dsClassSize(DS), peer
    yield "designSet", lambda: ml.designSet(X, labels), None
    yield "prData", lambda: ml.prData("wine"), None


GROUPS = {
    statistics: [(137, 7), (90001, 13)],
    predictions: [(137, 7), (90001, 13)],
    files: [(137, 7), (90001, 13)],
    neighbourhoods: [(137, 7), (2503, 19)],
    regressions: [(137, 7), (2503, 19)],
    classifiers: [(137, 7), (6007, 11)],
}


def measured(group, shape):
    X, labels = class_data(*shape)
    y, rows = regression_data(*shape)[1] + X[:, 0], {}
    for kind, convert in KINDS.items():
        for name, ours, peer in group(convert(X), y, labels):
            theirs = (peer[0], best_time(peer[1], 0.05)) if peer else ()
            title = f"`{name}`, {shape[0]}×{shape[1]}, {kind}"
            rows.setdefault(name, []).append(Row(title, best_time(ours, 0.05), *theirs))
    return [min(each, key=lambda row: (row.peer or 1) / row.ours) for each in rows.values()]


def rows():
    for group, shapes in GROUPS.items():
        for shape in shapes:
            with (
                warnings.catch_warnings(action="ignore"),
                contextlib.redirect_stdout(io.StringIO()),
            ):
                found = measured(group, shape)
            yield from found
