"""A bagged ensemble that R2021a saved took its rows and predictors where we take them."""

import matio
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mlcompat as ml
from mlcompat.stats.stream import current_stream

EARLIER_DRAWS = 280_299_364  # The script had taken these since seed 0.
SAMPLED = 7


@pytest.mark.filterwarnings("ignore")
def test_every_tree_has_our_sample_and_cuts_among_our_draws(reference_folder):
    path = reference_folder.parent / "matfiles" / "models" / "bagged_regression_R2021a.mat"
    saved = matio.load_from_mat(str(path))["mdl"].properties
    samples = saved["ModelParams"].properties["Generator"].properties["PrivUseObsForIter"]
    X, trees = saved["PrivX"], saved["Impl"].properties["Trained"].ravel()
    ml.rng(0)
    current_stream().skip(EARLIER_DRAWS)
    assert len(trees) == 21
    for tree, sample in zip(trees, samples.T, strict=True):
        start, cuts = ml.rng(), tree.properties["Impl"].properties["CutVar"].ravel()
        ours = ml.fitrensemble(X, saved["PrivY"], Method="Bag", NumLearningCycles=1)
        assert_array_equal(ours.UseObsForLearner[:, 0], sample)
        assert ours.Trained[0].CutPredictorIndex[0] == cuts[0]

        # Ties give our tree other nodes, so the stream goes on by MATLAB's.
        ml.rng(start)
        ml.rand(len(X), 1)
        drawn = np.array([ml.randperm(X.shape[1], SAMPLED) for _ in cuts])
        assert (drawn == cuts[:, None]).any(axis=1)[cuts > 0].all()
