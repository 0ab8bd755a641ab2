"""Figures from MathWorks' documentation; the later rows of the logs are recalled, not re-read."""

import numpy as np
import pytest

import mlcompat as ml
from tests.helpers import numbers, printed, rows_of

LBFGS_LOG = """\
0 1.636932e+00 3.688e-01 0.000e+00 1.627e+00 0.000e+00
1 8.304833e-01 1.083e-01 2.449e+00 9.194e+00 4.000e+00
2 7.548105e-01 1.341e-02 1.164e+00 1.095e+01 1.000e+00
3 7.346997e-01 9.752e-03 6.383e-01 2.979e+01 1.000e+00
4 7.053407e-01 1.605e-02 1.712e+00 5.809e+01 1.000e+00
5 6.970502e-01 9.106e-03 8.818e-01 6.223e+01 1.000e+00
6 6.952347e-01 5.522e-03 6.382e-01 3.280e+01 1.000e+00
7 6.946302e-01 9.102e-04 1.952e-01 3.380e+01 1.000e+00
8 6.945037e-01 6.557e-04 9.942e-02 8.490e+01 1.000e+00
9 6.943908e-01 1.997e-04 1.756e-01 1.124e+02 1.000e+00
10 6.943785e-01 3.478e-04 7.755e-02 7.621e+01 1.000e+00
11 6.943728e-01 1.428e-04 3.416e-02 3.649e+01 1.000e+00
12 6.943711e-01 1.128e-04 1.231e-02 6.092e+01 1.000e+00
13 6.943688e-01 1.066e-04 2.326e-02 9.319e+01 1.000e+00
14 6.943655e-01 9.324e-05 4.399e-02 1.810e+02 1.000e+00
15 6.943603e-01 1.206e-04 8.823e-02 4.609e+02 1.000e+00
16 6.943582e-01 1.701e-04 6.669e-02 8.425e+01 5.000e-01
17 6.943552e-01 5.160e-05 6.473e-02 8.832e+01 1.000e+00
18 6.943546e-01 2.477e-05 1.215e-02 7.925e+01 1.000e+00
19 6.943546e-01 1.077e-05 6.086e-03 1.378e+02 1.000e+00
20 6.943545e-01 2.260e-05 4.071e-03 5.856e+01 1.000e+00
21 6.943545e-01 4.250e-06 1.109e-03 2.964e+01 1.000e+00
22 6.943545e-01 1.916e-06 8.356e-04 8.649e+01 1.000e+00
23 6.943545e-01 1.083e-06 5.270e-04 1.168e+02 1.000e+00
24 6.943545e-01 1.791e-06 2.673e-04 4.016e+01 1.000e+00
25 6.943545e-01 2.596e-07 1.111e-04 3.154e+01 1.000e+00"""
SGD_LOG = """\
0 9 -5.658450e-01 4.492407e-02 9.290605e-01 2.560000e+01
1 19 -6.131382e-01 4.923625e-02 7.421541e-01 1.280000e+01
2 29 -6.225056e-01 3.738784e-02 3.277588e-01 8.533333e+00
3 39 -6.233366e-01 4.947901e-02 5.431133e-01 6.400000e+00
4 49 -6.238576e-01 3.445763e-02 2.946188e-01 5.120000e+00"""
TUNING = [
    *("-3.755936e-01 2.000000e-01", "-3.950971e-01 4.000000e-01", "-4.311848e-01 8.000000e-01"),
    *("-4.903195e-01 1.600000e+00", "-5.630190e-01 3.200000e+00", "-6.166993e-01 6.400000e+00"),
    *["-6.255669e-01 1.280000e+01"] * 7,
    *["-6.279210e-01 2.560000e+01"] * 7,
]


def log_rows(text):
    rows = [line.replace("|", " ").split() for line in text.splitlines() if line.startswith("|")]
    return [" ".join(x for x in row if x not in ("OK", "YES")) for row in rows if row[0].isdigit()]


def test_toy_regression_log(capsys):
    X = ml.rand(100, 20)
    y = 1 + 5 * X[:, 2] + np.sin(X[:, 8] / X[:, 14] + 0.25 * ml.randn(100, 1)[:, 0])
    ml.fsrnca(X, y, Verbose=1, Lambda=0.005)
    text = capsys.readouterr().out
    assert log_rows(text) == LBFGS_LOG.splitlines()
    assert text.splitlines()[7] == (
        "|        1 |  8.304833e-01 |   1.083e-01 |   2.449e+00 |    OK  |   9.194e+00 "
        "|   4.000e+00 |   YES  |"
    )
    assert text.endswith("= 2.596e-07, TolFun = 1.000e-06\nEXIT: Local minimum found.\n")


def test_toy_classification_logs(capsys):
    X = ml.rand(100, 20)
    model = ml.fscnca(
        X, np.where(X[:, 2] * X[:, 8] / X[:, 14] < 0.4, 1, -1), Solver="sgd", Verbose=1
    )
    text = capsys.readouterr().out
    tuning = [f"{trial} {row}" for trial, row in enumerate(TUNING, 1)]
    assert log_rows(text) == tuning + SGD_LOG.splitlines()
    assert "Relative two norm of the final step = 6.588e-02" in text
    assert ml.selectFeatures(model)[:10].tolist() == numbers("15 3 9 16 10 13 2 18 17 12")


@pytest.fixture
def robotarm(reference_folder):
    return ml.load(reference_folder / "robotarm.npz")


def test_robotarm(robotarm):
    d = robotarm
    unfitted = ml.fsrnca(d.Xtrain, d.ytrain, FitMethod="none", Standardize=True)
    assert printed(ml.loss(unfitted, d.Xtest, d.ytest)) == "0.9017"
    ml.rng(1, "twister")
    nca = ml.fsrnca(d.Xtrain, d.ytrain)
    assert ml.loss(nca, d.Xtest, d.ytest) == pytest.approx(0.0844, abs=0.0003)
    keep = nca.FeatureWeights > nca.FeatureWeights.max() * 0.001
    assert rows_of(keep) == [4, 5, 15, 16]
    nca2 = ml.fsrnca(d.Xtrain[:, keep], d.ytrain)
    assert ml.loss(nca2, d.Xtest[:, keep], d.ytest) == pytest.approx(0.0845, abs=0.002)


def test_an_overshoot_that_lowers_the_objective_is_still_redone(robotarm, monkeypatch):
    monkeypatch.setattr("mlcompat.solvers.stochastic.StochasticSolver._tune", lambda self: 51.2)
    with pytest.warns(UserWarning, match="lower rate 12.8"):
        model = ml.fsrnca(robotarm.Xtrain, robotarm.ytrain, Lambda=0, Standardize=True)
    assert model.loss(robotarm.Xtest, robotarm.ytest) < 0.2


def test_ionosphere(table):
    data = table("ionosphere", header=None)
    X, labels = data.iloc[:, :34].to_numpy(), data[34]
    model = ml.fscnca(X, labels)
    assert printed(ml.loss(model, X, labels)) == "0.0142"
    assert (
        repr(model)
        == """\
  FeatureSelectionNCAClassification
          NumObservations: 351
          ModelParameters: [1×1 struct]
                   Lambda: 0.0028
                FitMethod: 'exact'
                   Solver: 'lbfgs'
        GradientTolerance: 1.0000e-06
           IterationLimit: 1000
                PassLimit: 5
      InitialLearningRate: []
                  Verbose: 0
    InitialFeatureWeights: [34×1 double]
           FeatureWeights: [34×1 double]
                  FitInfo: [1×1 struct]
                       Mu: []
                    Sigma: []
                        X: [351×34 double]
                        Y: {351×1 cell}
                        W: [351×1 double]
               ClassNames: {2×1 cell}"""
    )
