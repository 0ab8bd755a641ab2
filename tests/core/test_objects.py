import pickle

import numpy as np
import pytest

import mlcompat as ml


def test_struct_fields_win_over_dict_methods():
    struct = ml.Struct(values=1, items=2, keys=3)
    struct.copy = 4
    assert (struct.values, struct["copy"]) == (1, 4)
    assert dict(pickle.loads(pickle.dumps(struct))) == {
        "values": 1,
        "items": 2,
        "keys": 3,
        "copy": 4,
    }
    assert repr(struct).splitlines()[2:4] == ["    values: 1", "     items: 2"]
    with pytest.raises(AttributeError, match="Did you mean 'values'"):
        _ = struct.valeus


@pytest.mark.parametrize(
    "through", [lambda model: model, lambda model: pickle.loads(pickle.dumps(model))]
)
def test_models_are_read_only(through):
    X = ml.rand(20, 2)
    model = through(ml.fsrnca(X, X[:, 0]))
    with pytest.raises(AttributeError, match="read-only"):
        model.Lambda = 1
    with pytest.raises(AttributeError, match="read-only"):
        model.ModelParameters.Lambda = 1
    for array in (model.FeatureWeights, model.X, model.Y, model.FitInfo.Objective):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize("fit", [ml.fsrnca, ml.fitrqnet, ml.fitrqlinear, ml.fitrnet])
def test_a_model_and_the_callers_arrays_are_independent(fit):
    X, y, weights = np.ascontiguousarray(ml.rand(20, 2)), ml.rand(20, 1), ml.rand(20, 1)
    originals = X.copy(), y.copy(), weights.copy()
    model = fit(X, y, Weights=weights, Standardize=True)
    expected = pickle.loads(pickle.dumps(model)).predict(X)
    for array, original in zip((X, y, weights), originals, strict=True):
        assert np.array_equal(array, original)
        array[:] = 0
    assert np.array_equal(model.predict(originals[0]), expected)
    assert np.array_equal(model.Y, originals[1])
