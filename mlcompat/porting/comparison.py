"""Two arrays compared: the verdict, the digits that agree, the worst element and a likely cause."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

MATCH, DIFFERS, EMPTY, SAME_SIZE = "match", "differs", "both empty", "same size"
ALL_DIGITS = 16


class Comparison(NamedTuple):
    """One line of a report."""

    name: str
    verdict: str
    digits: int | None = None
    worst: str = ""
    cause: str = ""

    @property
    def ok(self) -> bool:
        return self.verdict in (MATCH, EMPTY, SAME_SIZE)


class Tolerance(NamedTuple):
    relative: float
    absolute: float
    counts: Collection[int]  # Array lengths seen on either side, as candidates for n.


class _Reference:
    """MATLAB's values, with how far each may be off."""

    def __init__(self, values: np.ndarray, units: np.ndarray, tolerance: Tolerance) -> None:
        self.values, self.units, self.tolerance = values, units, tolerance
        self.is_text = values.dtype.kind == "U"
        self.slack: Any = 0
        if not self.is_text:
            self.size = np.abs(values)
            self.size[~np.isfinite(values)] = 0
            self.slack = tolerance.relative * self.size + tolerance.absolute
            if units.any():
                self.slack = np.where(units, units / 2 + 4 * np.spacing(self.size), self.slack)

    def errors(self, ours: np.ndarray) -> np.ndarray:
        if self.is_text:
            return np.where(ours == self.values, 0, np.inf)
        errors = np.abs(ours - self.values)
        if (odd := np.isnan(errors)).any():
            a, b = ours[odd], self.values[odd]
            errors[odd] = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, np.inf)
        return errors

    def matches(self, ours: np.ndarray) -> bool:
        if ours.shape != self.values.shape:
            return False
        return bool((self.errors(ours) <= self.slack).all())

    def digits(self, errors: np.ndarray) -> int | None:
        """Count the significant digits of the least exact element. Zeros that pass do not count."""
        passes = errors <= self.slack
        counted, shares = ~passes | (self.size > self.slack), errors / self.size
        if not counted.any():
            return None
        if self.units.any():
            printed = np.floor(np.log10(self.size / self.units) + 1e-9) + 1
            agreed = np.where(passes, printed, np.minimum(-np.log10(shares), printed - 1))
            fewest = np.where(self.units, agreed, -np.log10(shares)).min(
                where=counted, initial=ALL_DIGITS
            )
        else:
            fewest = -np.log10(shares.max(where=counted, initial=0))
        return int(min(fewest, ALL_DIGITS)) if fewest > 0 else 0


def compare_sizes(name: str, *shapes: tuple[int, ...]) -> Comparison:
    theirs, ours = ("×".join(str(n) for n in shape if n != 1) or "1" for shape in shapes)
    if theirs == ours:
        return Comparison(name, SAME_SIZE, cause="MATLAB did not show the values")
    return Comparison(name, DIFFERS, worst=f"size: MATLAB {theirs}, Python {ours}")


def compare(
    name: str, theirs: np.ndarray, units: np.ndarray, ours: np.ndarray, tolerance: Tolerance
) -> Comparison:
    """Compare arrays of numbers or of text. ``units`` are those of the last printed digits."""
    theirs, units, ours = (np.atleast_1d(each.squeeze()) for each in (theirs, units, ours))
    if theirs.size == ours.size == 0:
        return Comparison(name, EMPTY)
    if theirs.size and ours.size and (theirs.dtype.kind == "U") != (ours.dtype.kind == "U"):
        return Comparison(name, DIFFERS, cause="text on one side, numbers on the other")
    with np.errstate(all="ignore"):
        reference = _Reference(theirs, units, tolerance)
        if theirs.shape != ours.shape:
            sizes = compare_sizes(name, theirs.shape, ours.shape)
            return sizes._replace(cause=_cause(reference, ours))
        errors = reference.errors(ours)
        if not errors.any() and not units.any():
            return Comparison(name, MATCH, None if reference.is_text else ALL_DIGITS)
        digits = None if reference.is_text else reference.digits(errors)
        place = np.unravel_index(np.fmax(errors / reference.slack, 0).argmax(), errors.shape)
        worst = _element(place, theirs, ours) if errors[place] else ""
        if (errors <= reference.slack).all():
            return Comparison(name, MATCH, digits, worst)
        return Comparison(name, DIFFERS, digits, worst, _cause(reference, ours))


def _element(place: tuple[int, ...], theirs: np.ndarray, ours: np.ndarray) -> str:
    values = [each[place].item() for each in (theirs, ours)]
    if isinstance(values[0], str):
        shown = [repr(value) for value in values]
    else:
        shown = [f"{value:.8g}" for value in values]
        shown = shown if shown[0] != shown[1] else [repr(value) for value in values]
    where = f"({', '.join(str(index + 1) for index in place)}): " if theirs.size > 1 else ""
    return f"{where}MATLAB {shown[0]}, Python {shown[1]}"


def _cause(reference: _Reference, ours: np.ndarray) -> str:
    theirs = reference.values
    if theirs.size != ours.size:
        return ""
    if reference.matches(ours.T):
        return "transposed"
    order = np.argsort(theirs, axis=None)
    in_order = _Reference(
        theirs.ravel()[order], reference.units.ravel()[order], reference.tolerance
    )
    if in_order.matches(np.sort(ours, axis=None)):
        return "the same values in another order"
    if (
        reference.is_text
        or theirs.shape != ours.shape
        or "c" in (theirs.dtype.kind, ours.dtype.kind)
    ):
        return ""
    if np.array_equal(ours, np.round(ours)):
        if np.array_equal(ours + 1, theirs):
            return "indices off by one: Python's are 1 lower"
        if np.array_equal(ours - 1, theirs):
            return "indices off by one: Python's are 1 higher; mlcompat's start at 1"
    for factor, side in ((100, "MATLAB"), (0.01, "Python")):
        if reference.matches(ours * factor):
            return f"percent against fraction: {side} has percent"
    return _divisor_cause(reference, ours)


def _divisor_cause(reference: _Reference, ours: np.ndarray) -> str:
    """Look for a factor of n / (n - 1), as in a variance, or of its root, as in a deviation."""
    theirs = reference.values
    top = np.unravel_index(np.where(np.isfinite(theirs), np.abs(theirs), 0).argmax(), theirs.shape)
    ratio, blur = theirs[top] / ours[top], reference.slack[top] / abs(theirs[top])
    if not 0.5 <= ratio <= 2 or ratio == 1:
        return ""
    sign = 1 if ratio > 1 else -1
    guesses = [(n, power) for n in reference.tolerance.counts for power in (0.5, 1)]
    for power in (0.5, 1):
        n = round(1 / (1 - ratio ** (-sign / power)))
        if n * n * blur < 0.1 or theirs.size > 2:  # Else any ratio near 1 would fit some n.
            guesses.append((n, power))
    for n, power in guesses:
        if n > 1 and reference.matches(ours * math.pow(n / (n - 1), sign * power)):
            return f"n against n - 1 as the divisor, with n = {n}"
    return ""
