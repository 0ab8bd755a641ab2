"""Two arrays compared: the verdict, the digits that agree, the worst element and a likely cause."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

MATCH, DIFFERS, EMPTY, SAME_SIZE = "match", "differs", "both empty", "same size"
ALL_DIGITS = 16
FLINTMAX = 2**53  # Doubles hold every integer up to here.
_DEFAULT_RELATIVE = 1e-8
_NOISE = 1e-12  # Rounding errors stay below this share of a variable's largest element.
_NOISE_CAUSE = "rounding noise around 0; if so, set AbsTol"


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
    """The user's tolerances; None leaves one to its default rule."""

    relative: float | None
    absolute: float | None
    counts: Collection[int]  # Array lengths seen on either side, as candidates for n.


class Places(NamedTuple):
    """Where the compared values stand, as linear indices into an array of the given shape."""

    indices: np.ndarray | range
    shape: tuple[int, ...]


class _Reference:
    """MATLAB's values, with how far each may be off."""

    def __init__(self, values: np.ndarray, units: np.ndarray, tolerance: Tolerance) -> None:
        self.values, self.units, self.tolerance = values, units, tolerance
        self.is_text = values.dtype.kind == "U"
        self.size = np.zeros(values.shape) if self.is_text else np.abs(values)
        self.size[~np.isfinite(self.size)] = 0
        self.largest = self.size.max(initial=0)
        # The cap keeps one huge element, such as a time stamp, from excusing all the others.
        self.negligible = _NOISE * min(self.largest, 1)
        relative = _DEFAULT_RELATIVE if tolerance.relative is None else tolerance.relative
        self.absolute = self.negligible if tolerance.absolute is None else tolerance.absolute
        self.slack = relative * self.size + self.absolute
        if units.any():
            self.slack = np.where(units, units / 2 + 4 * np.spacing(self.size), self.slack)

    def hold_integers_exactly(self, theirs: np.ndarray, ours: np.ndarray) -> None:
        """Counts and identifiers have no rounding error for the default RelTol to forgive."""
        if self.tolerance.relative is None and self.slack.max() >= 1:
            are_whole = _is_whole(self.values) & _is_whole(_inexact(ours))
            has_integer_type = _is_integer_typed(theirs) or _is_integer_typed(ours)
            is_exact = are_whole & (self.units == 0) & (has_integer_type | (self.size <= FLINTMAX))
            self.slack[is_exact] = self.absolute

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

    def is_near_zero(self, errors: np.ndarray) -> np.ndarray:
        """Mark elements that may be mere rounding noise, which alone gives no scale to go by."""
        return np.maximum(self.size, errors) <= _NOISE * max(self.largest, 1)

    def digits(self, errors: np.ndarray) -> int | None:
        """Count the significant digits of the least exact element, leaving out noise around 0."""
        passes, shares = errors <= self.slack, errors / self.size
        counted = ~passes | (np.maximum(self.size, errors) > self.negligible)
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
        return Comparison(name, SAME_SIZE, cause="unchecked: MATLAB did not show the values")
    return Comparison(name, DIFFERS, worst=f"size: MATLAB {theirs}, Python {ours}")


def compare(
    name: str,
    theirs: np.ndarray,
    units: np.ndarray,
    ours: np.ndarray,
    tolerance: Tolerance,
    places: Places | None = None,
) -> Comparison:
    """Compare arrays of numbers or of text. ``units`` are those of the last printed digits."""
    theirs, units, ours = (np.atleast_1d(each.squeeze()) for each in (theirs, units, ours))
    if theirs.size == ours.size == 0:
        return Comparison(name, EMPTY)
    if theirs.size and ours.size and (theirs.dtype.kind == "U") != (ours.dtype.kind == "U"):
        return Comparison(name, DIFFERS, cause="text on one side, numbers on the other")
    with np.errstate(all="ignore"):
        reference, values = _Reference(_inexact(theirs), units, tolerance), _inexact(ours)
        if theirs.shape != ours.shape:
            sizes = compare_sizes(name, theirs.shape, ours.shape)
            return sizes._replace(cause=_cause(reference, values))
        errors = reference.errors(values)
        if not reference.is_text:
            reference.hold_integers_exactly(theirs, ours)
            _recount_large_integers(errors, reference.size, theirs, ours)
        if not errors.any() and not units.any():
            return Comparison(name, MATCH, None if reference.is_text else ALL_DIGITS)
        digits = None if reference.is_text else reference.digits(errors)
        fails = errors > reference.slack
        badness = fails * errors / reference.size if fails.any() else errors / reference.slack
        index = int(np.fmax(badness, 0).argmax())
        places = places or Places(range(theirs.size), theirs.shape)
        worst = _element(index, theirs, ours, places) if errors.flat[index] else ""
        if not fails.any():
            return Comparison(name, MATCH, digits, worst)
        is_noise = reference.is_near_zero(errors)[fails].all()
        cause = _NOISE_CAUSE if is_noise else _cause(reference, values)
        return Comparison(name, DIFFERS, digits, worst, cause)


def _inexact(values: np.ndarray) -> np.ndarray:
    return values if values.dtype.kind in "Uc" else values.astype(float, copy=False)


def _is_whole(values: np.ndarray) -> np.ndarray:
    return values == values.real.round()


def _is_integer_typed(values: np.ndarray) -> bool:
    """An array of objects comes here only for the sake of integers too large for a double."""
    return values.dtype.kind in "iuO"


def _recount_large_integers(
    errors: np.ndarray, size: np.ndarray, theirs: np.ndarray, ours: np.ndarray
) -> None:
    """Put back the differences that were lost in converting to doubles."""
    if _is_integer_typed(theirs) or _is_integer_typed(ours):
        lost = (size >= FLINTMAX) & (errors == 0)
        pairs = zip(theirs[lost].tolist(), ours[lost].tolist(), strict=True)
        errors[lost] = [abs(int(a.real) - int(b.real)) for a, b in pairs]


def _element(index: int, theirs: np.ndarray, ours: np.ndarray, places: Places) -> str:
    values = [each.item(index) for each in (theirs, ours)]
    if isinstance(values[0], str):
        shown = [repr(value) for value in values]
    else:
        shown = [str(int(x)) if isinstance(x, int) else f"{x:.8g}" for x in values]
        shown = shown if shown[0] != shown[1] else [repr(value) for value in values]
    both = f"MATLAB {shown[0]}, Python {shown[1]}"
    if math.prod(places.shape) == 1:
        return both
    subscripts = np.unravel_index(places.indices[index], places.shape)
    return f"({', '.join(str(each + 1) for each in subscripts)}): {both}"


def _cause(reference: _Reference, ours: np.ndarray) -> str:
    theirs = reference.values
    if theirs.size != ours.size:
        return ""
    if reference.matches(ours):  # Only large integers differ, and by too little to explain.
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
