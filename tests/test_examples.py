"""The example scripts and the demo run, print MATLAB's digits, and save their figures."""

import runpy
import sys

import pytest

from mlcompat.__main__ import main
from tests.helpers import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("feature_weights", "not comparable with MATLAB's"),
        ("quantile_network", "customL = [0.0436 0.2131 0.0484]"),
        ("input_selection", "Overall maximal recognition rate = 96.0%."),
    ],
)
def test_example(name, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(ROOT / "examples" / f"{name}.py")
    assert expected in capsys.readouterr().out and list(tmp_path.glob(f"{name}*.png"))


def test_the_demo_never_shows_a_stand_in_as_a_match(tmp_path, capsys):
    assert main(["demo", "--output", str(tmp_path)]) == 0
    first, _, rest = capsys.readouterr().out.partition("\n2. ")
    assert "stand-in" in first and "0.0844" not in first and "every digit" not in first
    assert rest.count("every digit") >= 5 and "DIFFERS" not in rest
    assert len(list(tmp_path.glob("*.png"))) == 4


def test_the_demo_on_robotarm(reference_folder, tmp_path, capsys):
    path = reference_folder / "robotarm.npz"
    assert main(["demo", "--output", str(tmp_path), "--robotarm", str(path)]) == 0
    text = capsys.readouterr().out
    for figure in ("0.0844", "0.0845", "1.0549e-04"):
        assert f"MATLAB   {figure}   (every digit)" in text
