"""``rocmetrics``: ROC curves and other metrics for every class of a classifier."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import MatlabObject, remembered
from mlcompat.core.options import Option, matlab_call, outputs
from mlcompat.core.rules import choice, list_of
from mlcompat.data.arguments import WeightsOption, per_row
from mlcompat.data.arrays import Data
from mlcompat.data.classes import COST, CostValue, PriorOption
from mlcompat.engines.roc import area, nearest
from mlcompat.evaluation.class_curves import ClassCurves, read_fields
from mlcompat.evaluation.metrics import (
    ALL_OR_VALUES,
    FPR,
    METRIC,
    METRIC_NAME,
    NO_BOOTSTRAP,
    PRECISION,
    TPR,
    Curve,
    Metric,
    monotone,
)
from mlcompat.evaluation.roc_plot import AVERAGE, PlotOptions, plot_class_curves
from mlcompat.models.classification.classifier import Classifier
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.partitioned import ClassificationPartitionedModel

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_METRICS = list_of(METRIC)
_REFUSED = (
    *("Alpha", "BootstrapType", "BootstrapOptions", "NumBootstrapsStudentizedSE"),
    "UseNearestNeighbor",
)


class RocOptions(WeightsOption, PriorOption, total=False):
    AdditionalMetrics: Annotated[
        Metric | Sequence[Metric] | None,
        Option(None, _METRICS, "These become further columns of Metrics."),
    ]
    Cost: Annotated[
        CostValue | None, Option(None, COST, "ExpectedCost uses these prices; by default 1.")
    ]
    NaNFlag: Annotated[
        str,
        Option(
            "omitnan", choice("omitnan", "includenan"), "A row with NaN is dropped, or is wrong."
        ),
    ]
    FixedMetric: Annotated[
        str,
        Option("Thresholds", choice("Thresholds") | METRIC_NAME, "FixedMetricValues are of this."),
    ]
    FixedMetricValues: Annotated[
        ArrayLike, Option("all", ALL_OR_VALUES, "Metrics keeps the points nearest to these.")
    ]
    NumBootstraps: Annotated[int, Option(0, NO_BOOTSTRAP, "No bootstrap samples are drawn.")]


class rocmetrics(ClassCurves):
    """Compute each class's ROC curve against all other classes.

    Call it as ``rocmetrics(Labels, Scores, ClassNames)``, or with a classifier: ``(Mdl)`` scores
    the training rows, ``(Mdl, X, Y)`` new rows, and ``(CVMdl)`` each row in its test fold.

    Parameters
    ----------
    Labels : vector or classifier
    Scores : matrix or vector
        A class's curve is drawn on its score less the largest other. A vector, which goes with
        one class name, is used as it is.
    ClassNames : vector
        The class of each column of Scores.

    Examples
    --------
    >>> rocObj = ml.rocmetrics(["a", "b", "a", "b"], [0.9, 0.8, 0.6, 0.1], "a")
    >>> rocObj.AUC, rocObj.Metrics.TruePositiveRate.tolist()
    (array([0.75]), [0.0, 0.5, 0.5, 1.0, 1.0])
    """

    _added: list[Metric]
    _fixed_metric: str
    _fixed_values: np.ndarray | str

    @matlab_call(refuses=_REFUSED)
    def __init__(
        self,
        Labels: "Data | Classifier | ClassificationPartitionedModel",
        Scores: "Data | None" = None,
        ClassNames: "Data | None" = None,
        *pairs: object,
        **options: Unpack[RocOptions],
    ) -> None:
        given: Mapping[str, Any] = options
        if isinstance(Labels, MatlabObject):
            if isinstance(given["Weights"], str):
                given = {**given, "Weights": per_row(Scores, given["Weights"], "Weights")}
            Labels, Scores, ClassNames = _scored_by(Labels, Scores, ClassNames)
        elif Scores is None or ClassNames is None:
            raise OptionError("rocmetrics needs Labels, Scores and ClassNames, or a classifier.")
        MatlabObject.__init__(
            self,
            **read_fields(Labels, Scores, ClassNames, given),
            _added=given["AdditionalMetrics"] or [],
            _fixed_metric=given["FixedMetric"],
            _fixed_values=given["FixedMetricValues"],
        )
        if self._added or not isinstance(self._fixed_values, str):
            _ = self._table  # A metric that cannot be computed must fail now.

    @property
    def Metrics(self) -> "pd.DataFrame":
        """A row per class and threshold, with the classes in order."""
        return self._table.copy()

    @property
    def AUC(self) -> np.ndarray:
        """The area under each class's whole ROC curve."""
        return self.auc()

    def addMetrics(self, metrics: Metric | Sequence[Metric]) -> Self:
        """Give a new object whose Metrics has further columns.

        Parameters
        ----------
        metrics : str, callable or a list of them
            A function is called as ``f(C, scale, cost)``, where C is ``[[TP, FN], [FP, TN]]``.

        Returns
        -------
        rocmetrics

        Examples
        --------
        >>> rocObj = ml.rocmetrics([1, 0, 1, 0], [0.9, 0.8, 0.6, 0.1], 1)
        >>> rocObj.addMetrics("accu").Metrics.Accuracy.tolist()
        [0.5, 0.75, 0.5, 0.75, 0.5]
        """
        extended = self._replace(_added=[*self._added, *_METRICS.check("metrics", metrics)])
        _ = extended._table
        return extended

    def auc(self, type: str = "roc") -> np.ndarray:
        """Give the area under each class's curve.

        Parameters
        ----------
        type : "roc" or "pr"
            The ROC curve, or precision against recall.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> ml.rocmetrics([1, 0, 1, 0], [0.9, 0.8, 0.6, 0.1], 1).auc()
        array([0.75])
        """
        x, y = (FPR, TPR) if choice("roc", "pr").check("type", type) == "roc" else (TPR, PRECISION)
        return np.array([area(curve.values(x), curve.values(y)) for curve in self._curves])

    def average(
        self, type: str, metric1: Metric = FPR, metric2: Metric = TPR, *, nargout: int = 1
    ) -> Any:
        """Average the classes' curves.

        Parameters
        ----------
        type : "micro", "macro" or "weighted"
            "micro" pools all classes' scores into one curve. The others average the classes'
            metrics at every threshold, equally or by Prior.
        metric1, metric2 : str or callable
        nargout : 1 to 4

        Returns
        -------
        FPR, TPR, Thresholds : ndarray
        AUC : float

        Examples
        --------
        >>> rocObj = ml.rocmetrics([1, 2, 2], [[0.7, 0.3], [0.8, 0.2], [0.1, 0.9]], [1, 2])
        >>> FPR, TPR, Thresholds, AUC = rocObj.average("micro", nargout=4)
        >>> round(AUC, 4)
        0.6667
        """
        metrics = METRIC.check("metric1", metric1), METRIC.check("metric2", metric2)
        x, y, thresholds = self._average(AVERAGE.check("type", type), *metrics)
        return outputs(nargout, x, y, thresholds, area(x, y))

    def modelOperatingPoint(self) -> "pd.DataFrame":
        """Give each class's metrics at the threshold by which a model picks its labels.

        That is the smallest threshold of at least 0, or of at least 0.5 for a vector of scores.

        Returns
        -------
        DataFrame
            A row per class, with the columns of Metrics.

        Examples
        --------
        >>> ml.rocmetrics([1, 0, 1, 0], [0.9, 0.8, 0.6, 0.1], 1).modelOperatingPoint()
           ClassName  Threshold  FalsePositiveRate  TruePositiveRate
        0          1        0.6                0.5               1.0
        """
        return self._tabulated([self._operating_point(curve) for curve in self._curves])

    @matlab_call(refuses=("ShowConfidenceIntervals",), fill_defaults=False)
    def plot(
        self, *pairs: object, ax: "Axes | None" = None, **options: Unpack[PlotOptions]
    ) -> "Axes":
        """Draw each class's curve, with a marker at the model's operating point.

        Parameters
        ----------
        ax : Axes, optional

        Returns
        -------
        Axes

        Examples
        --------
        >>> ax = ml.rocmetrics(["a", "b", "a", "b"], [0.9, 0.8, 0.6, 0.1], "a").plot()
        >>> ax.get_legend().get_texts()[0].get_text()
        'a (AUC = 0.75)'
        """
        return plot_class_curves(self, options, ax)

    @remembered
    def _table(self) -> "pd.DataFrame":
        return self._tabulated([curve.take(self._fixed_points(curve)) for curve in self._curves])

    def _fixed_points(self, curve: Curve) -> np.ndarray | slice:
        if isinstance(wanted := self._fixed_values, str):
            return slice(None)
        if self._fixed_metric == "Thresholds":
            return curve.counts.points_near(wanted[::-1])
        values = curve.values(self._fixed_metric)
        if np.isnan(values).all():  # The class has no rows.
            return np.zeros(len(wanted), int)
        along = monotone(values, "FixedMetric")
        return along.first + np.sort(nearest(along.ascending, along.sign * wanted))

    def _tabulated(self, curves: list[Curve]) -> "pd.DataFrame":
        import pandas as pd

        lengths = [len(curve.counts.thresholds) for curve in curves]
        columns = {
            "ClassName": pd.Series(self.ClassNames).repeat(lengths).array,
            "Threshold": np.concatenate([curve.counts.thresholds for curve in curves]),
        }
        functions = [metric for metric in self._added if callable(metric)]
        for metric in (FPR, TPR, *self._added):
            name = f"CustomMetric{functions.index(metric) + 1}" if callable(metric) else metric
            parts = [
                curve.values(metric, "Each of the metrics in AdditionalMetrics") for curve in curves
            ]
            columns[name] = np.concatenate(parts)
        return pd.DataFrame(columns, copy=False)

    def _displayed(self) -> dict[str, Any]:
        return {"Metrics": self._table, "AUC": self.AUC}


def _scored_by(model: MatlabObject, X: "Data | None", Y: "Data | None") -> tuple[Any, Any, Any]:
    """Give the labels, scores and class names of a call that begins with a model."""
    if isinstance(model, Classifier) and X is not None:
        return model._given_response(X, Y), model.predict(X, nargout=2)[1], model.ClassNames
    if isinstance(model, FullClassifier) and Y is None:
        return model.Y, model.resubPredict(nargout=2)[1], model.ClassNames
    if isinstance(model, ClassificationPartitionedModel) and X is None and Y is None:
        return model.Y, model.kfoldPredict(nargout=2)[1], model.ClassNames
    raise OptionError(
        "rocmetrics takes a classifier with X and Y, or a full or cross-validated one alone; "
        f"got a {type(model).__name__} {'alone' if X is None else 'with X'}."
    )
