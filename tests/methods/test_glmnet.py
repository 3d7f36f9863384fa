"""glmnet. R's answers come from r_answers/linear_and_bayes.R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.r.differences import deliberate_differences
from examples import CV, NO_RESAMPLING
from linear_and_bayes import PLAIN, TABLE, cases_of, replayed

pytestmark = pytest.mark.filterwarnings("error")

NOTES = pd.DataFrame({"note": [f"the task was {'hard' if high else 'easy'} today" for high in TABLE["smooth"] > 0]})


def net(x, y, alpha=0.5, penalty=0.01, control=NO_RESAMPLING, **settings):
    return cx.train(
        x, y, "glmnet", tune_grid={"alpha": alpha, "lambda": penalty}, tr_control=control, seed=1, **settings
    )


@pytest.mark.parametrize("name", cases_of("glmnet"))
def test_every_number_is_rs(name):
    fit, coefficients = replayed(name, 1e-7)
    if coefficients:
        np.testing.assert_allclose(np.ravel(fit.final_model.coefficients), np.ravel(coefficients), atol=1e-7)


@given(st.integers(0, 999), st.integers(1, 30), st.floats(0, 1), st.integers(1, 3))
def test_the_paths_end_meets_the_conditions_for_a_minimum(seed, columns, alpha, classes):
    random = np.random.default_rng(seed)
    x = random.normal(size=(18, columns)) + random.normal(size=(18, 1))
    y = np.resize(list("abc")[:classes], 18) if classes > 1 else np.resize([-1.0, 1.0], 18)
    fit = net(x, y, alpha, 0, standardize=False, thresh=1e-12, nlambda=15, lambda_min_ratio=0.05)
    penalty, slopes = fit.final_model.path_end, fit.final_model.slopes
    residuals = pd.get_dummies(y) - fit.predict_proba(x) if classes > 1 else (y - fit.predict(x)).to_frame()
    pull = x.T @ residuals.to_numpy(float)[:, -slopes.shape[1] :] / 18 - penalty * (1 - alpha) * slopes
    assert (np.abs(pull) <= penalty * alpha + 1e-4).all()
    assert np.allclose(pull[slopes != 0], penalty * alpha * np.sign(slopes[slopes != 0]), atol=1e-4)


@pytest.mark.parametrize("outcome", ["number", "two", "three"])
@pytest.mark.parametrize("words", [False, True])
def test_a_weight_counts_as_so_many_rows(outcome, words):
    x, settings = (NOTES, {"pre_process": ["tfidf"]}) if words else (PLAIN, {})
    weighted = net(x, TABLE[outcome], weights=TABLE["weight"], **settings)
    rows = np.repeat(TABLE.index, TABLE["weight"])
    repeated = net(x.loc[rows].reset_index(drop=True), TABLE[outcome][rows].reset_index(drop=True), **settings)
    predict = cx.Fit.predict if outcome == "number" else cx.Fit.predict_proba
    # Repeated rows also change the words' own weights a little.
    np.testing.assert_allclose(predict(weighted, x), predict(repeated, x), atol=0.002 if words else 1e-9)


def test_a_sub_model_scores_as_its_own_fit_would():
    def errors(lambdas):
        return net(PLAIN, TABLE["number"], penalty=lambdas, control=CV).results["RMSE"].tolist()

    assert errors([0.01, 1]) == errors([0.01]) + errors([1])


def test_a_tie_goes_to_the_simplest():
    control = cx.TrainControl("cv", 2, summary_function=lambda frame: {"tied": 1})
    assert net(PLAIN, TABLE["two"], [1, 0.5], [0.01, 0.1], control).best_tune == {"alpha": 0.5, "lambda": 0.1}


def test_the_model_says_when_its_lambda_lies_past_the_path():
    assert "path ended" in str(net(PLAIN, TABLE["number"], 0, 1e-6).final_model)
    assert "path ended" not in str(net(PLAIN, TABLE["number"], 0, 1).final_model)
    with pytest.warns(UserWarning, match="ran out of sweeps"):
        net(PLAIN, TABLE["two"], maxit=20)


def test_where_r_stops_the_model_is_the_mean_and_the_difference_is_named():
    fit = cx.train(PLAIN * 0, TABLE["number"], "glmnet", tr_control=CV, seed=1)
    np.testing.assert_allclose(fit.predict(), TABLE["number"].mean())
    assert "nothing varies" in deliberate_differences(fit)


@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_without_predictors_the_first_of_equal_classes_wins(labels):
    for each in range(5, 30):
        fit = net(PLAIN[: each * len(labels)], list(labels) * each, penalty=10)
        assert set(fit.predict()) == {"a"}
    assert list(deliberate_differences(fit)) == ["tied classes"]


def test_words_are_not_said_to_give_rs_numbers():
    assert "not R's" in str(net(NOTES, TABLE["two"], pre_process=["tfidf"]))
    assert "not R's" not in str(net(PLAIN, TABLE["two"]))


def test_harmless_arguments_change_nothing():
    fit = net(PLAIN, TABLE["two"], family="binomial", type_measure="auc", intercept=True, trace_it=0, verbose=False)
    assert fit.final_model.coefficients.equals(net(PLAIN, TABLE["two"]).final_model.coefficients)


@pytest.mark.parametrize(
    ("x", "settings", "message"),
    [
        (PLAIN, {"family": "binomial"}, "calls for 'multinomial'"),
        (PLAIN, {"intercept": False}, "lacks its other values"),
        (PLAIN, {"penalty_factor": [0, 1, 1, 1]}, "penalty_factor"),
        (PLAIN, {"tune_length": 10_000}, "100,000,000 candidates"),
        (NOTES, {"pre_process": ["tfidf"], "nlambda": 10}, "Leave nlambda out"),
    ],
)
def test_bad_input_is_named(x, settings, message):
    with pytest.raises(cx.InputError, match=message):
        cx.train(x, TABLE["three"], "glmnet", tr_control=CV, **settings)
