import numpy as np
import pytest

import mlcompat as ml


def set_fields(struct):
    return {name: value for name, value in struct.items() if value is not None}


def test_fields_that_other_functions_read_are_kept_and_change_no_search(capsys):
    options = ml.statset("maxiter", np.inf, "TolX", 1e-3, Robust="on", UseParallel="never")
    assert set_fields(options) == {"MaxIter": np.inf, "TolX": 1e-3, "Robust": 1, "UseParallel": 0}
    assert len(options) == 20
    result = ml.sequentialfs(np.sum, [[1, -1], [1, -1]], CV="none", Options=options)
    assert result.tf.tolist() == [False, True] and not capsys.readouterr().out


def test_only_the_set_fields_of_a_second_struct_win():
    old = ml.statset(Display="iter", TolTypeFun="abs", UseParallel="always")
    merged = ml.statset(old, ml.statset(Display="off"), "TolFun", 0.5)
    assert set_fields(merged) == set_fields(old) | {"Display": "off", "TolFun": 0.5}
    assert ml.statset(old, {"display": [], "tolfun": 1}).Display == "iter"
    assert ml.statset(old, "Display", []).Display is None


def test_a_functions_name_gives_its_defaults():
    options = ml.statset("sequentialfs", "Display", "final")
    assert (options.Display, options.TolTypeFun) == ("final", "rel")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("MaxIters", 40), "Did you mean 'MaxIter'"),
        (({}, "MaxIters", 40), "Did you mean 'MaxIter'"),
        (("Dispaly", "iter"), "Did you mean 'Display'"),
        (("MaxIter",), "MaxIter without a value"),
        (("MaxIter", -1), "MaxIter must be"),
        (("Streams", 1), "Streams must be empty"),
        (({}, 3), "new must be a struct"),
    ],
)
def test_a_refusal_names_the_field(arguments, message):
    with pytest.raises(ml.OptionError, match=message):
        ml.statset(*arguments)
