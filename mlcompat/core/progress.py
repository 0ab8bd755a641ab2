"""A progress bar for work that turns out to be long."""

import contextlib
import contextvars
import sys
from collections.abc import Callable, Iterator
from typing import Any

_DELAY_SECONDS = 2.0
_showing = contextvars.ContextVar("showing", default=False)


def _is_watched() -> bool:
    try:
        return sys.stderr.isatty() or "ipykernel" in sys.modules
    except (AttributeError, OSError, ValueError):  # It is None, a bare logger, or closed.
        return False


@contextlib.contextmanager
def progress(
    title: str, total: int | None = None, shown: bool = True
) -> Iterator[Callable[..., Any]]:
    """Yield a function that counts finished steps. Only the outermost bar is shown."""
    if _showing.get() or not (shown and _is_watched()):
        yield lambda steps=1: None
        return
    from tqdm import tqdm

    token = _showing.set(True)
    try:
        with tqdm(desc=title, total=total, delay=_DELAY_SECONDS, leave=False) as bar:
            yield bar.update
    finally:
        _showing.reset(token)
