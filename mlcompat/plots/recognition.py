"""The recognition curve of an input selection.

While the names fit, every model has its own stem and label, as in the toolbox. Otherwise, and for
several searches on one Axes, models are grouped by their number of inputs.
"""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mlcompat.plots.axes import as_plain_text, axes_for, legend, shortened

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.transforms import Bbox

_FONT_SIZES = (11, 10, 9, 8, 7)
_LINE_SPACING = 1.2
_MOST_OF_HEIGHT = 0.62  # The share of the Axes' place that labels may take.
_LARGEST_FIGURE = (13.0, 10.0)
_USUAL_FIGURE = (8.0, 6.0)
_OWN_PLACE = (0.1, 0.02, 0.87, 0.92)
_STEP_FONT_SIZE = 9


class RatedModels(NamedTuple):
    rates: np.ndarray  # A model without a rate has NaN.
    subsets: Sequence[tuple[int, ...]]  # Inputs count from 1.
    names: Sequence[str]
    function: str
    label: str

    @property
    def is_error(self) -> bool:
        return "reg" in self.function

    def best_among(self, models: np.ndarray) -> int:
        rates = self.rates[models]
        return int(models[np.nanargmin(rates) if self.is_error else np.nanargmax(rates)])

    @property
    def best(self) -> int:
        return self.best_among(np.arange(len(self.rates)))

    def spelled(self, subset: Sequence[int]) -> str:
        return ", ".join(self.names[index - 1] for index in subset).replace("\\", "/")


class _Drawing(NamedTuple):
    """What we have drawn on an Axes, so that a further search can join it."""

    place: "Bbox"  # The Axes' box before we made room for labels.
    searches: list[RatedModels]
    artists: list["Artist"]


def plot_recognition(search: RatedModels, ax: "Axes | None") -> "Axes":
    if ax is None:
        ax = axes_for(None, _figure_size(search), layout="none")
        ax.set_position(_OWN_PLACE)
    ax = axes_for(ax)
    drawing = vars(ax).get("_recognition")
    # An artist loses its Axes when the user clears them.
    if drawing is None or drawing.artists[0].axes is None:
        drawing = _Drawing(drawing.place if drawing else ax.get_position(), [], [])
        vars(ax)["_recognition"] = drawing
    while drawing.artists:
        drawing.artists.pop().remove()
    drawing.searches.append(search)
    before = set(ax.get_children())

    width, height = drawing.place.size * _inches(ax)
    margin = drawing.place.y0 * _inches(ax)[1] - 0.05 if len(ax.figure.axes) == 1 else 0
    fitting = _fitting_font(search, width, height + margin) if len(drawing.searches) == 1 else None
    if fitting:
        _draw_every_model(ax, search, fitting)
        room = max(_longest_label(search, fitting) + 0.15 - margin, height / 2)
    else:
        room = _draw_by_size(ax, drawing.searches, width, height) - margin
    drawing.artists.extend(each for each in ax.get_children() if each not in before)
    if not ax.figure.figure.get_constrained_layout():  # That layout makes the room itself.
        left, bottom, across, up = drawing.place.bounds
        share = min(max(room / height, 0), _MOST_OF_HEIGHT + 0.1)
        ax.set_position((left, bottom + share * up, across, (1 - share) * up))

    quantity = "RMSE" if search.is_error else "Recognition rates"
    functions = " and ".join(dict.fromkeys(each.function for each in drawing.searches))
    count = sum(len(each.rates) for each in drawing.searches)
    ax.set_ylabel(quantity if search.is_error else f"{quantity} (%)")
    as_plain_text([ax.set_title(f"{quantity} using {functions}: {count} Models")])
    ax.grid(True, alpha=0.5)
    return ax


def _inches(ax: "Axes") -> np.ndarray:
    return np.divide(ax.figure.bbox.size, ax.figure.dpi)


def _text_inches(texts: Sequence[str], font_size: float) -> float:
    """Measure the widest of some texts, which will be among those with the most letters."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font, longest = FontProperties(size=font_size), sorted(set(texts), key=len)[-8:]
    widths = [text_to_path.get_text_width_height_descent(text, font, False)[0] for text in longest]
    return 1.04 * max(widths) / 72


def _longest_label(search: RatedModels, font_size: float) -> float:
    return _text_inches([search.spelled(subset) for subset in search.subsets], font_size)


def _fitting_font(search: RatedModels, width: float, height: float) -> float | None:
    for size in _FONT_SIZES:
        has_width = len(search.rates) * size * _LINE_SPACING / 72 <= width
        if has_width and _longest_label(search, size) + 0.15 <= _MOST_OF_HEIGHT * height:
            return size
    return None


def _figure_size(search: RatedModels) -> tuple[float, float]:
    shares = np.array(_OWN_PLACE[2:])
    font_size = _fitting_font(search, *(shares * _LARGEST_FIGURE))
    if font_size is None:
        return _USUAL_FIGURE
    across = len(search.rates) * font_size * _LINE_SPACING / 72
    needed = np.array([across + 0.1, 2 * _longest_label(search, font_size) + 0.3]) / shares
    return tuple(np.clip(needed, _USUAL_FIGURE, _LARGEST_FIGURE))


def _below(ax: "Axes", transform: Any, inches: float) -> Any:
    from matplotlib.transforms import ScaledTranslation

    return transform + ScaledTranslation(0, -inches, ax.figure.dpi_scale_trans)


def _draw_every_model(ax: "Axes", search: RatedModels, font_size: float) -> None:
    rates, best = search.rates, search.best
    models = np.arange(1, len(rates) + 1)
    ax.vlines(models, 0, rates, color="limegreen", linewidth=1, clip_on=False)
    ax.plot(models, rates, "-", color="C0")
    ax.plot(models, rates, "o", color="black", markerfacecolor="none", clip_on=False)
    ax.plot(models[best], rates[best], "*", color="red", markersize=9, clip_on=False)
    hanging = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    style: dict[str, Any] = hanging | {"transform": _below(ax, ax.get_xaxis_transform(), 0.06)}
    for model, subset in enumerate(search.subsets, 1):
        label = ax.text(model, 0, search.spelled(subset), fontsize=font_size, **style)
        label.set_alpha(0.4 if np.isnan(rates[model - 1]) else None)
        as_plain_text([label])
    ax.set_xlim((1, len(rates)) if len(rates) > 1 else (0, 2))
    lowest, highest = np.nanmin(rates), np.nanmax(rates)
    ax.set_ylim(min(lowest, 0), highest if highest > 0 else 1)
    ax.tick_params(axis="x", labelbottom=False, bottom=False)


def _draw_by_size(ax: "Axes", searches: list[RatedModels], width: float, height: float) -> float:
    """Draw each search's best curve over its other models; give the inches needed underneath."""
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    lines, entries = [], []
    for number, search in enumerate(searches):
        sizes = np.array([len(subset) for subset in search.subsets])
        rated_sizes = np.unique(sizes[~np.isnan(search.rates)])
        leaders = [search.best_among(np.flatnonzero(sizes == size)) for size in rated_sizes]
        best, color = search.best, f"C{number}"
        shifted = sizes + 0.12 * (number - (len(searches) - 1) / 2)
        ax.plot(shifted, search.rates, ".", color=color, alpha=0.3, rasterized=len(sizes) > 5000)
        marker = "o-" if len(leaders) <= 60 else "-"
        lines += ax.plot(shifted[leaders], search.rates[leaders], marker, color=color, markersize=4)
        ax.plot(shifted[best], search.rates[best], "*", color="red", markersize=11)
        value = f"{search.rates[best]:.4g}" if search.is_error else f"{search.rates[best]:.1f}%"
        inputs = search.spelled(search.subsets[best])
        entry = f"{shortened(search.label)}: best {value}, with {inputs}"
        letters = max(int(width * 72 / (0.6 * _STEP_FONT_SIZE)) - 6, 20)
        entries.append(textwrap.fill(entry, letters, max_lines=2, placeholder=" …"))
    ax.relim()
    ax.autoscale()
    ax.xaxis.reset_ticks()
    ax.tick_params(axis="x", labelbottom=True, bottom=True)
    ax.xaxis.set_major_formatter(ScalarFormatter())
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    room = 0.3
    if len(searches) == 1:
        room = _label_leaders(ax, search, leaders, width, height)
    ax.set_xlabel("Number of inputs")
    room += 0.3
    anchor = _below(ax, ax.transAxes, room)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor}
    legend(ax, lines, entries, fontsize=_STEP_FONT_SIZE, frameon=False, borderaxespad=0, **place)
    return room + 0.1 + 0.17 * sum(entry.count("\n") + 1.3 for entry in entries)


def _label_leaders(
    ax: "Axes", search: RatedModels, leaders: list[int], width: float, height: float
) -> float:
    """Name what each size's best model adds, as far as labels fit; the overall best always does."""
    subsets = [search.subsets[model] for model in leaders]
    letters = max(int(0.35 * height * 72 / (0.6 * _STEP_FONT_SIZE)), 10)
    labels = []
    for earlier, subset in zip([(), *subsets], subsets, strict=False):
        is_extension = bool(earlier) and set(earlier) < set(subset)
        new = [index for index in subset if not is_extension or index not in earlier]
        text = shortened("+ " * is_extension + search.spelled(new).strip(), letters)
        labels.append(f"{text}  ({len(subset)})")
    span = np.ptp(ax.get_xlim())
    stride = int(np.ceil(span * 1.4 * _STEP_FONT_SIZE / 72 / width))
    shown = slice(leaders.index(search.best) % stride, None, stride)
    sizes = [len(subset) for subset in subsets[shown]]
    ax.set_xticks(sizes, labels[shown], rotation=90, fontsize=_STEP_FONT_SIZE)
    as_plain_text(ax.get_xticklabels())
    return _text_inches(labels[shown], _STEP_FONT_SIZE) + 0.1
