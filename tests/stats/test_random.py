import numpy as np
import pytest
from scipy import stats

import mlcompat as ml
from tests.helpers import numbers, printed


def test_rand_fills_columns_and_seed_zero_is_the_default():
    assert printed(ml.rand(2, 2)) == "0.8147 0.1270 0.9058 0.9134"
    ml.rng(7)
    assert np.array_equal(ml.rand(5, 1)[:, 0], np.random.RandomState(7).random_sample(5))
    assert [ml.rand(*size).shape for size in [(3,), ([2, 4],), (0, 2)]] == [(3, 3), (2, 4), (0, 2)]


def test_published_normals():
    published = [0.5376671395461, 1.83388501459509, -2.25884686100365, 0.862173320368121]
    assert ml.randn(9, 1)[[0, 1, 2, 3, 8], 0] == pytest.approx(
        [*published, 3.57839693972576], abs=1e-13
    )
    ml.rng(1)
    assert printed(ml.randn(1, 5)) == "-0.6490 1.1812 -0.7585 -1.1096 -0.8456"


def test_normals_use_the_same_words_in_bulk_as_one_by_one():
    bulk, following = ml.randn(40000, 1)[:, 0], ml.rand()
    ml.rng(0)
    assert [ml.randn() for _ in bulk] == bulk.tolist()
    assert ml.rand() == following
    assert np.abs(bulk).max() > 3.66  # So the tail was reached.


def test_normals_are_normal_in_the_body_and_in_the_tail():
    values = ml.randn(2 * 10**6, 1)[:, 0]
    assert stats.kstest(values, "norm").pvalue > 0.01
    tail = np.abs(values[np.abs(values) > 3.66])
    assert stats.kstest(tail, stats.truncnorm(3.66, np.inf).cdf).pvalue > 0.01


def test_published_permutations():
    assert ml.randperm(8).tolist() == numbers("6 3 7 8 5 1 2 4")
    ml.rng("default")
    assert [ml.randperm(8, 4).tolist() for _ in range(2)] == [[6, 4, 7, 3], [8, 7, 5, 4]]
    ml.rng(42)
    assert ml.randperm(15).tolist() == numbers("11 7 6 5 15 14 1 4 9 10 3 13 8 2 12")


def test_a_published_permutation_of_some_after_a_whole_one():
    ml.randperm(6)
    assert ml.randperm(10, 3).tolist() == [1, 8, 9]


def shuffled_plainly(n, uniforms):
    entries, drawn = list(range(1, n + 1)), []
    for uniform in uniforms:
        place = int(uniform * len(entries))
        drawn.append(entries[place])
        entries[place] = entries[-1]
        entries.pop()
    return drawn


@pytest.mark.parametrize(("n", "k"), [(100, 10), (41, 10), (4177, 1000), (50, 50), (1, 1), (5, 0)])
def test_a_small_share_or_all_come_from_a_shuffle(n, k):
    uniforms = ml.rand(k, 1)[:, 0]
    ml.rng(0)
    assert ml.randperm(n, k).tolist() == shuffled_plainly(n, uniforms)


@pytest.mark.parametrize(
    ("n", "k", "used"), [(11, 10, 20), (40, 10, 20), (41, 10, 10), (10, 10, 9), (0, 0, 0)]
)
def test_how_many_uniforms_a_permutation_of_some_takes(n, k, used):
    following = ml.rand(used + 1, 1)[-1, 0]
    ml.rng(0)
    ml.randperm(n, k)
    assert ml.rand() == following


def test_a_few_of_a_huge_population():
    assert (ml.randperm(10**15, 3) // 10**11).tolist() == [8147, 9057, 1269]


def test_recalled_integers():
    assert ml.randi(10, 5)[:2].tolist() == [[9, 1, 2, 2, 7], [10, 3, 10, 5, 1]]
    ml.rng(0)
    assert ml.randi([-5, 5], 1, 10).tolist() == [[3, 4, -4, 5, 1, -4, -2, 1, 5, 5]]


def test_text_is_a_population_of_letters():
    assert sorted(ml.randsample("ACGT", 4)) == list("ACGT")
    assert "".join(ml.randsample("a b", 3, True, [0, 1, 0])) == "   "


@pytest.mark.parametrize("draw", [ml.rand, ml.randn])
@pytest.mark.parametrize("arguments", [("seed", 6), ("State", 0), ("twister", 5489), ("seed",)])
def test_old_ways_of_seeding_point_to_rng(draw, arguments):
    with pytest.raises(ml.NotSupportedError, match=r"Call rng\(seed\)"):
        draw(*arguments)


def test_recalled_sample_of_iris_species():
    assert ((ml.randsample(150, 10) + 49) // 50).tolist() == numbers("3 1 3 2 3 2 3 1 3 1")


def test_other_samples():
    assert ml.randi([-1, 1], 1, 3).tolist() == [[1, 1, -1]]
    assert sorted(ml.randperm(9, 9)) == sorted(ml.randsample(9, 9)) == list(range(1, 10))
    assert set(ml.randsample(["a", "b", "c"], 50, True, [1, 0, 1])) == {"a", "c"}


def test_state_is_saved_and_restored_and_numpys_is_left_alone():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    ml.rng("shuffle")
    ml.randn(3, 1)
    saved, expected = ml.rng(), ml.randn(4)
    assert ml.rng(saved).Seed == saved.Seed
    assert np.array_equal(ml.randn(4), expected)
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_refusals():
    with pytest.raises(ml.NotSupportedError, match="philox"):
        ml.rng(1, "philox")
    with pytest.raises(ml.SizeError, match="n-by-n"):
        ml.randn(10**6)
    with pytest.raises(ml.OptionError, match="State"):
        ml.rng({"Type": "twister", "Seed": 0, "State": [1, 2]})


def test_a_tuple_is_a_shape():
    assert (ml.randn(np.ones(3).shape).shape, ml.randn(3).shape) == ((3,), (3, 3))
