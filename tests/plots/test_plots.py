import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import mlcompat as ml
from tests.helpers import assert_readable

NAMES = ["$a_{", "_cost in $ or $\\", "x^2 $\\bad$"]
QUIET = {"plotOpt": 0, "Verbose": 0}


def table():
    values = ml.rand(40, 3)
    return pd.DataFrame(values, columns=NAMES).assign(y=values[:, 0] + ml.rand(40, 1)[:, 0])


def classes():
    return ml.designSet(table()[NAMES], np.resize(NAMES, 40))


PLOTS = {
    "weights": lambda ax: ml.fsrnca(table(), "y").plot(ax=ax),
    "objective": lambda ax: ml.fsrnca(table(), "y", Solver="sgd").plot("objective", ax),
    "lambda": lambda ax: ml.ncaLambdaSearch(table(), "y").plot(ax),
    "bands": lambda ax: ml.fitrqlinear(table(), "y", Quantiles=[0.1, 0.9]).plot(ax=ax, predictor=3),
    "history": lambda ax: ml.fitrnet(table(), "y", StoreHistory=True).plot("history", ax),
    "calibration": lambda ax: ml.fitrqnet(table(), "y", KFold=2).plot(ax=ax),
    "criterion": lambda ax: ml.sequentialfs(lambda T: -T.size, table(), CV="none").plot(ax),
    "recognition": lambda ax: ml.inputSelectSequential(classes(), **QUIET).plot(ax),
    "errors": lambda ax: ml.perfLoo(classes(), showPlot=True, ax=ax) and (ax or plt.gca()),
    "folds": lambda ax: ml.perfCv(classes(), showPlot=True, ax=ax) and (ax or plt.gca()),
    "agreement": lambda ax: ml.sidebyside(dict.fromkeys(NAMES, 1), {NAMES[0]: 1}).plot(ax),
}


@pytest.mark.parametrize("name", PLOTS)
def test_the_rules_for_every_plot(name, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("show() was called"))
    (line,) = plt.plot([1, 2])
    settings = dict(matplotlib.rcParams)
    ax = PLOTS[name](None)
    assert_readable(ax)  # Drawing would fail if a name were read as markup.
    assert ax.figure is not line.figure and line.figure.axes[0].get_lines() == [line]
    assert dict(matplotlib.rcParams) == settings
    own = plt.subplots()[1]
    assert PLOTS[name](own) is own and own.has_data()


def test_the_iris_curve_is_the_toolboxs():
    rates = 100 * ml.inputSelectSequential(ml.prData("iris")).allRecogRate
    ax = plt.gca()
    line, circles, star = ax.get_lines()
    assert np.array_equal(line.get_ydata(), rates) and circles.get_markerfacecolor() == "none"
    assert (star.get_xydata().tolist(), star.get_color()) == ([[10, 96]], "red")
    assert (ax.get_xlim(), ax.get_ylim()) == ((1, 10), (0, 96)) and ax.get_position().y0 >= 0.47
    assert ax.get_title() == "Recognition rates using inputSelectSequential: 10 Models"
    label = ax.texts[4]
    assert (label.get_text(), label.get_rotation(), label.get_size()) == (
        "petal length, sepal length",
        90,
        11,
    )
    assert_readable(ax)


@pytest.mark.parametrize("own_axes", [None, "none", "constrained"])
@pytest.mark.parametrize(
    "search",
    [
        lambda: ml.inputSelectSequential(ml.prData("iris"), **QUIET),
        lambda: ml.inputSelectSequential(ml.prData("wine"), **QUIET),
        lambda: ml.inputSelectExhaustive(ml.prData("wine"), 4, **QUIET),
        lambda: ml.inputSelectSequential(ml.designSet(ml.rand(40, 90), np.arange(40) % 2), **QUIET),
    ],
)
def test_curves_stay_readable_alone_and_in_pairs(search, own_axes):
    result = search()
    ax = result.plot(own_axes and plt.subplots(layout=own_axes)[1])
    assert_readable(ax)
    assert result.plot(ax, label="again") is ax and len(ax.get_legend().get_texts()) == 2
    assert_readable(ax)


def test_errors_are_best_when_lowest():
    ax = ml.inputSelectPlot([3, 1, 2], [[1], [2], [1, 2]], ["a", "b"], "regSearch")
    assert (ax.get_lines()[-1].get_xydata().tolist(), ax.get_ylabel()) == ([[2, 1]], "RMSE")


@pytest.mark.parametrize("count", [4, 35, 36, 4000])
def test_weights_are_named_at_any_width(count):
    weights, names = ml.rand(count, 1), [f"a rather long name {index}" for index in range(count)]
    options = {"FitMethod": "none", "InitialFeatureWeights": weights, "PredictorNames": names}
    ax = ml.fsrnca(ml.rand(3, count), [1, 2, 3], **options).plot()
    assert_readable(ax)
    assert names[weights.argmax()] in [
        text.get_text() for text in (*ax.texts, *ax.get_xticklabels())
    ]
