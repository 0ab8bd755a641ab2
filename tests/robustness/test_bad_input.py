"""Whatever a public function is given, it answers with a result or a clear error."""

import inspect
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import mlcompat as ml
from mlcompat.selection.catalogue import CATALOGUE
from tests.robustness.calls import (
    CALLS,
    CLEAR_ERRORS,
    X,
    Y,
    declared_options,
    design,
    every_call,
    has_nan,
)

NAMES = [name for name, _ in every_call(X, Y)]


def spoiled(values, bad):
    values = values.astype(type(bad))
    values.flat[5] = bad
    return values


DATA = {
    "empty": (X[:0], Y[:0]),
    "no columns": (X[:, :0], Y),
    "one row": (X[:1], Y[:1]),
    "two rows": (X[:2], Y[:2]),
    "one column": (X[:, :1], Y),
    "constant X": (np.ones_like(X), Y),
    "zero X": (0 * X, Y),
    "constant y": (X, np.ones_like(Y)),
    "every y its own": (X, np.arange(24.0)),
    "duplicate rows": (np.tile(X[:2], (12, 1)), Y),
    "duplicate columns": (X[:, [0, 0, 1]], Y),
    "all NaN": (X * np.nan, Y * np.nan),
    **{f"X with {bad}": (spoiled(X, bad), Y) for bad in (np.nan, np.inf, -np.inf, 1e300, 1j, "?")},
    **{f"y with {bad}": (X, spoiled(Y, bad)) for bad in (np.nan, np.inf, 1e300, 1j, "?")},
    **{f"X times {scale}": (X * scale, Y) for scale in (1e-300, 1e-160, 1e12, 1e149, 1e307)},
    **{f"y times {scale}": (X, Y * scale) for scale in (1e-300, 1e12, 1e149)},
    "X far from 0": (X + 1e15, Y),
    "transposed": (X.T, Y),
    "short y": (X, Y[:-1]),
    "square y": (X, Y[:, None] - Y),
    "three axes": (X.reshape(12, 2, 3), Y),
    "scalars": (1.0, 1.0),
    "ragged": ([[1, 2], [3]], [1, [2, 3]]),
    "None": (None, None),
    "text": ("X", "y"),
    "dicts": ({"a": 1}, {"b": 2}),
    "objects": (np.full(X.shape, object()), np.full(Y.shape, object())),
    "dates": (np.zeros(X.shape, "M8[s]"), np.zeros(Y.shape, "M8[s]")),
    "sparse": (scipy.sparse.csr_array(X), Y),
    "masked": (np.ma.masked_greater(X, 1.5), Y),
    "logical": (X > 0, Y > 1),
    "empty table": (pd.DataFrame(), pd.Series()),
    "table with NA": (pd.DataFrame(spoiled(X, np.nan)).astype("Float64"), pd.Series(Y)),
}
JUNK = [
    *(None, "", "junk", b"junk", -1, 0, 0.5, 10**30, 1e300, np.nan, np.inf, 1j, True, len),
    *([], [[]], [None], [0, 1], [np.nan], ["a", "b"], {}, {1: 2}, {1}, np.ones((2, 2)), object()),
]
# As in MATLAB, these pass on the NaN that is in the data, or that the user's function returns.
PASS_NAN_ON = ("quantile", "prctile", "maxk", "mink", "grp2idx", "crossval")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trouble(call, name):
    """Give what is wrong with the answer to a call, if anything."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = call()
        except CLEAR_ERRORS:
            return None
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        finally:
            plt.close("all")
    ours = [each for each in caught if not each.filename.endswith("calls.py")]
    if numeric := [each for each in ours if each.category is RuntimeWarning]:
        return f"{numeric[0].message} in {numeric[0].filename}:{numeric[0].lineno}"
    return "silent NaN" if has_nan(result) and not caught and name not in PASS_NAN_ON else None


def assert_no_trouble(calls, name):
    troubles = {case: trouble(call, name) for case, call in calls.items()}
    found = [f"{case}: {problem}" for case, problem in troubles.items() if problem]
    assert not found, "\n".join(found)


def test_every_public_function_is_tried():
    functions = {name for name in ml.__all__ if inspect.isfunction(getattr(ml, name))}
    assert functions - set(CALLS) == {"parpool"}


@pytest.mark.parametrize("name", NAMES)
def test_the_clean_call_works(name):
    function, arguments = dict(every_call(X, Y))[name]()
    assert not has_nan(function(*arguments))


@pytest.mark.parametrize("name", NAMES)
def test_awkward_data(name):
    def call(data):
        function, arguments = dict(every_call(*data))[name]()
        return function(*arguments)

    assert_no_trouble({case: lambda data=data: call(data) for case, data in DATA.items()}, name)


@pytest.mark.parametrize("name", NAMES)
def test_junk_for_each_argument(name):
    function, arguments = dict(every_call(X, Y))[name]()
    calls = {
        f"argument {position + 1} = {junk!r}": lambda position=position, junk=junk: function(
            *arguments[:position], junk, *arguments[position + 1 :]
        )
        for position in range(len(arguments))
        for junk in JUNK
    }
    assert_no_trouble(calls, name)


@pytest.mark.parametrize("name", NAMES)
def test_junk_for_each_declared_option(name):
    function, arguments = dict(every_call(X, Y))[name]()
    options = [each for each in declared_options(function) if each not in map(str, arguments)]
    for option in options:
        with pytest.raises(ml.OptionError, match=f"{option} must be .*; got <object"):
            function(*arguments, **{option: object()})
    calls = {
        f"{option} = {junk!r}": lambda given={option: junk}: function(*arguments, **given)
        for option in options
        for junk in JUNK
    }
    assert_no_trouble(calls, name)
    if name != "save":  # Its keywords are variables.
        with pytest.raises(TypeError, match="Nonsense"):
            function(*arguments, Nonsense=1)


def fields(declaration):
    """Yield a function per option, which wraps a value in the structs that lead to it."""
    for name, option in declaration.items():
        for wrap in fields(option) if isinstance(option, dict) else [lambda value: value]:
            yield lambda value, name=name, wrap=wrap: {name: wrap(value)}


@pytest.mark.parametrize("name", CATALOGUE)
def test_junk_for_each_classifier_option_and_model_field(name):
    DS = design(X, Y)
    model = ml.classifierTrain(name, DS)
    calls = {}
    for junk in JUNK:
        for opt in (wrap(junk) for wrap in fields(CATALOGUE[name].options)):
            calls[repr(opt)] = lambda opt=opt: ml.perfLoo(DS, name, opt)
        for change in ({field: junk} for field in model):
            calls[f"cPrm {change}"] = lambda x=change: ml.classifierEval(name, DS, model | x)
        for change in ({field: junk} for field in ("inputName", "outputName", "groupId")):
            calls[f"DS {change}"] = lambda x=change: ml.perfLoo(DS | x, name)
    assert_no_trouble(calls, name)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ml.randn(10**6),
        lambda: ml.randi(2, 10**6, 10**7),
        lambda: ml.randperm(10**13),
        lambda: ml.randsample(5, 10**13, True),
        lambda: ml.cvpartition(10**13),
        lambda: ml.cvpartition(2 * 10**6, "Leaveout").test("all"),
        lambda: ml.quantile(Y, 10**13),
        lambda: ml.fitrnet(X, Y, LayerSizes=[10**6, 10**6]),
        lambda: ml.fitrqlinear(np.ones((2, 10**6)), [1, 2], Solver="bfgs"),
        lambda: ml.fitrnet(*[np.arange(10**6)] * 2, CategoricalPredictors=1),
        lambda: ml.confusionmat(*[np.arange(10**6)] * 2),
        lambda: ml.knncLoo(design(*[np.arange(10**6)] * 2), {"k": 10**6 - 1}),
    ],
)
def test_what_cannot_fit_in_memory_is_refused(call):
    with pytest.raises(ml.SizeError, match="GB of memory"):
        call()
