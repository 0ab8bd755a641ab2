"""Room for plots whose size depends on the number of classes and on their names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mlcompat.plots.axes import axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS_PER_INCH = 72
LINE_HEIGHT = 1.25  # In units of the font size.
_MEASURED_TEXTS = 8


def roomy_axes(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    """Do as `axes_for`, and also resize a blank figure whose size the user did not choose."""
    from matplotlib import rcParams

    is_ours, ax = ax is None, axes_for(ax, size)
    figure = ax.figure.figure
    if is_ours and list(figure.get_size_inches()) == list(rcParams["figure.figsize"]):
        figure.set_size_inches(size)
    return ax


def slot_in_points(ax: "Axes") -> np.ndarray:
    """Give the width and height of the Axes' place in the figure, which no layout changes."""
    place = ax.get_subplotspec()
    box = ax.get_position() if place is None else place.get_position(ax.figure.figure)
    return np.asarray(box.size) * ax.figure.bbox.size * POINTS_PER_INCH / ax.figure.dpi


def widest(texts: Sequence[str]) -> float:
    """Measure the widest of some plain texts, in units of the font size."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font, lines = FontProperties(size=1), {line for text in texts for line in text.splitlines()}
    longest = sorted(lines, key=lambda line: (len(line), line))[-_MEASURED_TEXTS:]
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in longest]
    return float(max([*widths, 0.5]))


def abbreviated(names: Sequence[str], longest: int) -> list[str]:
    """Put names on one line, and cut long ones in the middle unless two would then read alike."""
    names, half = [" ".join(name.split()) for name in names], longest // 2
    cut = [name if len(name) <= longest else f"{name[:half]}…{name[1 - half :]}" for name in names]
    return cut if len(set(cut)) == len(set(names)) else abbreviated(names, longest + half)
