"""``confusionchart``, and the chart object whose properties redraw it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import Option, declared, matlab_call
from mlcompat.core.rules import FLAG, TEXT, Rule, array, choice, list_of, number
from mlcompat.core.wording import describe
from mlcompat.data.arrays import Data
from mlcompat.data.labels import Labels, group, level_names, read_labels
from mlcompat.evaluation.confusion_counts import correct_and_wrong, normalize, read_confusion
from mlcompat.plots.confusion import Block, Look, draw_confusion, figure_size
from mlcompat.plots.room import roomy_axes

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RGB = array("three numbers from 0 to 1", lambda rgb: rgb.size == 3 and (rgb >= 0) & (rgb <= 1))


def _read_colour(value: object) -> tuple[float, float, float]:
    from matplotlib.colors import to_rgb

    return to_rgb(value if isinstance(value, str) else tuple(_RGB.convert(value).flat))


_COLOUR = Rule("a colour's name, or three numbers from 0 to 1", _read_colour)
_LINES = Rule("text, or a list of lines", lambda value: "\n".join(list_of(TEXT).convert(value)))
_FONT_SIZE = number("a number from 1 to 100", lambda size: 1 <= size <= 100)
_NORMALIZATION = choice("absolute", "row-normalized", "column-normalized", "total-normalized")
_ROW_SUMMARY = choice("off", "absolute", "row-normalized", "total-normalized")
_COLUMN_SUMMARY = choice("off", "absolute", "column-normalized", "total-normalized")
_ORDER = choice("auto", "ascending-diagonal", "descending-diagonal", refused=("cluster",))
_REFUSED = (
    *("Position", "InnerPosition", "OuterPosition", "PositionConstraint", "Units", "Layout"),
    *("Parent", "Visible", "HandleVisibility"),
)


class ChartOptions(TypedDict, total=False):
    Normalization: Annotated[
        str, Option("absolute", _NORMALIZATION, "The cells show counts, or these shares.")
    ]
    RowSummary: Annotated[
        str, Option("off", _ROW_SUMMARY, "Show how often each true class was found and missed.")
    ]
    ColumnSummary: Annotated[
        str, Option("off", _COLUMN_SUMMARY, "Show how often each prediction was right and wrong.")
    ]
    Title: Annotated[str, Option("", _LINES, "This stands above the chart.")]
    XLabel: Annotated[str, Option("Predicted Class", _LINES, "This stands below the chart.")]
    YLabel: Annotated[str, Option("True Class", _LINES, "This stands left of the chart.")]
    FontSize: Annotated[float, Option(10, _FONT_SIZE, "Text that would not fit is smaller.")]
    FontName: Annotated[str, Option("sans-serif", TEXT, "All text is in this font.")]
    FontColor: Annotated[
        ArrayLike, Option((0.15, 0.15, 0.15), _COLOUR, "Text has this colour, but on dark cells.")
    ]
    GridVisible: Annotated[bool | str, Option(True, FLAG, "Draw lines between the cells.")]
    DiagonalColor: Annotated[
        ArrayLike, Option((0, 0.4471, 0.7412), _COLOUR, "Correct cells shade to this colour.")
    ]
    OffDiagonalColor: Annotated[
        ArrayLike, Option((0.851, 0.3255, 0.098), _COLOUR, "Wrong cells shade to this colour.")
    ]


def _setting(name: str) -> Any:
    """Make the property for an option; an assignment is checked, and redraws the chart."""
    option = declared(ChartOptions)[name]

    def read(chart: "ConfusionMatrixChart") -> Any:
        value = chart._current()[name]
        return np.array(value, float) if isinstance(value, tuple) else value

    def assign(chart: "ConfusionMatrixChart", value: object) -> None:
        checked = option.check(name, value)
        chart._draw(chart._current() | {name: option.default if checked is None else checked})

    return property(read, assign, doc=option.summary)


class ConfusionMatrixChart(MatlabObject):
    """The chart that `confusionchart` draws, on the matplotlib Axes ``axes`` of ``figure``."""

    axes: "Axes"
    _counts: np.ndarray
    _labels: Labels
    _order: np.ndarray  # The classes as they are shown, by their positions in the two above.
    _settings: Mapping[str, Any]
    _artists: "list[Artist]"

    Normalization = _setting("Normalization")
    RowSummary = _setting("RowSummary")
    ColumnSummary = _setting("ColumnSummary")
    Title = _setting("Title")
    XLabel = _setting("XLabel")
    YLabel = _setting("YLabel")
    FontSize = _setting("FontSize")
    FontName = _setting("FontName")
    FontColor = _setting("FontColor")
    GridVisible = _setting("GridVisible")
    DiagonalColor = _setting("DiagonalColor")
    OffDiagonalColor = _setting("OffDiagonalColor")

    @property
    def figure(self) -> "Figure":
        return self.axes.figure.figure

    Parent = figure

    @property
    def ClassLabels(self) -> Labels:
        return self._labels[self._order]

    @property
    def NormalizedValues(self) -> np.ndarray:
        """The cells' values as they are shown: counts, or fractions."""
        return normalize(self._shown_counts(), self.Normalization)

    def sortClasses(self, order: ArrayLike) -> None:
        """Reorder the rows and columns.

        Parameters
        ----------
        order : str or vector
            "auto" for the first order; "ascending-diagonal" or "descending-diagonal", by the values
            as now normalized; all the labels; or else the classes' present positions, from 1.

        Examples
        --------
        >>> cm = ml.confusionchart([[1, 2], [0, 5]], ["a", "b"])
        >>> cm.sortClasses("descending-diagonal")
        >>> cm.ClassLabels.tolist()
        ['b', 'a']
        """
        if not isinstance(order, str):
            positions = _positions(order, self.ClassLabels)
        elif (rule := _ORDER.check("order", order)) == "auto":
            positions = np.argsort(self._order)
        else:
            sign = 1 if rule == "ascending-diagonal" else -1
            positions = np.argsort(sign * self.NormalizedValues.diagonal(), kind="stable")
        self._assign(_order=self._order[positions])
        self._draw(self._current())

    def _shown_counts(self) -> np.ndarray:
        return self._counts[np.ix_(self._order, self._order)]

    def _current(self) -> dict[str, Any]:
        """Give the settings. A script may have changed the titles through matplotlib."""
        ax = self.axes
        titles = {"Title": ax.get_title(), "XLabel": ax.get_xlabel(), "YLabel": ax.get_ylabel()}
        return {**self._settings, **titles}

    def _draw(self, settings: Mapping[str, Any]) -> None:
        ax, counts, how = self.axes, self._shown_counts(), settings["Normalization"]
        for artist in set(self._artists).intersection(ax.get_children()):
            artist.remove()
        ax.set_title(settings["Title"], loc="center")
        ax.set(xlabel=settings["XLabel"], ylabel=settings["YLabel"])
        artists = draw_confusion(
            ax,
            _names(self.ClassLabels),
            Block(normalize(counts, how), np.eye(len(counts), dtype=bool), how != "absolute"),
            _summary(counts, settings["RowSummary"], by_column=False),
            _summary(counts, settings["ColumnSummary"], by_column=True),
            _look(settings),
        )
        self._assign(_settings=settings, _artists=artists)
        if self.figure.canvas.required_interactive_framework:
            self.figure.canvas.draw_idle()

    def _displayed(self) -> dict[str, Any]:
        return self._properties("NormalizedValues", "ClassLabels")


def _names(labels: Labels) -> list[str]:
    codes, levels = group(read_labels(labels, "ClassLabels"))
    return level_names(levels[codes])


def _positions(order: ArrayLike, labels: Labels) -> np.ndarray:
    """Read an order as labels if it can be, and otherwise as positions."""
    wanted, names = read_labels(order, "order"), _names(labels)
    spelled = _names(wanted) if len(group(wanted).levels) == len(wanted) == len(names) else []
    for keys in (names, [str(place) for place in range(1, len(names) + 1)]):
        if set(spelled) == set(keys):
            position = {key: place for place, key in enumerate(keys)}
            return np.array([position[name] for name in spelled])
    raise OptionError(
        f"order must list once each of the labels {describe(names)}, or each position from 1 to "
        f"{len(names)}; got {describe(order)}."
    )


def _summary(counts: np.ndarray, how: str, by_column: bool) -> Block | None:
    if how == "off":
        return None
    pairs = correct_and_wrong(counts.T if by_column else counts)
    is_correct = np.broadcast_to([True, False], pairs.shape)
    if by_column:
        pairs, is_correct = pairs.T, is_correct.T
    return Block(normalize(pairs, how), is_correct, how != "absolute")


def _look(settings: Mapping[str, Any]) -> Look:
    return Look(
        correct=np.array(settings["DiagonalColor"]),
        wrong=np.array(settings["OffDiagonalColor"]),
        ink=np.array(settings["FontColor"]),
        font_name=settings["FontName"],
        font_size=settings["FontSize"],
        has_grid=settings["GridVisible"],
    )


@matlab_call(refuses=_REFUSED)
def confusionchart(
    trueLabels: Data,
    predictedLabels: "Data | None" = None,
    *pairs: object,
    ax: "Axes | None" = None,
    **options: Unpack[ChartOptions],
) -> ConfusionMatrixChart:
    """Draw a confusion matrix, with a row per true class and a column per predicted class.

    Also ``confusionchart(m)`` and ``confusionchart(m, classLabels)`` for a matrix of counts. The
    classes are sorted; categories keep their order. There may be up to 2000.

    Parameters
    ----------
    trueLabels, predictedLabels : vector
        A pair with a missing label is skipped.
    ax : Axes, optional

    Returns
    -------
    ConfusionMatrixChart
        Each option is a property of it, and assigning one redraws the chart.

    Examples
    --------
    >>> cm = ml.confusionchart(["b", "a", "b", "b"], ["b", "a", "a", "b"])
    >>> cm.Normalization = "column-normalized"
    >>> cm.ClassLabels.tolist(), cm.NormalizedValues.tolist()
    (['a', 'b'], [[0.5, 0.0], [0.5, 1.0]])
    """
    counts, labels = read_confusion(trueLabels, predictedLabels)
    chart = ConfusionMatrixChart(
        axes=roomy_axes(ax, figure_size(_names(labels))),
        _counts=counts,
        _labels=labels,
        _order=np.arange(len(labels)),
        _settings=options,
        _artists=[],
    )
    chart._draw(options)
    return chart
