"""Rules for argument values: each says what it allows, and converts a value to one form."""

import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import NotSupportedError, OptionError
from mlcompat.core.wording import describe


class Rule(NamedTuple):
    """``convert`` raises ValueError or TypeError for a value that is not ``allowed``."""

    allowed: str
    convert: Callable[[Any], Any]

    def check(self, name: str, value: Any) -> Any:
        """Return the converted value, or raise an error that names the argument."""
        try:
            return self.convert(value)
        except NotSupportedError as refusal:
            raise NotSupportedError(
                f"{name}={refusal} is not supported; it must be {self.allowed}."
            ) from None
        except (ValueError, TypeError, OverflowError):
            raise OptionError(f"{name} must be {self.allowed}; got {describe(value)}.") from None

    def __or__(self, other: "Rule") -> "Rule":
        def convert(value: Any) -> Any:
            try:
                return self.convert(value)
            except NotSupportedError:
                raise
            except (ValueError, TypeError, OverflowError):
                return other.convert(value)

        return Rule(f"{self.allowed}, or {other.allowed}", convert)


def matching(text: str, names: Iterable[str]) -> list[str]:
    """Find the names that ``text`` may mean: the same in any case, or else those it begins."""
    lowered = text.lower()
    begun = [name for name in names if lowered and name.lower().startswith(lowered)]
    return [name for name in begun if len(name) == len(lowered)] or begun


def is_empty(value: Any) -> bool:
    """Tell whether a value stands for MATLAB's ``[]``."""
    if isinstance(value, np.ndarray):
        return value.size == 0
    return value is None or (isinstance(value, list | tuple) and not value)


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError


def _scalar(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray | np.generic) else value


def _real(value: Any) -> float:
    value = _scalar(value)
    _require(isinstance(value, numbers.Real) and not isinstance(value, bool))
    return float(value)


def number(allowed: str, holds: Callable[[float], bool]) -> Rule:
    def convert(value: Any) -> float:
        real = _real(value)
        _require(holds(real))
        return real

    return Rule(allowed, convert)


def integer(low: int, high: int | None = None) -> Rule:
    def convert(value: Any) -> int:
        real = _real(value)
        _require(real.is_integer() and low <= real <= (2**53 if high is None else high))
        return int(real)

    bounds = f">= {low}" if high is None else f"from {low} to {high}"
    return Rule(f"an integer {bounds}", convert)


def choice(*names: str, refused: tuple[str, ...] = ()) -> Rule:
    """Allow one of ``names``, in any case or by unique prefix; ``refused`` are MATLAB's others."""

    def convert(value: Any) -> str:
        _require(isinstance(value, str))
        (name,) = matching(value, names + refused)
        if name in refused:
            raise NotSupportedError(repr(name))
        return name

    listed = ", ".join(map(repr, names))
    return Rule(f"one of {listed}" if len(names) > 1 else listed, convert)


def instance(kind: Any, allowed: str) -> Rule:
    def convert(value: Any) -> Any:
        _require(isinstance(value, kind))
        return value

    return Rule(allowed, convert)


def list_of(rule: Rule) -> Rule:
    """Allow one value, or a vector of them in any orientation; give a list."""

    def convert(value: Any) -> list[Any]:
        items = np.asarray(value, dtype=object)
        _require(items.size and items.size == max(items.shape, default=1))
        return [rule.convert(item) for item in items.flat]

    return Rule(f"one or more values, each {rule.allowed}", convert)


def array(allowed: str, holds: Callable[[np.ndarray], Any] = np.isfinite) -> Rule:
    """Allow finite numbers in any shape; give a float64 copy."""

    def convert(value: Any) -> np.ndarray:
        values = np.asarray(value)
        _require(values.size and values.dtype.kind in "biuf")
        values = values.astype(float)
        _require(np.isfinite(values).all() and np.all(holds(values)))
        return values

    return Rule(allowed, convert)


def _mask(value: ArrayLike) -> np.ndarray:
    mask = np.asarray(value)
    _require(mask.dtype == bool or (mask.dtype.kind in "iuf" and np.isin(mask, (0, 1)).all()))
    return mask.astype(bool, copy=False)


def _flag(value: Any) -> bool:
    value = _scalar(value)
    if isinstance(value, str):
        return choice("on", "off").convert(value) == "on"
    _require(isinstance(value, numbers.Real) and value in (0, 1))
    return bool(value)


FINITE = number("a finite number", math.isfinite)
POSITIVE = number("a finite number > 0", lambda x: 0 < x < math.inf)
NONNEGATIVE = number("a finite number >= 0", lambda x: 0 <= x < math.inf)
PROBABILITY = number("a number from 0 to 1", lambda x: 0 <= x <= 1)
FRACTION = number("a fraction between 0 and 1", lambda x: 0 < x < 1)
SHARE = number("a number above 0, and at most 1", lambda x: 0 < x <= 1)
COUNT = integer(1)
INDEX = Rule("an index, counted from 1 and never 0", COUNT.convert)
FLAG = Rule("True or False (also 1 or 0, 'on' or 'off')", _flag)
MASK = Rule("a logical matrix", _mask)
VERBOSITY = Rule("0, 1 or more", (integer(0) | FLAG).convert)
TEXT = Rule("text", lambda value: str(instance(str, "text").convert(value)))
FUNCTION = instance(Callable, "a function")
