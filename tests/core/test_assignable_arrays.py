"""An array that was taken from a property is the script's own, as in MATLAB."""

import mlcompat as ml


def test_a_named_array_changes_without_its_model():
    model = ml.fitcknn([1, 2, 9], ["a", "a", "b"])
    cost = model.Cost
    cost[0, 1] = 5
    assert (cost[0, 1], model.Cost[0, 1]) == (5, 1)
    model.Cost = cost
    cost[0, 1] = 7
    model.Cost[1, 0] += 2
    assert model.Cost.tolist() == [[0, 5], [3, 0]]
