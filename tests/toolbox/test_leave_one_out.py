"""Each fast leave-one-out equals retraining, and each engine agrees with an outside reference."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import mlcompat as ml
from mlcompat.engines.svm.libsvm import binary
from mlcompat.toolbox.classifiers import svm

pytestmark = pytest.mark.filterwarnings("ignore:Input .* is constant")


@st.composite
def awkward_sets(draw, fewest=1, most_features=4):
    """Few distinct values, so many ties and duplicates; tiny classes; any order."""
    source = np.random.default_rng(draw(st.integers(0, 10**6)))
    sizes = draw(st.lists(st.integers(fewest, fewest + 11), min_size=2, max_size=4))
    output = source.permutation(np.repeat(np.arange(1, len(sizes) + 1), sizes))
    shape = draw(st.integers(1, most_features)), len(output)
    grid = source.integers(0, draw(st.sampled_from([2, 3, 6, 1000])), shape)
    return {
        "input": (grid + output * draw(st.integers(0, 2))) * draw(st.sampled_from([1, 0.1])),
        "output": output,
    }


def retrained(DS, classifier, opt=None):
    predicted = []
    for sample in range(len(DS["output"])):
        rest = {name: np.delete(DS[name], sample, axis=-1) for name in DS}
        if len(set(rest["output"])) == 1:  # The public Train functions need two classes.
            assume(classifier != "nbc" or np.ptp(rest["input"], axis=1).all())
            predicted.append(rest["output"][0])
            continue
        model = ml.classifierTrain(classifier, rest, opt)
        predicted.extend(ml.classifierEval(classifier, DS["input"][:, [sample]], model))
    return predicted


def naive_neighbours(X, k):
    distances = np.zeros((X.shape[1],) * 2)
    for row in X:
        distances += (row[:, None] - row) ** 2
    np.fill_diagonal(distances, np.inf)
    return np.argsort(distances, axis=1, kind="stable")[:, :k]


def naive_knnc(X, output, k):
    return np.array([np.bincount(row).argmax() for row in output[naive_neighbours(X, k)]])


@given(awkward_sets(most_features=19), st.integers(1, 7))
def test_knnc(DS, k):
    X, output = DS["input"], DS["output"]
    k = min(k, len(output) - 1)
    _, computed, nearest = ml.knncLoo(DS, {"k": k}, nargout=3)
    assert np.array_equal(nearest.reshape(k, -1).T - 1, naive_neighbours(X, k))
    assert np.array_equal(computed, naive_knnc(X, output, k))
    search = ml.inputSelectSequential(DS, 3, "knnc", {"k": k}, 0, Verbose=0)
    expected = [np.mean(naive_knnc(X[s - 1], output, k) == output) for s in search.allSelectedInput]
    assert search.allRecogRate.tolist() == expected


@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("levels", [2, 30, 10**6])
@pytest.mark.parametrize("features", [1, 2, 5])
def test_knnc_on_many_samples(features, levels, k):
    X = ml.randi(levels, features, 1500) / 10
    nearest = ml.knncLoo({"input": X, "output": ml.randi(2, 1, 1500)}, {"k": k}, nargout=3)[2]
    assert np.array_equal(nearest.reshape(k, -1).T - 1, naive_neighbours(X, k))


@settings(max_examples=150)
@given(awkward_sets(), st.sampled_from([0.05, 3, 100]))
def test_svmc(DS, cost):
    fast = ml.perfLoo(DS, "svmc", {"cost": cost}, nargout=2)[1]
    assert fast.tolist() == retrained(DS, "svmc", {"cost": cost})


@pytest.mark.parametrize(
    ("classifier", "fewest", "has_prior"),
    [
        ("qc", 5, False),
        ("qc", 5, True),
        ("nbc", 1, False),
        ("nbc", 2, True),
        ("gmmc", 6, False),
        ("lsec", 2, False),
    ],
)
@given(data=st.data())
def test_the_others(classifier, fewest, has_prior, data):
    DS = data.draw(awkward_sets(fewest))
    opt = {"prior": np.unique(DS["output"])} if has_prior else None
    try:
        expected = retrained(DS, classifier, opt)
    except ml.DataError:
        with pytest.raises(ml.DataError, match=r"singular|constant"):
            ml.perfLoo(DS, classifier, opt)
    else:
        assert ml.perfLoo(DS, classifier, opt, nargout=2)[1].tolist() == expected


@pytest.fixture
def wine():
    DS = ml.prData("wine")
    DS.input = ml.inputNormalize(DS.input)[:3]
    return ml.Struct(input=DS.input, output=DS.output)


def test_svmc_agrees_with_scikit_learn_whatever_its_cache(wine, monkeypatch):
    model, queries = ml.svmcTrain(wine), ml.randn(3, 500)
    reference = SVC(C=3, gamma="auto", shrinking=False).fit(wine.input.T, wine.output)
    assert model.rho == pytest.approx(-reference.intercept_, abs=1e-3)
    assert np.array_equal(ml.svmcEval(queries, model), reference.predict(queries.T))
    computed = ml.perfLoo(wine, "svmc", nargout=2)[1]
    monkeypatch.setattr(binary, "_CACHE_BYTES", 1)
    assert np.array_equal(ml.svmcTrain(wine).sv_coef, model.sv_coef)
    assert np.array_equal(ml.perfLoo(wine, "svmc", nargout=2)[1], computed)


@pytest.mark.parametrize("spread", [0.1, 3])
def test_svmc_with_many_classes_counts_every_vote(spread):
    output = np.tile(np.arange(25), 6)
    X, queries = spread * ml.randn(2, 25)[:, output] + ml.randn(2, 150), 2 * ml.randn(2, 400)
    model = ml.svmcTrain({"input": X, "output": output})
    similarities = np.exp(-np.square(queries.T[:, None] - model.SVs).mean(axis=2))
    owners, votes = np.repeat(np.arange(25), model.nSV), np.zeros((400, 25))
    for first, second, rho in zip(*np.triu_indices(25, 1), model.rho, strict=True):
        terms = model.sv_coef[:, second - 1] * (owners == first)
        terms += model.sv_coef[:, first] * (owners == second)
        votes[np.arange(400), np.where(similarities @ terms > rho, first, second)] += 1
    assert np.array_equal(ml.svmcEval(queries, model), votes.argmax(axis=1))


@pytest.mark.parametrize("seed", range(3))
def test_svmc_never_retrains_all_pairs_for_a_sample(seed, monkeypatch):
    source = np.random.default_rng(seed)
    DS = {"input": source.normal(size=(2, 36)), "output": source.integers(0, 12, 36)}
    expected = retrained(DS, "svmc")
    monkeypatch.delattr(svm.Classifier, "predict_after")
    assert ml.perfLoo(DS, "svmc", nargout=2)[1].tolist() == expected


def test_gaussians_agree_with_scipy_and_scikit_learn(wine):
    X, first = wine.input.T, wine.input[:, wine.output == 1]
    density = stats.multivariate_normal(first.mean(axis=1), np.cov(first, bias=True)).logpdf(X)
    np.testing.assert_allclose(ml.qcTrain(wine, nargout=2)[1][0], density + np.log(59))
    joint = GaussianNB(var_smoothing=0).fit(X, wine.output).predict_joint_log_proba(X)
    np.testing.assert_allclose(ml.nbcTrain(wine, nargout=2)[1].T, joint + np.log(178))
    line = LinearRegression().fit(X, wine.output)
    np.testing.assert_allclose(ml.lsecTrain(wine).coef, [*line.coef_, line.intercept_])


@pytest.mark.parametrize(("kind", "name"), [(1, "spherical"), (2, "diag"), (3, "full")])
def test_mixtures_reach_scikit_learns_optimum(kind, name):
    blobs = ml.randn(2, 300) + ml.randn(1, 300) + np.repeat([0, 9, 30], 100)
    DS = {"input": np.hstack([blobs, -blobs]), "output": np.repeat([1, 2], 300)}
    scores = ml.gmmcTrain(DS, {"arch": {"covType": kind, "gaussianNum": [3, 1]}}, nargout=2)[1]
    reference = GaussianMixture(3, covariance_type=name, tol=1e-12, reg_covar=0, random_state=0)
    expected = reference.fit(blobs.T).score_samples(blobs.T)
    np.testing.assert_allclose(scores[0, :300], expected + np.log(0.5), atol=1e-4)


def test_identical_columns_name_the_singular_covariance(wine):
    wine.input = wine.input[[0, 1, 0]]
    with pytest.raises(
        ml.DataError, match="covariance of class 1 is singular: input '3' is a copy"
    ):
        ml.perfLoo(wine, "qc")
