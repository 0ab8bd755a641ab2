"""Predicted quantiles over the data, and their calibration."""

from typing import TYPE_CHECKING

import numpy as np

from mlcompat.plots.axes import as_plain_text, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_bands(
    x: np.ndarray,
    y: np.ndarray,
    predictions: np.ndarray,
    names: list[str],
    labels: tuple[str, str],
    is_curve: bool,
    ax: "Axes | None",
) -> "Axes":
    """Draw each column of predictions, and shade between opposite ones.

    Predictions that also depend on other predictors, or on the fold, are drawn as marks.
    """
    ax = axes_for(ax)
    order = np.argsort(x)
    x, y, curves = x[order], y[order], predictions[order].T
    ax.plot(x, y, ".", color="0.55", markersize=3, label="Data", rasterized=len(x) > 5000)
    for low, high in zip(curves[: len(curves) // 2], curves[::-1], strict=False):
        shade = ax.fill_between if is_curve else ax.vlines
        shade(x, low, high, color="C0", alpha=0.15, linewidth=0 if is_curve else 1)
    for name, curve in zip(names, curves, strict=True):
        ax.plot(x, curve, "-" if is_curve else "_", label=name, linewidth=1.2, markersize=5)
    as_plain_text([ax.set_xlabel(labels[0]), ax.set_ylabel(labels[1])])
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(names) // 16)
    return ax


def plot_calibration(nominal: np.ndarray, coverage: np.ndarray, ax: "Axes | None") -> "Axes":
    ax = axes_for(ax)
    ax.plot([0, 1], [0, 1], "--", color="0.6", label="Perfect calibration")
    ax.plot(nominal, coverage, "o-", label="Out of fold")
    ax.set(xlabel="Nominal quantile", ylabel="Share of responses at or below the prediction")
    ax.grid(True, alpha=0.4)
    ax.legend()
    return ax
