"""fitPosterior, against MATLAB's figures and scikit-learn's logistic regression."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression

import mlcompat as ml

pytestmark = pytest.mark.filterwarnings("error")
SOURCE = np.random.default_rng(0)
X = SOURCE.normal(size=(200, 2))
Y = np.where(X[:, 0] + SOURCE.normal(size=200) > 0, "yes", "no")


def test_the_sigmoid_on_ionosphere(table):
    """The slope was seen on MathWorks' page, and the intercept recalled."""
    T = table("ionosphere", header=None)
    ml.rng(1)
    Mdl = ml.fitcsvm(T.iloc[:, :-1].to_numpy(), T[34], Standardize=True, ClassNames=["b", "g"])
    ScoreMdl, fit = ml.fitPosterior(Mdl, nargout=2)
    assert (fit.Slope, fit.Intercept) == approx((-0.94824, -0.12178), abs=6e-4)
    assert ScoreMdl.ScoreTransform == f"@(S)sigmoid(S,{fit.Slope:e},{fit.Intercept:e})"
    assert Mdl.ScoreTransform == "none"


def test_the_step_on_separable_irises():
    """These figures were recalled from MathWorks' page."""
    iris = ml.prData("iris")
    ml.rng(1)
    Mdl = ml.fitcsvm(iris.input.T[:100, 2:] / 10, iris.output[:100])
    with pytest.warns(UserWarning, match="perfectly separated"):
        ScoreMdl, fit = ml.fitSVMPosterior(Mdl, nargout=2)
    assert fit.Type == "step" and fit.PositiveClassProbability == 0.5
    assert (round(fit.LowerBound, 4), round(fit.UpperBound, 4)) == (-0.8431, 0.6897)
    posteriors = ScoreMdl.predict([[1, 0.1], [2.5, 0.7], [5, 2]], nargout=2)[1]
    np.testing.assert_array_equal(posteriors[:, 1], [0, 0.5, 1])


def test_a_compact_model_fits_its_own_scores_by_maximum_likelihood():
    Mdl = ml.fitcsvm(X[:100], Y[:100]).compact()
    scores, before = Mdl.predict(X[100:], nargout=2)[1][:, 1:], ml.rng().State
    ScoreMdl = ml.fitPosterior(Mdl, X[100:], Y[100:])
    # Heavy rows turn the penalty off, whose own parameter changes name between releases.
    peer = LogisticRegression(tol=1e-10).fit(scores, Y[100:], sample_weight=1e12)
    expected = peer.predict_proba(scores)
    labels, posteriors = ScoreMdl.predict(X[100:], nargout=2)
    np.testing.assert_allclose(posteriors, expected, atol=1e-6)
    assert (labels == ScoreMdl.ClassNames[posteriors.argmax(axis=1)]).all()
    assert (ml.rng().State == before).all()


@pytest.mark.parametrize("split", [{"KFold": 4}, {"Holdout": 0.3}], ids=str)
def test_a_full_model_uses_the_scores_of_its_folds(split):
    Mdl = ml.fitcsvm(X, Y)
    ml.rng(2)
    ScoreMdl = Mdl.fitPosterior(**split)
    ml.rng(2)
    ScoreCVMdl = ml.fitSVMPosterior(Mdl.crossval(**split))
    assert ScoreCVMdl.ScoreTransform == ScoreMdl.ScoreTransform
    posteriors = ScoreCVMdl.kfoldPredict(nargout=2)[1]
    assert np.nanmin(posteriors) > 0 and np.nanmax(posteriors.sum(axis=1)) == approx(1)


def test_the_transform_is_saved_can_be_assigned_and_is_replaced_with_a_warning(tmp_path):
    Mdl = ml.fitcsvm(X, Y)
    ScoreMdl = Mdl.fitPosterior()
    ml.save(tmp_path / "svm.mat", Mdl=ScoreMdl)
    Mdl.ScoreTransform = ScoreMdl.ScoreTransform
    for model in ml.load(tmp_path / "svm.mat").Mdl, Mdl:
        np.testing.assert_array_equal(model.margin(X, Y), ScoreMdl.margin(X, Y))
    with pytest.warns(UserWarning, match="replaced"):
        fit = ScoreMdl.fitPosterior(X[Y == "no"], Y[Y == "no"], nargout=2)[1]
    assert fit == {"Type": "constant", "PredictedClass": -1}
    for text in "@(S)sigmoid(S,1)", "@(S)sigmoid(S,1,exit())", "@(S)other(S,1,2)":
        with pytest.raises(ml.OptionError, match="ScoreTransform"):
            Mdl.ScoreTransform = text


def test_what_has_no_posterior_is_refused():
    with pytest.raises(ml.DataError, match="two classes"):
        ml.fitcsvm(X, np.ones(200)).fitPosterior()
    with pytest.raises(ml.OptionError, match="needs the rows"):
        ml.fitcsvm(X, Y).compact().fitPosterior()
    with pytest.raises(ml.OptionError, match="from fitcsvm; got ClassificationKNN"):
        ml.fitSVMPosterior(ml.fitcknn(X, Y))


@pytest.mark.parametrize("split", [{}, {"Leaveout": "on"}])
@pytest.mark.parametrize("rows", [[0, 5], [0, 0.5, 1, 2]])
def test_a_class_of_one_row_keeps_its_side(rows, split):
    labels = [0] * (len(rows) - 1) + [1]
    with pytest.warns(UserWarning):
        model = ml.fitcsvm(rows, labels, BoxConstraint=100).fitPosterior(**split)
    assert model.resubPredict().tolist() == labels
