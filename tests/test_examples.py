"""The example scripts and the demo run, print MATLAB's digits, and save their figures."""

import runpy
import sys

import numpy as np
import pytest

import mlcompat as ml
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


def test_the_exported_script_draws_as_the_loop_written_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = runpy.run_path(ROOT / "examples" / "exported_svm.py")
    X, y = script["predictors"].to_numpy(), script["T"].Species.to_numpy(str)
    ml.rng(1)
    svm = ml.fitcsvm(X, y, KernelScale="auto", Standardize=True)
    partition, scores = ml.cvpartition(y, KFold=5), np.empty((100, 2))
    for train in partition.training("all").T:
        fold = ml.fitcsvm(
            X[train], y[train], KernelScale="auto", Standardize=True, Weights=svm.W[train]
        )
        scores[~train] = fold.predict(X[~train], nargout=2)[1]
    np.testing.assert_allclose(script["scores"], scores, atol=2e-3)
    assert script["predictions"].dtype == script["T"].Species.dtype
    assert (
        script["accuracy"] == pytest.approx(np.mean(script["predictions"] == y))
        and script["accuracy"] > 0.9
    )
