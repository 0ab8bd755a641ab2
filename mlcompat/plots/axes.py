"""The rules that every plot follows."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from mlcompat.core.rules import instance

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_for(
    ax: "Axes | None", size: tuple[float, float] | None = None, layout: Any = "constrained"
) -> "Axes":
    """Give the caller's Axes, else one on the current figure if it is blank, else on a new one."""
    from matplotlib.axes import Axes

    if ax is not None:
        return instance(Axes, "a matplotlib Axes").check("ax", ax)
    import matplotlib.pyplot as plt

    # A blank figure has one child, which is its background.
    is_blank = plt.get_fignums() and len(plt.gcf().get_children()) == 1
    figure = plt.gcf() if is_blank else plt.figure(figsize=size)
    figure.set_layout_engine(layout)
    return figure.add_subplot()


def as_plain_text(texts: Iterable[Any]) -> None:
    """Keep ``$`` and ``_`` in users' names from being read as markup."""
    for text in texts:
        text.set(parse_math=False, usetex=False)


def legend(ax: "Axes", handles: Sequence[Any], labels: Sequence[str], **style: Any) -> None:
    """Add a legend of users' names. Matplotlib would hide one that begins with an underscore."""
    texts = ax.legend(handles, ["-"] * len(labels), **style).get_texts()
    for text, label in zip(texts, labels, strict=True):
        text.set_text(label)
    as_plain_text(texts)


def shortened(name: str, longest: int = 24) -> str:
    return name if len(name) <= longest else name[: longest - 1] + "…"
