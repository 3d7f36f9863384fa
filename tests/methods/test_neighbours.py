"""knn and kknn, and the draws of knn, lda and qda. R's answers come from r_answers/svm_and_neighbours.R."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import circumflex as cx
from examples import NO_RESAMPLING
from replayed_fits import assert_replays, recorded_fits

pytestmark = pytest.mark.filterwarnings("error")

TABLE, ANSWERS = recorded_fits("neighbours")
X = TABLE[["smooth", "wide", "rating", "mood"]]


def fitted(x, y, method, **tuning):
    return cx.train(x, y, method, tr_control=NO_RESAMPLING, tune_grid=tuning or None)


@pytest.mark.parametrize("answer", ANSWERS)
def test_every_number_and_draw_is_rs(answer):
    assert_replays(TABLE, answer, 1e-10)


@given(st.integers(0, 9999), st.sampled_from([0, 1e-6, 1]), st.integers(2, 6))
def test_sharing_the_neighbours_changes_no_prediction(seed, jitter, distinct):
    """A small jitter makes near ties, which overflow the room that R has for them."""
    random = np.random.default_rng(seed)
    x, y = random.integers(distinct, size=(130, 2)) + jitter * random.normal(size=(130, 2)), random.normal(size=130)
    control = cx.TrainControl(index=[np.arange(110)], save_predictions="all")
    held_out = cx.train(x, y, "knn", tr_control=control, tune_grid={"k": [1, 3, 12]}, seed=1).pred
    for k, rows in held_out.groupby("k"):
        alone = fitted(x[:110], y[:110], "knn", k=k).predict(x[rows["rowIndex"]])
        assert rows["pred"].tolist() == alone.tolist()


def test_qda_follows_bayes_rule_in_any_units():
    groups = [rows for _, rows in X.groupby(TABLE["three"])]
    scores = np.column_stack([len(rows) * multivariate_normal(rows.mean(), rows.cov()).pdf(X) for rows in groups])
    fit = fitted(X * [1e-90, 1e90, 1, 1], TABLE["three"], "qda")
    np.testing.assert_allclose(fit.predict_proba(), scores / scores.sum(axis=1, keepdims=True), rtol=1e-9)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (X[:8], "more rows in each class than the 4 columns"),
        (X.assign(level=0.1), "cannot use 'level'"),
        (X.assign(total=X["smooth"] + X["wide"]), "cannot use 'total'"),
    ],
)
def test_qda_names_what_it_cannot_fit(x, message):
    with pytest.raises(cx.InputError, match=message):
        fitted(x, TABLE["two"][: len(x)], "qda")


def test_kknn_chooses_its_own_k_and_says_so():
    fit = fitted(X, TABLE["number"], "kknn", kmax=500, distance=2, kernel="triangular")
    assert 1 < fit.final_model.k < 30 and f"Weighted {fit.final_model.k}-nearest" in str(fit.final_model)
    with pytest.raises(cx.InputError, match="damaged"):
        replace(fit.final_model, k=len(X)).check()


def test_kknn_counts_a_factor_as_one_predictor():
    flag = TABLE["mood"] > 1
    as_number, as_factor = (X[["smooth"]].assign(flag=one) for one in (flag * 1.0, flag.astype(str)))
    pd.testing.assert_series_equal(*(fitted(x, TABLE["number"], "kknn").predict() for x in (as_number, as_factor)))


def test_kknn_names_a_distance_that_overflows():
    with pytest.raises(cx.InputError, match="makes the distances overflow"):
        fitted(X, TABLE["two"], "kknn", kmax=5, distance=1e-4, kernel="cos")
