"""An artist that sizes the numbers of a chart. Import it only to draw, as it loads matplotlib."""

from typing import cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from mlcompat.plots.room import LINE_HEIGHT, POINTS_PER_INCH, widest

_SMALLEST_NUMBER = 3.5  # A font size.


class NumberFitter(Artist):
    """Size a block's numbers to its cells just before they are drawn, when the layout is known."""

    zorder = 0

    def __init__(self, numbers: list[Text], cell: tuple[float, float], largest: float) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._numbers, self._cell, self._largest = numbers, cell, largest
        self._width = widest([number.get_text() for number in numbers])

    def draw(self, renderer: RendererBase) -> None:
        ax = cast(Axes, self.axes)
        unit = ax.bbox.size / np.abs(ax.viewLim.size) * POINTS_PER_INCH / ax.figure.dpi
        width, height = unit * self._cell
        size = min(self._largest, 0.88 * width / self._width, height / LINE_HEIGHT)
        for number in self._numbers:
            number.set_fontsize(max(size, 1))
            number.set_visible(size >= min(_SMALLEST_NUMBER, self._largest))
