"""nb and naive_bayes. R's answers come from r_answers/linear_and_bayes.R."""

import pandas as pd
import pytest
from scipy.stats import norm

import circumflex as cx
from circumflex.r.differences import deliberate_differences
from examples import NO_RESAMPLING
from linear_and_bayes import PLAIN, TABLE, cases_of, replayed

pytestmark = pytest.mark.filterwarnings("error")

COUNTS = {"nb": "fL", "naive_bayes": "laplace"}


def bayes(x, y, method, usekernel=False, count=0):
    grid = {COUNTS[method]: count, "usekernel": usekernel, "adjust": 1}
    return cx.train(pd.DataFrame(x), list(y), method, tune_grid=grid, tr_control=NO_RESAMPLING)


@pytest.mark.parametrize("name", cases_of(*COUNTS))
def test_every_number_is_rs(name):
    replayed(name, 1e-8)


@pytest.mark.parametrize("method", COUNTS)
@pytest.mark.parametrize(("count", "expected"), [(0, 1 / (1 + 0.001)), (1, 0.75)])
def test_levels_are_counted(method, count, expected):
    x = pd.DataFrame({"g": list("uuvv")})
    assert bayes(x, "aabb", method, count=count).predict_proba(x)["a"][0] == pytest.approx(expected)


@pytest.mark.parametrize("method", COUNTS)
def test_a_far_row_goes_to_the_nearer_class(method):
    fit = bayes({"x": [0, 1, 2, 60, 61, 62]}, "aaabbb", method)
    assert fit.predict(pd.DataFrame({"x": [-20, 50, 500]})).tolist() == list("abb")
    assert "normal density that underflows" in deliberate_differences(fit)


@pytest.mark.parametrize("method", COUNTS)
def test_a_row_in_a_void_of_one_class_goes_to_the_other(method):
    fit = bayes({"x": [0, 1, 2, 3, 4, 200, 99, 100, 101, 102]}, "aaaaaabbbb", method, usekernel=True)
    assert fit.predict()[6:].tolist() == list("bbbb")
    assert "kernel density in a void" in deliberate_differences(fit)


def test_many_small_densities_still_give_probabilities():
    x = pd.concat([(PLAIN * 1e30).add_suffix(f"_{copy}") for copy in range(3)], axis=1)
    fit = bayes(x, TABLE["two"], "nb")
    assert fit.predict_proba(x).notna().all(axis=None)
    assert list(deliberate_differences(fit)) == ["product of densities out of range"]


@pytest.mark.parametrize(
    ("grid", "simplest"),
    [
        (None, {"usekernel": False, "fL": 0, "adjust": 1}),
        (
            pd.DataFrame({"fL": [1, 0], "usekernel": [False, True], "adjust": 1}),
            {"fL": 0, "usekernel": True, "adjust": 1},
        ),
        (
            pd.DataFrame({"usekernel": [True, False], "fL": [0, 1], "adjust": 1}),
            {"fL": 1, "usekernel": False, "adjust": 1},
        ),
    ],
)
def test_a_tie_goes_by_the_grids_own_columns(grid, simplest):
    control = cx.TrainControl("cv", 2, summary_function=lambda frame: {"tied": 1})
    assert cx.train(PLAIN, TABLE["two"], "nb", tune_grid=grid, tr_control=control).best_tune == simplest


def test_a_random_search_of_one_tries_only_the_kernel():
    control = cx.TrainControl("cv", 2, search="random")
    assert cx.train(PLAIN, TABLE["two"], "nb", tune_length=1, tr_control=control).results["usekernel"].tolist() == [
        True
    ]


def test_a_dummy_that_a_class_never_had_counts_as_a_level():
    fit = bayes({"flag": [0, 0, 0, 0, 1, 1]}, "aaabbb", "naive_bayes")
    density = norm.pdf(1, 2 / 3, 3**-0.5)
    assert fit.predict_proba(pd.DataFrame({"flag": [1]}))["a"][0] == pytest.approx(0.001 / (0.001 + density))
    assert not deliberate_differences(fit)


def test_only_nb_fails_on_a_column_that_is_constant_within_a_class():
    x = {"flag": [0, 0, 0, 0, 1, 2]}
    assert bayes(x, "aaabbb", "naive_bayes").predict().tolist() == list("aaaabb")
    with pytest.raises(cx.InputError, match="'flag' is constant within a class"):
        bayes(x, "aaabbb", "nb")
