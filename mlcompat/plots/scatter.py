"""Samples in their first two features, coloured by class."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mlcompat.plots.axes import as_plain_text, axes_for, legend, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CLASSES_PER_ROW = 4
_MOST_LEGEND_ENTRIES = 12


def plot_classes(
    X: np.ndarray,
    codes: np.ndarray,
    classes: Sequence[str],
    names: Sequence[str],
    is_wrong: np.ndarray | None,
    ax: "Axes | None",
) -> "Axes":
    ax = axes_for(ax)
    dots = [ax.plot(*X[:2, codes == code], ".")[0] for code in range(len(classes))]
    rows = math.ceil(len(classes) / _CLASSES_PER_ROW) if len(classes) <= _MOST_LEGEND_ENTRIES else 0
    if rows:
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": _CLASSES_PER_ROW}
        legend(ax, dots, [shortened(name, 14) for name in classes], **place)
    if is_wrong is not None:
        ax.plot(*X[:2, is_wrong], "kx")
        ax.set_title(f"{is_wrong.sum()} errors, marked x", pad=14 + 18 * rows)
    ax.set_aspect("equal", adjustable="datalim")
    as_plain_text([ax.set_xlabel(names[0]), ax.set_ylabel(names[1])])
    return ax
