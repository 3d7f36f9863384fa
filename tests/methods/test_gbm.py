"""gbm. R's answers come from r_answers/gbm.R."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.r.differences import deliberate_differences
from examples import CV, NO_RESAMPLING
from live_r import mixed_table, skipping_without_r, with_gaps
from places import SAVED
from recorded_tables import main_table, recorded

pytestmark = pytest.mark.filterwarnings("error")

RECORDED = recorded("gbm")
TABLE = main_table(RECORDED)
X, OLD, NEW = TABLE.iloc[:, :6], TABLE[:120], TABLE[120:]
LAST_BITS = {"rtol": 1e-12, "atol": 1e-14}  # another C library may round exp otherwise


def grid(trees=10, depth=2, shrinkage=0.3, least=3):
    return {"n_trees": trees, "interaction_depth": depth, "shrinkage": shrinkage, "n_minobsinnode": least}


def boosted(x, y, tune_grid=None, control=NO_RESAMPLING, **settings):
    return cx.train(x, y, "gbm", tune_grid=tune_grid or grid(), tr_control=control, **{"seed": 1} | settings)


@pytest.mark.parametrize("name", RECORDED["answers"])
def test_every_number_is_rs(name):
    answer, stream = RECORDED["answers"][name], cx.Stream(7)
    case = answer["case"]
    fit = cx.train(
        OLD[case.get("columns", X.columns)],
        OLD[case["outcome"]],
        "gbm",
        weights=OLD["weight"] if case.get("weighted") else None,
        tr_control=cx.TrainControl("cv", 3, search=case.get("search", "grid")),
        bag_fraction=case.get("bag", 0.5),
        verbose=False,
        seed=stream,
        **({"tune_grid": pd.DataFrame(case["grid"])} if "grid" in case else {"tune_length": case.get("length", 3)}),
    )
    theirs = pd.DataFrame(answer["results"]).sort_values(list(fit.best_tune))
    np.testing.assert_allclose(fit.results.sort_values(list(fit.best_tune))[theirs.columns], theirs, rtol=1e-10)
    assert fit.best_tune == answer["best_tune"]
    assert fit.predict(NEW).tolist() == answer["predictions"]
    if fit.levels:
        np.testing.assert_allclose(fit.predict_proba(NEW), answer["probabilities"], **LAST_BITS)
    assert cx.var_imp(fit, scale=False)["Overall"].to_dict() == pytest.approx(answer["importance"], rel=1e-12)
    assert stream.runif(1)[0] == answer["next_uniform"]


def test_live_r_agrees_on_every_kind_of_column():
    table = with_gaps(mixed_table(), "effort", "room", "expert", "pace")
    fit = boosted(table.drop(columns=["mwl", "load"]), table["load"], grid([5, 10], [1, 3]), CV)
    with skipping_without_r():
        assert cx.cross_check(fit).agrees
    assert not deliberate_differences(fit)


@given(st.integers(0, 9999), st.integers(1, 8), st.integers(1, 5), st.sampled_from([0, 1, 8]))
def test_screening_changes_no_tree(seed, depth, least, decimals):
    """A last weight of 1 + 1e-15 turns the screen off, and continuous outcomes leave no ties for it to tip."""
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(60, 7)).round(decimals), random.normal(size=60)
    settings = {"tune_grid": grid(3, depth, 0.3, least), "bag_fraction": 1}
    unscreened = boosted(x, y, weights=np.append(np.ones(59), 1 + 1e-15), **settings)
    np.testing.assert_allclose(boosted(x, y, **settings).predict(), unscreened.predict(), atol=1e-10)


def test_depth_counts_splits_and_a_full_step_gives_each_leaf_its_mean():
    predicted = boosted(X[["smooth", "noise"]], TABLE["number"], grid(1, 3, 1, 5), bag_fraction=1).predict()
    assert predicted.nunique() == 4
    assert np.allclose(TABLE["number"].groupby(predicted).transform("mean"), predicted)


@pytest.mark.parametrize(("gaps", "expected"), [(3, 9), (2, 2)])
def test_gaps_have_their_own_branch_if_there_are_enough_of_them(gaps, expected):
    x, y = pd.DataFrame({"x": [0] * 5 + [1] * 5 + [np.nan] * gaps}), [1.0] * 5 + [3.0] * 5 + [9.0] * gaps
    predicted = boosted(x, y, grid(1, 1, 1, 3), bag_fraction=1).predict()
    assert predicted.tolist() == pytest.approx([1] * 5 + [3] * 5 + [expected] * gaps)


def test_a_gap_branch_without_weight_takes_the_mean_of_the_others():
    x, y = pd.DataFrame({"x": [0] * 5 + [1] * 5 + [np.nan] * 3}), [1.0] * 5 + [3.0] * 5 + [9.0] * 3
    fit = boosted(x, y, grid(1, 1, 1, 3), bag_fraction=1, weights=[1] * 10 + [0] * 3)
    assert fit.predict().iloc[-1] == pytest.approx(2)
    assert list(deliberate_differences(fit)) == ["missing values without weight"]


def test_a_cut_parts_adjacent_doubles():
    x, y = pd.DataFrame({"x": [1.0, np.nextafter(1, 2)] * 10}), [0.0, 4.0] * 10
    fit = boosted(x, y, grid(1, 1, 1), bag_fraction=1)
    assert fit.predict().tolist() == y
    assert list(deliberate_differences(fit)) == ["adjacent values"]


def test_a_long_fit_begins_as_a_short_one_does():
    """So many splits make the fit run in several batches."""
    control = cx.TrainControl("cv", 2, seeds=[[1], [2], [3]])
    short, long = (boosted(X, TABLE["number"], grid(trees, 30, 0.01, 1), control) for trees in (1000, [1000, 2000]))
    assert short.results["RMSE"][0] == long.results["RMSE"][0] != long.results["RMSE"][1]


def test_multinomial_on_two_classes_keeps_them_in_place():
    fit = boosted(X, TABLE["two"], distribution="multinomial")
    assert (fit.predict() == TABLE["two"]).mean() > 0.8
    assert (fit.predict_proba().idxmax(axis=1) == fit.predict()).all()


def test_scores_too_large_for_exp_still_give_probabilities():
    fit = boosted(X, TABLE["three"])
    for shift in (-1000, 1000):
        model = replace(fit.final_model, start=fit.final_model.start + shift)
        assert np.allclose(model.predict(fit.data.x, True).probabilities, fit.predict_proba())


def test_a_fit_that_diverges_fails_alone():
    with pytest.warns(UserWarning, match="3 of 6 fits failed.*without bound"):
        fit = boosted(X, TABLE["three"], grid(100, 5, [0.01, 1], 1), CV)
    assert fit.best_tune["shrinkage"] == 0.01
    assert "WILL NOT RUN: In some resample the scores grew" in fit.to_r()


@pytest.mark.parametrize("only", ["no", "yes"])
def test_a_resample_of_one_class_predicts_it_as_in_r(only):
    control = cx.TrainControl(index=[np.flatnonzero(TABLE["two"] == only)[5:]], class_probs=True, save_predictions=True)
    pred = boosted(X, TABLE["two"], control=control).pred
    assert (pred["pred"] == only).all() and (pred[only] == 1).all()


def test_a_tie_goes_to_the_simplest():
    control = cx.TrainControl("cv", 2, summary_function=lambda frame: {"tied": 1})
    fit = boosted(X, TABLE["two"], grid([4, 2], [2, 1], [0.2, 0.1], [5, 3]), control)
    assert list(fit.best_tune.values()) == [2, 1, 0.1, 3]


@pytest.mark.parametrize(
    ("outcome", "settings", "message"),
    [
        ("number", {"distribution": "bernoulli"}, "make it a category"),
        ("number", {"tune_grid": grid(least=37)}, "Lower n.minobsinnode"),
        ("three", {"tune_grid": grid(300, 5, 1, 1)}, "Lower shrinkage"),
        ("two", {"weights": (TABLE["two"] == "yes") * 1}, "Only one class has any weight"),
    ],
)
def test_bad_input_is_named(outcome, settings, message):
    with pytest.raises(cx.InputError, match=message):
        boosted(X, TABLE[outcome], **settings)


@pytest.mark.parametrize(
    ("field", "value"), [("children", 0), ("children", 99), ("column", 6), ("first_level", 10**6), ("roots", -1)]
)
def test_a_damaged_model_is_refused_before_a_kernel_reads_it(field, value):
    model = boosted(X, TABLE["number"]).final_model
    array = getattr(model.trees, field).copy()
    array[0] = value
    trees = replace(model.trees, **{field: array})
    with pytest.raises(cx.InputError, match="damaged"):
        trees.check()
        replace(model, trees=trees).check()


@pytest.mark.parametrize("outcome", ["number", "two", "three"])
def test_a_fit_of_format_1_predicts_as_it_did_and_claims_nothing(outcome, tmp_path):
    expected = json.loads((SAVED / "format-1" / "gbm-predictions.json").read_text())[outcome]
    cx.load(SAVED / "format-1" / f"gbm-{outcome}.fit").save(tmp_path / "again")
    fit = cx.load(tmp_path / "again")
    assert fit.predict(X).tolist() == expected["predictions"]
    if fit.levels:
        np.testing.assert_allclose(fit.predict_proba(X), expected["probabilities"], rtol=0, atol=1e-15)
    assert cx.var_imp(fit)["Overall"].to_dict() == expected["importance"]
    assert str(fit.final_model).startswith(expected["printed"])
    assert "not R's" in str(fit) and "NOT THE SAME NUMBERS" in fit.to_r()
