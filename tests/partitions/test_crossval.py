import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import mlcompat as ml

SOURCE = np.random.default_rng(2)
X = SOURCE.normal(size=(43, 3))
y = X[:, 0] + SOURCE.normal(size=43)
LABELS = np.where(y > 0, "up", "down")


def regress(Xtrain, ytrain, Xtest):
    return LinearRegression().fit(Xtrain, ytrain).predict(Xtest)


def sklearn_predictions(model, response, partition):
    return cross_val_predict(
        model, X, response, cv=PredefinedSplit(partition.test("all").argmax(1))
    )


@pytest.mark.parametrize("data", [(X, y), (pd.DataFrame(X), pd.Series(y)), (X, y[:, None])])
def test_mse_is_pooled_over_ten_folds(data):
    error = ml.crossval("mse", *data, "Predfun", regress)
    ml.rng(0)
    expected = np.mean((y - sklearn_predictions(LinearRegression(), y, ml.cvpartition(43))) ** 2)
    assert error == pytest.approx(expected)


def test_stratified_mcr_with_repeats():
    def classify(Xtrain, ytrain, Xtest):
        return GaussianNB().fit(Xtrain, ytrain).predict(Xtest)

    options = ml.statset(UseParallel=True)
    rate = ml.crossval(
        "mcr", X, LABELS, Predfun=classify, Stratify=LABELS, k=4, MCReps=2, Options=options
    )
    ml.rng(0)
    both = [
        sklearn_predictions(GaussianNB(), LABELS, ml.cvpartition(LABELS, KFold=4)) for _ in "ab"
    ]
    assert rate == pytest.approx(np.mean(np.array(both) != LABELS))


def test_a_functions_results_are_flattened_by_column():
    results = ml.crossval(lambda a, b, c, d: [[len(a), 1], [len(d), 2]], X, y, Holdout=3)
    assert results.tolist() == [[40, 3, 1, 2]]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b, c: 1 / (len(c) - 5) * c[:, 0], "fold 2: ZeroDivisionError"),
        (lambda a, b, c: b, "fold 1.*one value per test row"),
        (lambda a, b, c: c[:, 0] * np.nan, "fold 1.*NaN"),
    ],
)
def test_a_failure_names_the_fold(function, message):
    with pytest.raises(ml.FoldError, match=message):
        ml.crossval("mse", X, y, Predfun=function)
