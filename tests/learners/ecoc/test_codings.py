"""designecoc, and codings of the user's own."""

import itertools

import numpy as np
import pytest

import mlcompat as ml
from tests.learners.ecoc.naive import blobs

COLUMNS_FOR_5 = {
    "onevsone": 10,
    "allpairs": 10,
    "onevsall": 5,
    "ordinal": 4,
    "binarycomplete": 15,
    "ternarycomplete": 90,
}


def smallest_distance(coding):
    return min((a * b < 0).sum() for a, b in itertools.combinations(coding, 2))


def test_the_simple_designs():
    assert ml.designecoc(3, "onevsone").tolist() == [[1, 1, 0], [-1, 0, 1], [0, -1, -1]]
    assert ml.designecoc(3, "OneVsAll").tolist() == [[1, -1, -1], [-1, 1, -1], [-1, -1, 1]]
    assert ml.designecoc(3, "ord").tolist() == [[-1, -1], [1, -1], [1, 1]]
    for name in ("onevsone", "onevsall"):
        assert ml.designecoc(2, name).tolist() == [[-1], [1]]
    assert (ml.designecoc(4, "binarycomplete")[0] == 1).all()
    assert {name: ml.designecoc(5, name).shape[1] for name in COLUMNS_FOR_5} == COLUMNS_FOR_5


@pytest.mark.parametrize("name", [*COLUMNS_FOR_5, "denserandom", "sparserandom"])
@pytest.mark.parametrize("classes", [2, 3, 7])
def test_every_design_is_a_valid_custom_coding(name, classes):
    coding = ml.designecoc(classes, name, NumTrials=1)
    assert len(coding) == classes and smallest_distance(coding) > 0
    np.testing.assert_array_equal(ml.templateECOC(Coding=coding).options.Coding, coding)


def test_a_random_design_is_seeded_and_gains_from_trials():
    def drawn(name, trials):
        ml.rng(3)
        return ml.designecoc(50, name, "NumTrials", trials)

    dense, sparse = drawn("denserandom", 300), drawn("sparserandom", 300)
    assert dense.shape == (50, 57) and dense.all() and (dense == drawn("denserandom", 300)).all()
    assert sparse.shape == (50, 85) and abs(np.mean(sparse == 0) - 0.5) < 0.05
    assert smallest_distance(dense) > smallest_distance(drawn("denserandom", 1))


@pytest.mark.parametrize(
    "classes, name",
    [
        (18, "binarycomplete"),
        (12, "ternarycomplete"),
        (448, "onevsone"),
        (10**12, "ternarycomplete"),
        (5001, "onevsall"),
        (1000, "denserandom"),
    ],
)
def test_a_huge_design_is_refused(classes, name):
    with pytest.raises(ml.SizeError, match=name):
        ml.designecoc(classes, name)


@pytest.mark.parametrize(
    "coding, cause",
    [
        ([[1, 2], [-1, 1], [0, -1]], "matrix of -1, 0 and 1"),
        ([[1, 1], [-1, 1], [0, 0]], "Column 2 of Coding must have both"),
        ([[1, -1], [-1, 1], [1, -1]], "Columns 1 and 2"),
        ([[1], [-1], [1]], "Rows 1 and 3"),
        ([[1], [-1], [0]], "Row 3"),
        ([[1], [-1]], "each of the 3 classes"),
        ([1, -1, 0], "must be a matrix"),
    ],
)
def test_a_faulty_coding_is_named(coding, cause):
    with pytest.raises(ml.OptionError, match=cause):
        ml.fitcecoc(*blobs(3), Coding=coding)
