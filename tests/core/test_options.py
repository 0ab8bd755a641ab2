import inspect
from typing import Annotated, TypedDict, Unpack

import numpy as np
import pytest

import mlcompat as ml
from mlcompat.core.options import Option, matlab_call, with_options
from mlcompat.core.rules import COUNT

X, y = np.arange(24.0).reshape(12, 2) % 7, np.arange(12.0)


@pytest.mark.parametrize(
    ("pairs", "keywords"),
    [
        (("Lambda", 0.1, "Solver", "sgd"), {}),
        (("lambda", 0.1), {"SOLVER": "SGD"}),
        ((), {"lamb": np.array([[0.1]]), "solv": "s"}),
    ],
)
def test_names_and_values_match_in_any_case_and_by_prefix(pairs, keywords):
    model = ml.fsrnca(X, y, *pairs, FitMethod="none", **keywords)
    assert (model.Lambda, model.Solver) == (0.1, "sgd")


@pytest.mark.parametrize(("value", "is_on"), [(True, 1), (1, 1), ("ON", 1), (0.0, 0), ("off", 0)])
def test_booleans(value, is_on):
    assert ml.fsrnca(X, y, Standardize=value).Mu.size == 2 * is_on


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((), {"Lamda": 1}, "no option 'Lamda'. Did you mean 'Lambda'"),
        (("L", 1), {}, "ambiguous.*LengthScale.*Lambda"),
        (("lambda", 1), {"Lambda": 2}, "Lambda more than once"),
        (("Lambda",), {}, "Lambda without a value"),
        ((0.5, 1), {}, "expected an option's name; got 0.5"),
        ((), {"Lambda": -1}, "Lambda must be a finite number >= 0; got -1"),
        ((), {"CategoricalPredictors": [0]}, "from 1, never 0"),
    ],
)
def test_mistakes_are_named(arguments, keywords, message):
    with pytest.raises(ml.OptionError, match=message):
        ml.fsrnca(X, y, *arguments, **keywords)


@pytest.mark.parametrize("name", ["OptimizeHyperparameters", "HyperparameterOptimizationOptions"])
def test_what_matlab_has_and_we_lack_is_refused_by_name(name):
    with pytest.raises(ml.NotSupportedError, match=name):
        ml.fitrqnet(X, y, name, "auto")


def test_signature_and_help_show_types_and_defaults():
    parameter = inspect.signature(ml.fsrnca).parameters["PassLimit"]
    assert (parameter.annotation, parameter.default) == (int, 5)
    assert "PassLimit : an integer >= 1; default 5" in ml.fsrnca.__doc__


def test_pairs_may_replace_an_optional_argument():
    assert ml.quantile([1, 2, 3], 0.25, "Method", "inclusive") == 1.5


def test_functions_and_methods_are_the_same_call():
    model = ml.fsrnca(X, y)
    assert ml.loss(model, X, y, "LossFunction", "mad") == model.loss(X, y, LossFunction="mad")
    with pytest.raises(ml.OptionError, match="has the method kfoldLoss; got FeatureSelection"):
        ml.kfoldLoss(model)
    with pytest.raises(ml.OptionError, match="nargout must be an integer from 1 to 3"):
        model.selectFeatures(nargout=4)
    assert ml.test.__test__ is False


def test_a_subclass_can_add_options_to_inherited_methods():
    class Own(TypedDict, total=False):
        Scale: Annotated[int, Option(1, COUNT, "A factor.")]

    class More(TypedDict, total=False):
        Shift: Annotated[int, Option(2, COUNT, "An offset.")]

    class Base:
        @matlab_call()
        def show(self, *pairs, **options: Unpack[Own]):
            return options

    @with_options(More, "show")
    class Derived(Base):
        pass

    assert Base().show() == {"Scale": 1}
    assert Derived().show("sh", 5, Scale=[]) == {"Scale": 1, "Shift": 5}
    assert "An offset." in Derived.show.__doc__ and "Shift" not in Base.show.__doc__
