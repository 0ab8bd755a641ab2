"""The result of ``sidebyside``, as text, HTML and a plot."""

import html
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mlcompat.compare.comparison import ALL_DIGITS, MATCH, SAME_SIZE, Comparison
from mlcompat.core.console import printable
from mlcompat.core.wording import suggestion
from mlcompat.plots.agreement import Bar, plot_agreement

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLES = ("Variable", "Verdict", "Digits", "Worst element", "Likely cause")


class Report:
    """The outcome of `sidebyside`.

    Iterate over it, or index it by name, for rows with the fields ``name``, ``verdict``, ``ok``,
    ``digits``, ``worst`` and ``cause``.
    """

    def __init__(self, rows: Sequence[Comparison]) -> None:
        self.rows = tuple(rows)

    @property
    def ok(self) -> bool:
        """Whether some values were compared, and nothing differs or is missing."""
        return all(row.ok for row in self) and any(row.verdict == MATCH for row in self)

    def __bool__(self) -> bool:
        return self.ok

    def __iter__(self) -> Iterator[Comparison]:
        return iter(self.rows)

    def __getitem__(self, name: str) -> Comparison:
        rows = {row.name: row for row in self}
        if name not in rows:
            raise KeyError(f"The report has no row {name!r}. {suggestion(str(name), rows)}")
        return rows[name]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the digits that agree, for each variable.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> ml.sidebyside({"a": 1.0}, {"a": 1.0}).plot().get_xlabel()
        'Digits that agree'
        """
        return plot_agreement([_bar(row) for row in self], self._summary(), ax)

    def _summary(self) -> str:
        total, unchecked = len(self.rows), sum(row.verdict == SAME_SIZE for row in self)
        rest = f"; {unchecked} unchecked, with only a size shown." if unchecked else "."
        if failed := sum(not row.ok for row in self):
            return f"FAILED: {failed} of {total} do not agree{rest}"
        if not self.ok:
            return f"FAILED: nothing to compare{rest}"
        return f"OK: {total - unchecked} of {total} agree{rest}"

    def _cells(self) -> list[list[str]]:
        return [["" if cell is None else str(cell) for cell in row] for row in (_TITLES, *self)]

    def __repr__(self) -> str:
        cells = [[printable(cell) for cell in row] for row in self._cells()]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return "\n".join([*lines, self._summary()])

    def _repr_html_(self) -> str:
        def line(row: list[str], tag: str) -> str:
            cells = (f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in row)
            return f"<tr>{''.join(cells)}</tr>"

        titles, *rows = self._cells()
        body = line(titles, "th") + "".join(line(row, "td") for row in rows)
        # These classes keep a notebook from reading $ in a name as mathematics.
        opening = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}<caption>{self._summary()}</caption>{body}</table>"


def _bar(row: Comparison) -> Bar:
    digits = ALL_DIGITS * (row.verdict == MATCH) if row.digits is None else row.digits
    return Bar(row.name, digits, row.ok, "unchecked" if row.verdict == SAME_SIZE else row.verdict)
