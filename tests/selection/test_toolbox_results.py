"""The toolbox's published figures, and those it gives under GNU Octave."""

import json

import numpy as np
import pytest

import mlcompat as ml
from tests.helpers import numbers, printed, rows_of

# Solver tolerance, or a square root before the comparison, moves these models by one sample.
SLACK = {
    ("wine", True, "sequential", "svmc"): 1,
    ("wine", False, "exhaustive", "knnc"): 360,
    ("wine", True, "exhaustive", "knnc"): 17,
}
SEARCHES = {"sequential": ml.inputSelectSequential, "exhaustive": ml.inputSelectExhaustive}


@pytest.fixture
def iris():
    return ml.prData("iris")


@pytest.mark.parametrize(("source", "count"), [("published", 6), ("octave", 47)])
def test_every_rate_and_transcript(source, count, reference_folder, table, capsys):
    path = reference_folder.parent / "spec" / "input-selection" / f"oracles_{source}.json"
    runs = json.loads(path.read_text())["runs"]
    assert len(runs) == count
    for run in runs:
        DS = ml.designSet(table(f"input-selection/{run['data']}"), "class")
        DS.input = ml.inputNormalize(DS.input) if run["normalized"] else DS.input
        if run.get("names", "").startswith("default"):
            del DS["inputName"]
        param = {"k": run["k"]} if "k" in run else []
        search = SEARCHES[run["method"]]
        best, _, subsets, rates, _ = search(
            DS, run["inputNum"], run["classifier"], param, "stdout" in run
        )
        text, gaps = capsys.readouterr().out, np.round(rates * run["n"]) - run["hits"]
        loose = SLACK.get((run["data"], run["normalized"], run["method"], run["classifier"]))
        assert rows_of(gaps) in ([], [loose] * (source == "octave")) and np.abs(gaps).max() <= 1
        assert ([s.tolist() for s in subsets], best.tolist()) == (run["subsets"], run["best"])
        assert text == run.get("stdout", text)


def test_published_iris_searches(iris):
    rates = 100 * ml.inputSelectSequential(iris, plotOpt=0).allRecogRate
    assert printed(rates, 1) == "58.7 48.0 88.0 88.0 90.7 90.7 95.3 95.3 95.3 96.0"
    rates = 100 * ml.inputSelectSequential(iris, np.inf, "svmc", plotOpt=0).allRecogRate
    assert printed(rates, 1) == "71.3 46.0 93.3 95.3 94.0 90.7 94.0 88.0 88.7 85.3"


def test_published_rates_by_k(iris):
    assert np.round(150 * ml.knncLooWrtK(iris, 20)).tolist() == numbers(
        "144 142 144 144 145 143 145 144 145 146 145 145 145 146 146 145 146 146 146 145"
    )
    DS, TS = ml.prData("iris", nargout=2)
    model = ml.knncTrain(DS)
    hits = [len(ml.knncEval(TS, model | {"k": k}, nargout=4)[3]) for k in range(1, 16)]
    assert hits == numbers("72 71 72 72 73 73 73 74 71 73 73 72 72 73 73")


def split_hits(classifiers, DS, TS):
    hits = []
    for name in classifiers.split():
        model, *_, right = ml.classifierTrain(name, DS, nargout=4)
        hits += [len(right), len(ml.classifierEval(name, TS, model, nargout=4)[3])]
    return hits


def test_published_splits(iris):
    even, odd = ml.prData("iris", nargout=2)
    assert split_hits("svmc", odd, even) == [75, 68]
    even, odd = ({"input": half.input[2:], "output": half.output} for half in (even, odd))
    assert split_hits("qc nbc gmmc", odd, even) == [73, 73, 73, 72, 73, 72]
    assert split_hits("nbc qc gmmc", even, odd) == [71, 73, 72, 74, 73, 73]
    assert printed(ml.perfCv(iris, "qc", None, np.inf, nargout=2)) == "0.9733 0.9800"
    assert ml.knncLoo(ml.prData("wine")) == 137 / 178


def test_splits_under_octave():
    every = "knnc svmc qc nbc gmmc lsec"
    iris, (DS, TS) = ml.prData("iris", nargout=2), ml.prData("wine", nargout=2)
    assert split_hits(every, *iris) == numbers("75 72 75 57 73 72 72 71 73 73 72 74")
    assert split_hits(every, DS, TS) == numbers("89 66 89 41 89 89 87 88 88 88 83 85")
    assert [*ml.dsClassSize(DS), *ml.dsClassSize(TS)] == [29, 36, 24, 30, 35, 24]
    DS.input, mu, sigma = ml.inputNormalize(DS.input, nargout=3)
    TS.input = ml.inputNormalize(TS.input, mu, sigma)
    assert split_hits(every, DS, TS) == numbers("89 87 89 89 89 89 87 88 88 88 83 85")


@pytest.mark.parametrize(
    ("name", "cv_percent", "grouped_hits", "errors"),
    [
        ("knnc", "96.0000 100.0000", 144, "71 73 84 107 120 134"),
        ("qc", "98.0000 98.0741", 146, "69 71 84 134"),
        ("nbc", "95.3333 96.0000", 143, "53 71 78 107 120 134 135"),
        (
            "svmc",
            "87.3333 100.0000",
            126,
            "14 15 16 17 19 23 25 33 34 42 45 60 61 63 65 71 73 80 84 86 99 134",
        ),
    ],
)
def test_whole_iris_under_octave(iris, name, cv_percent, grouped_hits, errors):
    assert printed(100 * np.array(ml.perfCv(iris, name, nargout=2))) == cv_percent
    assert rows_of(ml.perfLoo(iris, name, nargout=2)[1] != iris.output) == numbers(errors)
    assert ml.perfLoo(iris | {"groupId": np.arange(150) % 5}, name) == grouped_hits / 150


def test_models_under_octave(iris):
    def scores(name):
        return ml.classifierTrain(name, iris, nargout=2)[1][:, 70]

    assert scores("knnc") == pytest.approx([1 / 1138, 1, 1 / 6], rel=1e-15)
    assert scores("qc") == pytest.approx(
        [-248.703963844, -7.84069419965, -7.12549639494], rel=1e-11
    )
    toolbox_nbc = scores("nbc") - 6 * np.log(2 * np.pi)  # Its constant, which we correct.
    assert toolbox_nbc == pytest.approx([-316.846454115, -20.3301920718, -18.6304125017], rel=1e-11)
    # EM stops when rounding hides its gain, which fixes only half of the digits.
    assert scores("gmmc") == pytest.approx(
        [-298.217241585, -13.5647956455, -12.2231732549], rel=1e-7
    )
    assert printed(100 * np.array(ml.perfCv(iris, "gmmc", nargout=2))) == "96.6667 97.5556"
    model = ml.svmcTrain(iris)
    assert printed(model.rho, 10) == "0.1436810017 0.1949790572 0.0530301806"
    assert model.nSV.tolist() == [42, 49, 49]
    coefficients = [-0.011191, -0.0040079, 0.022865, 0.060925, 1.1865]
    assert [float(f"{x:.5g}") for x in ml.lsecTrain(iris).coef] == coefficients
    assert rows_of(ml.perfLoo(iris, "lsec", nargout=2)[1] != iris.output) == [
        71,
        78,
        84,
        120,
        134,
        135,
    ]


def test_normalising_to_the_last_bit():
    wine = ml.prData("wine")
    wine.input, mu, sigma = ml.inputNormalize(wine.input, nargout=3)
    assert [mu[0], sigma[0], wine.input[0, 0]] == [
        13.000617977528083,
        0.81182653800585769,
        1.5143407672921458,
    ]
    assert [mu[6], sigma[6], wine.input[6, 0]] == [
        2.0292696629213474,
        0.99885868501694652,
        1.0319080692191864,
    ]
    assert ml.knncLoo(wine) == 170 / 178
