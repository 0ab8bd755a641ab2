import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.naive_bayes import GaussianNB

import mlcompat as ml
from mlcompat.toolbox.datasets.generated import GENERATORS

IRIS = ml.prData("iris")
QUIET = {"plotOpt": 0, "Verbose": 0}


def test_the_result_has_every_view(capsys):
    result = ml.inputSelectExhaustive(DS=IRIS, inputnum=2.5, classifier="QC", **QUIET)
    assert capsys.readouterr().out == ""
    assert result[0].tolist() == result.bestSelectedInput.tolist() == [3, 4]
    assert result.mask.tolist() == [False, False, True, True]
    assert result.Table.loc[10].tolist() == [
        2,
        (3, 4),
        "petal length, petal width",
        result.bestRecogRate,
    ]
    assert len(ml.inputSelectSequential(IRIS, nargout=2, **QUIET)) == 2


@pytest.mark.parametrize("classifier", ["knnc", "svmc", "qc", "nbc", "lsec"])
def test_any_labels_give_the_same_rates(classifier):
    def rates(output):
        return ml.inputSelectSequential(IRIS | {"output": output}, 1, classifier, **QUIET)[
            3
        ].tolist()

    for labels in ([0, 1, 2], [10, 25, 70], ["a", "b", "c"]):
        assert rates(np.array(labels)[IRIS.output - 1]) == rates(IRIS.output)


def test_a_scikit_learn_classifier():
    DS, classifier = ml.prData("iris", nargout=2)[0], GaussianNB()
    ours = ml.inputSelectSequential(DS, 1, "nbc", **QUIET)
    theirs = ml.inputSelectSequential(DS, 1, classifier, {"var_smoothing": 0}, **QUIET)
    assert np.array_equal(ours.allRecogRate, theirs.allRecogRate)
    assert vars(classifier) == vars(GaussianNB())
    model = ml.classifierTrain(classifier, DS)
    assert np.array_equal(
        ml.classifierEval(classifier, IRIS, model), ml.nbcEval(IRIS, ml.nbcTrain(DS))
    )


def test_options_are_honoured():
    assert ml.knncTrain(IRIS, {"k": 5}).k == 5
    assert ml.perfLoo(IRIS, "svmc", {"cost": 0.01}) != ml.perfLoo(IRIS, "svmc")
    centres = ml.knncTrain(IRIS, {"method": "kMeans", "centerNum4eachClass": 1})["class"][0].data
    assert centres[:, 0] == pytest.approx(IRIS.input[:, :50].mean(axis=1))
    opt = ml.gmmcTrain("defaultOpt")
    opt.arch.gaussianNum = 3
    assert len(ml.gmmcTrain(IRIS, opt).gmm[0].gmmPrm) == 3
    nearest = ml.knncEval(IRIS.input[:, 7], IRIS | {"k": 3}, nargout=5)[4]
    assert nearest.shape == (3, 1) and nearest[0, 0] == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"input": IRIS.input.T}, "transposed"),
        (
            {"input": np.where(IRIS.input == 30, np.nan, IRIS.input)},
            "NaN, first in feature 2 of sample 2",
        ),
        ({"output": np.ones(150)}, "single class"),
        ({"output": IRIS.output[1:]}, "lengths differ"),
        ({"inputName": ["a"]}, "inputName must have one value per row"),
    ],
)
def test_a_bad_design_set_is_explained(change, message):
    with pytest.raises(ml.DataError, match=message):
        ml.inputSelectSequential(IRIS | change)


def test_refusals():
    with pytest.raises(ml.SizeError, match="1,073,741,823"):
        ml.inputSelectExhaustive(ml.designSet(ml.rand(9, 30), np.arange(9) % 2))
    for name in ("src", "linc"):
        with pytest.raises(ml.NotSupportedError, match=name):
            ml.perfLoo(IRIS, name)
    with pytest.raises(ml.OptionError, match="Did you mean 'cost'"):
        ml.perfLoo(IRIS, "svmc", {"cots": 1})
    with pytest.raises(ml.OptionError, match="149 available samples"):
        ml.knncLoo(IRIS, {"k": 150})
    with pytest.raises(ml.OptionError, match="not a model of svmc"):
        ml.svmcEval(IRIS, ml.qcTrain(IRIS))


@pytest.mark.parametrize("name", GENERATORS)
def test_generated_sets_can_be_learned(name):
    assert ml.knncLoo(ml.prData(name)) > 0.7


def scripted(criteria):
    """A criterion that depends only on the number of features."""
    return lambda X: criteria[X.shape[1]]


def test_sequentialfs_stops_when_the_criterion_no_longer_falls(capsys):
    criterion = scripted([1, 0.30, 0.29, 0.295, 0.1])
    tf, history = ml.sequentialfs(
        criterion, np.eye(4), "cv", "none", "options", ml.statset("Display", "iter")
    )
    assert tf.tolist() == history.In[-1].tolist() == [True, True, False, False]
    assert history.Crit.tolist() == [0.30, 0.29]
    assert (
        "Step 2, added column 2, criterion value 0.29\nFinal columns included:  1 2"
        in capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"NFeatures": 3}, "abc"),
        ({"KeepIn": [4], "KeepOut": "a"}, "bd"),
        ({"Direction": "backward"}, "cd"),
        ({"Direction": "backward", "KeepIn": [True, False, False, False]}, "ad"),
        ({"NullModel": True}, ""),
        ({"Options": {"TolFun": 0.02, "TolTypeFun": "abs"}}, "a"),
    ],
)
def test_sequentialfs_options(options, expected):
    table = pd.DataFrame(np.eye(4), columns=list("abcd"))
    result = ml.sequentialfs(scripted([0.2, 0.30, 0.29, 0.295, 0.295]), table, CV="none", **options)
    assert "".join(result.names) == expected


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_sequentialfs_agrees_with_scikit_learn(direction):
    def squared_error(Xtrain, ytrain, Xtest, ytest):
        return ((LinearRegression().fit(Xtrain, ytrain).predict(Xtest) - ytest) ** 2).sum()

    X, y, partition = ml.randn(40, 6), ml.randn(40, 1)[:, 0], ml.cvpartition(40, KFold=4)
    ours = ml.sequentialfs(squared_error, X, y, CV=partition, NFeatures=3, Direction=direction)
    options = {
        "direction": direction,
        "scoring": "neg_mean_squared_error",
        "n_features_to_select": 3,
    }
    folds = PredefinedSplit(partition.test("all").argmax(axis=1))
    theirs = SequentialFeatureSelector(LinearRegression(), cv=folds, **options).fit(X, y)
    assert np.array_equal(ours.mask, theirs.get_support())


def test_computed_classes_are_shaped_as_the_labels():
    DS = ml.prData("iris")
    DS.output = DS.output[:, None]
    for computed in (
        ml.knncEval(DS.input, DS),
        ml.qcEval(DS.input, ml.qcTrain(DS)),
        ml.perfLoo(ml.designSet(DS.input.T, DS.output), nargout=2)[1],
        ml.perfCv(DS, nargout=5)[4],
    ):
        assert np.mean(computed == DS.output) > 0.95


def test_inputs_are_matched_by_name_and_stale_names_stop_only_a_search():
    DS = ml.prData("iris")
    turned = DS | {"input": DS.input[::-1], "inputName": DS.inputName[::-1]}
    assert ml.qcEval(turned, ml.qcTrain(DS), nargout=3)[2] == 0.98
    DS.input = DS.input[2:]
    assert ml.qcTrain(DS, nargout=3)[2] == 0.98
    with pytest.raises(ml.DataError, match="inputName"):
        ml.inputSelectSequential(DS)


def test_a_struct_from_the_toolbox_needs_no_labels():
    DS = ml.prData("iris")
    cPrm = {name: ml.qcTrain(DS)[name] for name in ("class", "prior")}
    assert ml.qcEval(DS, cPrm, nargout=3)[2] == 0.98


def test_the_result_of_sequentialfs_indexes_columns():
    X = np.array([[5.0, -1, 3], [5, -1, 3]])
    tf = ml.sequentialfs(lambda X: X.sum(), X, CV="none")
    assert X[:, tf].tolist() == [[-1], [-1]]
