"""Ordinal regression. R's answers come from r_answers/ordinal.R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from examples import NO_RESAMPLING
from recorded_tables import recorded

R = recorded("ordinal")
PLAIN = pd.DataFrame(recorded("networks")["table"])
TABLE = PLAIN.assign(three=pd.Categorical(PLAIN["three"], ordered=True))
LOGISTIC = {"tr_control": NO_RESAMPLING, "tune_grid": {"method": "logistic"}}


@pytest.mark.parametrize("link", ["logistic", "probit", "loglog", "cloglog", "cauchit"])
def test_each_link_comes_as_near_r_as_rs_optimiser_allows(link):
    settings = LOGISTIC | {"tune_grid": {"method": link}, "weights": 2 * TABLE["w"]}
    fit = cx.train("three ~ a + b + room", TABLE, "polr", **settings)
    assert np.allclose(fit.predict_proba(), R[link]["probabilities"], atol=2e-3)
    assert np.allclose(fit.final_model.importance().values[:, 0], R[link]["importance"], rtol=5e-3)


def test_random_search_equals_carets():
    fit = cx.train("three ~ a + b", TABLE, "polr", tr_control=cx.TrainControl("cv", 2, search="random"), seed=1)
    theirs = pd.DataFrame(R["searched"]).sort_values("method")
    assert fit.results["method"].tolist() == theirs["method"].tolist()
    assert np.allclose(fit.results["Kappa"], theirs["Kappa"])


def test_two_classes_give_logistic_regression_and_an_aliased_column_is_named():
    ours = cx.train("two ~ a + I(2 * a) + b", TABLE, "polr", **LOGISTIC).final_model
    logistic = cx.train("two ~ a + I(2 * a) + b", TABLE, "glm", tr_control=NO_RESAMPLING).final_model.coefficients
    assert np.allclose([-ours.thresholds["no|yes"], *ours.coefficients], logistic, atol=1e-5, equal_nan=True)
    assert "aliased" in str(ours)


def test_classes_in_a_merely_alphabetical_order_are_refused():
    with pytest.raises(cx.InputError, match="ordered=True"):
        cx.train("three ~ a", PLAIN, "polr")
