"""Small tools that several tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]


def printed(values, decimals=4):
    return " ".join(f"{value:.{decimals}f}" for value in np.ravel(values))


def numbers(text, kind=int):
    return [kind(word) for word in text.split()]


def rows_of(mask):
    return (np.flatnonzero(mask) + 1).tolist()


def central_differences(function, point, step=1e-6):
    steps = step * np.eye(len(point))
    return np.array(
        [(function(point + each) - function(point - each)) / (2 * step) for each in steps]
    )


def start_python(code, cwd=None, **environment):
    prelude = "import numpy as np, mlcompat as ml\n"
    return subprocess.Popen(
        [sys.executable, "-c", prelude + code],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    try:
        output, errors = process.communicate(timeout=240)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output.strip()


def run_python(code, cwd=None, **environment):
    return output_of(start_python(code, cwd, **environment))


def assert_readable(ax):
    """No two texts overlap, and none leaves the figure."""
    from matplotlib.text import Text

    figure = ax.figure
    figure.canvas.draw()
    texts = [*ax.texts, ax.title, ax.xaxis.label, ax.yaxis.label]
    texts += ax.get_legend().get_texts() if ax.get_legend() else []
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        texts += [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    shown = [text for text in texts if text.get_visible() and text.get_text()]
    boxes = [Text.get_window_extent(text).padded(-0.5) for text in shown]
    for position, (text, box) in enumerate(zip(shown, boxes, strict=True)):
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
        assert not any(box.overlaps(other) for other in boxes[:position]), text
