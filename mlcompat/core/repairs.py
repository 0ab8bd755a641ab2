"""The switch for repairs: going on to a good model where MATLAB's path ends in a useless one."""

import contextlib
import contextvars
import dataclasses
from collections.abc import Iterator

from mlcompat.core.notices import warn
from mlcompat.core.rules import FLAG


@dataclasses.dataclass
class _Switch:
    is_on: bool


# All threads share the default, as they share the random stream.
_switch = contextvars.ContextVar("repairs", default=_Switch(True))  # noqa: B039


def repairs(state: str | bool) -> contextlib.AbstractContextManager[object]:
    """Turn the repair of useless fits off or on; it is on at the start.

    mlcompat follows MATLAB's path to the digit. Where that path ends in a useless model under
    options left at their defaults, it goes on to a good one and warns. With repairs off, you get
    MATLAB's result as it is.

    Parameters
    ----------
    state : "on" or "off"
        Holds for the whole program and the workers of `parpool`.

    Returns
    -------
    context manager
        In a ``with`` statement, the earlier state returns at the end of the block.

    Examples
    --------
    >>> x = np.linspace(1990, 2019, 30)
    >>> with ml.repairs("off"):
    ...     as_in_matlab = ml.fitrqlinear(x, 2 * x)
    """
    switch, undo = _switch.get(), contextlib.ExitStack()
    undo.callback(setattr, switch, "is_on", switch.is_on)
    switch.is_on = FLAG.check("state", state)
    return undo


def repairs_are_on() -> bool:
    return _switch.get().is_on


@contextlib.contextmanager
def private_repairs(is_on: bool) -> Iterator[None]:
    """Give a task its caller's setting, without disturbing the worker that runs it."""
    token = _switch.set(_Switch(is_on))
    try:
        yield
    finally:
        _switch.reset(token)


def report_repair(fault: str, remedy: str) -> None:
    """Say, in one warning, what went wrong on MATLAB's path and what was done about it."""
    warn(f'{fault}, so {remedy}. For MATLAB\'s result as it is, call ml.repairs("off") first.')
