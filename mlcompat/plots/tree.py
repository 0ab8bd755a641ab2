"""A decision tree, drawn from left to right so that long names and many leaves stay readable.

Lengths are in units of the font size, which is chosen last, to fit the Axes.
"""

import heapq
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mlcompat.plots.axes import as_plain_text
from mlcompat.plots.room import POINTS_PER_INCH, abbreviated, roomy_axes, widest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ENDS = 64
_LONGEST_NAME = 28
_FONT_SIZE, _SMALLEST_FONT_SIZE = 10, 7
_SMALLEST_FIGURE, _LARGEST_FIGURE = np.array([(5, 2), (20, 16)])  # In inches.
_MARGINS = np.array([8, 30])  # In points, for the layout's padding and the title.
_ROW = 2.3
_GAP = 0.8


class Rule(NamedTuple):
    """A branch's split."""

    predictor: str
    cut: float
    sides: list[list[str]]  # The levels on the left and on the right; empty for a number.


class Diagram(NamedTuple):
    """A tree whose nodes count from 0, with every parent before its children."""

    title: str
    children: np.ndarray  # A row per node; negative at a leaf.
    sizes: np.ndarray  # Of each node, in training rows.
    predictions: Sequence[str]
    shades: np.ndarray  # Integers for classes, or else places on a scale from 0 to 1.
    rule: Callable[[int], Rule]


class _Layout(NamedTuple):
    depths: dict[int, int]  # Of each node that is shown.
    rows: dict[int, float]
    conditions: dict[int, str]
    ends: dict[int, str]  # The label of each node whose children are not shown.
    columns: np.ndarray  # Where the nodes of each depth stand.
    size: np.ndarray


def plot_tree(tree: Diagram, ax: "Axes | None") -> "Axes":
    """Draw a tree. Of one that would not be readable, draw the splits that most rows reach."""
    layout = _largest_layout(tree, _LARGEST_FIGURE * POINTS_PER_INCH - _MARGINS)
    inches = (layout.size * _FONT_SIZE + _MARGINS) / POINTS_PER_INCH
    ax = roomy_axes(ax, tuple(np.clip(inches, _SMALLEST_FIGURE, _LARGEST_FIGURE)))
    ax.set_axis_off()
    ax.set_title(tree.title)
    room = _room_in_points(ax)
    if (layout.size * _SMALLEST_FONT_SIZE > room).any():
        layout = _largest_layout(tree, room)
    if (shown := len(layout.depths)) < len(tree.sizes):
        ax.set_title(f"{tree.title}: {shown} of {len(tree.sizes):,} nodes")
    font_size = min(_FONT_SIZE, (room / layout.size).min())
    _draw_branches(ax, tree, layout, font_size)
    _draw_ends(ax, tree, layout, font_size)
    as_plain_text(ax.texts)
    width, height = room / font_size
    left, top = (layout.size - (width, height)) / 2 - (_GAP, _ROW)
    ax.set(xlim=(left, left + width), ylim=(top + height, top))
    return ax


def _room_in_points(ax: "Axes") -> np.ndarray:
    figure = ax.figure.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    return np.asarray(ax.bbox.size) * POINTS_PER_INCH / figure.dpi


def _largest_layout(tree: Diagram, room: np.ndarray) -> _Layout:
    """Lay out as much of the tree as is readable in this many points, and at least one split."""
    width, height = room / _SMALLEST_FONT_SIZE
    most_ends = most_levels = int(np.clip(height / _ROW - 0.5, 2, _MOST_ENDS))
    while True:
        layout = _layout(tree, _shown_depths(tree, most_ends, most_levels))
        if layout.size[0] <= width or len(layout.columns) <= 2:
            return layout
        fitting = int(np.searchsorted(layout.columns, width))
        most_levels = max(1, min(fitting, len(layout.columns) - 2))


def _layout(tree: Diagram, depths: dict[int, int]) -> _Layout:
    ends = _end_labels(tree, [node for node in depths if tree.children[node, 0] not in depths])
    conditions = _conditions(tree, [node for node in depths if node not in ends])
    widths = [
        widest([text for node, text in conditions.items() if depths[node] == depth]) + 2 * _GAP
        for depth in range(max(depths.values()) + 1)
    ]
    columns = np.cumsum(widths) - widths[0]
    size = np.array([columns[-1] + widest([*ends.values()]) + 3 * _GAP, _ROW * (len(ends) + 0.5)])
    return _Layout(depths, _rows(tree, depths), conditions, ends, columns, size)


def _shown_depths(tree: Diagram, most_ends: int, most_levels: int) -> dict[int, int]:
    """Open the largest branch again and again, until there is no more room."""
    depths, waiting = {0: 0}, [(0, 0)]
    while waiting and len(depths) < 2 * most_ends - 1:
        _, node = heapq.heappop(waiting)
        if tree.children[node, 0] >= 0 and depths[node] < most_levels:
            for child in tree.children[node].tolist():
                depths[child] = depths[node] + 1
                heapq.heappush(waiting, (-tree.sizes[child], child))
    return depths


def _rows(tree: Diagram, depths: dict[int, int]) -> dict[int, float]:
    """Give each end a row of its own, left children on top, and centre each branch on its two."""
    rows: dict[int, float] = {}
    waiting = [0]
    while waiting:
        left, right = tree.children[node := waiting.pop()].tolist()
        if left in depths:
            waiting += [right, left]
        else:
            rows[node] = _ROW * len(rows)
    for node in sorted(depths.keys() - rows.keys(), reverse=True):
        rows[node] = sum(rows[child] for child in tree.children[node]) / 2
    return rows


def _shortened(names: Iterable[str]) -> dict[str, str]:
    distinct = list(set(names))
    return dict(zip(distinct, abbreviated(distinct, _LONGEST_NAME), strict=True))


def _conditions(tree: Diagram, branches: list[int]) -> dict[int, str]:
    """Spell what leads to each child of the branches."""
    rules, conditions = [tree.rule(node) for node in branches], dict[int, str]()
    names = _shortened(rule.predictor for rule in rules)
    for node, (predictor, cut, sides) in zip(branches, rules, strict=True):
        tests = [_membership(levels) for levels in sides] or [f"< {cut:g}", f"≥ {cut:g}"]
        for child, test in zip(tree.children[node].tolist(), tests, strict=True):
            conditions[child] = f"{names[predictor]} {test}"
    return conditions


def _membership(levels: list[str]) -> str:
    """List as many levels as have room, and count the rest."""
    names = abbreviated(levels[:_LONGEST_NAME], _LONGEST_NAME)
    if len(levels) == 1:
        return f"= {names[0]}"
    lengths = itertools.accumulate(len(name) + 2 for name in names)
    count = max(1, sum(length <= _LONGEST_NAME for length in lengths))
    rest = [f"+{len(levels) - count} more"] if count < len(levels) else []
    return f"in {{{', '.join(names[:count] + rest)}}}"


def _end_labels(tree: Diagram, ends: list[int]) -> dict[int, str]:
    names = _shortened(tree.predictions[node] for node in ends)
    return {
        node: f"{names[tree.predictions[node]]}  (n = {tree.sizes[node]:,})"
        + ("" if tree.children[node, 0] < 0 else " …")
        for node in ends
    }


def _draw_branches(ax: "Axes", tree: Diagram, layout: _Layout, font_size: float) -> None:
    for node in layout.depths.keys() - layout.ends.keys():
        start, stop = layout.columns[layout.depths[node] :][:2]
        for child in tree.children[node]:
            row, thickness = layout.rows[child], 0.8 + 2 * tree.sizes[child] / tree.sizes[0]
            ax.plot([start, start, stop], [layout.rows[node], row, row], c="0.6", lw=thickness)
            ax.text(start + _GAP, row - 0.15, layout.conditions[child], size=font_size, va="bottom")


def _draw_ends(ax: "Axes", tree: Diagram, layout: _Layout, font_size: float) -> None:
    from matplotlib import colormaps

    has_classes = tree.shades.dtype.kind == "i"
    for node, label in layout.ends.items():
        shade = tree.shades[node]
        colour = np.array(
            colormaps["tab10"](shade % 10) if has_classes else colormaps["viridis"](shade)
        )
        box = {
            "boxstyle": "round,pad=0.3",
            "facecolor": 0.65 + 0.35 * colour,
            "edgecolor": colour,
            "linestyle": "solid" if tree.children[node, 0] < 0 else "dashed",
        }
        place = layout.columns[layout.depths[node]], layout.rows[node]
        ax.text(*place, label, size=font_size, color="black", va="center", bbox=box)
