import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import mlcompat as ml

SOURCE = np.random.default_rng(7)
CODES = SOURCE.integers(3, size=150)
X = SOURCE.normal(size=(150, 3)) + np.eye(3)[CODES]
y = np.array(["a", "b", "c"])[CODES]
W = SOURCE.uniform(0.1, 3, 150)


def test_without_an_activation_it_is_logistic_regression():
    model = ml.fitcnet(X, y, Activations="none", Weights=W, GradientTolerance=1e-9, StepTolerance=0)
    expected = LogisticRegression(C=1e12, tol=1e-10).fit(X, y, W).predict_proba(X)
    np.testing.assert_allclose(model.predict(X, nargout=2)[1], expected, atol=1e-5)


@pytest.mark.parametrize("labels", [y, y == "a"])
def test_the_exposed_layers_reproduce_the_scores(labels):
    model = ml.fitcnet(X.T, labels, Standardize=True, ObservationsIn="columns", IterationLimit=9)
    (a, b), (c, d) = model.LayerWeights, model.LayerBiases
    outputs = np.maximum((X - model.Mu) / model.Sigma @ a.T + c, 0) @ b.T + d
    assert outputs.shape == (150, len(set(labels)))
    np.testing.assert_allclose(model.predict(X, nargout=2)[1], softmax(outputs, axis=1))


def test_the_objective_is_the_cross_entropy_under_the_prior_plus_the_penalty():
    model = ml.fitcnet(X, y, Prior=[1, 2, 5], Weights=W, Lambda=0.01, IterationLimit=9)
    squares = sum(np.square(each).sum() for each in model.LayerWeights + model.LayerBiases)
    expected = model.resubLoss(LossFun="crossentropy") + 0.01 / 2 * squares
    assert model.ConvergenceInfo.TrainingLoss == pytest.approx(expected, rel=1e-12)


def test_cost_moves_the_labels_and_not_the_scores():
    cost = np.array([[0, 9, 9], [1, 0, 1], [1, 1, 0]])
    plain, scores = ml.fitcnet(X, y, IterationLimit=9).predict(X, nargout=2)
    ml.rng(0)
    labels, same = ml.fitcnet(X, y, Cost=cost, IterationLimit=9).predict(X, nargout=2)
    assert np.array_equal(scores, same) and (labels == "a").sum() > (plain == "a").sum()
    assert labels.tolist() == ["abc"[code] for code in (scores @ cost).argmin(axis=1)]


def test_validation_rows_are_weighted_to_the_prior_and_may_lack_labels():
    T = pd.DataFrame(X, columns=list("pqr")).assign(w=W, y=pd.Categorical(y))
    T.loc[140, "y"] = np.nan
    options = {"Weights": "w", "Prior": [1, 2, 5], "ValidationData": T[90:], "StoreHistory": True}
    model = ml.fitcnet(T[:90], "y", **options)
    expected = model.loss(T[90:], Weights="w", LossFun="crossentropy")
    assert model.TrainingHistory.ValidationLoss.min() == pytest.approx(expected, rel=1e-12)
    assert model.crossval(KFold=3).kfoldLoss() < 0.5


def test_a_class_without_rows_gets_no_score():
    model = ml.fitcnet(X, y, ClassNames=["a", "absent", "b", "c"], IterationLimit=2)
    scores = model.predict(100 * X, nargout=2)[1]
    assert not scores[:, 1].any() and np.allclose(scores.sum(axis=1), 1)


def test_the_display():
    assert (
        repr(ml.fitcnet(X, y, IterationLimit=1))
        == """\
  ClassificationNeuralNetwork
             ResponseName: 'Y'
    CategoricalPredictors: []
               ClassNames: {'a'  'b'  'c'}
           ScoreTransform: 'none'
          NumObservations: 150
               LayerSizes: 10
              Activations: 'relu'
    OutputLayerActivation: 'softmax'
                   Solver: 'LBFGS'
          ConvergenceInfo: [1×1 struct]
          TrainingHistory: [0×7 table]"""
    )
