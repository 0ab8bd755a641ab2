"""Figures that MATLAB printed or saved.

Each is marked as seen on a page of MathWorks, saved in a model file, reported by GNU Octave's
statistics project, or recalled from such a page before it was computed here. The last bit of a
kernel value can settle a tie in the solver, so a long fit has a tolerance.
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mlcompat as ml

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def ionosphere(table):
    T = table("ionosphere", header=None)
    return T.iloc[:, :-1].to_numpy(), T.iloc[:, -1].to_numpy(str)


@pytest.fixture(scope="module")
def iris(table):
    T = table("fisheriris")
    return T.iloc[:, :4].to_numpy(), T.species.to_numpy(str)


def test_the_log_of_an_interrupted_fit_and_its_resumption(ionosphere, capsys):
    with pytest.warns(UserWarning, match="IterationLimit of 50"):
        Mdl = ml.fitcsvm(*ionosphere, "IterationLimit", 50)
    info = Mdl.ConvergenceInfo
    assert (info.Converged, info.ReasonForConvergence) == (False, "NoConvergence")  # Seen.
    resumed = ml.resume(Mdl, 1500)
    info = resumed.ConvergenceInfo
    assert (info.Converged, info.ReasonForConvergence) == (True, "DeltaGradient")  # Seen.
    assert len(resumed.Alpha) == 103 and info.Objective == approx(-78.20959, abs=2e-5)  # Recalled.
    assert resumed.Bias == approx(-3.8828, abs=4e-4) and round(resumed.resubLoss(), 4) == 0.0769

    with pytest.warns(UserWarning):
        ml.fitcsvm(*ionosphere, IterationLimit=100, Verbose=1, NumPrint=50)
    lines = capsys.readouterr().out.splitlines()
    assert [" ".join(line.replace("|", " ").split()[:-1]) for line in lines[4:6]] == [  # Seen.
        "0 active 351 9.971591e-01 2.000000e+00 1.000000e+00 0 0.000000e+00",
        "50 active 351 8.064425e-01 3.736929e+00 2.161317e+00 60 -3.628863e+01",
    ]
    assert {len(line) for line in lines[:6]} == {133}
    assert lines[-1] == " SVM optimization did not converge to the required tolerance."


def test_two_species_of_iris(iris):
    Mdl = ml.fitcsvm(iris[0][50:, 2:], iris[1][50:])
    assert Mdl.IsSupportVector.sum() == 24 and round(Mdl.Bias, 4) == -14.4149  # Seen.
    assert Mdl.Beta == approx([2.182926829268275, 2.253658536585344], abs=1e-9)  # Octave.


def test_standardized_ionosphere(ionosphere):
    Mdl = ml.fitcsvm(*ionosphere, "Standardize", True)  # All recalled.
    assert len(Mdl.Alpha) in (89, 90) and Mdl.Bias == approx(-0.1342, abs=6e-4)
    assert round(Mdl.resubLoss(), 4) == 0.0570
    assert round(Mdl.resubLoss(LossFun="hinge"), 4) == 0.1603
    assert Mdl.resubEdge() == approx(5.0998, abs=1e-3)
    assert Mdl.Mu[:3].round(4).tolist() == [0.8917, 0, 0.6413] and Mdl.Sigma[1] == 0


def test_a_saved_model_with_costs(table):
    options = {"KernelFunction": "gaussian", "KernelScale": 1.9, "Standardize": True}
    Mdl = ml.fitcsvm(table("svm_costs"), "label", Cost=[[0, 1], [3, 0]], **options)
    info = Mdl.ConvergenceInfo
    assert (Mdl.NumIterations, len(Mdl.Alpha)) == (731, 432)
    assert [Mdl.Bias, info.Objective] == approx([-0.6998633449, -441.5295228], abs=1e-6)
    measures = [info.Gap, info.DeltaGradient, info.LargestKKTViolation]
    assert measures == approx([2.3660179e-05, 9.7772393e-04, 5.4784493e-04], abs=1e-6)
    assert Mdl.BoxConstraints == approx(0.8743109151 * (1 + 2 * Mdl.Y), abs=1e-6)
    assert Mdl.Mu[:2] == approx([0.4349290184, 1.8312944585], abs=1e-6)
    assert Mdl.Sigma[:2] == approx([102.4709596, 95.5746094], abs=1e-6)
    assert np.asarray(Mdl.Prior) == approx([0.92812106, 0.07187894], abs=1e-6)


def test_the_complete_rows_of_a_class_share_its_prior(iris):
    X = iris[0][:100].copy()
    X[2, 1] = X[16, 3] = np.nan
    Mdl = ml.fitcsvm(X, iris[1][:100], Standardize=True)  # Octave.
    Mu = [5.4700833333333314, 3.0964583333333331, 2.864375, 0.784875]
    Sigma = [0.64239212471819018, 0.47709034264660688, 1.4464268842305728, 0.56625850081877471]
    assert Mdl.Mu == approx(Mu, abs=1e-12) and Mdl.Sigma == approx(Sigma, abs=1e-12)


def test_folds_keep_the_prior(ionosphere):
    ml.rng(1)
    CVMdl = ml.crossval(ml.fitcsvm(*ionosphere, Standardize=True, ClassNames=["b", "g"]))
    first = CVMdl.Trained[0]
    assert len(first.Alpha) == approx(78, abs=1) and first.Bias == approx(
        -0.2209, abs=1e-3
    )  # Seen.
    assert round(ml.kfoldLoss(CVMdl), 4) == 0.1168  # Recalled.


def test_a_saved_model_with_an_automatic_scale(table):
    options = {"KernelFunction": "gaussian", "KernelScale": "auto", "Standardize": True}
    Mdl = ml.fitcsvm(table("svm_iot"), "label", **options)
    assert Mdl.KernelParameters.Scale == approx(1.797154595473827, abs=1e-12)
    assert len(Mdl.Alpha) == 32 and Mdl.Bias == approx(0.50064, abs=4e-4)


def test_each_fold_draws_its_own_scale(ionosphere):
    ml.rng(1)
    Mdl = ml.fitcsvm(
        *ionosphere, "Standardize", True, "KernelFunction", "RBF", "KernelScale", "auto"
    )
    assert round(ml.kfoldLoss(ml.crossval(Mdl)), 4) == 0.0484  # Recalled.


def test_a_script_in_the_form_that_classification_learner_exports(table):
    T = table("ionosphere", header=None).add_prefix("column_")
    predictors, response = T.iloc[:, :-1], T.column_34
    ml.rng(1)
    classificationSVM = ml.fitcsvm(
        predictors, response,
        "KernelFunction", "gaussian",
        "PolynomialOrder", [],
        "KernelScale", "auto",
        "BoxConstraint", 1,
        "Standardize", True,
        "ClassNames", ["b", "g"],
    )  # fmt: skip
    partitionedModel = ml.crossval(classificationSVM, "KFold", 10)
    predictions, scores = ml.kfoldPredict(partitionedModel, nargout=2)
    accuracy = 1 - ml.kfoldLoss(partitionedModel, "LossFun", "ClassifError")
    assert round(accuracy, 4) == 0.9516  # The same fits as in the test above.
    assert np.mean(predictions == response) == approx(accuracy) and scores.shape == (351, 2)


def test_outliers_of_one_class(iris):
    ml.rng(1)
    options = {"KernelScale": "auto", "Standardize": True, "OutlierFraction": 0.05}
    CVMdl = ml.crossval(ml.fitcsvm(iris[0][:, :2], np.ones(150), **options))
    _, scores = ml.kfoldPredict(CVMdl, nargout=2)
    assert scores.shape == (150, 1) and round(np.mean(scores < 0), 4) == 0.0467  # Recalled.


def test_linear_regression_on_cars(table):
    cars = table("carsmall")
    X = cars[["Horsepower", "Weight"]].to_numpy()
    Mdl = ml.fitrsvm(X, cars.MPG, "Standardize", True)  # All recalled.
    assert (Mdl.NumObservations, len(Mdl.Alpha), round(Mdl.Bias, 4)) == (94, 77, 22.9131)
    assert Mdl.Mu == approx([109.3441, 2962.5], rel=1e-5)
    assert Mdl.Sigma.round(4).tolist() == [45.3545, 805.9668]
    assert round(Mdl.resubLoss(), 4) == 16.8551
    assert round(Mdl.resubLoss(PredictionForMissingValue="omitted"), 4) == 17.0256
    with ml.repairs("off"), pytest.warns(UserWarning, match="did not converge"):
        assert ml.fitrsvm(X, cars.MPG).NumIterations == 10**6


def test_gaussian_regression_on_abalone(table):
    T = table("abalone")
    T["Sex"] = pd.Categorical(T.Sex)
    Mdl = ml.fitrsvm(T, "class", KernelFunction="gaussian", KernelScale="auto", Standardize=True)
    assert (len(Mdl.Alpha), round(Mdl.Bias, 4), Mdl.NumIterations) == (3635, 10.8144, 2759)
    recalled = [8.1836, 8.3545, 10.9383, 9.3446, 6.4042, 7.7910, 13.8275, 11.7959, 9.5724, 13.6909]
    assert Mdl.resubPredict()[:10].round(4).tolist() == recalled
