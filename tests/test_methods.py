"""Methods called as functions."""

import subprocess
import sys

import numpy as np
import pytest

import mlcompat as ml
from tests.helpers import ROOT

NAMES = [name for name in ml.__all__ if ".methods." in getattr(ml, name).__module__]


@pytest.mark.parametrize("name", NAMES)
def test_an_object_without_the_method_is_named(name):
    function = getattr(ml, name)
    others = [None] * (function.__code__.co_argcount - 1)
    with pytest.raises(ml.OptionError, match=f"has the method {name}; got KNNTemplate"):
        function(ml.templateKNN(), *others)


def test_a_forgotten_nargout_is_noticed():
    model = ml.fitcknn([[0], [1]], [1, 2])
    with pytest.warns(UserWarning, match="predict returns only its first output"):
        _label, _score = ml.predict(model, [[0], [1]])
    _, score = ml.predict(model, [[0], [1]], nargout=2)
    np.testing.assert_array_equal(score, np.eye(2))


def test_crossval_goes_by_its_own_name_in_errors():
    with pytest.raises(ml.OptionError, match=r"^crossval has no option 'Foo'"):
        ml.crossval("mse", [1, 2], [1, 2], Foo=1)


def test_they_import_no_learner():
    script = f"import sys, mlcompat as ml; [getattr(ml, n) for n in {NAMES}]; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert "mlcompat.methods.folds" in modules and "mlcompat.learners" not in modules
