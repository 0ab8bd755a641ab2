"""Figures from MATLAB: seen on its pages, recalled from them, or reported by GNU Octave's tests."""

import functools

import numpy as np
import pytest

import mlcompat as ml
from tests.learners.discriminant.naive import posteriors

assert_prints = functools.partial(np.testing.assert_allclose, rtol=0, atol=5e-5)


def test_seen_distances_of_the_mean_flower(iris):
    model = ml.fitcdiscr(*iris, DiscrimType="quadratic")
    assert_prints(model.mahal(iris[0].mean(axis=0)), [[220.0667, 5.0254, 30.5804]])


def test_recalled_density_and_costs(iris):
    X, y = iris
    model = ml.fitcdiscr(X, y)
    assert_prints(model.logp(X.mean(axis=0)), [-1.7254])
    model.Cost[1, 2] = 10
    assert ml.confusionmat(y, model.resubPredict()).tolist() == [[50, 0, 0], [0, 50, 0], [0, 7, 43]]


def test_recalled_figures_for_the_sepals(iris):
    X, y = iris[0][:, :2], iris[1]
    model = ml.fitcdiscr(X, y)
    assert_prints(model.edge(X, y), 0.4980)
    assert_prints(model.margin(X, y)[-5:], [0.4949, 0.1024, 0.2787, -0.1439, -0.4444])
    folds = model.crossval(CVPartition=ml.cvpartition(y, KFold=10))
    assert_prints([model.resubLoss(), folds.kfoldLoss()], 0.2)


def test_recalled_crossval_of_classify(iris):
    def predict(Xtrain, ytrain, Xtest):
        return ml.classify(Xtest, Xtrain, ytrain)

    partition = ml.cvpartition(iris[1], KFold=10)
    assert_prints(ml.crossval("mcr", *iris, Predfun=predict, Partition=partition), 0.02)


def test_reported_losses_and_edges(iris):
    X, y = iris
    model, rows = ml.fitcdiscr(X, y), np.r_[50:75, 100:125]
    edges = [model.edge(X, y), model.edge(X, y, Weights=np.arange(1, 151))]
    assert_prints(edges, [0.9454289377, 0.9438468986], atol=5e-11)
    assert_prints(model.resubLoss(), 0.02)
    assert_prints(ml.fitcdiscr(X[rows], y[rows], Leaveout="on").kfoldLoss(), 0.02)
    assert_prints(ml.fitcdiscr(X, y, Gamma=0.25).resubLoss(), 0.0267)


@pytest.mark.parametrize(
    ("kind", "columns", "log_determinant", "row_71"),
    [
        ("linear", [0, 1, 2, 3], -9.9585, [0, 0.2532, 0.7468]),
        ("quadratic", [0, 1, 2, 3], [-13.0674, -10.8743, -8.9271], [0, 0.3359, 0.6641]),
        ("diagLinear", [0, 1, 2, 3], -8.3467, None),
        ("diagQuadratic", [0, 1, 2, 3], [-12.0271, -8.3925, -6.9421], [0, 0.1609, 0.8391]),
        ("linear", [0, 1, 2, 2], -41.3112, None),
        ("pseudoLinear", [0, 1, 2, 2], -7.3470, None),
        ("pseudoQuadratic", [0, 1, 2, 2], [-11.2116, -7.2229, -6.4619], None),
        ("pseudoLinear", [0, 1, 2, 4], -6.3538, None),
    ],
)
def test_reported_determinants_and_posteriors(iris, kind, columns, log_determinant, row_71):
    X = np.column_stack([iris[0], np.ones(150)])[:, columns]
    model = ml.fitcdiscr(X, iris[1], DiscrimType=kind)
    assert_prints(model.LogDetSigma, log_determinant)
    if row_71:
        assert_prints(posteriors(model, X[70]), [row_71])


def test_reported_least_gamma(iris):
    model = ml.fitcdiscr(iris[0][:, [0, 1, 2, 2]], iris[1])
    assert model.Gamma == model.MinGamma == 8 * 2.0**-52 and model.DiscrimType == "linear"
    assert ml.fitcdiscr(*iris).MinGamma == 0


def test_reported_effects_of_delta(iris):
    model = ml.fitcdiscr(*iris, Delta=2.25)
    assert_prints(model.DeltaPredictor, [3.2508, 4.1236, 7.2926, 4.2506])
    assert_prints(model.Coeffs[0][1].Const, -14.3792)
    assert_prints(model.Coeffs[0][1].Linear, [6.3148, 12.1393, -16.9464, -20.7701])
    model.Delta = 5
    assert_prints(model.Coeffs[0][1].Linear, [0, 0, -16.9464, 0])
    assert_prints(model.resubLoss(), 0.08)
    model.Delta = 8
    assert_prints(model.resubLoss(), 2 / 3)


def test_reported_coefficients():
    X, y = [[1, 2], [2, 1], [3, 4], [4, 3], [5, 7], [7, 5], [8, 9], [9, 8]], [1] * 4 + [2] * 4
    linear, quadratic, diagonal = (
        ml.fitcdiscr(X, y, DiscrimType=kind).Coeffs[0][1]
        for kind in ("linear", "quadratic", "diagQuadratic")
    )
    assert_prints([linear.Const, *linear.Linear], [13.5549, -1.3902, -1.3902])
    assert_prints([quadratic.Const, *quadratic.Linear], [10.9525, -0.8025, -0.8025], atol=1e-4)
    assert_prints(quadratic.Quadratic, [[-0.2587, 0.1912], [0.1912, -0.2587]], atol=1e-4)
    assert_prints([diagonal.Const, *diagonal.Quadratic], [14.8310, -0.1286, -0.1286])


def test_reported_weights_ignore_the_prior(iris):
    rows = np.r_[:80, 100:120]
    assert (ml.fitcdiscr(iris[0][rows], iris[1][rows], Prior="uniform").W == 1 / 100).all()
