"""A confusion matrix with its row and column summaries, all on one Axes."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mlcompat.plots.axes import as_plain_text
from mlcompat.plots.room import LINE_HEIGHT, POINTS_PER_INCH, abbreviated, slot_in_points, widest

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.text import Text

_MOST_NUMBERED_CLASSES = 40
_MOST_RULED_CLASSES = 100
_MOST_SHARP_CLASSES = 400
_SMALLEST_NAME = 6  # A font size.
_LONGEST_NAME = 30
_PALEST_TINT = 0.1
_DARK = 0.53  # Below this brightness, a cell's number is white.
# The shares of red, green and blue in perceived brightness (ITU-R BT.601).
_LUMA = np.array([0.299, 0.587, 0.114])


class Block(NamedTuple):
    """A rectangle of cells: the matrix, or a summary."""

    values: np.ndarray
    is_correct: np.ndarray
    are_shares: bool


class Look(NamedTuple):
    correct: np.ndarray  # Colours are RGB.
    wrong: np.ndarray
    ink: np.ndarray
    font_name: str
    font_size: float  # Text is smaller where it would not fit.
    has_grid: bool


def figure_size(names: Sequence[str]) -> tuple[float, float]:
    """Choose inches that leave room for percentages, and for summaries that are added later."""
    count = len(names)
    side = min(3.6 + 0.24 * count, 11) if count <= _MOST_NUMBERED_CLASSES else 9
    margin = widest(abbreviated(names, _LONGEST_NAME)) * 10 / POINTS_PER_INCH
    is_level = margin * (count + 2) < side
    return 1.15 * side + margin + 0.5, 0.85 * side + (0 if is_level else 0.75 * margin) + 0.6


def draw_confusion(
    ax: "Axes",
    names: Sequence[str],
    matrix: Block,
    right: Block | None,
    below: Block | None,
    look: Look,
) -> "list[Artist]":
    """Draw the blocks, and give the artists that must go before they are drawn anew.

    The cell of row i and column j is centred at x = j and y = i, counted from 0.
    """
    count = len(names)
    # A summary's cells stay legible beside a large matrix, and modest beside a small one.
    gap, breadth = 0.025 * count, float(np.clip(1, count / 14, count / 5))
    main = np.arange(count + 1) - 0.5
    side = main[-1] + gap + breadth * np.arange(3)
    under = main[-1] + gap + min(breadth, max(1, count / 30)) * np.arange(3)
    artists = _draw_block(ax, matrix, main, main, look)
    artists += _draw_block(ax, right, side, main, look) if right else []
    artists += _draw_block(ax, below, main, under, look) if below else []
    ax.set_xlim(main[0], (side if right else main)[-1])
    ax.set_ylim((under if below else main)[-1], main[0])
    ax.grid(False)
    ax.set_frame_on(False)
    _name_classes(ax, abbreviated(names, _LONGEST_NAME), look)
    _style_titles(ax, count, look)
    return artists


def _draw_block(
    ax: "Axes", block: Block, x: np.ndarray, y: np.ndarray, look: Look
) -> "list[Artist]":
    """Draw cells between the edges x and y."""
    from matplotlib.collections import LineCollection

    from mlcompat.plots.number_fitter import NumberFitter

    colours = _colours(block, look)
    pixels = np.rint(255 * colours).astype(np.uint8)
    extent = left, right, bottom, top = x[0], x[-1], y[-1], y[0]
    # Cells that are smaller than a pixel blend, or else some would vanish.
    blend = "antialiased" if min(block.values.shape) > _MOST_SHARP_CLASSES else "nearest"
    image = ax.imshow(pixels, extent=extent, origin="upper", aspect="auto", interpolation=blend)
    artists: list[Artist] = [image]
    count = max(block.values.shape)
    if look.has_grid and count <= _MOST_RULED_CLASSES:
        rules = [[(at, top), (at, bottom)] for at in x[1:-1]]
        rules += [[(left, at), (right, at)] for at in y[1:-1]]
        artists.append(ax.add_collection(LineCollection(rules, colors="0.75", linewidths=0.5)))
    corners = [left, right, right, left, left], [top, top, bottom, bottom, top]
    artists += ax.plot(*corners, "-", color="0.15", linewidth=0.8, clip_on=False)
    if count <= _MOST_NUMBERED_CLASSES:
        numbers = _write_numbers(ax, block, colours, x, y, look)
        fitter = NumberFitter(numbers, (x[1] - x[0], y[1] - y[0]), look.font_size)
        artists += [*numbers, ax.add_artist(fitter)]
    return artists


def _colours(block: Block, look: Look) -> np.ndarray:
    shares = block.values / (block.values.max() or 1)
    depth = np.where(block.values > 0, _PALEST_TINT + (1 - _PALEST_TINT) * shares, 0)
    full = np.where(block.is_correct[..., None], look.correct, look.wrong)
    return np.asarray(1 - depth[..., None] * (1 - full))


def _write_numbers(
    ax: "Axes", block: Block, colours: np.ndarray, x: np.ndarray, y: np.ndarray, look: Look
) -> "list[Text]":
    style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
    style |= {"family": look.font_name, "size": look.font_size, "usetex": False}
    numbers = []
    for row, column in np.argwhere(block.values):
        value = float(block.values[row, column])
        whole = f"{value:.0f}" if value.is_integer() and value < 1e15 else f"{value:.4g}"
        ink = "white" if colours[row, column] @ _LUMA < _DARK else tuple(look.ink)
        centre = (x[column] + x[column + 1]) / 2, (y[row] + y[row + 1]) / 2
        text = f"{value:.1%}" if block.are_shares else whole
        numbers.append(ax.text(*centre, text, color=ink, **style))
    return numbers


def _name_classes(ax: "Axes", names: Sequence[str], look: Look) -> None:
    """Label the rows and columns; where names would overlap, turn, shrink and then skip them."""
    longest, limits, slot = widest(names), np.abs(ax.viewLim.size), slot_in_points(ax)
    largest = min(look.font_size, max(0.5 * slot[0] / longest, _SMALLEST_NAME))
    # Long names take their room from the cells; the usual margins hold some of them.
    width, height = np.maximum(1.1 * slot - longest * largest, 0.4 * slot) / limits
    is_level = (longest + 0.6) * 0.8 * largest <= width
    angle = 0 if is_level else 45 if width >= 1.8 * largest else 90
    room = width / (longest + 0.6 if is_level else LINE_HEIGHT)
    size = min(largest, max(min(room, height / LINE_HEIGHT), _SMALLEST_NAME))
    for axis, fitting in ((ax.xaxis, room), (ax.yaxis, height / LINE_HEIGHT)):
        step = math.ceil(size / fitting)
        axis.set_ticks(range(0, len(names), step), names[::step])
        axis.set_tick_params(length=2.5 if step > 1 else 0, pad=4, labelsize=size)
        for label in axis.get_ticklabels():
            label.set(color=tuple(look.ink), family=look.font_name)
        as_plain_text(axis.get_ticklabels())
    for label in ax.get_xticklabels():
        across, upward = ("right", "center") if angle else ("center", "top")
        label.set(
            rotation=angle, rotation_mode="anchor", ha=across, va="top" if angle == 45 else upward
        )


def _style_titles(ax: "Axes", count: int, look: Look) -> None:
    """Centre the titles on the matrix, not on the matrix with its summaries."""
    across, upward = count / 2 / np.abs(ax.viewLim.size)
    ax.title.set_x(across)
    ax.xaxis.label.set_x(across)
    ax.yaxis.label.set_y(1 - upward)
    titles = ax.title, ax.xaxis.label, ax.yaxis.label
    for title, scale in zip(titles, (1.2, 1.1, 1.1), strict=True):
        title.set(color=tuple(look.ink), family=look.font_name, size=scale * look.font_size)
    # Matplotlib's wrapping would read dollar signs as markup.
    ax.title.set_wrap("$" not in ax.get_title())
    as_plain_text(titles)
