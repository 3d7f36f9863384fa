"""lmStepAIC and glmStepAIC. R's answers come from r_answers/linear_and_bayes.R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from examples import NO_RESAMPLING
from linear_and_bayes import PLAIN, TABLE, cases_of, replayed

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", cases_of("lmStepAIC", "glmStepAIC"))
def test_every_number_and_term_is_rs(name):
    fit, coefficients = replayed(name, 1e-9)
    assert list(fit.final_model.coefficients.index) == list(coefficients)
    assert fit.final_model.coefficients.to_dict() == pytest.approx(coefficients)


@given(st.integers(0, 999), st.sampled_from(["backward", "both"]))
def test_no_removal_would_lower_the_final_aic(seed, direction):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(40, 6)) + random.normal(size=(40, 1))).add_prefix("x")
    y = x @ random.normal(0, 0.3, 6) + random.normal(size=40)

    def aic(names):
        squares = np.linalg.lstsq(np.column_stack([np.ones(40), x[names]]), y)[1][0]
        return 40 * np.log(squares) + 2 * len(names)

    dropped = cx.train(x, y, "lmStepAIC", direction=direction, tr_control=NO_RESAMPLING).final_model.dropped
    kept = [name for name in x if name not in dropped]
    assert all(aic([other for other in kept if other != name]) >= aic(kept) for name in kept)
    assert direction == "backward" or all(aic([*kept, name]) >= aic(kept) for name in dropped)


@pytest.mark.parametrize(("method", "outcome"), [("lmStepAIC", "number"), ("glmStepAIC", "two")])
def test_the_model_names_what_it_dropped_and_offers_no_p_values(method, outcome):
    model = cx.train(PLAIN, TABLE[outcome], method, k=1000, trace=0, tr_control=NO_RESAMPLING).final_model
    assert model.dropped == tuple(PLAIN) and list(model.coefficients.index) == ["(Intercept)"]
    assert "no p values" in str(model) and not hasattr(model, "coefficient_table")


def test_lm_warns_that_forward_selects_nothing():
    with pytest.warns(UserWarning, match="selects nothing"):
        fit = cx.train(PLAIN, TABLE["number"], "lmStepAIC", direction="forward", tr_control=NO_RESAMPLING)
    assert not fit.final_model.dropped


@pytest.mark.parametrize(
    ("method", "rows", "outcome", "message"),
    [("lmStepAIC", 4, "number", "fit these rows perfectly"), ("glmStepAIC", 130, "three", "takes two classes")],
)
def test_bad_input_is_named(method, rows, outcome, message):
    with pytest.raises(cx.InputError, match=message):
        cx.train(PLAIN[:rows], TABLE[outcome][:rows], method, tr_control=NO_RESAMPLING)
