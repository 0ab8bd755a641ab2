"""Figures from MATLAB's documentation. They are recalled, but for setosa's petal length."""

import copy

import numpy as np
import pytest

import mlcompat as ml
from tests.helpers import printed, rows_of


@pytest.fixture(scope="module")
def iris(table):
    T = table("fisheriris")
    return T.iloc[:, :4].to_numpy(), T.iloc[:, 4].to_numpy(str)


@pytest.fixture(scope="module")
def ionosphere(table):
    T = table("ionosphere", header=None)
    return T.iloc[:, 2:34].to_numpy(), T.iloc[:, 34].to_numpy(str)


def test_a_given_and_an_assigned_prior(iris):
    Mdl = ml.fitcnb(*iris, Prior=[0.5, 0.2, 0.3])
    uniform = copy.copy(Mdl)
    uniform.Prior = "uniform"
    ml.rng(1)
    assert printed([each.crossval().kfoldLoss() for each in (uniform, Mdl)]) == "0.0533 0.0340"


def test_ten_folds_of_ionosphere(ionosphere):
    CVMdl = ml.fitcnb(*ionosphere, CrossVal="on")
    assert printed(CVMdl.kfoldLoss()) == "0.1852"
    # These two are derived from MATLAB's rules, not printed by it.
    assert printed(CVMdl.kfoldLoss(Mode="individual")[:4]) == "0.2286 0.1667 0.1143 0.2571"
    assert printed(CVMdl.kfoldEdge(), 6) == "0.643666"


def test_parameters_losses_and_edge(iris):
    Mdl = ml.fitcnb(*iris)
    assert printed(Mdl.DistributionParameters[0][2]) == "1.4620 0.1737"
    results = Mdl.resubLoss(), Mdl.resubLoss(LossFun="logit"), Mdl.resubEdge()
    assert printed(results) == "0.0400 0.3310 0.8944"
    names = "binodeviance", "exponential", "hinge", "quadratic"
    derived = [Mdl.resubLoss(LossFun=name) for name in names]
    assert printed(derived, 6) == "0.149546 0.395396 0.052785 0.033006"


def test_a_holdout(iris):
    X, y = iris
    CVMdl = ml.fitcnb(X, y, Holdout=0.3)
    Mdl, test = CVMdl.Trained[0], CVMdl.Partition.test()
    losses = [Mdl.loss(X[test], y[test], LossFun=name) for name in ("mincost", "logit")]
    assert printed(losses) == "0.0444 0.3359"


def test_outliers_by_logp(iris):
    logp = ml.fitcnb(*iris).logp(iris[0])
    limit = np.median(logp) - 3 * 1.4826 * np.median(np.abs(logp - np.median(logp)))
    assert printed(limit) == "-6.9222" and rows_of(logp < limit) == [61, 118, 119, 132]


def test_spam_by_token_counts():
    def messages(count):
        X, Y = np.zeros((count, 5)), ml.randsample([-1, 1], count, True)
        for label, chances in (1, [0.2, 0.3, 0.1, 0.15]), (-1, [0.4, 0.1, 0.3, 0.05]):
            is_own = np.equal(Y, label)
            tokens = np.searchsorted(np.cumsum(chances), ml.rand(is_own.sum(), 20))
            X[is_own] = (tokens[..., None] == np.arange(5)).sum(axis=1)
        return X, Y

    ml.rng(1)
    Mdl = ml.fitcnb(*messages(1000), DistributionNames="mn")
    assert printed([Mdl.resubLoss(), Mdl.loss(*messages(500))]) == "0.0200 0.0261"


@pytest.mark.parametrize(
    ("options", "losses"),
    [({}, "0.2200 0.2200"), ({"DistributionNames": "kernel", "Kernel": "box"}, "0.2067 0.2133")],
)
def test_sepals(iris, options, losses):
    X, y = iris
    partition, Mdl = ml.cvpartition(y, KFold=10), ml.fitcnb(X[:, :2], y, **options)
    assert printed([Mdl.resubLoss(), Mdl.crossval(CVPartition=partition).kfoldLoss()]) == losses


def test_a_search_over_widths(iris):
    partition = ml.cvpartition(iris[1], KFold=5)
    tried = [{}] + [{"DistributionNames": "kernel", "Width": h} for h in (0.11903, 2.4506)]
    losses = [ml.fitcnb(*iris, CVPartition=partition, **each).kfoldLoss() for each in tried]
    assert printed(losses, 6) == "0.053333 0.046667 0.086667"


def test_derived_widths_and_truncation(iris, ionosphere):
    widths = ml.fitcnb(*iris, DistributionNames="kernel").Width
    assert printed(widths[0], 6) == "0.143629 0.179536 0.071814 0.242194"
    X, y = ionosphere
    Mdl = ml.fitcnb(X, y, DistributionNames="kernel")
    in_full = [Mdl.margin(X[at : at + 100], y[at : at + 100]) for at in range(0, len(y), 100)]
    assert printed([Mdl.resubEdge(), np.concatenate(in_full).mean()], 7) == "0.8537675 0.8537618"
