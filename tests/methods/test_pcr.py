"""pcr. R's answers come from r_answers/linear_and_bayes.R."""

import numpy as np
import pytest

import circumflex as cx
from circumflex.r.differences import deliberate_differences
from examples import NO_RESAMPLING
from linear_and_bayes import PLAIN, TABLE, cases_of, replayed

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", cases_of("pcr"))
def test_every_number_is_rs(name):
    replayed(name, 1e-10)


@pytest.mark.parametrize("scale", [False, True])
def test_all_the_components_give_least_squares(scale):
    fit = cx.train(PLAIN, TABLE["number"], "pcr", tune_grid={"ncomp": 4}, scale=scale, tr_control=NO_RESAMPLING)
    line = cx.train(PLAIN, TABLE["number"], "lm", tr_control=NO_RESAMPLING)
    np.testing.assert_allclose(fit.final_model.coefficients, line.final_model.coefficients)


def test_components_past_the_rank_are_left_out():
    x = PLAIN.assign(copy=PLAIN["smooth"] / 3, constant=0.1)
    fit = cx.train(x, TABLE["number"], "pcr", tune_grid={"ncomp": 6}, tr_control=NO_RESAMPLING)
    np.testing.assert_allclose(
        fit.predict(), cx.train(PLAIN, TABLE["number"], "lm", tr_control=NO_RESAMPLING).predict()
    )
    assert "4 principal components" in str(fit.final_model)
    assert "more components than the rank" in deliberate_differences(fit)
