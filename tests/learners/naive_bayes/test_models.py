"""The distributions against scikit-learn, SciPy and a naive twin; folds; scales; bad input."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats
from sklearn import naive_bayes

import mlcompat as ml
from tests.learners.naive_bayes import naive

assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-12)
MIXED = ["normal", "kernel", "mvmn", "normal"]
KERNEL = {"DistributionNames": "kernel"}


def sample(rows=90, holes=0.0):
    """Positive predictors, of which the third has few levels."""
    source = np.random.default_rng(rows)
    y = source.permutation(rows) % 3
    X = source.uniform(1, 5, (rows, 4)) + y[:, None] * [1, 0.5, 0.7, 0]
    X[:, 2] = X[:, 2].round()
    X[source.random(X.shape) < holes] = np.nan
    return X, y, source.uniform(0.5, 2, rows)


def scores(model, X):
    return model.predict(X, nargout=2)[1]


def test_normal_distributions_agree_with_scikit_learn():
    X, y, _ = sample()
    peer, Mdl = naive_bayes.GaussianNB(var_smoothing=0).fit(X, y), ml.fitcnb(X, y)
    peer.var_ *= 30 / 29
    assert_close(Mdl.DistributionParameters, np.dstack([peer.theta_, np.sqrt(peer.var_)]))
    assert_close(scores(Mdl, X), peer.predict_proba(X))
    assert_close(Mdl.logp(X), special.logsumexp(peer.predict_joint_log_proba(X), axis=1))


@pytest.mark.parametrize(("name", "kind"), [("mn", "MultinomialNB"), ("mvmn", "CategoricalNB")])
def test_multinomials_agree_with_scikit_learn(name, kind):
    source = np.random.default_rng(0)
    X, y, weights = source.integers(0, 4, (220, 11)), np.arange(220) % 11, source.random(220)
    peer = getattr(naive_bayes, kind)(fit_prior=False)
    peer.fit(X, y, 20 * weights / np.bincount(y, weights)[y])
    Mdl = ml.fitcnb(X, y, DistributionNames=name, Weights=weights, Prior="uniform")
    assert_close(scores(Mdl, X), peer.predict_proba(X))


def test_a_kernel_density_agrees_with_scipy():
    X, y, weights = sample()
    x, own = X[:, 0], y == 1
    peer = stats.gaussian_kde(x[own], weights=weights[own])
    Mdl = ml.fitcnb(x, y, Weights=weights, Width=peer.covariance.item() ** 0.5, **KERNEL)
    Mdl.Prior = [0, 1, 0]
    assert_close(Mdl.logp(x), peer.logpdf(x))


@pytest.mark.parametrize("kernel", naive.KERNELS)
@pytest.mark.parametrize("support", ["unbounded", "positive", (0.5, 8)])
def test_every_kernel_and_support_agrees_with_the_twin_and_is_a_density(kernel, support):
    X, y, weights = sample(holes=0.1)
    options = {"Kernel": kernel, "Support": support, "Weights": weights}
    Mdl, queries = ml.fitcnb(X, y, DistributionNames=MIXED, **options), sample(50, 0.2)[0]
    queries[0, 2] = 2.5
    expected = naive.log_scores(X, y, weights, queries, MIXED, kernel=kernel, support=support)
    assert_close(scores(Mdl, queries), special.softmax(expected, axis=1))
    assert_close(Mdl.logp(queries), special.logsumexp(expected, axis=1))
    grid = np.linspace(-5, 20, 20001)
    density = np.exp(ml.fitcnb(X[:, 1], y, **KERNEL, **options).logp(grid))
    assert integrate.trapezoid(density, grid) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("count", [300, 301])
def test_the_normal_kernel_is_cut_off_in_a_large_batch(count):
    X, y, weights = sample(300)
    queries = np.linspace(-9, 16, count)[:, None] + np.zeros(4)
    expected = naive.log_evidence(X, y, weights, queries, ["kernel"] * 4)
    assert_close(ml.fitcnb(X, y, Weights=weights, **KERNEL).logp(queries), expected, rtol=1e-12)


def test_a_row_of_density_zero_or_without_values_gets_the_prior():
    X, y, _ = sample()
    rows = np.outer([1e3, -1, np.nan], np.ones(4))
    for options in {"Width": 0.01}, {"Kernel": "box", "Width": 0.5}, {"Support": [0, 9]}:
        Mdl = ml.fitcnb(X, y, Prior=[2, 5, 3], **KERNEL, **options)
        assert_close(scores(Mdl, rows), [[0.2, 0.5, 0.3]] * 3)
        assert_close(Mdl.logp(rows), [-np.inf, -np.inf, 0])
    barely = ml.fitcnb([0, 0, -5, -5], [1, 1, 2, 2], **KERNEL)
    assert_close(scores(barely, [38.2]), [[1, 0]])


def test_widths_when_most_or_all_values_are_equal():
    X, y = np.array([[1, 1, 1, 4, 2, 3, 5, 9], [7] * 8]).T, np.repeat([0, 1], 4)
    expected = [[3 * 3**-0.2, 1], [1.5 / 0.6745 * 3**-0.2, 1]]
    assert_close(ml.fitcnb(X, y, **KERNEL).Width, expected)


@pytest.mark.parametrize("shape", [(), (4,), (1, 4), (3,), (3, 1), (3, 4)])
def test_width_takes_every_shape(shape):
    X, y, _ = sample()
    given = 1 + np.arange(np.prod(shape)).reshape(shape)
    given = np.where(given == 2, np.nan, given)
    spread = given[:, None] if shape == (3,) else given
    expected = np.where(np.isnan(spread), ml.fitcnb(X, y, **KERNEL).Width, spread)
    np.testing.assert_array_equal(ml.fitcnb(X, y, Width=given, **KERNEL).Width, expected)


def test_standardize_scales_only_kernel_predictors_and_matters_only_for_given_widths():
    X, y, _ = sample(holes=0.05)
    fit = functools.partial(ml.fitcnb, Y=y, DistributionNames=MIXED)
    Mdl, mean, deviation = fit(X, Standardize=True), np.nanmean(X[:, 1]), np.nanstd(X[:, 1], ddof=1)
    assert_close([Mdl.Mu, Mdl.Sigma], [[0, mean, 0, 0], [1, deviation, 1, 1]])
    assert_close(scores(Mdl, X), scores(fit(X), X))
    assert_close(scores(fit(X, Standardize=True, Width=1), X), scores(fit(X, Width=deviation), X))
    bounded = [scores(fit(X, Standardize=flag, Support="positive"), X) for flag in (0, 1)]
    assert_close(*bounded)


def test_properties_and_display_of_a_mixed_table():
    X, y, _ = sample()
    T = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": np.where(X[:, 2] > 3, "u", "t"), "y": y})
    Mdl = ml.fitcnb(T, "y", **KERNEL, Kernel=["Box", [], []], Support=["pos", [0, 9], []])
    assert Mdl.DistributionNames == ["kernel", "kernel", "mvmn"]
    assert Mdl.Kernel == ["box", "normal", None] and Mdl.Support[1].tolist() == [0, 9]
    assert [each.tolist() for each in Mdl.CategoricalLevels] == [[], [], ["t", "u"]]
    assert Mdl.DistributionParameters[2][1].Bandwidth == Mdl.Width[2, 1]
    assert_close(Mdl.DistributionParameters[0][2], (1 + np.bincount(X[y == 0, 2] > 3)) / 32)
    assert_close(scores(Mdl, T.assign(kind="new")), scores(Mdl, T.assign(kind="")))
    shown = [line.split(":")[0].strip() for line in repr(Mdl).splitlines()[-6:]]
    assert shown == ["CategoricalLevels", "Kernel", "Support", "Width", "Mu", "Sigma"]
    assert repr(ml.fitcnb(X[:, :2], y)).endswith(
        "DistributionNames: {'normal'  'normal'}\n    DistributionParameters: {3×2 cell}"
    )


def test_naming_mvmn_makes_a_predictor_categorical_also_in_rows_that_were_read_before():
    X, y, _ = sample()
    Mdl = ml.fitcnb(X, y, DistributionNames=MIXED)
    nested = ml.templateNaiveBayes(DistributionNames=MIXED).fit(ml.fitcnb(X, y)._data)
    queries = X + np.array([0, 0, 3, 0])
    assert_close(nested._scores(queries), scores(Mdl, queries))
    assert_close(nested.CategoricalLevels[2], Mdl.CategoricalLevels[2])
    for model in Mdl, nested, Mdl.crossval():
        assert model.CategoricalPredictors.tolist() == [3]


def test_a_missing_count_costs_its_row():
    X, y, _ = sample()
    X[0, 1] = np.nan
    Mdl, rest = (ml.fitcnb(X[at:], y[at:], DistributionNames="mn") for at in (0, 1))
    assert Mdl.DistributionNames == "mn"
    assert_close(Mdl.DistributionParameters, rest.DistributionParameters)
    assert np.isnan(scores(Mdl, X)).any(axis=1).tolist() == [True] + [False] * 89


FOLD_OPTIONS = [
    *({"DistributionNames": name} for name in ("normal", "kernel", "mvmn", "mn", MIXED)),
    {**KERNEL, "Kernel": "triangle", "Support": "positive"},
    {**KERNEL, "Standardize": True, "Width": 0.4},
]


@pytest.mark.filterwarnings("ignore:.*missing value")
@pytest.mark.parametrize("options", FOLD_OPTIONS, ids=str)
@pytest.mark.parametrize("split", ["KFold", "Holdout", "Leaveout", "lacking a class"])
@pytest.mark.parametrize("extreme", [None, "value", "weight"])
def test_fold_scores_equal_those_of_the_folds_models(options, split, extreme):
    X, y, weights = sample(36, holes=0.05)
    X[0] = 1e9 if extreme == "value" else X[0]
    weights[5] *= 1e12 if extreme == "weight" else 1
    folds = ml.cvpartition(CustomPartition=np.where(y == 1, 1, 1 + np.arange(36) % 3))
    value = {"KFold": 4, "Holdout": 0.3, "Leaveout": True}.get(split)
    CVMdl = ml.fitcnb(
        X, y, Weights=weights, **options, **({split: value} if value else {"CVPartition": folds})
    )
    expected = np.full((len(y), 3), np.nan)
    for fold, model in enumerate(CVMdl.Trained, 1):
        test = CVMdl.Partition.test(fold)
        expected[test] = scores(model, X[test])
    assert_close(CVMdl.kfoldPredict(nargout=2)[1], expected)


def test_folds_are_cut_off_by_their_own_sizes_and_have_the_same_bits_on_any_threads(threads):
    X, y, _ = sample(1500)
    results = []
    for count in 1, 3:
        threads(count)
        ml.rng(0)
        CVMdl = ml.fitcnb(X, y, KFold=3, **KERNEL)
        results.append(CVMdl.kfoldPredict(nargout=2)[1])
    np.testing.assert_array_equal(*results)
    test = CVMdl.Partition.test(2)
    assert_close(results[0][test], scores(CVMdl.Trained[1], X[test]))


@pytest.mark.parametrize("name", ["normal", "kernel"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e140, 0), (1, 2.0**30)])
def test_units_and_offsets_change_no_posterior(name, scale, offset):
    X, y, _ = sample()
    X = (X * 1024).round()
    results = []
    for data in X, X * scale + offset:
        ml.rng(0)
        Mdl = ml.fitcnb(data, y, DistributionNames=name)
        results.append([scores(Mdl, data), Mdl.crossval().kfoldPredict(nargout=2)[1]])
    assert_close(*results, atol=1e-9)


@pytest.mark.parametrize("split", [{}, {"KFold": 3}])
def test_a_class_that_a_predictor_cannot_describe_is_named(split):
    X, y, weights = sample()
    labels = np.array(["a", "b", "c"])[y]
    X[y == 1, 3] = 0.1
    with pytest.raises(ml.DataError, match=r"'x4' has zero variance .* class 'b'"):
        ml.fitcnb(X, labels, Weights=weights, **split)
    X[y == 1, 3] = np.nan
    for name, cause in {"normal": "'x4' is NaN", "kernel": "'x4' is NaN", "mn": "Every"}.items():
        with pytest.raises(ml.DataError, match=f"{cause} .* class 'b'"):
            ml.fitcnb(X, labels, DistributionNames=name, **split)


def test_zero_variance_in_one_fold_alone_is_found():
    X, y, _ = sample()
    X[np.flatnonzero(y == 2)[1:], 0] = 0.3
    with pytest.raises(ml.DataError, match=r"'x1' has zero variance .* class '2'"):
        ml.fitcnb(X, y, KFold=5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"DistributionNames": ["normal", "kernel"]}, r"one per predictor \(4\); got 2"),
        ({"DistributionNames": ["mn", "normal"] * 2}, "all predictors together"),
        ({"DistributionNames": "gamma"}, "DistributionNames must be"),
        ({"DistributionNames": MIXED, "CategoricalPredictors": 1}, "'x1' is categorical"),
        ({"DistributionNames": "mn", "CategoricalPredictors": 3}, "'x3' is categorical"),
        ({"DistributionNames": "mn"}, "counts >= 0; predictor 'x2' holds -1"),
        ({"Width": 1}, "Width needs a predictor with"),
        ({**KERNEL, "Width": 0}, "Width must be"),
        ({**KERNEL, "Width": np.ones((2, 4))}, "3-by-4; got shape"),
        ({**KERNEL, "Kernel": ["box"] * 3}, "Kernel must have one value"),
        ({**KERNEL, "Support": [3, 1]}, "L < U"),
        ({**KERNEL, "Support": "positive"}, "'x2' holds -1, .* 'positive'"),
        ({**KERNEL, "Support": [-1, 9]}, "'x2' holds -1, which is not strictly inside"),
    ],
)
def test_bad_options_are_named(options, cause):
    X, y, _ = sample()
    X[7, 1] = -1
    with pytest.raises(ValueError, match=cause):
        ml.fitcnb(X, y, **options)


@pytest.mark.parametrize("column", range(3))
def test_damaged_parameters_never_reach_a_kernel(column):
    X, y, _ = sample()
    Mdl = ml.fitcnb(X, y, DistributionNames=MIXED)
    table = [list(row) for row in Mdl.DistributionParameters]
    cell = table[1][column]
    table[1][column] = cell | {"Weights": cell.Weights[1:]} if column == 1 else cell[1:]
    with pytest.raises(ml.DataError, match="damaged"):
        Mdl._replace(DistributionParameters=table).predict(X)


@pytest.mark.parametrize("names", ["mn", "mvmn", MIXED])
def test_every_distribution_survives_saving(names, tmp_path):
    X, y, _ = sample()
    options = {"Support": [[], [0, 9], [], []], "Standardize": True} if names == MIXED else {}
    Mdl = ml.fitcnb(X, y, DistributionNames=names, ClassNames=[2, 0, 7, 1], **options)
    ml.save(tmp_path / "model.mat", Mdl=Mdl, CVMdl=(CVMdl := Mdl.crossval()))
    loaded = ml.load(tmp_path / "model.mat")
    np.testing.assert_array_equal(scores(loaded.Mdl, X), scores(Mdl, X))
    assert not scores(Mdl, X)[:, 2].any() and repr(loaded.Mdl) == repr(Mdl)
    assert loaded.CVMdl.kfoldEdge() == CVMdl.kfoldEdge()
