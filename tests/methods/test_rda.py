"""rda. R's answers come from r_answers/linear_and_bayes.R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.r.differences import deliberate_differences
from examples import CV, NO_RESAMPLING
from linear_and_bayes import PLAIN, TABLE, cases_of, replayed

pytestmark = pytest.mark.filterwarnings("error")


def rda(x, y=TABLE["three"], gamma=0.5, pooling=0.5, control=NO_RESAMPLING):
    return cx.train(x, y, "rda", tune_grid={"gamma": gamma, "lambda": pooling}, tr_control=control, seed=1)


@pytest.mark.parametrize("name", cases_of("rda"))
def test_every_number_is_rs(name):
    replayed(name, 1e-10)


def test_the_pooled_covariance_alone_gives_lda():
    lda = cx.train(PLAIN, TABLE["three"], "lda", tr_control=NO_RESAMPLING)
    np.testing.assert_allclose(rda(PLAIN, gamma=0, pooling=1).predict_proba(PLAIN), lda.predict_proba(PLAIN))


@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_a_common_unit_changes_nothing(unit):
    fit = rda(PLAIN * unit)
    np.testing.assert_allclose(fit.predict_proba(PLAIN * unit), rda(PLAIN).predict_proba(PLAIN))
    assert "density out of range" in deliberate_differences(fit)


def test_the_last_of_tied_classes_wins():
    assert rda(pd.DataFrame({"x": [0, 1, 0, 1]}), list("aabb")).predict().tolist() == list("bbbb")


def test_a_singular_candidate_gets_no_score():
    with pytest.warns(UserWarning, match="singular"):
        fit = rda(PLAIN.assign(constant=0.1), gamma=[0, 0.5], control=CV)
    assert fit.results["Accuracy"].isna().tolist() == [True, False]


def test_a_class_of_one_row_is_named():
    with pytest.raises(cx.InputError, match="'b' has one row"):
        rda(PLAIN[:5], list("aaaab"))
