import numpy as np
import pytest

import mlcompat as ml
from tests.helpers import numbers, printed, rows_of

SPECIES = np.repeat(["setosa", "versicolor", "virginica"], 50)


def fold_numbers(partition):
    return (partition.test("all").argmax(axis=1) + 1).tolist()


def test_published_plain_partitions():
    assert rows_of(ml.test(ml.cvpartition(10, "Holdout", 0.3))) == [4, 9, 10]
    ml.rng(0)
    assert rows_of(ml.cvpartition(10, Holdout=3).test()) == [4, 9, 10]
    ml.rng(0)
    partition = ml.cvpartition(10, "k", 3)
    assert rows_of(partition.test(1)) == [1, 2, 9]
    assert repr(partition).splitlines()[:5] == [
        "K-fold cross validation partition",
        "    NumObservations: 10",
        "        NumTestSets: 3",
        "          TrainSize: [7 6 7]",
        "           TestSize: [3 4 3]",
    ]
    assert ml.cvpartition(100, KFold=3).TestSize.tolist() == [33, 34, 33]


def test_recalled_stratified_partitions_of_iris():
    ml.rng(1)
    assert fold_numbers(ml.cvpartition(SPECIES, "KFold"))[:12] == numbers(
        "5 8 2 10 2 7 4 3 4 1 7 4"
    )
    assert ml.randsample(150, 10).tolist() == numbers("38 86 36 146 88 11 128 112 30 31")
    ml.rng(1)
    assert rows_of(ml.cvpartition(SPECIES, Holdout=0.3).test())[:6] == [2, 8, 9, 16, 17, 18]
    assert ml.randsample(45, 10).tolist() == numbers("12 26 11 44 27 4 39 34 9 10")


def test_recalled_partitions_of_ionosphere(table):
    data = table("ionosphere", header=None)
    X, labels = data.iloc[:, :34].to_numpy(), data[34]
    ml.rng(1)
    partition = ml.cvpartition(labels, KFold=10)
    assert rows_of(partition.test(1))[:10] == numbers("7 9 15 22 26 32 47 55 57 79")
    train = partition.training(1)
    weights = labels[train].map(labels.value_counts() / labels[train].value_counts())
    mu = np.average(X[train], axis=0, weights=weights)
    assert printed(mu[:8]) == "0.8888 0.0000 0.6320 0.0406 0.5931 0.1205 0.5361 0.1286"
    ml.rng(1)
    test = ml.cvpartition(labels, Holdout=0.15).test()
    assert rows_of(test)[:10] == numbers("6 7 8 9 16 23 50 66 73 77")
    assert labels[test].value_counts().to_dict() == {"g": 34, "b": 18}


def test_recalled_holdout_of_patients(table):
    test = ml.cvpartition(table("patients").Smoker.astype(bool), Holdout=0.3).test()
    assert rows_of(test) == numbers(
        "1 9 11 15 16 18 21 22 23 29 41 42 45 47 48 51 53 56 61 63 65 67 68 70 80 86 87 93 95 99"
    )


def test_unstratified_labels_use_the_inverse_permutation():
    folds = fold_numbers(ml.cvpartition(SPECIES, KFold=4, Stratify=False))
    ml.rng(0)
    assert folds == (1 + (np.argsort(ml.randperm(150)) + 1) % 4).tolist()


def test_rows_without_a_label_are_in_neither_set():
    partition = ml.cvpartition([1, 1, np.nan, 2, 2], KFold=2)
    assert (partition.NumObservations, partition.TrainSize.tolist()) == (5, [2, 2])
    assert rows_of(partition.test(1) | partition.training(1)) == [1, 2, 4, 5]


def test_the_other_kinds():
    assert np.array_equal(ml.cvpartition(4, "Leaveout").test("all"), np.eye(4))
    whole = ml.cvpartition(4, "Resubstitution")
    assert whole.test().all() and ml.training(whole).all() and whole.TrainSize == 4
    groups = np.arange(40) % 7
    grouped = ml.cvpartition(40, KFold=3, GroupingVariables=groups)
    for partition in (grouped, ml.repartition(grouped)):
        assert len(set(zip(groups, fold_numbers(partition), strict=True))) == 7
    masks = grouped.test([1, 2, 3])
    for custom in (masks, fold_numbers(grouped)):
        assert np.array_equal(ml.cvpartition("CustomPartition", custom).test("all"), masks)
    assert ml.cvpartition(CustomPartition=masks[:, 0]).Type == "holdout"
    with pytest.warns(UserWarning, match="using 3 folds"):
        assert ml.cvpartition(3, KFold=5).NumTestSets == 3


@pytest.mark.parametrize("test_sets", [[3, 1, 2], np.eye(3, dtype=bool)])
def test_a_custom_partition_with_one_row_per_fold_is_leave_one_out(test_sets):
    assert ml.cvpartition(CustomPartition=test_sets).Type == "leaveout"
    assert ml.cvpartition(CustomPartition=[3, 1, 2, 1]).Type == "kfold"


@pytest.mark.parametrize(
    ("sizes", "expected"), [([1, 1, 1, 3], [3, 3]), ([9, 1, 2, 3, 3, 4, 5], [9, 9, 9])]
)
def test_grouped_folds_are_even_for_any_seed(sizes, expected):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    partition = ml.cvpartition(len(groups), KFold=len(expected), GroupingVariables=groups)
    assert all(partition.repartition().TestSize.tolist() == expected for _ in range(30))


def test_groups_of_distinct_sizes_are_still_dealt_at_random():
    groups = np.repeat(np.arange(20), np.arange(20) + 20)
    partition = ml.cvpartition(len(groups), KFold=3, GroupingVariables=groups)
    masks = (partition.repartition().test("all") for _ in range(10))
    assert len({frozenset(map(bytes, each.T)) for each in masks}) > 5


def test_the_summary_counts_classes_in_each_set():
    labels = np.array(["y"] * 6 + [""] + ["x"] * 3)
    table = ml.summary(ml.cvpartition(labels, KFold=3))
    assert table.Set[::2].tolist() == ["all", *(s + k for k in "123" for s in ("train", "test"))]
    assert table.StratificationLabel.tolist() == ["y", "x"] * 7
    assert table.SetSize[::2].tolist() == [9, 6, 3, 6, 3, 6, 3]
    assert table.StratificationCount.tolist() == [6, 3] + [4, 2, 2, 1] * 3
    assert table.PercentInSet.tolist() == pytest.approx([200 / 3, 100 / 3] * 7)


def test_the_summary_names_joint_groups_after_saving(tmp_path):
    partition = ml.cvpartition(4, KFold=2, GroupingVariables=[[0, 0, 1, np.nan], list("abab")])
    ml.save(tmp_path / "c.mat", c=partition.repartition())
    assert ml.load(tmp_path / "c.mat").c.summary().GroupLabel[:3].tolist() == [
        "0, a",
        "0, b",
        "1, a",
    ]


def test_the_summary_lists_a_group_only_where_it_is():
    table = ml.cvpartition(6, KFold=3, GroupingVariables=[5, 5, 5, 7, 7, 9]).summary()
    tests = table[table.Set.str.startswith("test")]
    assert len(table) == 12 and sorted(tests.GroupCount) == [1, 2, 3]
    assert (tests.PercentInSet == 100).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ml.cvpartition(10).summary(), "stratified or grouped"),
        (lambda: ml.cvpartition("CustomPartitions", [1, 2]), "Did you mean 'CustomPartition'"),
        (lambda: ml.cvpartition(10, "leaveout", 2), "Leaveout must be"),
        (lambda: ml.cvpartition(10, KFold=2, Holdout=0.5), "exclude each other"),
        (lambda: ml.cvpartition(10, Stratify=True), "needs class labels"),
        (lambda: ml.cvpartition(5, Holdout=0.1), "0 test rows"),
        (lambda: ml.cvpartition(10).test(0), "never 0"),
        (lambda: ml.cvpartition(10).test(11), "from 1 to 10"),
        (lambda: ml.cvpartition(10).test(), "Name the fold"),
        (lambda: ml.cvpartition(CustomPartition=[0, 1, 2]), "never 0"),
        (lambda: ml.cvpartition(CustomPartition=[1, 2]).repartition(), "custom"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ml.OptionError, match=message):
        call()
