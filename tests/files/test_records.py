"""Records: their fields, versions and upgrades, what folds share, and damage."""

from typing import Annotated, ClassVar, TypedDict

import numpy as np
import pandas as pd
import pytest
import scipy.io

import mlcompat as ml
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import Option
from mlcompat.core.rules import COUNT, instance
from mlcompat.files.records.record import Record
from mlcompat.files.records.writing import to_record
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import fit_model
from mlcompat.models.template import Template
from tests.files import frozen, golden
from tests.helpers import run_python


class NearestRowOptions(TypedDict, total=False):
    Power: Annotated[int, Option(2, COUNT, "The power of the distance.")]
    Inner: Annotated[object, Option(None, instance(Template, "a template"), "Another learner.")]


class NearestRow(FullClassifier):
    """A learner from outside the package, which needs its rows even as a fold."""

    _gives_posteriors = False
    _trains_on_prior = False
    _notes: np.ndarray

    def _scores(self, matrix):
        gaps = np.abs(matrix[:, None] - self._data.matrix) ** self._template.options.Power
        return np.eye(len(self._classes))[self._data.y[gaps.sum(axis=2).argmin(axis=1)]]


class NearestRowTemplate(ClassifierTemplate):
    Method, Options = "NearestRow", NearestRowOptions

    def fit(self, data):
        notes = np.array([[1, "a"], [None, {"b": np.ones(2)}]], object)
        return NearestRow._fitted(self, data, _notes=notes)


class Halving(MatlabObject):
    Divisor: float

    def __call__(self, scores):
        return scores / self.Divisor


def fitted(rows=12, **options):
    ml.rng(0)
    kinds = pd.Categorical((["u", "v", "w"] * rows)[:rows])
    table = pd.DataFrame(ml.rand(rows, 2), columns=["a", "b"]).assign(kind=kinds)
    labels = np.array(["no", "yes"])[np.arange(rows) % 2]
    return fit_model(NearestRowTemplate, table, labels, options)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.mat"


@pytest.fixture
def reloaded(path):
    return lambda value: (ml.save(path, value=value), ml.load(path).value)[1]


def edited(value, version=None, **changes):
    record = to_record(value)
    return Record(record.name, version or record.version, record.fields | changes)


@pytest.mark.parametrize("kind", golden.public_classes(), ids=lambda kind: kind.__name__)
def test_fields_change_only_with_the_version(kind):
    listed = golden.listed()
    assert golden.key(kind) in listed, "Run: python -m tests.files.golden"
    assert golden.record_fields(kind) == listed[golden.key(kind)], "Raise _version, and upgrade."
    for version in range(2, getattr(kind, "_version", 2)):
        assert version in kind._upgrades


def test_the_listed_fields_are_those_that_are_written():
    models = [each for each in ml.load(frozen.OBJECTS).values() if isinstance(each, MatlabObject)]
    public = [each for each in models if type(each) in golden.public_classes()]
    assert len(public) > 40
    for model in [*public, fitted(), fitted(KFold=2)]:
        assert set(to_record(model).fields) == golden.record_fields(type(model))


def test_matlab_sees_its_own_property_names(path):
    model = fitted(Power=1)
    ml.save(path, Mdl=model)
    seen = scipy.io.loadmat(path, simplify_cells=True)["Mdl"]
    assert seen["mlcompat_release"] == ml.__version__ and seen["mlcompat_version"] == 2
    for name in ("PredictorNames", "CategoricalPredictors", "ClassNames", "Prior", "Cost"):
        assert np.array_equal(np.ravel(seen[name]), np.ravel(getattr(model, name)))
    assert np.array_equal(seen["Y"], model.Y) and np.array_equal(seen["W"], model.W)
    assert seen["ScoreTransform"] == "none" and seen["ModelParameters"]["Power"] == 1
    assert seen["template"]["mlcompat_class"] == "FitTemplate"


def test_a_new_learner_comes_back_with_what_was_assigned_and_nested(reloaded):
    model = fitted(Inner=NearestRowTemplate.of({"Power": 3}), Weights=1 + np.arange(12))
    model.Cost, model.Prior = [[0, 3], [1, 0]], [0.9, 0.1]
    model.ScoreTransform = Halving(Divisor=2.0)
    back = reloaded(model)
    assert ml.sidebyside({"m": model}, {"m": back}, RelTol=0, AbsTol=0).ok
    assert back.ModelParameters.Inner.given == {"Power": 3} and "Power" not in back._template.given
    assert back.predict(model.X, nargout=2)[1].max() == 0.5
    assert back._notes.shape == (2, 2) and back._notes[:, 0].tolist() == [1, None]
    back.Prior = model.Prior = "empirical"
    assert np.array_equal(back.W, model.W)


def test_a_users_function_is_refused_by_name(path):
    with pytest.raises(ml.DataError, match=r"Mdl\.ScoreTransform is a function"):
        ml.save(path, Mdl=fitted(ScoreTransform=np.sqrt))


def test_a_class_that_would_load_as_another_is_refused(path):
    class cvpartition(MatlabObject):
        size: int

    with pytest.raises(ml.DataError, match="would load as mlcompat"):
        ml.save(path, c=cvpartition(size=1))


def test_folds_store_neither_rows_nor_what_they_share(reloaded):
    model = fitted(30, Leaveout=True, Weights=1 + np.arange(30))
    for fold in to_record(model).fields["Trained"]:
        assert set(fold.fields) <= {"Prior", "class_shares", "own_notes"}
    back = reloaded(model)
    assert ml.sidebyside({"m": model}, {"m": back}, RelTol=0, AbsTol=0).ok
    assert back.kfoldLoss() == model.kfoldLoss()


def test_a_fold_on_its_own_stores_only_its_rows(reloaded):
    fold = fitted(KFold=3).Trained[1]
    assert len(to_record(fold).fields["X"]) == 8
    pd.testing.assert_frame_equal(reloaded(fold).X, fold.X)


def test_upgrades_run_in_order_and_see_records_unbuilt(reloaded):
    class Reshaped(MatlabObject):
        _version: ClassVar[int] = 4
        _upgrades: ClassVar[dict] = {
            2: lambda old: {"half": old["part"].fields["Divisor"]},
            3: lambda old: {"Whole": 2 * old["half"]},
        }
        Whole: float

    old = Record("Reshaped", 2, {"part": Record("NoLongerAClass", 2, {"Divisor": 1.5})})
    assert reloaded(old).Whole == 3 and reloaded(Reshaped(Whole=1.0)).Whole == 1


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"version": 3}, "version is 3, .*saved by mlcompat"),
        ({"CategoricalPredictors": np.array([4])}, "out of range"),
        ({"PredictorNames": ["a", "b", "c", "d"]}, "X does not fit"),
        ({"Y": np.array(["no", "perhaps"] * 6)}, "perhaps"),
        ({"Y": np.array(["no", ""] * 6)}, "missing label"),
        ({"W": np.ones(11)}, "W has 11 values"),
        ({"Prior": np.array([-1.0, 2])}, "Prior"),
        ({"Cost": np.eye(3), "cost_is_given": True}, "Cost"),
        ({"RowsUsed": np.ones(13, bool)}, "RowsUsed"),
        ({"ScoreTransform": "eval"}, "ScoreTransform"),
        ({"Banana": 1}, "Banana"),
        ({"template": edited(NearestRowTemplate.of({}), given={"Foo": 1})}, "unknown options"),
        ({"template": edited(NearestRowTemplate.of({}), Method="os")}, "no classification learner"),
        ({"Partition": ml.cvpartition(11, "Leaveout")}, "covers 11 rows"),
        ({"Partition": edited(ml.cvpartition(12, "Leaveout"), NumTestSets=3)}, "folds are"),
        ({"Trained": ()}, "a model per fold"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_damaged_record_is_undecoded(changes, reason, reloaded):
    with pytest.warns(UserWarning, match=f"Could not decode value: .*{reason}"):
        assert isinstance(reloaded(edited(fitted(KFold=3), **changes)), ml.Undecoded)


def test_weights_that_do_not_fit_the_predictors_are_undecoded(reloaded):
    model = ml.load(frozen.OBJECTS, "mean_compact").mean_compact
    with pytest.warns(UserWarning, match="Could not decode value"):
        back = reloaded(edited(model, LayerWeights=[each.T for each in model.LayerWeights]))
    assert isinstance(back, ml.Undecoded)


def test_learners_are_imported_only_when_a_file_needs_them(path):
    x = ml.rand(9, 1)
    ml.save(path, x=x, folds=ml.fitrqlinear(x, x, KFold=2))
    code = f"""
import sys, mlcompat as ml
ml.load({str(path)!r}, "x")
assert not {{"mlcompat.learners", "mlcompat.models"}} & set(sys.modules)
print(ml.load({str(path)!r}).folds.CrossValidatedModel)
"""
    assert run_python(code).strip() == "QuantileLinear"
