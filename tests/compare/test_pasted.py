"""Text from the command window is read right, or refused with the line that is the cause."""

import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import mlcompat as ml
from mlcompat.compare.pasted import parse

WINDOW = """>> L = kfoldLoss(CVMdl)

L = 1×3

    0.0230    0.0875    0.0229

A =

   1.0e+03 *

  Columns 1 through 2

    1.2346       NaN
      -Inf    0.0025

  Column 3

         0
   -0.5000

tf = 1×2 logical array

   1   0

l = 8.4405e-02
names =
  1×2 cell array
    {'petal length'}    {'x2'}
"""
VALUES = {
    "L": [0.02304, 0.08746, 0.02291],
    "A": [[1234.567, np.nan, 0], [-np.inf, 2.5, -500.04]],
    "tf": [True, False],
    "l": 0.0844052,
    "names": ["petal length", "x2"],
}
MANGLINGS = {
    "as is": str,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "non-breaking spaces": lambda text: text.replace("  ", "\xa0\xa0").replace(" =", "\xa0="),
    "only non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "x": lambda text: text.replace("×", "x"),
    "compact": lambda text: text.replace("\n\n", "\n"),
    "minus signs": lambda text: text.replace(" -", " \u2212"),
    "byte order mark": lambda text: "\ufeff" + text,
}


@pytest.mark.parametrize("name", MANGLINGS)
def test_text_as_people_paste_it(name):
    report = ml.sidebyside(MANGLINGS[name](WINDOW), VALUES)
    assert report.ok, report


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("0.5\nx = 1", 1),
        ("x =\n", 1),
        ("x =\n 1 2\n 3", 3),
        ("x =\n 0,5 0,25", 2),
        ("x = 1×3\n 1 2", 1),
        ("x = 1\nx = 2", 2),
        ("x =\n Columns 1 through 2\n 1 2\n Columns 4 through 5\n 4 5", 4),
        ("x =\n 1.0e+03 *", 2),
        ("x = 20×1\n 0.1\n 0.2\n ⋮", 4),
        ("x =\n 1.0000 + 2.0000i", 2),
    ],
)
def test_refusals_give_the_line(text, line):
    with pytest.raises(ml.FileError, match=f"line {line}:"):
        ml.sidebyside(text, {"x": 1})


def test_numbers_are_held_to_the_digits_printed():
    assert ml.sidebyside("l = 0.0844", {"l": 0.084449})["l"].digits == 3
    assert not ml.sidebyside("l = 0.0844", {"l": 0.084451}).ok
    assert not ml.sidebyside("A =\n 1.0e+03 *\n 1.2346 1", {"A": [1234.5, 1000]}).ok
    assert not ml.sidebyside("n = 4", {"n": 4.3}).ok


@pytest.mark.parametrize(
    ("shown", "right", "wrong"),
    [
        ("0.9", 0.900004, 0.90001),
        ("1e-06", 1.00004e-6, 1.0001e-6),
        ("1.5e+03", 1500.04, 1500.1),
        ("0.00012", 0.000120004, 0.000124),
        ("0.0012 0.5", [0.00120004, 0.5], [0.00124, 0.5]),
        ("0.0012 0.5000", [0.00124, 0.5], [0.00126, 0.5]),
        ("0.00123 1.00000", [0.001234, 1], [0.001236, 1]),
        ("0.000000000001235 1.5e-03", [1.2346e-12, 0.0015], [1.2346e-12, 0.00151]),
        ("0.0000e+00 1.0000e-09", [0, 1e-9], [1e-9, 1e-9]),
        ("0.0", 0, 0.04),
        ("98765", 98765.4, 98766),
        ("1234567", 1234567, 1234567.4),
        ("1.2346e+09", 1234567890, 1234467890),
        ("9007199254740993", 2**53 + 1, 2**53),
    ],
)
def test_dropped_zeros_are_digits_too(shown, right, wrong):
    assert ml.sidebyside(f"x = {shown}", {"x": right}).ok
    assert not ml.sidebyside(f"x = {shown}", {"x": wrong}).ok


@given(
    arrays(float, 3, elements=st.floats(0.001, 1e4)),
    st.sampled_from([".4f", ".15f", ".4e", ".15e", ".5g", ".15g"]),
)
def test_true_values_pass_in_every_format(values, spec):
    words = [format(value, spec) for value in values]
    assume(not any(word.isdigit() for word in words))
    assert ml.sidebyside("x = " + " ".join(words), {"x": values}).ok


def test_the_digits_are_those_of_the_worst_element():
    text = "x =\n 1.0e+05 *\n {} 1.2340"
    assert ml.sidebyside(text.format("0.0000 0.0000"), {"x": [4, -4, 123400]})["x"].digits == 0
    assert ml.sidebyside(text.format("0.0012 0"), {"x": [123, 0, 123400]})["x"].digits == 2


def test_a_displayed_model():
    CVMdl = ml.fitrqlinear(ml.rand(20, 1), ml.rand(20, 1), Quantiles=[0.1, 0.9], KFold=5)
    text = f"CVMdl = \n{CVMdl}\n\n  Properties, Methods\n"
    assert ml.sidebyside(text, {"CVMdl": CVMdl}).ok
    assert not ml.sidebyside(text.replace("KFold: 5", "KFold: 4"), {"CVMdl": CVMdl}).ok


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.floats(-99, 99) | st.sampled_from([np.nan, np.inf, -np.inf]),
    ),
    st.integers(-12, 12),
    st.integers(1, 9),
    st.sampled_from(list(MANGLINGS.values())),
)
def test_any_matrix_in_matlabs_layout(shown, exponent, width, mangle):
    lines = ["A =", f"   1.0e{exponent:+03d} *"]
    for start in range(0, shown.shape[1], width):
        block = shown[:, start : start + width]
        lines.append(f"  Columns {start + 1} through {start + block.shape[1]}")
        lines += ["".join(f"{value:10.4f}" for value in row) for row in block]
    text = mangle("\n".join(lines).replace("nan", "NaN").replace("inf", "Inf"))
    assert ml.sidebyside(text, {"A": shown * 10.0**exponent}).ok
    wrong = np.where(np.isfinite(shown), shown + 2e-4, 0) * 10.0**exponent
    assert not ml.sidebyside(text, {"A": wrong}).ok


PIECES = [
    *re.split(r"(\s+)", WINDOW),
    *("[]", "0×0", "0×99999999999999999999", "1e999", "9" * 400, "a: ", "{", "'", '"', "[", "."),
    *("struct with fields:", "Columns 1 through " + "9" * 5000, "10^3 ×", "\x00", "٣"),
]


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8),
    st.integers(0, len(WINDOW)),
    st.integers(0, 40),
)
def test_fuzzed_text_is_read_or_refused_by_line(pieces, start, length):
    for text in (WINDOW[:start] + "".join(pieces) + WINDOW[start + length :], " ".join(pieces)):
        try:
            variables = parse("z = " + text)
        except ml.FileError as refusal:
            assert re.search(r"line \d+:", str(refusal))
        else:
            assert not ml.sidebyside(variables, {"other": 1}).ok


def test_a_property_that_is_not_spelled_out_must_exist_at_its_size():
    text = "s =\n struct with fields:\n In: [2×5 logical]\n Crit: [1.2438 0.2131]"
    values = {"Crit": [1.2438, 0.2131]}
    report = ml.sidebyside(text, {"s": values | {"In": np.ones((2, 5))}})
    assert report.ok and report["s.In"].verdict == "same size"
    assert "1 of 2 agree; 1 unchecked" in str(report)
    assert [bar.get_width() for bar in report.plot().patches] == [0, 4]
    assert not ml.sidebyside(text, {"s": values | {"In": np.ones((2, 4))}}).ok
    assert not ml.sidebyside(text, {"s": values}).ok


def test_text_keeps_its_blanks_and_long_whole_numbers_their_digits():
    assert ml.sidebyside("c = {'b  c'}  {'USA   '}", {"c": ["b  c", "USA   "]}).ok
    text = "g = 3×1 categorical array\n   New York \n   <undefined> \n   Rome "
    assert ml.sidebyside(text, {"g": ["New York", "", "Rome"]}).ok
    assert not ml.sidebyside("t = 1700000000", {"t": 1700000010}).ok
