"""How an ensemble's loss falls as learners are added."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from mlcompat.plots.curves import plot_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_loss_by_learners(
    losses: Mapping[str, np.ndarray],
    ylabel: str,
    ax: "Axes | None",
    xlabel: str = "Number of trees",
) -> "Axes":
    """Draw named curves, whose entry t is the loss of the first t learners."""
    curves = {name: (np.arange(1, len(each) + 1), each) for name, each in losses.items()}
    ax = plot_curves(curves, xlabel, ylabel, ax)
    ax.set_xlim(left=0)
    return ax
