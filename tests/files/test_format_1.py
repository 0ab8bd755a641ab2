"""Whatever release 0.1.0 stored opens whole, and does what it did then."""

import pytest

import mlcompat as ml
from tests.files import frozen

RECORDED = frozen.recorded()
# What the changelog lists as changed. The stored state is the same; only new work differs.
CHANGED = {
    ("nca_tuned", "refit"),  # SGD follows MATLAB's tuning rule.
    ("grouped", "repartition"),  # Groups are dealt more evenly.
}
# NumObservations also counts the six rows without a label.
RECORDED["unlabelled"]["properties"]["NumObservations"] += 6
RECORDED["unlabelled"]["display"] = RECORDED["unlabelled"]["display"].replace("ns: 24", "ns: 30")
# A regression model's ModelParameters holds only the learner's own options.
for name in (name for name in RECORDED if name.startswith(("mean", "network", "linear", "folds"))):
    parameters = RECORDED[name]["properties"].get("ModelParameters", {})
    for option in ("ResponseTransform", "ObservationsIn", "OptimizeHyperparameters"):
        parameters.pop(option, None)
    if "Quantiles" in parameters and not parameters["Quantiles"]["values"]:
        del parameters["Quantiles"]
# A Dataset, which is private, keeps these in its encoding.
DATASET_NAMES = RECORDED["part_data"]["properties"].pop("names")


@pytest.fixture(scope="module", params=["as saved then", "saved again"])
def stored(request, tmp_path_factory):
    if request.param == "as saved then":
        return ml.load(frozen.OBJECTS)
    ml.save(path := tmp_path_factory.mktemp("again") / "again.mat", ml.load(frozen.OBJECTS))
    return ml.load(path)


def assert_holds(now, then, place):
    """Later releases may add properties and fields, but must keep those that were recorded."""
    if isinstance(then, dict):
        assert isinstance(now, dict) and then.keys() <= now.keys(), place
        for name in then:
            assert_holds(now[name], then[name], f"{place}.{name}")
    elif isinstance(then, list):
        assert isinstance(now, list) and len(now) == len(then), place
        for ours, theirs in zip(now, then, strict=True):
            assert_holds(ours, theirs, place)
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-9, abs=1e-12, nan_ok=True), place
    else:
        assert now == then and type(now) is type(then), place


@pytest.mark.parametrize("name", RECORDED)
def test_a_stored_object_does_what_it_did(name, stored):
    actions = frozen.actions(name, stored)
    for title, then in RECORDED[name].items():
        now = frozen.observed(actions[title])
        if (name, title) in CHANGED:
            assert now["shape"] == then["shape"] and now != then
        else:
            assert_holds(now, then, f"{name}: {title}")


def test_a_stored_dataset_keeps_its_names_and_rows(stored):
    assert stored.part_data.encoding.names == DATASET_NAMES
    assert (stored.part_data.y == stored.mean.Y).all()


def test_options_that_differ_from_their_default_count_as_given(stored):
    assert set(stored.mean._template.given) == {"Standardize", "LayerSizes", "IterationLimit"}
    assert set(stored.nca_sgd._template.given) == {"Solver", "InitialLearningRate", "PassLimit"}
    assert not stored.classes_logical._template.given
