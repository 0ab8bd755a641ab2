"""MATLAB's results for ensembles.

Long figures are R2024a's, from the tests of GNU Octave's statistics package. Those of four decimals
are recalled from MATLAB's documentation, except the out-of-bag ones, which were seen there.
"""

import functools

import numpy as np
import pytest

import mlcompat as ml

STUMPS = ml.templateTree(MaxNumSplits=1)

assert_exact = functools.partial(np.testing.assert_allclose, rtol=0, atol=1e-11)


def assert_printed(values, expected, decimals=4):
    np.testing.assert_allclose(values, expected, rtol=0, atol=0.5 * 10**-decimals)


@pytest.fixture
def two_species(iris):
    X, y = iris[0][50:], iris[1][50:]
    return lambda method, count, **options: ml.fitcensemble(
        X, y, Method=method, NumLearningCycles=count, **options
    )


def first_scores(model, *rows):
    return model.resubPredict(nargout=2)[1][np.array(rows) - 1, 0]


def test_adaboost_m1(two_species):
    model = two_species("AdaBoostM1", 5, Learners=STUMPS)
    assert_exact(model.TrainedWeights[-1], 0.268194447432047)
    assert_printed(first_scores(model, 1, 21, 51), [1.77203714, -0.97949817, -2.96656640], 8)
    assert_exact(model.resubLoss(Mode="cumulative"), [0.06, 0.06, 0.04, 0.06, 0.04])
    assert_printed(model.predictorImportance(), [0.02054431, 0, 0.09434305, 0.13155575], 8)


def test_adaboost_m1_with_a_rate_or_a_cost(two_species):
    assert_exact(
        two_species("AdaBoostM1", 4, Learners=STUMPS, LearnRate=0.5).TrainedWeights,
        [0.687883828260487, 0.595450620008897, 0.406803001473525, 0.320537560668013],
    )
    assert_exact(
        two_species("AdaBoostM1", 3, Learners=STUMPS, Cost=[[0, 1], [5, 0]]).FitInfo,
        [0.036666666666667, 0.125511167033658, 0.225018706839040],
    )


def test_gentleboost(two_species):
    errors = [0.08, 0.157657738520697, 0.188119628350251, 0.290921726710326]
    assert_exact(two_species("GentleBoost", 4).FitInfo, errors)
    scores = first_scores(two_species("GentleBoost", 3, Learners=STUMPS), 1, 21, 51)
    assert_printed(scores, [2.11200433, -0.90389307, -2.53734689], 8)


def test_logitboost(two_species):
    model = two_species("LogitBoost", 6)
    assert_exact(model.FitInfo[:3], [0.32, 0.341307860560587, 0.516570570389474])
    assert_exact(model.FitInfo[3:], [0.548550758138539, 0.890006883416469, 0.341774284666034])
    scores = [4.58229639, 4.23966372, 0.50494477, -2.83902638]
    assert_printed(first_scores(model, 1, 2, 21, 100), scores, 8)


def test_the_default_on_iris_ends_with_no_learner(iris):
    with ml.repairs("off"), pytest.warns(UserWarning, match="no learner"):
        model = ml.fitcensemble(*iris)
    assert (model.NumTrained, model.Method) == (0, "AdaBoostM2")
    assert model.ReasonForTermination == "Pseudo-loss from the last weak learner is not positive."


@pytest.mark.parametrize(
    ("cost", "errors"),
    [
        (None, [0.195372503840246, 0.273203444497188, 0.342324146410416, 0.391679747239235]),
        (
            [[0, 1, 1], [2, 0, 1], [1, 3, 0]],
            [0.170084816462736, 0.253339506885676, 0.332687545823290, 0.389034394725378],
        ),
    ],
)
def test_rusboost(iris, cost, errors):
    X, y = (part[np.r_[0:10, 50:130]] for part in iris)
    model = ml.fitensemble(X, y, "RUSBoost", 4, "tree", RatioToSmallest=[1, 5, 3], Cost=cost)
    assert_exact(model.FitInfo, errors)


def test_lsboost(iris):
    fit = functools.partial(ml.fitrensemble, iris[0][:, 1:], iris[0][:, 0], NumLearningCycles=3)
    assert_exact(fit().FitInfo, [0.079108234913235, 0.058774516561726, 0.050203817681049])
    errors = [0.263279369032793, 0.258079095922867, 0.253496179589799]
    assert_exact(fit(Learners=STUMPS, LearnRate=0.1).FitInfo, errors)


def test_adaboost_m2(iris):
    model = ml.fitcensemble(*iris, Method="AdaBoostM2", Learners=STUMPS)
    assert_printed(model.predictorImportance(), [0.0004, 0.0016, 0.1266, 0.0324])
    assert_printed([model.resubEdge(), model.resubLoss()], [3.2486, 0.0333])
    assert_printed(model.margin(iris[0].mean(axis=0), "versicolor"), [3.2140])


def test_importance_with_surrogates(iris):
    model = ml.fitcensemble(*iris, Learners=ml.templateTree(MaxNumSplits=1, Surrogate="on"))
    importance, association = ml.predictorImportance(model, nargout=2)
    assert_printed(importance, [0.0674, 0.0417, 0.1582, 0.1537])
    assert_printed(association[:2], [[1, 0, 0, 0], [0.0115, 1, 0.0022, 0.0054]])
    assert_printed(association[2:], [[0.3186, 0.2137, 1, 0.6391], [0.0392, 0.0073, 0.1137, 1]])


def test_the_mean_radar_return(ionosphere):
    model = ml.fitensemble(*ionosphere, "AdaBoostM1", 100, "Tree")
    assert_printed(model.predict(ionosphere[0].mean(axis=0), nargout=2)[1], [[-2.9460, 2.9460]])


def test_boosted_cars(cars):
    assert_printed(ml.fitrensemble(*cars("CDHW")).predict([4, 200, 150, 3000]), [25.6467])
    losses = [ml.fitrensemble(*cars(letters)).resubLoss() for letters in ("CDHW", "CHW", "DHW")]
    assert_printed(losses, [0.3096, 0.5861, 0.3463])
    importance = ml.fitrensemble(*cars("ACDHYW"), Learners=STUMPS).predictorImportance()
    assert_printed(importance, [0.0150, 0, 0.0066, 0.1111, 0.0437, 0.5181])


def test_cross_validated_cars(cars):
    model = ml.fitrensemble(*cars("DHW"))
    ml.rng(10)
    assert_printed(model.crossval().kfoldLoss(), 28.7114)


def test_bagged_cars(cars):
    model = ml.fitrensemble(*cars("DHW"), Method="Bag")
    assert_printed(model.oobPredict()[:3], [15.5200, 14.5558, 15.0231])


def test_all_pairs_of_predictors(iris):
    model = ml.fitensemble(
        *iris, "Subspace", "AllPredictorCombinations", "Discriminant", NPredToSample=2
    )
    assert_printed(model.resubLoss(), 0.046667, 6)
    assert_printed(model.resubPredict(nargout=2)[1][119], [0.00000004, 0.56029181, 0.43970815], 8)


def test_results_that_tied_splits_keep_from_being_exact(iris, cars, ionosphere):
    assert ml.fitcensemble(*iris, Method="Bag").oobEdge() == pytest.approx(0.8767, abs=0.01)
    ml.rng(1)
    loss = ml.fitrensemble(*cars("CDHW"), Learners=STUMPS, CrossVal="on").kfoldLoss()
    assert loss == pytest.approx(26.2356, abs=1.5)
    ml.rng(5)
    trees = ml.templateTree(MaxNumSplits=5)
    loss = ml.fitcensemble(
        *ionosphere, Method="AdaBoostM1", Learners=trees, CrossVal="on"
    ).kfoldLoss()
    assert loss == pytest.approx(0.0570, abs=0.025)
