"""The warning for a forgotten nargout."""

import functools
import warnings

import pytest

import mlcompat as ml

X, Y = [0.0, 1, 10, 11], ["a", "a", "b", "b"]


@functools.cache
def names():
    return {
        "ml": ml,
        "functools": functools,
        "top": ml.maxk,
        "X": X,
        "Y": Y,
        "models": [ml.fscnca(X, Y)],
        "line": ml.fitrqlinear(X, X),
        "folds": ml.fitrqlinear(X, X, KFold=2),
        "DS": ml.prData("iris"),
    }


def warnings_of(source, in_function):
    if in_function:
        source = "def script():\n    " + source.replace("\n", "\n    ") + "\nscript()"
    scope = dict(names())
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            exec(compile(source, "script.py", "exec"), scope)
        except (TypeError, ValueError) as error:
            assert "unpack" in str(error)
    return [each for each in caught if "nargout" in str(each.message)]


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "C, order = ml.confusionmat(Y, Y)",
        "[v, i] = ml.maxk(X, 2)",
        "v, i = top(X, k=2)",
        "v, i = top(*(X, 2))",
        "f = ml.mink\nv, i = f(X, 2 if X else 1)",
        "v, *others = ml.mink(X, 2)",
        "v, i = ml.maxk(\n    ml.zscore(X),\n    2,\n)",
        "v, i = (ml\n    .maxk(X, 2))",
        "ml.maxk(X, 2, nargout=2)\nv, i = ml.maxk(X, 2)",
        "Z, mu, sigma = ml.zscore(X[:3])",
        "g, names = ml.grp2idx(Y)",
        "label, score = ml.predict(models[0], [2, 9])",
        "label, score = models[0].predict([2, 9])",
        "chosen, mask = ml.selectFeatures(models[0])",
        "fitted, crossing = ml.predict(line, [2, 9])",
        "fitted, crossing = ml.kfoldPredict(folds)",
        "classes, scores = ml.qcEval(DS, ml.qcTrain(DS))",
        "cPrm, scores = ml.qcTrain(DS)",
        "train, test = ml.prData('iris')",
        "rate, classes = ml.perfLoo(DS, 'qc')",
    ],
)
def test_unpacking_the_first_output_warns_at_the_users_line(source, in_function):
    (warning,) = warnings_of(source, in_function)
    assert warning.filename == "script.py"


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "v = ml.maxk(X, 2)",
        "v, i = ml.maxk(X, 2, nargout=2)",
        "a, b = ml.maxk(X, 2, nargout=1)",
        "a, b = ml.predict(models[0], [2, 9], nargout=1)",
        "options = {'nargout': 1}\na, b = ml.maxk(X, 2, **options)",
        "first = functools.partial(ml.maxk, nargout=1)\na, b = first(X, 2)",
        "a, b = ml.maxk(X, 2), ml.mink(X, 2)",
        "a, b = ml.maxk(X, 2).tolist()",
        "a, b = sorted(ml.maxk(X, 2))",
        "a, b = map(ml.zscore, [X, X])",
        "a, b = list(map(ml.zscore, [X, X]))",
        "a, b = [ml.zscore(x) for x in (X, X)]",
        "a, b, c = ml.maxk(X, 3)",
        "(a,) = ml.maxk(X, 1)",
        "a, b = ml.quantile(X, [0.2, 0.8])",
        "a, b = ml.kfoldLoss(folds, Mode='individual')",
        "tf, history = ml.sequentialfs(lambda x: ml.maxk(x.ravel(), 1)[0], X, CV='none')",
    ],
)
def test_other_code_gets_no_warning(source, in_function):
    assert not warnings_of(source, in_function)


def test_the_warning_holds_once_python_has_specialised_the_call():
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(200):
            _, _ = ml.maxk(X, 2)
            _, _ = ml.maxk(X, 2, nargout=1)
    assert len(caught) == 200
    assert "maxk returns only its first output" in str(caught[0].message)
    assert "Pass nargout=2" in str(caught[0].message)
