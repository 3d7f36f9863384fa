import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from examples import CV, NO_RESAMPLING, mixed_table, pitfall_table
from recorded_tables import recorded, table_of

TABLE = pitfall_table()
X, Z = TABLE["x"], TABLE["z"]


def fitted(x, y=TABLE["y"], intercept=True):
    grid = {"intercept": [intercept]}
    return cx.train(pd.DataFrame(x), y, method="lm", tr_control=NO_RESAMPLING, tune_grid=grid, seed=1)


@pytest.mark.parametrize("case", recorded("lm_fits"))
def test_the_final_model_equals_rs_lm(case):
    x = table_of(case["data"])
    fit = fitted(x.drop(columns="y"), x["y"], case["intercept"])
    model, table = fit.final_model, fit.final_model.coefficient_table()
    assert list(table.index) == list(model.coefficients.index) == case["terms"]
    assert model.aliased == [term for term in case["terms"] if term not in case["kept"]]
    np.testing.assert_allclose(table.loc[case["kept"]], case["table"], rtol=1e-9)  # the year costs three digits
    np.testing.assert_allclose(fit.predict(x), case["fitted"], rtol=1e-9)
    assert model.size() == (len(case["kept"]), "terms")

    slopes = slice(int(case["intercept"]), None)
    assert model.importance().names == case["kept"][slopes]
    np.testing.assert_allclose(model.importance().values[:, 0], np.abs(case["table"])[slopes, 2], rtol=1e-9)
    overview = model.summary().tables[0].data
    assert (overview[0][3].strip(), overview[2][3].strip()) == (f"{case['r_squared']:.3f}", f"{case['f']:#.4g}")


@pytest.mark.filterwarnings("ignore:omni_normtest")
@pytest.mark.parametrize("copy", [2 * X, X + 1e-9 * Z, 0 * X, 0 * X + 1e9, (X + 0.1) - X, X / 7 + 1e11])
def test_an_aliased_column_is_missing_and_named(copy):
    model = fitted({"x": X, "copy": copy}).final_model
    np.testing.assert_allclose(model.coefficients[1:], [1.028571, np.nan], rtol=1e-6)
    assert model.coefficient_table().loc["copy"].isna().all()
    for text in (str(model), model.summary().as_text()):
        assert "aliased (all zero, or determined by earlier terms): 'copy'" in text


def test_the_rounding_of_an_earlier_offset_column_hides_no_aliasing():
    assert fitted({"shifted": X / 7 + 1e11, "x": X, "z": Z}).final_model.aliased == ["x"]


@given(x_power=st.integers(-200, 98), z_power=st.integers(-200, 98))
def test_units_never_matter(x_power, z_power):
    table = fitted({"x": X * 10.0**x_power, "z": Z * 10.0**z_power}).final_model.coefficient_table()
    assert table.loc["z", "estimate"] * 10.0**z_power == pytest.approx(-0.703501)
    pd.testing.assert_series_equal(
        table["p_value"], fitted({"x": X, "z": Z}).final_model.coefficient_table()["p_value"]
    )


@pytest.mark.parametrize("offset", [2000, 1e5, 1e9, -1e12])
def test_an_offset_changes_only_the_intercept(offset):
    plain, x = fitted({"x": X, "z": Z}), pd.DataFrame({"x": X + offset, "z": Z + offset})
    shifted = fitted(x)
    tables = [fit.final_model.coefficient_table() for fit in (plain, shifted)]
    np.testing.assert_allclose(tables[1][1:], tables[0][1:], rtol=1e-10)
    intercept, *slopes = plain.final_model.coefficients
    assert shifted.final_model.coefficients.iloc[0] == pytest.approx(intercept - offset * sum(slopes))
    np.testing.assert_allclose(shifted.predict(x), plain.predict(TABLE), rtol=1e-10)


def test_more_columns_than_rows_keep_the_first():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 9)), columns=list("abcdefghi"))
    fit = fitted(x)
    assert fit.final_model.aliased == list("fghi")
    np.testing.assert_allclose(fit.predict(x), TABLE["y"])
    assert fit.final_model.coefficient_table()["std_error"].isna().all()
    with pytest.raises(cx.InputError, match="more rows than terms"):
        fit.final_model.summary()


def test_nothing_but_zeros_predicts_zero():
    fit = fitted({"x": 0 * X}, intercept=False)
    assert fit.predict(TABLE).tolist() == [0] * 6
    assert fit.final_model.coefficient_table().isna().all(axis=None)


def test_the_intercept_is_tuned():
    table = mixed_table().eval("score = score + 10")
    fit = cx.train("score ~ x", table, method="lm", tr_control=CV, tune_grid={"intercept": [False, True]}, seed=1)
    assert fit.best_tune == {"intercept": True}
    assert fit.results["RMSE"].iloc[0] > 10


@pytest.mark.parametrize(
    "change", [{"offsets": np.zeros(5)}, {"triangle": np.zeros((2, 2))}, {"intercept": False}, {"data": None}]
)
def test_an_altered_model_is_refused(change):
    model = fitted({"x": X}).final_model
    model.check()
    with pytest.raises(cx.InputError, match="damaged"):
        dataclasses.replace(model, **change).check()
