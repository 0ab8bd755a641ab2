"""ROC curves and their areas, beside scikit-learn."""

import numpy as np
from sklearn import metrics

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time


def one_curve(count, weighted=False, target=1):
    source = np.random.default_rng(count)
    labels = source.integers(2, size=count)
    scores = source.normal(size=count) + labels
    weights = source.uniform(size=count) if weighted else None
    return Row(
        f"`perfcurve`, {count:,} {'weighted ' * weighted}scores",
        best_time(lambda: ml.perfcurve(labels, scores, 1, Weights=weights, nargout=4)),
        "scikit-learn `roc_curve`",
        best_time(
            lambda: metrics.roc_curve(
                labels, scores, sample_weight=weights, drop_intermediate=False
            )
        ),
        target,
    )


def class_areas(count, classes):
    source = np.random.default_rng(count)
    labels, scores = source.integers(classes, size=count), source.dirichlet([1] * classes, count)
    return Row(
        f"`rocmetrics` AUC, {count:,} rows, {classes} classes",
        best_time(lambda: ml.rocmetrics(labels, scores, np.arange(classes)).AUC),
        "scikit-learn `roc_auc_score`",
        best_time(lambda: metrics.roc_auc_score(labels, scores, multi_class="ovr", average=None)),
    )


def rows():
    yield one_curve(150)
    yield one_curve(10**6, target=4)
    yield one_curve(10**6, weighted=True)
    yield class_areas(150, 3)
    yield class_areas(20_000, 26)
