"""The result of sequentialfs is the mask, or says that it is not."""

import itertools
import operator
import pickle

import numpy as np
import pandas as pd
import pytest

import mlcompat as ml

X = np.array([[5.0, -1, -3], [5, -1, -3]])
TABLE = pd.DataFrame(X, columns=list("abc"))
MASK = np.array([False, True, True])


@pytest.fixture
def result():
    return ml.sequentialfs(lambda X: X.sum(), X, CV="none")


@pytest.mark.parametrize(
    "use",
    [
        *(len, np.sum, np.flatnonzero, np.where, np.logical_not, np.shape, pd.Series),
        lambda fs: fs == 1,
        lambda fs: fs != MASK,
        lambda fs: ~fs,
        lambda fs: MASK & fs | fs,
        lambda fs: 2 * fs,
        lambda fs: fs.sum(),
        lambda fs: fs.astype(int).tolist(),
        lambda fs: X[:, fs],
        lambda fs: TABLE.loc[:, fs],
        lambda fs: TABLE.iloc[:, fs],
        lambda fs: TABLE.columns[fs],
        lambda fs: TABLE.T[fs],
        lambda fs: TABLE.iloc[0][fs],
        lambda fs: pd.DataFrame(X).loc[:, fs],
        lambda fs: ml.sequentialfs(np.size, X, CV="none", KeepIn=fs).tf,
    ],
)
def test_it_acts_as_the_mask(result, use):
    np.testing.assert_array_equal(use(result), use(MASK))


@pytest.mark.parametrize(
    "use",
    [
        *(list, sum, any, bool, reversed),
        lambda fs: fs[0],
        lambda fs: fs(1),
        lambda fs: operator.ior(fs, MASK),
        lambda fs: True in fs,
        lambda fs: [int(each) for each in fs],
        lambda fs: list(itertools.compress("abc", fs)),
    ],
)
def test_what_could_mean_the_outputs_points_to_the_mask(result, use):
    with pytest.raises(ml.OptionError, match=r"\.tf"):
        use(result)


def test_it_unpacks_into_the_outputs(result):
    tf, history = pickle.loads(pickle.dumps(result))
    first, *_ = result
    (masks, _), starred = zip(*[result, result], strict=True), [*result]
    assert history.Crit.tolist() == [-6, -8]
    assert all(np.array_equal(each, MASK) for each in (tf, first, masks[1], starred[0]))
