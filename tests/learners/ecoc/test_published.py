"""Figures from MATLAB's documentation. The loss 0.0400 was seen there; the others are recalled."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlcompat as ml


@pytest.fixture(scope="module")
def iris(table):
    frame = table("fisheriris")
    return frame.iloc[:, :4].to_numpy(), frame.iloc[:, 4].to_numpy(str)


def test_the_default_model_of_iris(iris):
    Mdl = ml.fitcecoc(*iris)
    assert Mdl.CodingMatrix.tolist() == [[1, 1, 0], [-1, 0, 1], [0, -1, -1]]
    assert round(ml.resubLoss(Mdl), 4) == 0.0067
    assert_allclose([each.Bias for each in Mdl.BinaryLearners], [1.4505, 1.503, 6.781], atol=2e-3)
    assert_allclose(Mdl.LearnerWeights, 2 / 3)
    assert repr(Mdl).splitlines() == [
        "  ClassificationECOC",
        "             ResponseName: 'Y'",
        "    CategoricalPredictors: []",
        "               ClassNames: {'setosa'  'versicolor'  'virginica'}",
        "           ScoreTransform: 'none'",
        "           BinaryLearners: {3×1 cell}",
        "               CodingName: 'onevsone'",
    ]
    assert repr(Mdl.compact()).endswith("{3×1 cell}\n             CodingMatrix: [3×3 double]")


def test_cross_validation_with_a_custom_binary_loss(iris):
    ml.rng(1)
    CVMdl = ml.fitcecoc(*iris, "Learners", ml.templateSVM("Standardize", True), "CrossVal", "on")
    assert round(ml.kfoldLoss(CVMdl), 4) == 0.04
    _, NegLoss = CVMdl.kfoldPredict(
        BinaryLoss=lambda M, s: np.nanmedian(1 - M * s, axis=1) / 2, nargout=2
    )
    expected = {
        38: [0.37139, 2.1298, -4.0012],
        86: [-1.2167, 0.36696, -0.65031],
        36: [0.23923, 2.0796, -3.8188],
        146: [-1.9151, -0.19953, 0.61467],
    }
    assert_allclose(NegLoss[np.array([*expected]) - 1], [*expected.values()], atol=2e-3, rtol=0)


def test_posteriors_of_gaussian_svms(iris):
    ml.rng(1)
    t = ml.templateSVM(Standardize=True, KernelFunction="gaussian")
    Mdl = ml.fitcecoc(iris[0][:, 2:], iris[1], Learners=t, FitPosterior=True)
    assert Mdl.BinaryLoss == "quadratic"
    assert [each.ScoreTransform[4:8] for each in Mdl.BinaryLearners] == ["step", "step", "sigm"]
    expected = {
        122: [0.0039319, 0.0039866, 0.99208],
        132: [0.017066, 0.018262, 0.96467],
        104: [0.014947, 0.015855, 0.9692],
        86: [2.2197e-14, 0.87318, 0.12682],
        25: [0.999, 0.00025091, 0.00074639],
        71: [2.2195e-14, 0.059427, 0.94057],
        52: [2.2194e-14, 0.97002, 0.029984],
        34: [0.999, 0.0002499, 0.00074741],
        89: [0.0085638, 0.98259, 0.0088482],
        47: [0.999, 0.00025013, 0.00074718],
    }
    Posterior = ml.resubPredict(Mdl, nargout=4)[3]
    rows = ml.randsample(150, 10, True)
    assert rows.tolist() == [*expected]
    assert_allclose(Posterior[rows - 1], [*expected.values()], rtol=2e-3)
