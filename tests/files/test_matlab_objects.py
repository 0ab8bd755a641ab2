"""MATLAB's objects. These tests also hold all that we assume of mat-io's internals."""

import warnings

import matio
import numpy as np
import pandas as pd
import pytest
from matio.utils.matclass import MatlabContainerMap, MatlabOpaque

import mlcompat as ml


@pytest.fixture
def matfiles(reference_folder):
    return reference_folder.parent / "matfiles"


@pytest.fixture(params=["v7", "v7.3"])
def through_file(request, tmp_path):
    def load(value):
        matio.save_to_mat(str(tmp_path / "v.mat"), {"v": value, "x": np.eye(2)}, request.param)
        d = ml.load(tmp_path / "v.mat")
        assert d.x.shape == (2, 2)
        return d.v

    return load


def cell(*items):
    return np.fromiter(items, object).reshape(1, -1)


def instance(class_name, **properties):
    return MatlabOpaque(properties, class_name)


def saved_partition(**properties):
    values = {name: np.atleast_1d(value) for name, value in properties.items()}
    return instance("cvpartition", Impl=instance("internal.stats.cvpartitionImpl", **values))


@pytest.mark.filterwarnings("ignore:Could not decode table_with_objects")
def test_every_reference_file_loads(matfiles):
    files = {path.name: ml.load(path) for path in matfiles.glob("*.mat")}
    assert len(files) >= 6 and all(files.values())
    assert not any(isinstance(x, ml.Undecoded) for each in files.values() for x in each.values())
    assert files["factors_Promise12.mat"].factors.apex_DSC.shape == (2,)
    for version in ("v7", "v73"):
        text, d = files[f"test_string_{version}.mat"], files[f"test_tables_{version}.mat"]
        assert text.string_scalar == "Hello" and text.string_array[1, 2] == "Grapes"
        assert d.table_numeric.to_dict("list") == {"Var1": [1.1, 2.2, 3.3], "Var2": [4.4, 5.5, 6.6]}
        assert d.table_strings.Var1.tolist() == ["apple", "banana", "cherry"]
        assert isinstance(d.cat_ordered, pd.Categorical) and d.cat_ordered.max() == "large"
        assert ml.fsrnca(d.table_var_names, "Y").PredictorNames == ["X"]


@pytest.mark.filterwarnings("ignore:Could not decode")
def test_a_partition_that_matlab_saved(matfiles):
    c = ml.load(matfiles / "models" / "workspace_svm_R2018b.mat").c
    assert c.IsStratified and c.TestSize.tolist() == c.repartition().TestSize.tolist() == [40] * 4


def test_a_saved_cvpartition_keeps_its_folds(through_file):
    folds = np.array([2.0, 1, 3, 3, 1, 2, 1])
    c = through_file(saved_partition(indices=folds[:, None], TestSize=[3.0, 2, 2]))
    assert c.NumTestSets == 3 and np.array_equal(c.test(3), folds == 3)
    assert not (c.IsCustom or c.IsStratified) and c.repartition().NumTestSets == 3
    assert ml.fitrnet(folds, ml.rand(7, 1), CVPartition=c).KFold == 3
    c = through_file(saved_partition(indices=[1.0, 2, np.nan, 1], TestSize=1.0))
    assert c.test().tolist() == [0, 1, 0, 0] and c.training().tolist() == [1, 0, 0, 1]
    assert not (c.repartition().test("all")[2] or c.repartition().training()[2])
    assert through_file(saved_partition(indices=folds, IsCustom=True)).IsCustom
    with pytest.warns(UserWarning, match="Could not decode v: .* contradict"):
        c = through_file(saved_partition(indices=folds, TestSize=[2.0, 3, 2]))
    assert isinstance(c, ml.Undecoded)


@pytest.mark.parametrize("option", [{"KFold": 3}, {"Holdout": 0.3}])
def test_a_saved_stratified_partition_is_drawn_again_as_a_new_one(option, through_file):
    labels = np.array([2.0, 1, 1, 3] * 5)
    ours = ml.cvpartition(labels, **option)
    marks = ours.test("all") @ [1.0, 2, 3] if "KFold" in option else ours.test() + 1.0
    saved = saved_partition(
        Type=ours.Type, indices=marks, Group=labels, holdoutT=option.get("Holdout", [])
    )
    theirs = through_file(saved)
    assert repr(theirs) == repr(ours) and theirs.IsStratified
    again = [ml.rng(4) and each.repartition().test("all") for each in (ours, theirs)]
    assert np.array_equal(*again)


def test_a_table_from_an_older_release(through_file):
    old = instance(
        "table",
        data=cell(np.array([[3.0], [4]]), cell("u", "v").T),
        varnames=cell("size", "kind"),
        rownames=cell("first", "second").T,
        nvars=2.0,
        nrows=2.0,
        props={"Description": "old"},
    )
    expected = {"size": {"first": 3, "second": 4}, "kind": {"first": "u", "second": "v"}}
    assert through_file(old).to_dict() == expected


def test_a_map_is_a_dict(through_file):
    inner = MatlabContainerMap({2.0: np.array([[1.0, 2]])})
    value = through_file(MatlabContainerMap({"a key": np.array(["text"]), "inner": inner}))
    assert value["a key"] == "text" and value["inner"][2].tolist() == [1, 2]


def test_durations_and_dates_load_quietly_and_show(through_file):
    span = instance("duration", millis=np.array([[1500.0]]), fmt="hh:mm:ss")
    spans = np.array([[1, 2]], "m8[h]")
    date = instance("datetime", data=np.array([[864e5]]), fmt="dd-MMM", tz="Europe/Oslo")
    with pytest.warns(UserWarning, match="in UTC") as caught:
        s = through_file({"span": span, "spans": spans, "date": date})
    assert len(caught) == 1 and s.span == np.timedelta64(1500, "ms")
    assert all(each in repr(s) for each in ("span: 1500", "[1×2 duration]", "date: 1970-01-02"))


def test_many_lost_values_give_one_short_warning(through_file):
    broken = [instance("categorical", codes=float(i)) for i in range(40)]
    foreign = [instance("Gauge", level=float(i)) for i in range(40)]
    with warnings.catch_warnings(record=True, action="always") as caught:
        items = through_file(cell(*foreign, *broken, 7.0))
    (message,) = (str(each.message) for each in caught)
    assert "v{1}: MATLAB's class Gauge" in message and "79 more" in message and len(message) < 200
    assert "categorical is unreadable" in items[40].reason and items[-1] == 7
