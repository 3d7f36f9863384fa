"""Case weights. tests/r compares weighted fits with caret's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from examples import CV, NO_RESAMPLING, assert_same_numbers, mixed_table

TABLE = mixed_table()


@given(st.lists(st.integers(0, 3), min_size=5, max_size=9).filter(lambda some: sum(map(bool, some)) > 2))
@pytest.mark.parametrize(("formula", "method"), [("score ~ x + g", "lm"), ("kind ~ z", "glm")])
def test_a_whole_weight_counts_as_that_many_rows(formula, method, counts):
    weights = np.resize(counts, len(TABLE))
    weighted = cx.train(formula, TABLE, method, tr_control=NO_RESAMPLING, weights=weights)
    repeated = cx.train(formula, TABLE.loc[TABLE.index.repeat(weights)], method, tr_control=NO_RESAMPLING)
    assert np.allclose(weighted.final_model.coefficients, repeated.final_model.coefficients, atol=1e-5)


def test_a_column_of_weights_is_no_predictor():
    table = TABLE[["score", "x", "z"]]
    by_array = cx.train("score ~ x", table, "lm", tr_control=CV, weights=table["z"].iloc[::-1], seed=1)
    assert_same_numbers(cx.train("score ~ .", table, "lm", tr_control=CV, weights="z", seed=1), by_array)
    assert_same_numbers(cx.train(table[["x", "z"]], table["score"], "lm", tr_control=CV, weights="z", seed=1), by_array)


@pytest.mark.parametrize("sampling", [None, "up", "down"])
def test_a_weight_follows_its_row(sampling):
    control = cx.TrainControl("boot", 2, sampling=sampling, save_predictions=True)
    fit = cx.train("kind ~ z", TABLE, "glm", tr_control=control, weights=TABLE["z"], seed=1)
    assert np.array_equal(fit.final_model.data.weights, fit.final_model.data.x.values[:, 0])
    assert fit.pred["weights"].tolist() == TABLE["z"][fit.pred["rowIndex"]].tolist()


def test_a_users_summary_sees_the_held_out_weights():
    control = cx.TrainControl("cv", 3, summary_function=lambda frame: {"total": frame["weights"].sum()})
    fit = cx.train("score ~ x", TABLE, "lm", tr_control=control, weights="z", seed=1)
    assert fit.resample["total"].sum() == TABLE["z"].sum()


def test_huge_weights_do_not_make_a_logistic_fit_run_away():
    table = cx.workload.simulate(300).assign(high=lambda table: table["mwl"] > 10)
    plain, heavy = (
        cx.train("high ~ . - mwl - band", table, "glm", tr_control=NO_RESAMPLING, weights=np.full(300, weight))
        for weight in (1, 1e6)
    )
    assert np.allclose(heavy.final_model.coefficients, plain.final_model.coefficients, atol=1e-5)


def test_a_row_without_a_weight_is_left_out_only_when_asked():
    weights = TABLE["z"].mask(TABLE.index < 4)
    with pytest.raises(cx.InputError, match="weights is missing in 4 rows"):
        cx.train("score ~ x", TABLE, "lm", weights=weights)
    assert cx.train("score ~ x", TABLE, "lm", tr_control=CV, weights=weights, na_action="omit").omitted == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"weights": pd.Series(1.0, TABLE.index).mask(TABLE.index == 7, -2)}, "holds -2, in the row 7"),
        ({"weights": np.full(90, np.inf)}, "holds inf"),
        ({"weights": np.zeros(90)}, "Every weight is 0"),
        ({"weights": [1, 2]}, "weights has 2"),
        ({"weights": "g"}, "must be numbers"),
        ({"weights": "w"}, "no column 'w'"),
        ({"weights": "z", "method": "lda"}, "would ignore the weights"),
        ({"weights": "z", "tr_control": cx.TrainControl(sampling="smote")}, "no weight"),
    ],
)
def test_bad_weights_get_one_clear_error(arguments, words):
    with pytest.raises(cx.InputError, match=words):
        cx.train("kind ~ x", TABLE, **{"method": "glm"} | arguments)
