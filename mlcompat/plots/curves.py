"""How a loss or criterion runs along iterations, steps or a grid."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.plots.axes import as_plain_text, axes_for, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LEGEND_ENTRIES = 10
_MOST_STEP_LABELS = 30


def plot_curves(
    curves: Mapping[str, tuple[Any, Any]], xlabel: str, ylabel: str, ax: "Axes | None"
) -> "Axes":
    """Draw named curves over a count, such as iterations."""
    from matplotlib.ticker import MaxNLocator

    ax = axes_for(ax)
    for name, (x, y) in curves.items():
        ax.plot(x, y, "o-" if len(x) <= 50 else "-", label=name, markersize=4, linewidth=1)
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.grid(True, alpha=0.4)
    if 1 < len(curves) <= _MOST_LEGEND_ENTRIES:
        ax.legend()
    return ax


def plot_criterion_by_step(
    criteria: np.ndarray, changes: Sequence[str], ax: "Axes | None"
) -> "Axes":
    steps = np.arange(1, len(criteria) + 1)
    ax = plot_curves({"Criterion": (steps, criteria)}, "Step", "Criterion", ax)
    if len(steps) <= _MOST_STEP_LABELS:
        labels = [shortened(change) for change in changes]
        ax.set_xticks(steps, labels, rotation=90 if sum(map(len, labels)) > 40 else 0)
        as_plain_text(ax.get_xticklabels())
    return ax


def plot_loss_by_lambda(
    grid: np.ndarray, losses: np.ndarray, ylabel: str, ax: "Axes | None"
) -> "Axes":
    """Draw the mean of the folds' losses, their range, and the best value."""
    ax = axes_for(ax)
    best = losses.mean(axis=1).argmin()
    order = np.argsort(grid)
    x, sorted_losses = grid[order], losses[order]
    (line,) = ax.plot(x, sorted_losses.mean(axis=1), "o-", markersize=4, label="Mean of the folds")
    band = sorted_losses.min(axis=1), sorted_losses.max(axis=1)
    ax.fill_between(x, *band, color=line.get_color(), alpha=0.15, label="Range of the folds")
    ax.plot(grid[best], losses[best].mean(), "r*", markersize=12, label=f"Best: {grid[best]:.3g}")
    if x[0] > 0 and x[-1] > 30 * x[0]:
        ax.set_xscale("log")
    ax.set(xlabel="Lambda", ylabel=ylabel)
    ax.grid(True, alpha=0.4)
    ax.legend()
    return ax
