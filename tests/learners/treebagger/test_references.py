"""TreeBagger against figures that we did not compute with this code."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlcompat as ml

WHOLE = {"SampleWithReplacement": "off", "InBagFraction": 1, "NumPredictorsToSample": "all"}


@pytest.fixture(scope="module")
def iris(table):
    flowers = table("fisheriris")
    return flowers.iloc[:, :4].to_numpy(), flowers["species"].to_numpy()


def test_importance_as_the_tests_of_octave_quote_it(iris):
    B = ml.TreeBagger(2, *iris, MinLeafSize=5, **WHOLE)
    assert_allclose(B.DeltaCriterionDecisionSplit, [0.000478, 0, 0.072985, 0.051959], atol=5e-7)


def test_regression_as_the_tests_of_octave_quote_it(iris):
    X, y = iris[0][:, 1:], iris[0][:, 0]
    B = ml.TreeBagger(2, X, y, Method="regression", **WHOLE)
    assert B.Trees[0].NumNodes == 47
    assert_allclose(B.DeltaCriterionDecisionSplit, [0.001540, 0.025160, 0.000497], atol=5e-7)
    quantiles = B.quantilePredict(X[50], Quantile=[0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])
    assert_allclose(quantiles, [[6.4, 6.4, 6.625, 6.7, 6.925, 7, 7]])
    errors = B.quantileError(X, y, Quantile=[0.25, 0.5, 0.9])
    assert_allclose(errors, [0.0699166667, 0.0886666667, 0.0350266667], atol=5e-11)


def test_a_forest_draws_as_the_prototype_that_regrew_saved_forests(table):
    radar = table("ionosphere", header=None)
    X, y = radar.iloc[:, :34].to_numpy(), radar[34].to_numpy()
    ml.rng(1)
    B = ml.TreeBagger(20, X, y, OOBPrediction="on")
    assert ml.rand() == 0.15871961650757027
    assert not B.OOBIndices[np.array([147, 253, 1, 107, 52, 33]) - 1, 0].any()
    assert B.Trees[0].CutPredictor[0] == "x24"
    assert B.Trees[0].CutPoint[0] == pytest.approx(-0.93953, abs=6e-6)
    assert [tree.NumNodes for tree in B.Trees[:8]] == [43, 43, 39, 57, 57, 45, 47, 51]
    assert np.count_nonzero(B.oobPredict() != y) == 27
    assert B.oobError()[-1] == pytest.approx(27 / 351)


def test_quantile_errors_are_near_the_recalled_ones(table):
    cars = table("carsmall")[["Displacement", "Weight", "Cylinders", "MPG"]]
    ml.rng(1)
    B = ml.TreeBagger(100, cars, "MPG", Method="regression", OOBPrediction="on")
    assert B.quantileError(cars) == pytest.approx(1.2339, abs=0.02)
    assert B.oobQuantileError() == pytest.approx(1.5349, abs=0.02)


def test_the_out_of_bag_margin_is_near_the_published_edge_of_a_bag(iris):
    B = ml.TreeBagger(100, *iris, OOBPrediction="on")
    assert B.oobMeanMargin(Mode="ensemble") == pytest.approx(0.8767, abs=0.01)
