"""Trees that MATLAB's users saved grow again, cut for cut, from their data and options."""

import matio
import numpy as np
import pytest
from matio.subsystem import MatSubsystem
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml

_OPTIONS = {
    "SplitCriterion": "SplitCriterion",
    "MinParent": "MinParent",
    "MinLeaf": "MinLeaf",
    "MaxNumSplits": "MaxSplits",
    "MergeLeaves": "MergeLeaves",
    "Surrogate": "NSurrogate",
}


def trees_in(contents):
    """Find the properties of the full trees, however deep in structs, cells and objects."""
    waiting, seen = [contents], {}
    while waiting:
        if id(value := waiting.pop()) in seen:
            continue
        seen[id(value)] = value
        if getattr(value, "classname", "") in ("ClassificationTree", "RegressionTree"):
            yield value.properties
        elif hasattr(value, "classname") and hasattr(value, "properties"):
            waiting.append(value.properties)
        elif isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, np.ndarray) and value.dtype.names:
            waiting += [value[name] for name in value.dtype.names if name != "predictFcn"]
        elif isinstance(value, np.ndarray) and value.dtype == object:
            waiting += list(value.flat)


def labels(saved):
    return np.asarray(saved.properties["L"]).ravel().tolist()


def regrown(saved):
    parameters = saved["ModelParams"].properties
    options = {name: parameters[field].item() for name, field in _OPTIONS.items()}
    if "ClassSummary" not in saved:
        return ml.fitrtree(saved["PrivX"], saved["PrivY"], **options)
    summary = saved["ClassSummary"][0, 0]
    options |= {"ClassNames": labels(summary["ClassNames"]), "Cost": summary["Cost"]}
    return ml.fitctree(saved["PrivX"], labels(saved["PrivY"]), **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("export_tree_R2025a", 1),
        ("export_regression_tree_R2021a", 1),
        ("session_weather_R2025a", 4),
        ("session_pca_cost_R2024b", 2),
    ],
)
def test_a_saved_tree_grows_again(reference_folder, monkeypatch, name, count):
    # mat-io loses a whole session over an enumeration without values, and no tree needs one.
    monkeypatch.setattr(MatSubsystem, "load_mcos_enumeration", lambda *given, **named: None)
    path = reference_folder.parent / "matfiles" / "models" / f"{name}.mat"
    trees = list(trees_in(matio.load_from_mat(str(path))))
    assert len(trees) == count
    for saved in trees:
        tree, nodes = regrown(saved), saved["Impl"].properties
        is_branch = tree.IsBranchNode
        assert_array_equal(tree._data.weights, saved["W"].ravel())
        assert_array_equal(tree.CutPredictorIndex, nodes["CutVar"].ravel())
        assert_array_equal(tree.CutPoint[is_branch], nodes["CutPoint"].ravel()[is_branch])
        for field in ("Children", "Parent", "NodeSize", "PruneList"):
            assert_array_equal(np.ravel(getattr(tree, field)), nodes[field].ravel())
        assert_allclose(tree.PruneAlpha, nodes["PruneAlpha"].ravel(), rtol=1e-9)
        assert_allclose(tree.NodeRisk, nodes["NodeRisk"].ravel(), rtol=1e-12)
        assert_allclose(tree._engine.gain, nodes["SplitGain"].ravel()[is_branch], rtol=1e-9)
