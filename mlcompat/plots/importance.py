"""The importance of predictors, readable from a handful to thousands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mlcompat.plots.axes import as_plain_text
from mlcompat.plots.room import abbreviated, roomy_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 30
_LONGEST_NAME = 32
_INCHES_PER_BAR = 0.22


def plot_importance(
    values: np.ndarray, names: Sequence[str], ax: "Axes | None", label: str = "Predictor importance"
) -> "Axes":
    """Draw a bar for each of the most important predictors, the largest on top."""
    shown = np.argsort(-values, kind="stable")[:_MOST_BARS]
    ax = roomy_axes(ax, (7, max(3, 1.2 + _INCHES_PER_BAR * len(shown))))
    positions = np.arange(len(shown))
    ax.barh(positions, values[shown])
    ax.set_yticks(positions, abbreviated([names[index] for index in shown], _LONGEST_NAME))
    as_plain_text(ax.get_yticklabels())
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.set_xlabel(label)
    ax.set_axisbelow(True)
    ax.grid(True, axis="x", alpha=0.4)
    if len(shown) < len(values):
        ax.set_title(f"The {len(shown)} most important of {len(values):,} predictors")
    return ax
