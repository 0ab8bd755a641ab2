"""Tables as people really have them give the clean result, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

import mlcompat as ml

SOURCE = np.random.default_rng(1)
CLEAN = pd.DataFrame(
    {
        "a": SOURCE.integers(0, 200, 40).astype(float),
        "b": SOURCE.normal(size=40),
        "kind": SOURCE.choice(["p", "q", "r"], 40),
        "flag": SOURCE.random(40) > 0.5,
        "y": SOURCE.normal(size=40),
    }
)
MESSY = {
    "odd names": lambda T: T.set_axis(["prix ($)", "âge total", "a_b", "x~y", "y"], axis=1),
    "padded names": lambda T: T.rename(columns=lambda name: f" {name} "),
    "integer labels": lambda T: T.set_axis([3, 2, 1, 0, "y"], axis=1),
    "nullable": lambda T: T.convert_dtypes(),
    "arrow": lambda T: T.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda T: T.astype(object),
    "uint8": lambda T: T.astype({"a": "uint8"}),
    "category": lambda T: T.astype({"kind": pd.CategoricalDtype(["p", "unused", "q", "r"])}),
    "padded text": lambda T: T.assign(kind=T.kind + np.resize(["", " "], 40)),
    "shuffled index": lambda T: T.set_axis(SOURCE.permutation(40)),
    "repeated index": lambda T: T.set_axis([0] * 40),
}
FITS = [ml.fsrnca, ml.fitrqnet, ml.fitrqlinear, ml.fitrnet]


def predictions(fit, table, *arguments):
    ml.rng(0)
    return fit(table, *(arguments or ["y"]), Standardize=True, IterationLimit=9).predict(table)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("mess", MESSY)
def test_messy_tables_give_the_clean_result(fit, mess):
    assert np.array_equal(predictions(fit, MESSY[mess](CLEAN)), predictions(fit, CLEAN))


@pytest.mark.parametrize("mess", ["nullable", "arrow", "objects"])
def test_every_kind_of_missing_value_is_missing(mess):
    holes = CLEAN.astype({"flag": object})
    holes.loc[1, "a"] = holes.loc[2, "kind"] = holes.loc[3, "y"] = holes.loc[4, "flag"] = None
    table = MESSY[mess](holes)
    assert ml.fsrnca(table, "y").NumObservations == 36
    assert np.array_equal(predictions(ml.fitrnet, table), predictions(ml.fitrnet, holes))


@pytest.mark.parametrize("fit", FITS)
def test_the_calling_forms_agree_and_columns_are_found_by_name(fit):
    expected = predictions(fit, CLEAN)
    assert np.array_equal(predictions(fit, CLEAN, "y ~ a + b+kind + flag"), expected)
    assert np.array_equal(predictions(fit, CLEAN.drop(columns="y"), CLEAN.y), expected)
    model = fit(CLEAN, "y")
    other = CLEAN.iloc[:, ::-1].assign(extra=pd.Timestamp("2020"))
    assert model.loss(other, "y") == model.loss(other) == model.loss(CLEAN, CLEAN.y.to_numpy())
    with pytest.raises(ml.DataError, match="no column 'b'"):
        model.predict(CLEAN.drop(columns="b"))
    with pytest.raises(ml.DataError, match="must be a table"):
        model.predict(np.ones((2, 4)))


@pytest.mark.parametrize(
    ("table", "response", "message"),
    [
        (CLEAN.set_axis(list("aacdy"), axis=1), "y", "duplicate columns named 'a'"),
        (CLEAN.assign(b=[f"{x:.1f}".replace(".", ",") for x in CLEAN.b]), "y", "'b' is text but"),
        (CLEAN.assign(a=["?", *CLEAN.a[1:].astype(str)]), "y", r"'a' is text.*'\?'"),
        (CLEAN.assign(a=["?", *CLEAN.a[1:]]), "y", "Column 'a' must hold only"),
        (CLEAN.assign(a=pd.Timestamp("2020")), "y", "Column 'a' holds datetime"),
        (CLEAN, "Y", "no column 'Y'. Did you mean 'y'"),
        (CLEAN, "y ~ a*b", r"no column 'a\*b'"),
        (CLEAN, "kind", "Y must hold real numbers"),
        (CLEAN.drop(columns="y"), CLEAN.y[::-1], "index in another order"),
        (CLEAN[["a"]], np.ones((40, 40)), "broadcasts to n-by-n"),
        (CLEAN[["a", "b"]].to_numpy().T, CLEAN.y, "transposed"),
    ],
)
def test_trouble_is_named(table, response, message):
    with pytest.raises(ml.DataError, match=message):
        ml.fitrnet(table, response)


def test_dummy_columns():
    ordinal = pd.Categorical(CLEAN.kind, ["r", "p", "q"], ordered=True)
    table = CLEAN.assign(a=CLEAN.a.astype(int).mod(2).astype(str), b=ordinal)
    model = ml.fitrqlinear(table, "y ~ a + b + flag", CategoricalPredictors="a")
    names = ["a == 0", "a == 1", "b > r", "b > p", "flag == 0", "flag == 1"]
    assert model.ExpandedPredictorNames == names
    assert model.CategoricalPredictors.tolist() == [1, 2, 3]
    row = pd.DataFrame({"a": ["1"], "b": ["p"], "flag": [False]})
    assert model.predict(row) == pytest.approx(model.Beta @ [0, 1, 1, -1, 1, 0] + model.Bias)


@pytest.mark.parametrize("fit", FITS)
def test_dtype_memory_order_and_vector_shape_do_not_matter(fit):
    X, y = SOURCE.integers(0, 256, (30, 2)), SOURCE.integers(0, 256, 30)
    expected = predictions(fit, X.astype(float), y)
    for same in (X.astype(np.uint8), X.astype(np.float32), np.asfortranarray(X), X.tolist()):
        assert np.array_equal(predictions(fit, same, y.astype(np.uint8)[None]), expected)
    assert np.array_equal(predictions(fit, X, y[:, None]), expected[:, None])
    x = X[:, 0]
    for same in (x[None], x[:, None]):
        assert np.array_equal(predictions(fit, same, y), predictions(fit, x, y))


@pytest.mark.parametrize("fit", [ml.fsrnca, ml.fitrqnet])
def test_a_blank_column_is_named(fit):
    table = pd.DataFrame({"a": [1, 2, 4], "Unnamed: 1": np.nan, "y": [1, 2, 3]})
    with pytest.raises(ml.DataError, match="'Unnamed: 1' is empty"):
        fit(table, "y")
