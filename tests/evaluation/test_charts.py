"""What the confusion chart and the ROC plot show, and that their text is legible."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

import mlcompat as ml

COUNTS = np.array([[8, 2, 0], [1, 3, 0], [0, 1, 5]])
SUMMARIES = {"RowSummary": "row-normalized", "ColumnSummary": "column-normalized"}
NAME_SETS = {
    "two": [0, 1],
    "markup": [r"$\no_such$", "_hidden", "a name that goes on and on and on and on and on"],
    "26 long": [f"Long class name number {k}" for k in range(26)],
}


def scored(names):
    codes = np.arange(8 * len(names)) % len(names)
    scores = np.random.default_rng(0).normal(size=(len(codes), len(names)))
    return np.array(names)[codes], scores + 3 * np.eye(len(names))[codes]


def strings(texts):
    return [text.get_text() for text in texts]


def assert_legible(figure, texts):
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in texts]
    assert all(text.get_visible() and text.get_size() >= 5 for text in texts)
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    level = [box for box, text in zip(boxes, texts, strict=True) if text.get_rotation() % 90 == 0]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(level, 2))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("absolute", None), ("row", "true"), ("column", "pred"), ("total", "all")],
)
def test_values_against_scikit_learn(ours, theirs):
    known, predicted = ["c", "a", "b", "c", "c"], ["c", "d", "c", "a", "c"]
    cm = ml.confusionchart(known, predicted, "Normalization", ours)
    assert cm.ClassLabels.tolist() == ["a", "b", "c", "d"]
    assert np.allclose(cm.NormalizedValues, confusion_matrix(known, predicted, normalize=theirs))


def test_the_order_of_the_classes():
    assert ml.confusionchart(COUNTS).ClassLabels.tolist() == [1, 2, 3]
    cm = ml.confusionchart(COUNTS, ["z", "x", "y"])
    assert cm.NormalizedValues.tolist() == [[3, 0, 1], [1, 5, 0], [2, 0, 8]]
    sizes = pd.Categorical(["low", "high"], ["low", "mid", "high"])
    assert list(ml.confusionchart(sizes, sizes).ClassLabels) == ["low", "mid", "high"]
    assert list(ml.confusionchart(np.eye(2), sizes[::-1]).ClassLabels) == ["low", "high"]


def test_sorting():
    cm = ml.confusionchart(COUNTS, ["a", "b", "c"])
    steps = [("ascending-diagonal", "bca"), ([3, 1, 2], "abc"), (list("cab"), "cab")]
    for order, expected in [*steps, ("auto", "abc")]:
        cm.sortClasses(order)
        assert "".join(cm.ClassLabels) == "".join(strings(cm.axes.get_yticklabels())) == expected
    cm.Normalization = "row-normalized"
    cm.sortClasses("descending-diagonal")
    assert np.allclose(cm.NormalizedValues.diagonal(), [5 / 6, 0.8, 0.75])
    with pytest.raises(ml.NotSupportedError, match="cluster"):
        cm.sortClasses("cluster")
    with pytest.raises(ml.OptionError, match="once each"):
        cm.sortClasses(["a", "a", "b"])


def test_an_assignment_redraws_and_keeps_what_the_user_drew():
    cm = ml.confusionchart(COUNTS)
    assert strings(cm.axes.texts) == ["8", "2", "1", "3", "1", "5"]
    cm.axes.text(0, 0, "note")
    plt.title("Mine")
    cm.Normalization, cm.RowSummary, cm.ColumnSummary = "total", "row", "absolute"
    assert " ".join(strings(cm.axes.texts)) == (
        "note 40.0% 10.0% 5.0% 15.0% 5.0% 25.0% 80.0% 20.0% 75.0% 25.0% 83.3% 16.7% 8 3 5 1 3"
    )
    cm.RowSummary, cm.ColumnSummary, cm.DiagonalColor = "off", [], [0, 1, 0]
    (image,) = cm.axes.images
    assert image.get_array()[0, ::2].tolist() == [[0, 255, 0], [255, 255, 255]]
    assert cm.Title == cm.axes.get_title() == "Mine"
    with pytest.raises(ml.OptionError, match="RowSummary must be"):
        cm.RowSummary = "column-normalized"
    with pytest.raises(AttributeError, match="read-only"):
        cm.NormalizedValues = COUNTS


@pytest.mark.parametrize("names", NAME_SETS.values(), ids=NAME_SETS)
def test_a_chart_is_legible(names):
    labels, scores = scored(names)
    predicted = np.array(names)[scores.argmax(axis=1)]
    cm = ml.confusionchart(labels, predicted, Title=str(names[0]), **SUMMARIES)
    ax = cm.axes
    ticks = [*ax.get_xticklabels(), *ax.get_yticklabels()]
    assert len(ticks) == 2 * len(names)
    assert_legible(cm.figure, [*ax.texts, *ticks, ax.title, ax.xaxis.label, ax.yaxis.label])


def test_many_classes_get_no_numbers_and_too_many_are_refused():
    cm = ml.confusionchart(np.eye(500), **SUMMARIES)
    assert not cm.axes.texts and 20 < len(cm.axes.get_yticklabels()) < 100
    with pytest.raises(ml.SizeError, match="at most 2000 classes"):
        ml.confusionchart(np.arange(10**5), np.arange(10**5))


@pytest.mark.parametrize("names", NAME_SETS.values(), ids=NAME_SETS)
def test_a_roc_plot_is_legible_without_colour(names):
    ax = ml.rocmetrics(*scored(names), names).plot()
    entries = ax.get_legend().get_texts()
    looks = {(str(line._unscaled_dash_pattern), line.get_marker()) for line in curves(ax)}
    assert len(entries) == len(looks) == len(names)
    assert_legible(ax.figure, [*entries, ax.title, ax.xaxis.label, ax.yaxis.label])


def curves(ax):
    return [line for line in ax.lines if line.get_gid() == "curve"]


def test_what_a_roc_plot_shows():
    rocObj = ml.rocmetrics([1, 1, 2, 2], [[2, 0], [0, 1], [1, 1.5], [0, 3]], [1, 2])
    ax = rocObj.plot(ClassNames=2)
    curve, point, diagonal = (line.get_xydata().tolist() for line in ax.lines)
    assert curve == rocObj.Metrics.iloc[5:, 2:].to_numpy().tolist()
    assert (point, diagonal) == ([[0.5, 1]], [[0, 0], [1, 1]])
    assert (ax.get_title(), ax.get_xlabel()) == ("ROC Curve", "False Positive Rate")
    rocObj.plot(AverageROCType="micro", ClassNames=[], ax=ax)
    assert strings(ax.get_legend().texts) == ["2 (AUC = 0.75)", "Micro-average (AUC = 0.8125)"]
    ax = rocObj.plot(XAxisMetric="recall", YAxisMetric="precision")
    assert (ax.get_title(), len(ax.lines)) == ("Precision-Recall Curve", 2)


def test_other_figures_and_settings_are_left_alone():
    before, (figure, axes) = dict(plt.rcParams), plt.subplots(1, 2)
    rocObj = ml.rocmetrics(*scored([1, 2]), [1, 2])
    assert ml.confusionchart(COUNTS).figure is not figure is not rocObj.plot().figure
    assert ml.confusionchart(COUNTS, ax=axes[0]).axes is axes[0]
    assert rocObj.plot(ax=axes[1]) is axes[1]
    assert figure.axes == list(axes) and dict(plt.rcParams) == before


def test_the_axes_may_come_first():
    _, (left, right) = plt.subplots(1, 2)
    roc = ml.rocmetrics([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], 1)
    assert ml.plot(left, roc, "ShowDiagonalLine", False) is left
    assert left.lines and not right.lines
