"""Any input to a public function gives a result, or an error that names the cause."""

import functools
import inspect
import re
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import mlcompat as ml
from mlcompat.toolbox.catalogue import CATALOGUE
from tests.robustness.calls import (
    CALLS,
    CLEAR_ERRORS,
    X,
    Y,
    argument_names,
    called,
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
BARE_METHODS = (".crossval", ".kfoldLoss", ".kfoldPredict", ".refit", ".selectFeatures")
# An error about the data names the argument, or else the column, class or rows at fault.
DATA_WORDS = (
    *("X", "Y", "DS", "data", "labels", "column", "input", "class", "row", "rows", "samples"),
    *("n", "function failed"),
)
# A value that is valid by itself may fail later, in words that point to these.
INSTEAD = {
    "Lambda": ["objective", "step"],
    "Options": ["statset"],
    "ValidationData": ["X"],
    "coef": ["features"],
}
# As in MATLAB, these pass on the NaN that is in the data, or that the user's function returns.
PASS_NAN_ON = ("quantile", "prctile", "maxk", "mink", "grp2idx", "crossval")
PASS_NAN_ON += ("pdist2", "mahal", "logp", "margin", "resubMargin", "kfoldMargin")
PASS_NAN_ON += ("edge", "resubEdge", "kfoldEdge")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trouble(call, blamed, name):
    """Give what is wrong with the answer to a call; an error must hold a word of ``blamed``."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = call()
        except CLEAR_ERRORS as error:
            words = "|".join(map(re.escape, blamed))
            is_named = re.search(rf"(?<!\w)({words})(?!\w)", str(error), re.IGNORECASE)
            return None if is_named else f"none of {blamed} is named in: {error}"
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        finally:
            plt.close("all")
    ours = [each for each in caught if not each.filename.endswith("calls.py")]
    if numeric := [each for each in ours if each.category is RuntimeWarning]:
        return f"{numeric[0].message} in {numeric[0].filename}:{numeric[0].lineno}"
    return "silent NaN" if has_nan(result) and not caught and name not in PASS_NAN_ON else None


def quoted(junk):
    """Text may be read as the name of an option or a file, which the error then quotes."""
    return [repr(junk), f"'{junk}.mat'"] if isinstance(junk, str) else []


def assert_no_trouble(calls, name):
    troubles = {case: trouble(call, blamed, name) for case, (call, blamed) in calls.items()}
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

    blamed = [*DATA_WORDS, *(words[0] for words in argument_names(name))]
    calls = {case: (functools.partial(call, data), blamed) for case, data in DATA.items()}
    assert_no_trouble(calls, name)


@pytest.mark.parametrize("name", [name for name in NAMES if not name.endswith(BARE_METHODS)])
def test_junk_for_each_argument(name):
    function, arguments = dict(every_call(X, Y))[name]()
    calls = {
        f"argument {position + 1} = {junk!r}": (
            functools.partial(function, *arguments[:position], junk, *arguments[position + 1 :]),
            [*blamed, *quoted(junk), *INSTEAD.get(blamed[0], ())],
        )
        for position, blamed in enumerate(argument_names(name))
        for junk in JUNK
    }
    assert_no_trouble(calls, name)


@pytest.mark.parametrize("name", [name for name in NAMES if declared_options(called(name))])
def test_junk_for_each_declared_option(name):
    function, arguments = dict(every_call(X, Y))[name]()
    options = [each for each in declared_options(function) if each not in map(str, arguments)]
    for option in options:
        with pytest.raises(ml.OptionError, match=f"{option} must be .*; got <object"):
            function(*arguments, **{option: object()})
    calls = {
        f"{option} = {junk!r}": (
            functools.partial(function, *arguments, **{option: junk}),
            [option, *INSTEAD.get(option, ())],
        )
        for option in options
        for junk in JUNK
    }
    assert calls
    assert_no_trouble(calls, name)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "save"])
def test_an_unknown_keyword_is_named(name):
    function, arguments = dict(every_call(X, Y))[name]()
    with pytest.raises(TypeError, match="Nonsense"):
        function(*arguments, Nonsense=1)


def fields(declaration):
    """Yield the names that lead to each option, through nested structs."""
    for name, option in declaration.items():
        for path in fields(option) if isinstance(option, dict) else [()]:
            yield (name, *path)


@pytest.mark.parametrize("name", CATALOGUE)
def test_junk_for_each_classifier_option_and_model_field(name):
    DS = design(X, Y)
    model = ml.classifierTrain(name, DS)
    calls = {}
    for junk in JUNK:
        for path in fields(CATALOGUE[name].options):
            opt = functools.reduce(lambda value, field: {field: value}, reversed(path), junk)
            calls[repr(opt)] = functools.partial(ml.perfLoo, DS, name, opt), [path[-1]]
        for field in model:
            call = functools.partial(ml.classifierEval, name, DS, model | {field: junk})
            calls[f"cPrm.{field} = {junk!r}"] = call, [field, "cPrm", *INSTEAD.get(field, ())]
        for field in ("inputName", "outputName", "groupId"):
            call = functools.partial(ml.perfLoo, DS | {field: junk}, name)
            calls[f"DS.{field} = {junk!r}"] = call, [field]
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
