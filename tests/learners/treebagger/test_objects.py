"""TreeBagger's options, labels, display, extension, storage and errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml

IRIS = ml.prData("iris")
X, Y = IRIS.input.T, IRIS.output
NAMES = np.array(["setosa", "versicolor", "virginica"])[Y - 1]


def scores(B, X=X):
    return B.predict(X, nargout=2)[1]


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (np.array([2, 10, 30.5])[Y - 1], ["2", "10", "30.5"]),
        (Y > 1, ["0", "1"]),
        (pd.Categorical(NAMES, NAMES[::-50]), NAMES[::-50].tolist()),
    ],
)
def test_labels_are_text_whatever_y_was(labels, names):
    B = ml.TreeBagger(3, X, labels, SampleWithReplacement="off")
    assert B.ClassNames.tolist() == B.Trees[0].ClassNames.tolist() == names
    assert_array_equal(B.predict(X), B.Y)
    assert B.error(X, labels, Mode="ensemble") == B.error(X, B.Y, Mode="ensemble") == 0


def test_older_names_and_shapes():
    B = ml.TreeBagger(
        4, X, Y[:, None], "FBoot", 0.5, "nvartosample", 3, "minleaf", 2, "oobvarimp", 1
    )
    assert (B.InBagFraction, B.NumPredictorsToSample, B.MinLeafSize, B.NTrees) == (0.5, 3, 2, 4)
    assert B.ComputeOOBPrediction and B.Trees[0].NodeSize[0] == 75
    assert B.predict(X).shape == (150, 1) and B.oobMargin().shape == (150, 4)
    assert_array_equal(B.OOBPermutedVarDeltaError, B.OOBPermutedPredictorDeltaError)
    assert_array_equal(B.OOBInstanceWeight, B.OOBIndices.sum(axis=1))


def test_options_reach_the_trees():
    B = ml.TreeBagger(3, X, Y, "MaxNumSplits", 2)
    assert B.TreeArguments == ["MaxNumSplits", 2]
    assert [tree.NumNodes for tree in B.growTrees(1).Trees] == [5] * 4
    assert ml.TreeBagger(1, X, Y, Prune="on").compact().Trees[0].PruneList[0] > 0


@pytest.mark.parametrize(
    "options", [{"Prior": [8, 1, 1]}, {"Cost": [[0, 8, 8], [1, 0, 1], [1, 1, 0]]}]
)
def test_prior_and_cost_weight_the_samples(options):
    roots = [tree.ClassProbability[0] for tree in ml.TreeBagger(30, X, Y, **options).Trees]
    assert_allclose(np.mean(roots, axis=0), [0.8, 0.1, 0.1], atol=0.02)


def test_growing_and_appending_continue_the_same_forest(capsys):
    whole = ml.TreeBagger(5, X, Y, OOBVarImp="on", NumPrint=2)
    assert capsys.readouterr().out == "Tree 2 done.\nTree 4 done.\n"
    ml.rng(0)
    first = ml.TreeBagger(2, X, Y, OOBVarImp="on")
    B = ml.append(ml.growTrees(first, 1), ml.TreeBagger(2, X, Y, OOBVarImp="on"))
    assert first.NumTrees == 2
    assert_array_equal(B.oobMargin(), whole.oobMargin())
    assert_array_equal(B.OOBPermutedVarCountRaiseMargin, whole.OOBPermutedVarCountRaiseMargin)


def test_the_number_of_threads_changes_nothing(threads):
    many, results = np.tile(X, (40, 1)) + np.random.default_rng(0).normal(size=(6000, 4)), []
    for count in (1, 3):
        threads(count)
        ml.rng(0)
        B = ml.TreeBagger(4, many, np.tile(Y, 40), OOBVarImp="on")
        results.append(np.append(scores(B, many), B.OOBPermutedVarDeltaError))
    assert_array_equal(*results)


@pytest.mark.parametrize("method", ["classification", "regression"])
def test_a_table_model_survives_pickle_and_save(method, tmp_path):
    table = pd.DataFrame({"a": X[:, 0], "kind": NAMES, "b": X[:, 3], "y": X[:, 2] // 20})
    table.loc[[3, 70], "a"] = table.loc[5, "y"] = np.nan
    B = ml.TreeBagger(4, table, "y ~ a + kind", Method=method, OOBVarImp="on").fillprox()
    ml.save(tmp_path / "b.mat", B=B, C=B.compact())
    loaded = ml.load(tmp_path / "b.mat")
    new = table.assign(kind=np.where(Y == 2, "unseen", NAMES))
    for twin in (loaded.B, loaded.C, pickle.loads(pickle.dumps(B))):
        assert_array_equal(scores(twin, new), scores(B, new))
        assert_array_equal(twin.error(table), B.error(table))
    assert repr(loaded.B) == repr(B)
    assert_array_equal(loaded.B.OOBPermutedVarDeltaError, B.OOBPermutedVarDeltaError)
    ml.rng(0)
    grown = loaded.B.growTrees(2).append(B).oobError()
    ml.rng(0)
    assert_array_equal(grown, B.growTrees(2).append(B).oobError())


@pytest.mark.parametrize("field", ["_counts", "_effects", "_default_scores", "_class_names"])
def test_a_damaged_file_is_refused(field, tmp_path):
    B = ml.TreeBagger(2, X, Y)
    ml.save(tmp_path / "b.mat", B=B._replace(**{field: getattr(B, field)[1:]}))
    with pytest.warns(UserWarning, match="not a valid stored TreeBagger: .*trees"):
        ml.load(tmp_path / "b.mat")


def test_display():
    B = ml.TreeBagger(2, X, NAMES)
    assert repr(B).splitlines() == [
        "  TreeBagger",
        "Ensemble with 2 bagged decision trees:",
        "                    Training X:              [150x4]",
        "                    Training Y:              [150x1]",
        "                        Method:       classification",
        "                 NumPredictors:                    4",
        "         NumPredictorsToSample:                    2",
        "                   MinLeafSize:                    1",
        "                 InBagFraction:                    1",
        "         SampleWithReplacement:                    1",
        "          ComputeOOBPrediction:                    0",
        " ComputeOOBPredictorImportance:                    0",
        "                     Proximity:                   []",
        "                    ClassNames:        'setosa'    'versicolor'     'virginica'",
    ]
    assert len(repr(B.compact()).splitlines()) == 5


def test_plots():
    B = ml.TreeBagger(9, X, Y, OOBVarImp="on")
    assert_array_equal(ml.plot(B).lines[0].get_xydata(), np.c_[1:10, B.oobError()])
    widths = [bar.get_width() for bar in B.plot("importance").patches]
    assert_allclose(widths, np.sort(B.OOBPermutedPredictorDeltaError)[::-1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda B: B.oobError(), "OOBPrediction='on'"),
        (lambda B: B.quantilePredict(X), "Method is 'regression'"),
        (lambda B: B.predict(X, Trees=3), "Trees must be from 1 to 2"),
        (lambda B: B.predict(X, TreeWeights=[1, 2, 3]), "TreeWeights must have one value per tree"),
        (lambda B: B.predict(X, UseInstanceForTree=np.ones((2, 150))), "must be 150-by-2"),
        (lambda B: B.error(X, Y + 1), "the label '4'"),
        (lambda B: ml.TreeBagger(1, X, Y, OOBVarImp=1).plot("importance"), "grow more trees"),
        (lambda B: B.append(ml.TreeBagger(1, X + 1, Y)), "the same X"),
        (lambda B: ml.TreeBagger(1, X, Y, Method="r", Prior="uniform"), "Prior is for classif"),
        (lambda B: ml.TreeBagger(1, X, Y, OOBPred=1, SampleWithReplacement=0), "No row would be"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises((ml.OptionError, ml.DataError), match=message):
        call(ml.TreeBagger(2, X, Y))


def test_what_cannot_fit_in_memory_is_refused():
    with pytest.raises(ml.SizeError, match="1,000,000,000,000 trees"):
        ml.TreeBagger(10**12, X, Y)
    x = np.arange(10**6)
    with pytest.raises(ml.SizeError, match="the 300,000 classes in Y"):
        ml.TreeBagger(50, x[:300000], x[:300000])
    with pytest.raises(ml.SizeError, match="Proximity of 1,000,000 rows"):
        ml.TreeBagger(1, x, x % 2, MaxNumSplits=0).fillprox()


def test_a_forgotten_method_is_noticed():
    with pytest.warns(UserWarning, match="pass Method='regression'"):
        ml.TreeBagger(1, X, X[:, 0] / 10)
