"""A search goes on past a model whose covariance is singular."""

import numpy as np
import pytest

import mlcompat as ml
from tests.helpers import assert_readable

QUIET = {"plotOpt": 0, "Verbose": 0}
each_search = pytest.mark.parametrize(
    "search", [ml.inputSelectSequential, ml.inputSelectExhaustive]
)
each_classifier = pytest.mark.parametrize("classifier", ["qc", "nbc", "gmmc"])


def petals(*first_rows):
    iris = ml.prData("iris", nargout=2)[0]
    return {"input": np.vstack([*first_rows, iris.input[2:]]), "output": iris.output}


CONSTANT = np.ones(75)


def with_one_warning(search, *arguments, **options):
    with pytest.warns(UserWarning, match="singular covariance") as caught:
        result = search(*arguments, **options)
    (warning,) = caught
    return result, str(warning.message)


@each_search
@each_classifier
def test_the_other_models_keep_their_rates(search, classifier):
    result, message = with_one_warning(search, petals(CONSTANT), 3, classifier, **QUIET)
    sound = search(petals(), 2, classifier, **QUIET)
    is_singular = np.array([1 in subset for subset in result.allSelectedInput])
    assert np.array_equal(result.Table.RecogRate.isna(), is_singular)
    assert np.array_equal(result.allRecogRate[~is_singular], sound.allRecogRate)
    assert np.array_equal(result.bestSelectedInput, sound.bestSelectedInput + 1)
    assert result.bestRecogRate == sound.bestRecogRate
    assert f"{is_singular.sum()} of {len(is_singular)} models" in message
    assert "'1' is constant" in message


@each_search
@each_classifier
def test_with_no_rate_at_all_the_cause_is_an_error(search, classifier):
    DS = petals() | {"input": [CONSTANT, 2 * CONSTANT]}
    with pytest.raises(ml.DataError, match=r"No model .* has a rate.*covariance.* singular"):
        search(DS, 2, classifier, **QUIET)


@each_classifier
@pytest.mark.parametrize("call", [ml.perfLoo, lambda DS, name: ml.classifierTrain(name, DS)])
def test_a_single_model_still_raises(classifier, call):
    with pytest.raises(ml.DataError, match=r"covariance.* singular"):
        call(petals(CONSTANT), classifier)


def test_a_covariance_that_one_sample_keeps_regular():
    lone = np.isin(np.arange(75), [0, 30, 60])
    result, _ = with_one_warning(ml.inputSelectSequential, petals(lone), 1, "qc", **QUIET)
    assert np.isnan(result.allRecogRate).tolist() == [True, False, False]


def test_console_plots_and_files(capsys, tmp_path):
    DS = petals(CONSTANT, CONSTANT)
    result, _ = with_one_warning(ml.inputSelectSequential, DS, 4, "qc")
    text = capsys.readouterr().out
    assert "Model 1/10: selected={1} => no rate (singular covariance)" in text
    assert text.count("no rate") == 7 and text.count("Currently selected") == 2

    rates, subsets = 100 * result.allRecogRate, result.allSelectedInput
    ax = ml.inputSelectPlot(rates, subsets, list("abcd"), "search")
    assert ax.get_ylim() == (0, 100 * result.bestRecogRate)
    assert [label.get_alpha() is not None for label in ax.texts] == np.isnan(rates).tolist()
    assert_readable(result.plot(ax))
    with pytest.raises(ml.OptionError, match="not all may be NaN"):
        ml.inputSelectPlot([np.nan], [[1]], ["a"], "search")

    ml.save(tmp_path / "search.mat", result=result)
    loaded = ml.load(tmp_path / "search.mat")["result"]
    np.testing.assert_array_equal(loaded.allRecogRate, result.allRecogRate)
    assert loaded.names == result.names


@pytest.mark.parametrize(("classifier", "singular"), [("qc", {1, 2}), ("nbc", {2})])
def test_ionosphere(table, classifier, singular):
    data = table("ionosphere", header=None)
    DS = ml.designSet(data.iloc[:, :34].to_numpy(), data[34])
    result, _ = with_one_warning(ml.inputSelectSequential, DS, None, classifier, **QUIET)
    expected = [not singular.isdisjoint(subset) for subset in result.allSelectedInput]
    assert np.isnan(result.allRecogRate).tolist() == expected
    assert_readable(result.plot())
