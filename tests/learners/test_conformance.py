"""What every learner must do. A new fitc* or fitr* function joins by being exported."""

import copy
import functools
import pickle
import tracemalloc
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import mlcompat as ml

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Options that keep a learner's fits short, and further sets that take other paths through it.
QUICK = {
    "fitcensemble": {"NumLearningCycles": 5},
    "fitrensemble": {"NumLearningCycles": 5},
    "fitcnet": {"IterationLimit": 30},
    "fitrnet": {"IterationLimit": 30},
    "fitrqnet": {"IterationLimit": 30, "Quantiles": [0.25, 0.5]},
}
VARIANTS = {
    "fitcknn": [
        {"NumNeighbors": 4, "DistanceWeight": "inverse"},
        {"NumNeighbors": 5, "Standardize": True, "Distance": "cosine"},
    ],
    "fitcdiscr": [{"DiscrimType": "pseudoQuadratic"}, {"Gamma": 0.3, "Delta": 0.1}],
    "fitcecoc": [
        {"Learners": "knn"},
        {"Learners": ml.templateTree(MaxNumSplits=3)},
        {"Learners": ml.templateSVM(KernelScale="auto")},
    ],
    "fitcensemble": [{"Method": "Bag"}, {"Method": "Subspace", "NPredToSample": 2}],
    "fitrensemble": [{"Method": "Bag"}],
    "fitcnb": [{"DistributionNames": "kernel"}],
    "fitcsvm": [{"KernelFunction": "rbf", "KernelScale": "auto", "Standardize": True}],
    "fitrsvm": [{"KernelFunction": "rbf", "KernelScale": "auto", "Standardize": True}],
    "fitctree": [{"NumVariablesToSample": 2, "Surrogate": "on", "SplitCriterion": "deviance"}],
    "fitrtree": [{"NumVariablesToSample": 2, "Surrogate": "on"}],
    "fitrqlinear": [{"Standardize": True, "Quantiles": [0.2, 0.7]}],
}
# These take two classes only.
BINARY = {"fitcsvm"}
# These take no table that mixes numbers and categories.
NUMBERS_ONLY = {"fitcknn", "fitcdiscr"}
# Their defaults measure distances in the data's own units, so the scales of predictors matter.
BY_DISTANCE = {"fitcknn"}


class Case(NamedTuple):
    name: str
    options: dict

    @property
    def is_classifier(self):
        return self.name.startswith("fitc")

    def fit(self, X, Y, **more):
        ml.rng(1)
        return self.fit_on(X, Y, **more)

    def fit_on(self, X, Y, **more):
        """Fit from wherever the stream stands."""
        return getattr(ml, self.name)(X, Y, **self.options | more)

    def data(self, rows=60):
        source = np.random.default_rng(0)
        X = source.normal(size=(rows, 3))
        if not self.is_classifier:
            return X, X @ [2, -1, 0] + 0.3 * source.normal(size=rows)
        codes = source.permutation(np.arange(rows) % 7) % (2 if self.name in BINARY else 3)
        X[:, :2] += 2.5 * np.column_stack([codes == 1, codes == 2])
        return X, codes

    def outputs(self, model, X):
        return model.predict(X, nargout=2)[1] if self.is_classifier else model.predict(X)

    def out_of_fold(self, model):
        return model.kfoldPredict(nargout=2)[1] if self.is_classifier else model.kfoldPredict()


LEARNERS = [Case(name, QUICK.get(name, {})) for name in ml.__all__ if name[:4] in ("fitc", "fitr")]
CASES = LEARNERS + [
    Case(name, quick | more) for name, quick in LEARNERS for more in VARIANTS.get(name, [])
]


def over(cases, classifiers_only=False):
    chosen = [case for case in cases if case.is_classifier or not classifiers_only]
    return pytest.mark.parametrize("case", chosen, ids=[case.name for case in chosen])


assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-10)
assert_equal = np.testing.assert_array_equal


def as_table(X, y):
    return pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=y)


@over(CASES)
@pytest.mark.parametrize("split", [{"KFold": 3}, {"Holdout": 0.3}, {"Leaveout": True}], ids=str)
def test_folds_equal_the_loop_written_out(case, split):
    X, y = case.data(28 if "Leaveout" in split else 60)
    weights = 1 + np.arange(len(y)) % 3
    CVMdl = case.fit(X, y, Weights=weights, **split)
    after = ml.rand()

    ml.rng(1)
    partition = ml.cvpartition(y if case.is_classifier else len(y), **split)
    assert_equal(partition.test("all"), CVMdl.Partition.test("all"))
    shared = {"Prior": CVMdl.Prior, "ClassNames": CVMdl.ClassNames} if case.is_classifier else {}
    weights, outputs = CVMdl._data.weights, case.out_of_fold(CVMdl)
    for fold, trained in enumerate(CVMdl.Trained, 1):
        train, test = partition.training(fold), partition.test(fold)
        model = case.fit_on(X[train], y[train], Weights=weights[train], **shared)
        assert_equal(case.outputs(trained, X[test]), case.outputs(model, X[test]))
        assert_close(outputs[test], case.outputs(model, X[test]))
    assert ml.rand() == after
    assert np.isnan(outputs[~partition.test("all").reshape(len(y), -1).any(axis=1)]).all()


@over(CASES)
def test_crossval_equals_a_cross_validated_fit_and_its_loss_pools_the_rows(case):
    X, y = case.data()
    model, CVMdl = case.fit(X, y), case.fit(X, y, KFold=4)
    ml.rng(1)
    assert_equal(case.out_of_fold(ml.crossval(model, "KFold", 4)), case.out_of_fold(CVMdl))
    sizes = CVMdl.kfoldfun(lambda model, *parts: parts[-1].sum())
    assert_close(np.average(CVMdl.kfoldLoss(Mode="individual"), 0, sizes), CVMdl.kfoldLoss())
    assert_close(CVMdl.kfoldLoss(Folds=2), CVMdl.kfoldLoss(Mode="individual")[1])
    if case.is_classifier:
        assert_close(CVMdl.kfoldLoss(), np.mean(CVMdl.kfoldPredict() != y))
        assert_close(CVMdl.kfoldEdge(), CVMdl.kfoldMargin().mean())


@over(CASES)
def test_resubstitution_and_the_compact_model_agree_with_the_full_one(case):
    X, y = case.data()
    model = case.fit(X, y, Weights=1 + np.arange(len(y)) % 3)
    assert_equal(model.resubPredict(), model.predict(X))
    assert_close(model.resubLoss(), model.loss(model.X, model.Y, Weights=model.W))
    assert_equal(case.outputs(ml.compact(model), X), case.outputs(model, X))
    assert_equal(ml.loss(ml.compact(model), X, y), model.loss(X, y))
    assert hasattr(model.compact(), "X") == (case.name == "fitcknn")
    assert_close(model.W.sum(), 1)
    if case.is_classifier:
        assert_equal(model.resubMargin(), model.margin(X, y))
        assert_close(model.resubEdge(), model.edge(X, y, Weights=model.W))


@over(CASES, classifiers_only=True)
def test_a_fold_that_lacks_a_class_keeps_its_column(case):
    X, y = case.data()
    folds = np.where(y == 0, 1, 1 + np.arange(len(y)) % 3)
    CVMdl = case.fit(X, y, CVPartition=ml.cvpartition(CustomPartition=folds))
    labels, scores = CVMdl.kfoldPredict(nargout=2)
    assert scores.shape == (len(y), y.max() + 1) and not (labels[folds == 1] == 0).any()
    assert_equal(CVMdl.Trained[0].ClassNames, CVMdl.ClassNames)
    assert_close(case.outputs(CVMdl.Trained[0], X[folds == 1]), scores[folds == 1])
    assert np.mean(y == 0) <= CVMdl.kfoldLoss() + 1e-12 < 1


LABEL_TYPES = {
    "text": lambda y: np.array(["a", "bb", "c"])[y],
    "list": lambda y: [["a", "bb", "c"][code] for code in y],
    "floats": lambda y: 0.5 * y - 1,
    "bytes": lambda y: y.astype(np.uint8),
    "column": lambda y: y[:, None],
    "series": lambda y: pd.Series(np.array(["a", "bb", "c"])[y], dtype="string"),
    "categorical": lambda y: pd.Categorical.from_codes(y + 1, ["unused", "z", "y", "x"]),
}


@over(LEARNERS, classifiers_only=True)
@pytest.mark.parametrize("kind", [*LABEL_TYPES, "logical"])
def test_labels_come_back_in_their_own_type(case, kind):
    X, y = case.data()
    y, typed = (y % 2, lambda y: y > 0) if kind == "logical" else (y, LABEL_TYPES[kind])
    plain, model = case.fit(X, y), case.fit(X, typed(y))
    predicted, expected = model.predict(X), typed(plain.predict(X))
    assert_equal(np.asarray(predicted).tolist(), np.asarray(expected).tolist())
    if hasattr(expected, "dtype") and kind != "series":
        assert predicted.dtype == expected.dtype == model.ClassNames.dtype
    assert model.loss(X, typed(y)) == plain.loss(X, y)


@over(LEARNERS, classifiers_only=True)
def test_class_names_order_the_columns_and_choose_the_rows(case):
    X, y = Case("fitc", {}).data()
    model = case.fit(X, y, ClassNames=[2, 0])
    assert model.ClassNames.tolist() == [2, 0] and model.NumObservations == (y != 1).sum()
    assert_equal(model.RowsUsed, y != 1)
    labels, scores = model.predict(X[y != 1], nargout=2)
    assert_equal(labels, model.ClassNames[scores.argmax(axis=1)])
    assert np.mean(labels == y[y != 1]) > 0.8


@over(CASES)
def test_weights_count_only_by_their_ratios_and_zero_removes_a_row(case):
    X, y = case.data()
    weights = 1.0 + np.arange(len(y)) % 3
    expected = case.outputs(case.fit(X[5:], y[5:], Weights=weights[5:]), X)
    weights[:5] = 0
    model = case.fit(X, y, Weights=1024 * weights)
    assert_equal(case.outputs(model, X), expected)
    assert model.NumObservations == len(y) - 5


@over(LEARNERS)
def test_a_table_gives_what_its_matrix_gives(case):
    X, y = case.data()
    T, expected = as_table(X, y), case.fit(X, y)
    for model in case.fit(T, "y"), case.fit(T, "y ~ a + b + c"), case.fit(T.iloc[:, :3], T.y):
        assert_equal(case.outputs(model, T[["y", "c", "b", "a"]]), case.outputs(expected, X))
        assert_equal(model.loss(T, "y"), expected.loss(X, y))
        assert model.X.equals(T.iloc[:, :3]) and model.PredictorNames == ["a", "b", "c"]


@over([case for case in LEARNERS if case.name not in NUMBERS_ONLY])
def test_a_fold_knows_only_its_own_levels(case):
    X, y = case.data()
    T = as_table(X, y).assign(kind=["a rare one"] + ["u", "v", "w"] * 19 + ["v", None])
    partition = ml.cvpartition(CustomPartition=np.arange(len(y)) < 20)
    CVMdl, train = case.fit(T, "y", CVPartition=partition), partition.training()
    shared = {"Prior": CVMdl.Prior, "Weights": CVMdl.W[train]} if case.is_classifier else {}
    expected = case.outputs(case.fit(T[train], "y", **shared), T[~train])
    assert_close(case.out_of_fold(CVMdl)[~train], expected)


@over(CASES)
def test_missing_values_cost_only_their_own_rows(case):
    X, y = case.data()
    holes, gaps = X.copy(), y.astype(float)
    holes[3, 1] = gaps[4] = np.nan
    model = case.fit(holes, gaps)
    assert model.NumObservations == len(y) - 1 and np.isnan(model.X).sum() == 1
    assert np.isfinite(case.outputs(model, X)).all()
    assert len(model.predict(holes)) == len(y) and np.isfinite(model.loss(holes, gaps)).all()
    assert np.isfinite(model.crossval(KFold=3).kfoldLoss()).all()


@over(LEARNERS)
def test_an_empty_option_means_its_default(case):
    X, y = case.data()
    empties = dict.fromkeys(getattr(ml, case.name).parser.options.keys() - case.options.keys(), ())
    model = case.fit(X, y, **{name: [] for name in empties})
    assert_equal(case.outputs(model, X), case.outputs(case.fit(X, y), X))


@over(CASES)
def test_a_model_is_independent_of_its_data_and_of_its_copies(case):
    X, y = case.data()
    model = case.fit(given := X.copy(), y)
    before, twin = case.outputs(model, X), copy.copy(model)
    given[:] = 0
    name = "ScoreTransform" if case.is_classifier else "ResponseTransform"
    setattr(twin, name, lambda values: values + 1)
    assert_equal(case.outputs(twin, X), before + 1)
    assert_equal(case.outputs(model, X), before)
    assert getattr(twin.crossval(KFold=2), name) is getattr(twin, name)
    with pytest.raises(ml.OptionError, match=name):
        setattr(twin, name, "nonsense")
    with pytest.raises(AttributeError, match="read-only"):
        twin.NumObservations = 3
    with pytest.raises(AttributeError, match="copy"):
        setattr(model.crossval(KFold=2).Trained[0], name, "none")


@over(CASES, classifiers_only=True)
def test_an_assigned_prior_or_cost_acts_as_a_given_one_or_is_refused(case):
    X, y = case.data()
    model, count = case.fit(X, y), y.max() + 1
    model.predict(X)
    prior, cost = np.arange(1, count + 1), 1 - np.eye(count)
    cost[0, 1] = 9
    try:
        model.Prior = prior
    except AttributeError as error:
        assert "pass Prior to the fit function" in str(error)
        return
    model.Cost[0, 1] = 9
    expected = case.fit(X, y, Prior=prior, Cost=cost)
    assert_close(model.Prior, prior / prior.sum())
    assert_close(model.W, expected.W)
    losses = [(ml.rng(2), each.crossval(KFold=3).kfoldLoss())[1] for each in (model, expected)]
    assert_close(*losses)
    if not case.options.get("Standardize"):  # Mu and Sigma stay those of the fit.
        assert_close(case.outputs(model, X), case.outputs(expected, X))
        assert_equal(model.predict(X), expected.predict(X))


@over(CASES)
def test_models_pickle_and_save(case, tmp_path):
    X, y = case.data()
    T = as_table(X, LABEL_TYPES["categorical"](y) if case.is_classifier else y)
    model = case.fit(T, "y", Weights=1 + np.arange(len(y)) % 3)
    before = {"full": model, "compact": model.compact(), "folds": model.crossval(KFold=3)}
    ml.save(tmp_path / "models.mat", before)
    for after in ml.load(tmp_path / "models.mat"), pickle.loads(pickle.dumps(before)):
        for name in before:
            assert type(after[name]) is type(before[name])
            assert repr(after[name]) == repr(before[name])
        assert_equal(case.outputs(after["compact"], T), case.outputs(model, T))
        assert list(after["full"].predict(T).ravel()) == list(model.predict(T).ravel())
        assert_equal(case.out_of_fold(after["folds"]), case.out_of_fold(before["folds"]))
        again = [
            (ml.rng(2), each.crossval(KFold=2).kfoldLoss())[1] for each in (model, after["full"])
        ]
        assert_equal(*again)


@over(CASES)
def test_bits_do_not_depend_on_the_thread_count(case, threads):
    X, y = case.data(1500)
    X, results = np.hstack([X, np.sin(X @ np.arange(60).reshape(3, 20))]), set()
    for count in (1, 3):
        threads(count)
        model = case.fit(X, y)
        outputs = case.outputs(model, X), case.out_of_fold(model.crossval(KFold=3)), ml.rand()
        results.add(b"".join(np.asarray(each).tobytes() for each in outputs))
    assert len(results) == 1


@over([case for case in CASES if case.name in ("fitcknn", "fitcdiscr", "fitcnb")])
def test_leave_one_out_keeps_nothing_of_size_n_by_n(case):
    X, y = case.data(800)
    case.fit(X, y, Leaveout=True).kfoldLoss()  # Compiling takes memory too.
    tracemalloc.start()
    try:
        case.fit(X, y, Leaveout=True).kfoldLoss()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4 * len(y) ** 2


@over(LEARNERS)
def test_bad_input_is_named(case):
    X, y = case.data()
    model, huge = case.fit(X, y), np.where(X.max() == X, np.inf, X)
    calls = {
        "rows but Y has": lambda: case.fit(X, y[1:]),
        "finite": lambda: case.fit(huge, y),
        "X holds inf": lambda: model.predict(huge),
        "3 predictors": lambda: model.predict(X[:, :2]),
        "Weights": lambda: case.fit(X, y, Weights=-np.ones(len(y))),
        "KFold and Holdout": lambda: case.fit(X, y, KFold=2, Holdout=0.5),
        "no option 'Banana'": lambda: case.fit(X, y, Banana=1),
    }
    if case.is_classifier:
        calls |= {
            "label '7'": lambda: model.loss(X, np.where(y == 0, 7, y)),
            "Cost must be": lambda: case.fit(X, y, Cost=np.ones((5, 5))),
            "Prior must have": lambda: case.fit(X, y, Prior=np.ones(5)),
            "among the ClassNames": lambda: case.fit(X, y, ClassNames=[8, 9]),
        }
        if case.name not in BINARY | {"fitctree"}:
            calls["one class"] = lambda: case.fit(X, 0 * y)
    for cause, call in calls.items():
        with pytest.raises(ValueError, match=cause):
            call()


@over(LEARNERS)
@pytest.mark.parametrize("units", ["tiny", "huge", "far from zero", "with a date"])
def test_no_default_fit_is_useless_on_badly_scaled_data(case, units):
    X, y = case.data(400)
    scaled = {
        "tiny": 1e-7 * X,
        "huge": 1e7 * X,
        "far from zero": X + 1e6,
        "with a date": np.column_stack([X[:, :2], 1.6e9 + 3e7 * X[:, 2]]),
    }[units]
    if units == "with a date" and case.name in BY_DISTANCE:
        case = Case(case.name, {"Standardize": True})
    else:
        case = Case(case.name, {})
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        loss = case.fit(scaled[:300], y[:300]).loss(scaled[300:], y[300:])
    sound = case.fit(X[:300], y[:300]).loss(X[300:], y[300:])
    assert loss < sound + 0.1 if case.is_classifier else loss < 1.5 * sound
