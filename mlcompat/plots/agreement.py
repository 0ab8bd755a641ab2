"""A bar per compared variable, as long as the digits that agree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from mlcompat.plots.axes import as_plain_text, axes_for, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 40


class Bar(NamedTuple):
    name: str
    digits: int
    is_right: bool
    verdict: str


def plot_agreement(bars: Sequence[Bar], title: str, ax: "Axes | None") -> "Axes":
    """Draw the bars; of very many, only the worst."""
    if len(bars) > _MOST_BARS:
        bars = sorted(bars, key=lambda bar: (bar.is_right, bar.digits))[:_MOST_BARS]
        title += f" The worst {_MOST_BARS}:"
    title = title.replace("; ", ";\n")
    ax = axes_for(ax, (7, 1.6 + 0.22 * len(bars)))
    for position, (_, digits, is_right, verdict) in enumerate(bars):
        ax.barh(position, digits, color="C0" if is_right else "C3")
        ax.text(digits + 0.2, position, verdict, verticalalignment="center", fontsize="small")
    ax.set_yticks(range(len(bars)), [shortened(bar.name, 32) for bar in bars])
    as_plain_text(ax.get_yticklabels())
    ax.set(xlim=(0, 19.5), xticks=range(0, 17, 2), xlabel="Digits that agree", title=title)
    ax.set_ylim(max(len(bars), 1) - 0.4, -0.6)
    return ax
