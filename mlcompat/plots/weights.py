"""Feature weights, readable from a handful of features to thousands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mlcompat.plots.axes import as_plain_text, axes_for, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICK_LABELS = 35
_MOST_NAMED = 10
_NAME_SPACING = 0.05


def plot_weights(weights: np.ndarray, names: Sequence[str], ax: "Axes | None") -> "Axes":
    ax = axes_for(ax, (8, 4.5))
    positions = np.arange(1, len(weights) + 1)
    is_few = len(weights) <= _MOST_TICK_LABELS
    (dots,) = ax.plot(positions, weights, "o", markersize=6 if is_few else 3)
    ax.vlines(positions, 0, weights, color=dots.get_color(), linewidth=1 if is_few else 0.5)
    ax.set_ylabel("Feature weight")
    ax.grid(True, axis="y", alpha=0.4)
    if is_few:
        labels = [shortened(name) for name in names]
        is_crowded = len(labels) * (max(map(len, labels)) + 1) > 70
        ax.set_xticks(positions, labels, rotation=90 if is_crowded else 0)
        as_plain_text(ax.get_xticklabels())
        return ax

    # Names stand in a column beside the plot, each as near its weight as the others allow.
    ax.set_xlabel("Feature index")
    heaviest = np.argsort(-weights, kind="stable")[:_MOST_NAMED]
    named, level = heaviest[weights[heaviest] > 0.02 * weights.max()], 1.0
    for rank, index in enumerate(named):
        lowest = _NAME_SPACING * (len(named) - rank)
        level = min(level - _NAME_SPACING, max(0.05 + 0.9 * weights[index] / weights.max(), lowest))
        label = ax.annotate(
            shortened(names[index]),
            (positions[index], weights[index]),
            (1.03, level),
            textcoords="axes fraction",
            verticalalignment="center",
            fontsize="small",
            arrowprops={"arrowstyle": "-", "color": "0.7", "linewidth": 0.6, "relpos": (0, 0.5)},
        )
        as_plain_text([label])
    return ax
