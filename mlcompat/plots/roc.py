"""ROC curves, and other metrics against each other, for any number of classes."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mlcompat.plots.axes import legend
from mlcompat.plots.room import POINTS_PER_INCH, abbreviated, roomy_axes, slot_in_points, widest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

# Most are from Okabe and Ito's (2008) palette for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#7E2F8E", "#56B4E9", "#CC79A7", "#8C510A")
# The three lengths share no factor, so that 35 classes differ even without colour.
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2.5, 2.5)))
_MARKERS = "os^DvPX"
_MOST_LEGEND_CLASSES = 60
_MOST_ENTRIES_INSIDE = 7
_WIDEST_ENTRY_INSIDE = 19  # In font sizes.
_LEGEND_ROWS = 32
_FONT_SIZE = 9
_LONGEST_NAME = 36
# A legend's row, and the handle and gaps of its column, in font sizes.
_ROW_HEIGHT, _HANDLE_WIDTH = 1.4, 6


class Line(NamedTuple):
    name: str
    note: str  # It follows the name in the legend.
    x: np.ndarray
    y: np.ndarray
    point: tuple[float, float] | None = None


def plot_roc(
    classes: Sequence[Line], averages: Sequence[Line], diagonal: bool, ax: "Axes | None"
) -> "Axes":
    """Draw curves. On Axes that have some already, they join those and their legend."""
    lines = [*classes, *averages]
    names = abbreviated([line.name for line in lines], _LONGEST_NAME)
    labels = [name + line.note for name, line in zip(names, lines, strict=True)]
    listed = slice(0 if len(classes) <= _MOST_LEGEND_CLASSES else len(classes), None)
    ax = roomy_axes(ax, _figure_size(labels[listed]))
    earlier = [line for line in ax.lines if line.get_gid() == "curve"]
    is_crowded = len(classes) > len(_DASHES)
    styles = [_style(k, line, is_crowded) for k, line in enumerate(classes, len(earlier))]
    styles += [
        {
            "color": "black",
            "linestyle": _DASHES[(len(earlier) + k) % len(_DASHES)],
            "linewidth": 2.4,
        }
        for k in range(len(averages))
    ]
    drawn = [_draw(ax, *each) for each in zip(lines, labels, styles, strict=True)]
    if diagonal:
        ax.plot([0, 1], [0, 1], "--", color="0.6", linewidth=0.8, zorder=1.5)
    ax.margins(0.03)
    ax.grid(True, alpha=0.25)
    if entries := [*earlier, *drawn[listed]][-_MOST_LEGEND_CLASSES - 3 :]:
        _add_legend(ax, entries, "lower right" if diagonal else "best")
    return ax


def _style(number: int, line: Line, is_crowded: bool) -> dict[str, Any]:
    """Style a class. In a crowd, a curve without a point gets markers along it to tell it by."""
    cycles: dict[str, Sequence[Any]] = {"color": _COLOURS, "linestyle": _DASHES}
    if is_crowded or line.point is not None:
        cycles["marker"] = _MARKERS
    style = {name: cycle[number % len(cycle)] for name, cycle in cycles.items()}
    if not is_crowded:
        return style | {"linewidth": 1.6, "markersize": 8}
    return style | {"linewidth": 1.1, "markersize": 6, "markevery": (0.1 + number % 11 / 40, 0.3)}


def _draw(ax: "Axes", line: Line, label: str, style: dict[str, Any]) -> "Line2D":
    """Draw a curve. Its point is drawn apart, so that no other curve covers it."""
    style = style | {"markeredgecolor": "white", "markeredgewidth": 0.5}
    (curve,) = ax.plot(line.x, line.y, label=label, gid="curve", **style)
    if line.point is not None:
        curve.set_markevery([])
        style.update(linestyle="none", markevery=None, zorder=3)
        ax.plot(*line.point, **style)
    return curve


def _fits_inside(labels: Sequence[str]) -> bool:
    return len(labels) <= _MOST_ENTRIES_INSIDE and widest(labels) <= _WIDEST_ENTRY_INSIDE


def _legend_size(labels: Sequence[str], columns: int) -> tuple[float, float]:
    """Give the width and height in font sizes."""
    rows = math.ceil(len(labels) / columns)
    return columns * (widest(labels) + _HANDLE_WIDTH), (rows + 1) * _ROW_HEIGHT


def _figure_size(labels: Sequence[str]) -> tuple[float, float]:
    if _fits_inside(labels):
        return 5.4, 5.2
    size = _legend_size(labels, math.ceil(len(labels) / _LEGEND_ROWS))
    width, height = (each * _FONT_SIZE / POINTS_PER_INCH for each in size)
    side = max(5.2, height + 0.9)
    return side + width + 0.2, side


def _add_legend(ax: "Axes", curves: Sequence["Line2D"], place: str) -> None:
    """Put a long legend beside the Axes if the figure's layout will make room, else shrink it."""
    from matplotlib.legend_handler import HandlerLine2D

    labels, (width, height) = [str(curve.get_label()) for curve in curves], slot_in_points(ax)
    is_beside = not _fits_inside(labels) and ax.figure.figure.get_constrained_layout()
    room = width * (0.75 if is_beside else 0.85), height * (1.1 if is_beside else 0.7)

    def font_size(columns: int) -> float:
        return float(min(_FONT_SIZE, *np.divide(room, _legend_size(labels, columns))))

    def scaled(sample: "Line2D", curve: "Line2D") -> None:
        sample.update_from(curve)
        sample.set_markersize(0.8 * size)

    columns = max(range(1, 5), key=lambda count: round(font_size(count)))
    size = font_size(columns)
    style: dict[str, Any] = {"loc": place, "framealpha": 0.9}
    if is_beside:
        style = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    style["handler_map"] = dict.fromkeys(curves, HandlerLine2D(update_func=scaled))
    legend(
        ax,
        curves,
        labels,
        ncols=columns,
        fontsize=size,
        handlelength=3.6,
        labelspacing=0.35,
        **style,
    )
