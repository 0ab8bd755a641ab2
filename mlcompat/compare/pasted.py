"""Variables from text copied out of MATLAB's or Octave's command window.

A line that is not understood is refused, never skipped: it might have been a row of numbers.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlcompat.compare.comparison import FLINTMAX
from mlcompat.core.errors import FileError

_NAME = r"[A-Za-z]\w*(?:\.[A-Za-z]\w*)*"
_ASSIGNMENT = re.compile(rf"({_NAME}) ?=(?!=) ?(.*)")
_PROMPT = re.compile(r"(K?>>|octave:\d+>).*")
_NUMBER = re.compile(
    r"[-+]?(?:(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d{1,3}))?|Inf|NaN|NA)", re.ASCII
)
_CLASS = r"double|single|logical|u?int\d+|char|string|cell|categorical"
_TYPE = rf"(?:{_CLASS}|empty|row|column|vector|matrix|array)"
_SIZE = re.compile(rf"(\d{{1,9}}) ?[x×] ?(\d{{1,9}})(?: {_TYPE})*(?: (.*))?")
_SCALE = re.compile(r"(?:1\.?0*[eE]|10\^)([-+]?\d{1,3}) ?[*×x]")
_COLUMNS = re.compile(r"Columns? (\d{1,9})(?: (?:through|and) (\d{1,9}))?:?")
_EMPTY = re.compile(r"\[\](?:\(\d+x\d+\))?")
_QUOTED = re.compile(r"""\{?(?:'([^']*)'|"([^"]*)") ?\}?""")
_TITLE = re.compile(r"(?:[\w.]+(?: with properties:)?|struct with fields:|.+ partition)")
_FOOTER = re.compile(r"Properties, Methods|Show all properties")
_PROPERTY = re.compile(r"([A-Za-z]\w*): ?(.*)")
_NOT_SHOWN = re.compile(r"[\[{](\d{1,9}(?:[x×]\d{1,9})+) [\w.]+[\]}]")
_QUOTES_OR_BLANKS = re.compile(r"""('[^']*'|"[^"]*")|\s+""")
_OCTAVE_STRUCT = "scalar structure containing the fields:"
_SHORT_DIGITS, _LONG_DIGITS = 5, 15  # The significant digits of formats shortG and longG.
_FIXED_DECIMALS = {4, 7, 14, 15}  # Format short, then format long for singles and for doubles.


class Printed(NamedTuple):
    """Numbers as printed, with the unit of each one's last digit; 0 for an exact one."""

    values: np.ndarray
    units: np.ndarray


class Shown(dict[str, object]):
    """The properties that the display of an object or struct lists."""


@dataclass(frozen=True)
class OnlySize:
    """A property shown as, say, ``[34×1 double]``."""

    shape: tuple[int, ...]


class _Number(NamedTuple):
    value: float  # An int where a double would lose digits.
    unit: float  # That of the last digit shown.
    finest_unit: float  # That of the last digit, if the format has dropped zeros after it.
    decimals: str  # The digits after the point, of a number without an exponent of its own.


class _Line(NamedTuple):
    number: int
    text: str  # With all blanks outside quotes as single spaces.
    raw: str

    def refusal(self, problem: str) -> FileError:
        return FileError(f"Pasted text, line {self.number}: {problem}: {self.raw.strip()[:80]!r}")


def parse(text: str) -> dict[str, object]:
    variables: dict[str, object] = {}
    for name, head, body in _assignments(text):
        if name in variables:
            raise head.refusal(f"{name} appears a second time; give each value its own name")
        variables[name] = _value(head, body)
    return variables


def _assignments(text: str) -> Iterator[tuple[str, _Line, list[_Line]]]:
    current: tuple[str, _Line, list[_Line]] | None = None
    text = text.lstrip("\ufeff").replace("\u2212", "-").replace("\xa0", " ")
    for number, raw in enumerate(text.splitlines(), 1):
        line = _Line(number, _QUOTES_OR_BLANKS.sub(lambda x: x[1] or " ", raw).strip(), raw)
        assignment = _ASSIGNMENT.fullmatch(line.text)
        if assignment or _PROMPT.fullmatch(line.text):
            if current:
                yield current
            current = (assignment[1], line, []) if assignment else None
            if current and assignment and assignment[2]:
                current[2].append(line._replace(text=assignment[2]))
        elif line.text and current:
            current[2].append(line)
        elif line.text:
            raise line.refusal("expected a variable's name and '='")
    if current:
        yield current


def _value(head: _Line, body: list[_Line]) -> object:
    if not body:
        raise head.refusal("no value follows")
    if body[0].text == _OCTAVE_STRUCT:
        raise body[0].refusal("Octave's structs are not read; print each field on its own")
    if len(body) > 1 and _TITLE.fullmatch(body[0].text) and _PROPERTY.fullmatch(body[1].text):
        return _properties(body[1:])
    shape, size_line = None, body[0]
    if size := _SIZE.fullmatch(size_line.text):
        shape = int(size[1]), int(size[2])
        body = [*([size_line._replace(text=size[3])] if size[3] else []), *body[1:]]
    elif len(body) > 1 and re.fullmatch(_TYPE, body[0].text):
        body = body[1:]
    if "categorical" in size_line.text.split():
        body = [line if _COLUMNS.fullmatch(line.text) else _quoted(line) for line in body]
    if len(body) == 1 and _EMPTY.fullmatch(body[0].text):
        body = []
    value = _matrix(body)
    values = value.values if isinstance(value, Printed) else value
    is_one_line = len(values) == 1 and shape and values.size == math.prod(shape)
    if shape and not (is_one_line or values.shape == shape or values.size == math.prod(shape) == 0):
        found = "×".join(map(str, values.shape))
        raise size_line.refusal(f"the values that follow are {found}")
    if not shape:
        return value
    return (
        Printed(*(x.reshape(shape) for x in value))
        if isinstance(value, Printed)
        else value.reshape(shape)
    )


def _quoted(line: _Line) -> _Line:
    """Categories are shown bare, with two or more blanks between them."""
    names = re.split(r"\s{2,}", line.raw.strip())
    return line._replace(text=" ".join(f'"{name}"' for name in names).replace("<undefined>", ""))


def _properties(lines: list[_Line]) -> Shown:
    shown = Shown()
    for line in lines:
        if _FOOTER.fullmatch(line.text):
            continue
        if not (match := _PROPERTY.fullmatch(line.text)):
            raise line.refusal("expected 'name: value'")
        if size := _NOT_SHOWN.fullmatch(match[2]):
            shown[match[1]] = OnlySize(tuple(map(int, re.split("[x×]", size[1]))))
        else:
            inner = match[2].strip("[]{} ")
            shown[match[1]] = _matrix([line._replace(text=inner)] if inner else [])
    return shown


def _matrix(lines: list[_Line]) -> Any:
    """Read rows of numbers or of quoted text, perhaps scaled, perhaps in blocks of columns."""
    exponent = 0
    if lines and (scale := _SCALE.fullmatch(lines[0].text)):
        if len(lines) == 1:
            raise lines[0].refusal("no values follow the scale factor")
        exponent, lines = int(scale[1]), lines[1:]
    if not lines:
        return Printed(np.empty((0, 0)), np.empty((0, 0)))
    blocks: list[tuple[_Line, list[list[Any]]]] = []
    for line in lines:
        is_heading = _COLUMNS.fullmatch(line.text)
        if is_heading or not blocks:
            blocks.append((line, []))
        if not is_heading:
            rows = blocks[-1][1]
            rows.append(_row(line, exponent))
            if len(rows[-1]) != len(rows[0]):
                raise line.refusal(f"this row has {len(rows[-1])} values, the first {len(rows[0])}")
    _check_blocks(blocks)
    pieces = zip(*(rows for _, rows in blocks), strict=True)
    rows = [[cell for piece in row for cell in piece] for row in pieces]
    kinds = {type(cell) for row in rows for cell in row}
    if len(kinds) > 1:
        raise lines[0].refusal("the rows from here on mix text and numbers")
    return np.array(rows) if kinds == {str} else _printed(rows)


def _printed(rows: list[list[_Number]]) -> Printed:
    """Hold each number to five significant digits, unless a fixed-point format shows fewer."""
    decimals = {cell.decimals for row in rows for cell in row} - {""}
    counts = set(map(len, decimals))
    keeps_zeros = any(len(each) >= 4 and each.endswith("0") for each in decimals)
    is_fixed = len(counts) == 1 and (counts <= _FIXED_DECIMALS or keeps_zeros)
    units = [[x.unit if is_fixed and x.decimals else x.finest_unit for x in row] for row in rows]
    is_wide = any(isinstance(cell.value, int) for row in rows for cell in row)
    values = [[cell.value for cell in row] for row in rows]
    return Printed(np.array(values, object if is_wide else float), np.array(units))


def _check_blocks(blocks: list[tuple[_Line, list[list[Any]]]]) -> None:
    done = 0
    for line, rows in blocks:
        if not rows or len(rows) != len(blocks[0][1]):
            raise line.refusal(f"{len(rows)} rows follow, which does not fit the other columns")
        heading = _COLUMNS.fullmatch(line.text)
        span = done + 1, done + len(rows[0])
        if heading and (int(heading[1]), int(heading[2] or heading[1])) != span:
            raise line.refusal(f"the values that follow are columns {span[0]} to {span[1]}")
        done = span[1]


def _row(line: _Line, exponent: int) -> list[Any]:
    if line.text[0] in "'\"{" and not _QUOTED.sub("", line.text).strip():
        return [match[1] or match[2] or "" for match in _QUOTED.finditer(line.text)]
    return [_number(word, exponent, line) for word in line.text.split()]


def _number(word: str, exponent: int, line: _Line) -> _Number:
    if not (match := _NUMBER.fullmatch(word)):
        raise line.refusal(f"{word[:20]!r} is not a number")
    whole, decimals, own_exponent = match.groups("")
    if not whole and not decimals:
        return _Number(float(word.replace("NA", "NaN")), 0.0, 0.0, "")
    power = int(own_exponent or 0) + exponent
    value, last = float(f"{re.split('[eE]', word)[0]}e{power}"), power - len(decimals)
    if math.isinf(max(abs(value), unit := float(f"1e{last}"))):
        raise line.refusal(f"{word[:20]!r} is too large")
    digits = (whole + decimals).lstrip("0")
    dropped = max(_SHORT_DIGITS - len(digits), 0)
    if not decimals and not own_exponent:
        # A whole number is exact, unless shortG or longG may have rounded it: 98765.4 to 98765.
        if len(digits) not in (_SHORT_DIGITS, _LONG_DIGITS):
            unit = 0.0
        if abs(value) >= FLINTMAX and word.lstrip("+-") == digits and not exponent:
            value = int(word)
        return _Number(value, unit, unit, "")
    finest_unit = float(f"1e{last - dropped}") if digits else 0.0
    return _Number(value, unit, finest_unit, "" if own_exponent else decimals)
