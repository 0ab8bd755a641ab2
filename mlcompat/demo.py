"""Three published MATLAB examples, with our numbers beside MATLAB's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import mlcompat as ml


def robotarm_stand_in() -> ml.Struct:
    """Generate data of robotarm's shape, in which 4 of 32 features matter.

    Examples
    --------
    >>> from mlcompat.demo import robotarm_stand_in
    >>> robotarm_stand_in().Xtrain.shape
    (7168, 32)
    """
    source = np.random.default_rng(0)
    X = source.uniform(-1.7, 1.7, (8192, 32))
    y = np.sin(2 * X[:, 2]) * X[:, 9] + 0.5 * X[:, 20] * X[:, 27] + 0.35 * source.normal(size=8192)
    return ml.Struct(Xtrain=X[:7168], ytrain=y[:7168], Xtest=X[7168:], ytest=y[7168:])


def run(folder: Path, robotarm: Path | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _feature_weights(folder, robotarm)
    _quantile_network(folder)
    _input_selection(folder)


def _show(name: str, ours: Any, spec: str, published: str, remark: str = "") -> None:
    spelled = " ".join(format(value, spec) for value in np.ravel(ours))
    if not published:
        print(f"  {name:<18} {spelled}")
        return
    verdict = "every digit" if spelled == published else remark or "DIFFERS"
    print(f"  {name:<18} mlcompat {spelled}\n  {'':<18} MATLAB   {published}   ({verdict})")


def _gap(ours: Any, published: Sequence[float]) -> str:
    return f"off by {np.abs(np.subtract(ours, published)).max():.4f}"


def _save(ax: Any, path: Path) -> None:
    import matplotlib.pyplot as plt

    ax.figure.savefig(path)
    plt.close(ax.figure)
    print(f"  Figure: {path}")


def _feature_weights(folder: Path, robotarm: Path | None) -> None:
    print("1. Feature selection for regression (fsrnca)")
    if robotarm:
        d = ml.load(robotarm, "Xtrain", "ytrain", "Xtest", "ytest")
        print(f"  Data: {robotarm}")
    else:
        d = robotarm_stand_in()
        print(
            "  Data: a generated stand-in, so these numbers are not comparable with MATLAB's.\n"
            "  For the real comparison, pass --robotarm FILE."
        )
    ml.rng(1, "twister")
    nca = ml.fsrnca(d.Xtrain, d.ytrain)
    keep = nca.FeatureWeights > nca.FeatureWeights.max() * 0.001
    nca2 = ml.fsrnca(d.Xtrain[:, keep], d.ytrain)
    loss, loss2 = ml.loss(nca, d.Xtest, d.ytest), ml.loss(nca2, d.Xtest[:, keep], d.ytest)
    for name, value, spec, published in (
        ("loss, all columns", loss, ".4f", "0.0844"),
        ("loss, kept columns", loss2, ".4f", "0.0845"),
        ("difference", abs(loss - loss2), ".4e", "1.0549e-04"),
    ):
        _show(name, value, spec, published if robotarm else "")
    _show("kept columns", np.flatnonzero(keep) + 1, "d", "")
    ax = nca.plot()
    ax.set_title("robotarm" if robotarm else "Generated stand-in data")
    _save(ax, folder / "feature_weights.png")


def _quantile_network(folder: Path) -> None:
    print("\n2. A cross-validated quantile network (fitrqnet, kfoldLoss, kfoldfun)")
    ml.rng("default")
    x = np.linspace(-10, 10, 1000)[:, None]
    y = 1 + 0.05 * x + np.sin(x) / x + 0.2 * ml.randn(1000, 1)
    CVMdl = ml.fitrqnet(x, y, Quantiles=[0.05, 0.5, 0.95], KFold=5)

    def baseline_loss(CMP: Any, _: Any, Ytrain: Any, *rest: Any) -> Any:
        *_, Ytest, Wtest = rest
        r = Ytest - ml.quantile(Ytrain, CMP.Quantiles)
        return (Wtest * r * (CMP.Quantiles - (r < 0))).sum(axis=0) / Wtest.sum()

    L = ml.kfoldLoss(CVMdl)
    remark = f"{_gap(L, [0.0230, 0.0875, 0.0229])}; rounding alone moves this fit by 0.0005"
    _show("kfoldLoss", L, ".4f", "0.0230 0.0875 0.0229", remark)
    _show("customL", ml.kfoldfun(CVMdl, baseline_loss).mean(axis=0), ".4f", "0.0436 0.2131 0.0484")
    _save(CVMdl.plot("bands"), folder / "quantile_network.png")


def _input_selection(folder: Path) -> None:
    print("\n3. Sequential input selection on iris (inputSelectSequential)")
    for classifier, best, rates in (
        ("knnc", "3 4 1 2", "58.7 48.0 88.0 88.0 90.7 90.7 95.3 95.3 95.3 96.0"),
        ("svmc", "4", "71.3 46.0 93.3 95.3 94.0 90.7 94.0 88.0 88.7 85.3"),
    ):
        result = ml.inputSelectSequential(ml.prData("iris"), 4, classifier, plotOpt=0, Verbose=0)
        _show(f"{classifier} best inputs", result.bestSelectedInput, "d", best)
        _show(f"{classifier} rates (%)", 100 * result.allRecogRate, ".1f", rates)
        _save(result.plot(), folder / f"input_selection_{classifier}.png")
