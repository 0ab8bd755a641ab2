"""Figures from MathWorks' documentation.

The later rows of the logs, and the results of the Lambda searches, are recalled, not re-read.
"""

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


def test_robotarm_loss_example(robotarm):
    d = robotarm
    ml.rng(1, "twister")
    nca = ml.fsrnca(d.Xtrain, d.ytrain)
    keep = nca.FeatureWeights > nca.FeatureWeights.max() * 0.001
    nca2 = ml.fsrnca(d.Xtrain[:, keep], d.ytrain)
    losses = ml.loss(nca, d.Xtest, d.ytest), ml.loss(nca2, d.Xtest[:, keep], d.ytest)
    assert printed(losses) == "0.0844 0.0845" and f"{np.ptp(losses):.4e}" == "1.0549e-04"
    # These come from an independent implementation, not from MATLAB.
    assert rows_of(keep) == [2, 4, 5, 6, 15, 16, 21]
    assert (nca.InitialLearningRate, nca2.InitialLearningRate) == (6.4, 25.6)
    assert ml.rand() == 0.1452313010408236


def test_robotarm_refit_example(robotarm):
    d = robotarm
    unfitted = ml.fsrnca(d.Xtrain, d.ytrain, FitMethod="none", Standardize=True)
    free = ml.refit(unfitted, FitMethod="exact", Lambda=0)
    penalized = ml.refit(free, FitMethod="exact", Lambda=0.0035, Solver="sgd")
    losses = [ml.loss(model, d.Xtest, d.ytest) for model in (unfitted, free, penalized)]
    assert printed(losses) == "0.9017 0.1088 0.0573"
    assert rows_of(penalized.FeatureWeights > 0.1) == [4, 5, 15, 16]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:At the tuned learning rate")
def test_robust_feature_selection_example():
    """One of the 250 SGD fits stops early, which moves the stream for all that follow."""
    ml.rng(123, "twister")
    X = ml.randn(200, 20)
    y = np.cos(X[:, 6]) + np.sin(X[:, 3] * X[:, 12]) + 0.1 * ml.randn(200, 1)[:, 0]
    y[np.floor(np.linspace(10, 90, 25)).astype(int) - 1] = 5 * ml.randn(25, 1)[:, 0]
    grid = np.linspace(0, 3, 50) * np.std(y, ddof=1) / 200
    searches = [
        ml.ncaLambdaSearch(X, y, Lambda=grid, **options)
        for options in (
            {"Solver": "lbfgs", "LossFunction": "mse"},
            {"Solver": "sgd", "LossFunction": "epsiloninsensitive", "Epsilon": 0.8},
            {"Solver": "lbfgs", "LossFunction": lambda a, b: 1 - np.exp(-abs(a[:, None] - b))},
        )
    ]
    assert printed([search.BestLambda for search in searches]) == "0.0231 0.0187 0.0165"
    # These come from an independent implementation, not from MATLAB.
    lowest = [search.MeanLoss.min() for search in searches]
    assert printed(lowest, 6) == "4.151664 3.059047 3.019623"


@pytest.mark.slow
def test_robotarm_by_minibatch_lbfgs(robotarm):
    """Fit only the best of the example's 20 Lambdas, after the draws of the 16 before it."""
    X, y = robotarm.Xtrain, robotarm.ytrain
    ml.rng(1, "twister")
    partition = ml.cvpartition(7168, KFold=5)
    for rows in np.tile(partition.TrainSize, 16):
        ml.randsample(rows, 100), ml.randsample(rows, 100), ml.rand(22, 100), ml.rand(rows, 1)
    best = np.linspace(0, 50, 20)[16] * np.std(y, ddof=1) / 7168
    options = {"Solver": "minibatch-lbfgs", "GradientTolerance": 1e-4, "IterationLimit": 30}
    losses = [
        ml.fsrnca(X[train], y[train], Lambda=best, **options).loss(X[~train], y[~train])
        for train in partition.training("all").T
    ]
    assert printed([best, np.mean(losses)]) == "0.0059 0.0590"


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
