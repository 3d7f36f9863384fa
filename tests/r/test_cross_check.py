import importlib.util
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.under_sampling import RandomUnderSampler
from sklearn.linear_model import Ridge

import circumflex as cx
from circumflex.common.errors import SetupError
from circumflex.r.check.cross_check import CrossCheck, predicted_rows
from circumflex.r.check.rerun import rerun
from live_r import control, hostile_table, live_session, mixed_table, skipping_without_r, with_gaps

TABLE = mixed_table()
X = TABLE.drop(columns=["mwl", "load"])
NUMBERS = X[["mental", "effort", "temporal", "noise"]]
SMALL_C50 = {"trials": [1, 3], "model": ["tree", "rules"], "winnow": [False]}
ALL_STAGES = ["resamples", "results", "best tune", "predictions", "probabilities"]


@pytest.fixture(scope="module")
def session():
    with live_session() as session:
        yield session


@pytest.fixture(scope="module")
def check(session):
    def check(fit, newdata=None):
        x = predicted_rows(fit, newdata)
        with skipping_without_r():
            return CrossCheck.of(fit, x, rerun(fit, x, session))

    return check


@pytest.fixture(scope="module")
def tree():
    return cx.train(X, TABLE["load"], method="rpart", tr_control=control(), seed=1)


@pytest.fixture(scope="module")
def answer(tree, session):
    return rerun(tree, tree.data.x, session)


def test_a_fit_agrees_at_every_stage(tree, monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))  # a stale setting must not matter
    with skipping_without_r():
        found = cx.cross_check(tree, with_gaps(X, "mental", "effort", "room"))
    assert found.agrees is True
    assert found.compared == ALL_STAGES
    assert list(found.table.columns) == ["stage", "quantity", "circumflex", "caret", "agrees", "note"]
    assert "first of 180" in found.table["note"].tolist()
    assert str(found).startswith("The fit agrees with caret")


def test_a_fit_from_another_seed_does_not_agree(tree, check):
    found = check(replace(tree, start=cx.Stream(2).state))
    assert found.agrees is False
    assert "first in the resamples" in found.verdict


def test_a_score_altered_in_its_sixth_digit_does_not_agree(tree, answer):
    results = tree.results
    results.loc[1, "Accuracy"] += 1e-6
    found = CrossCheck.of(replace(tree, tuning=replace(tree.tuning, results=results)), tree.data.x, answer)
    assert (found.agrees, found.differing) == (False, ["results"])
    assert "1 of 3 differ, first at cp = " in str(found)


def test_another_choice_or_model_does_not_agree(tree, answer):
    chosen = replace(tree, tuning=replace(tree.tuning, best={"cp": 0.5}))
    assert CrossCheck.of(chosen, tree.data.x, answer).differing == ["best tune"]
    stump = replace(tree, pipeline=replace(tree.pipeline, model=tree.final_model.prune(1)))
    assert CrossCheck.of(stump, tree.data.x, answer).differing == ["predictions", "probabilities"]


def test_an_outcome_in_tiny_units_cannot_hide_a_difference(check):
    fit, other = (
        cx.train(X, TABLE["mwl"] * unit, method="lm", tr_control=control(), seed=1) for unit in (1e-12, 2e-12)
    )
    assert check(fit).agrees
    assert check(replace(fit, pipeline=other.pipeline)).differing == ["predictions"]


def test_nesting_signs_and_conversions_in_a_formula_agree(check):
    formula = "as.numeric(load) ~ room/mental + effort + -effort + as.numeric(pace) + scale(noise, 1, 1)"
    found = check(cx.train(formula, TABLE, "lm", tr_control=control(), seed=1))
    assert found.agrees, found


def test_doubles_reach_r_bit_for_bit(session):
    values = np.array([0.1 + 0.2, 5e-324, 1.7976931348623157e308, -0.0, 1 / 3])
    assert session.ask("values", {"values": values}).tobytes() == values.tobytes()


@pytest.mark.parametrize(("method", "grid"), [("rpart", None), ("C5.0", SMALL_C50)])
def test_hostile_names_and_labels_cause_no_false_disagreement(check, method, grid):
    table = hostile_table()
    settings = control(sampling="up", class_probs=True, save_predictions="all")
    found = check(cx.train(table.iloc[:, :-1], table.iloc[:, -1], method, tr_control=settings, tune_grid=grid, seed=1))
    assert found.agrees, found
    assert "held-out predictions" in found.compared


def test_labels_stay_text_in_html(check):
    labels = TABLE["load"].cat.rename_categories(["<script>1", "<script>2", "<script>3"])
    page = check(cx.train(X, labels, method="rpart", tr_control=control(), seed=1))._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_gaps_ordered_factors_and_columns_that_c50_refuses_in_r(check):
    x = with_gaps(X, "mental", "pace", "room", "expert").assign(site="one")
    y = TABLE["load"].cat.as_ordered()
    assert check(cx.train(x, y, method="C5.0", tr_control=control(), tune_grid=SMALL_C50, seed=1)).agrees


@pytest.mark.parametrize("sampling", ["smote", "smote_hybrid", RandomUnderSampler()])
def test_r_is_given_the_rows_of_a_sampler_that_it_lacks(check, sampling):
    table = with_gaps(TABLE, "mental", "room")
    inputs = ("load ~ . - mwl - pace", table) if sampling == "smote" else (table[X.columns], table["load"])
    found = check(cx.train(*inputs, method="rpart", tr_control=control(sampling=sampling), seed=1))
    assert found.agrees, found
    assert "given each fit's rows" in found.notes[0]


def test_smote_leaves_rs_stream_where_knn_breaks_its_ties(check):
    fit = cx.train(X, TABLE["load"], "knn", tr_control=control(sampling="smote"), tune_grid={"k": [2, 4]}, seed=1)
    assert check(fit).agrees


def test_grouped_splits_are_given_to_r_and_not_reported_as_agreeing(check):
    found = check(cx.train(X, TABLE["load"], "rpart", tr_control=control(), groups=np.arange(90) // 5, seed=1))
    assert found.agrees
    assert found.compared == ALL_STAGES[1:]
    assert found.table.query("stage == 'resamples'")["agrees"].isna().all()
    assert found.verdict.endswith("Not compared: resamples.")


def test_a_users_summary_leaves_the_predictions_to_compare(check):
    def worst(frame):
        return {"worst": (frame["obs"] - frame["pred"]).abs().max()}

    settings = control(summary_function=worst, save_predictions="all")
    found = check(cx.train(X, TABLE["mwl"], method="rpart", tr_control=settings, seed=1))
    assert found.agrees, found
    assert found.compared == ["resamples", "held-out predictions", "predictions"]


def test_a_model_that_is_not_rs_is_never_said_to_agree(check):
    found = check(cx.train(NUMBERS, TABLE["mwl"], method=Ridge(), tr_control=control(), seed=1))
    assert found.agrees is None
    assert found.compared == ["resamples"]
    assert "could not be compared" in found.verdict


@pytest.mark.parametrize(
    ("method", "outcome", "options"),
    [
        ("glm", TABLE["mwl"] > 10, {"family": "binomial"}),
        ("lda", TABLE["load"], {}),
        ("knn", TABLE["load"], {"tune_grid": {"k": [4]}}),
        ("pls", TABLE["mwl"], {}),
    ],
)
def test_the_further_exact_methods_agree(check, method, outcome, options):
    found = check(cx.train(X, outcome, method=method, tr_control=control(), seed=1, **options))
    assert found.agrees, found


def test_a_deliberate_difference_is_named(check):
    x = NUMBERS.assign(site=pd.Categorical(["rare", *["a", "b"] * 44, "a"]))
    found = check(cx.train(x, TABLE["mwl"], method="lm", tr_control=control(), seed=1))
    assert found.differing == ["results"]
    assert "1 of caret's fits failed" in found.notes[0]
    assert "deliberate difference" in found.notes[1]


def test_carets_fault_in_leaving_out_whole_groups_is_named(check):
    fit = cx.train(
        NUMBERS, TABLE["mwl"], "rpart", tr_control=control(method="LOOCV"), groups=np.arange(90) // 30, seed=1
    )
    found = check(fit)
    assert found.differing[0] == "held-out predictions"
    assert "caret mixes up" in found.notes[0]


def test_an_error_in_caret_is_no_agreement(tree, check):
    found = check(replace(tree, record=replace(tree.record, pre_process=("no such step",))))
    assert found.agrees is False
    assert found.notes[0].startswith("caret stopped")


def test_a_missing_package_is_named(session):
    with pytest.raises(SetupError, match=r'install.packages\("NoSuchPackage"\).*r-nosuchpackage'):
        session.require(["caret", "NoSuchPackage"])


def test_without_r_and_rpy2_one_error_says_what_to_install(tree, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"Rscript on PATH.*r-caret.*circumflex\[r\]"):
        cx.cross_check(tree)


def test_an_r_that_dies_gives_one_error():
    with live_session() as session, pytest.raises(SetupError, match="R stopped under rpy2"):
        session.ask("quit()")


def test_new_rows_that_the_model_cannot_predict_are_refused():
    fit = cx.train(NUMBERS, TABLE["mwl"], method="knn", tr_control=control(), seed=1)
    with pytest.raises(cx.InputError, match="9 rows of newdata"):
        cx.cross_check(fit, with_gaps(NUMBERS, "mental"))


def test_only_a_fit_can_be_checked(tree):
    with pytest.raises(cx.InputError, match="what train"):
        cx.cross_check(tree.final_model)


@pytest.mark.parametrize("settings", [{}, {"class_probs": True}, {"method": "oob"}])
def test_ranger_agrees_and_has_probabilities_only_where_r_does(check, settings):
    found = check(cx.train(X, TABLE["load"], "ranger", num_trees=4, tr_control=control(**settings), seed=1))
    assert found.agrees is True
    assert "predictions" in found.compared
    assert ("probabilities" in found.compared) == ("class_probs" in settings)


WEIGHTS = np.resize([1, 2.5, 0, 0.5, 4], len(TABLE))


@pytest.mark.parametrize(
    ("formula", "method", "settings", "weights"),
    [
        ("mwl ~ mental + room", "lm", {"save_predictions": True}, WEIGHTS),
        ("expert ~ mental + effort", "glm", {"method": "none", "number": None}, WEIGHTS),
        ("load ~ mental + effort", "rpart", {"method": "boot632", "save_predictions": True}, None),
        ("mwl ~ mental + effort", "pls", {"method": "boot632"}, None),
        ("mwl ~ mental + effort", "knn", {"method": "timeslice", "initial_window": 60, "horizon": 9, "skip": 9}, None),
        ("mwl ~ effort", "lm", {"method": "timeslice", "initial_window": 87, "fixed_window": False}, None),
    ],
)
def test_weights_and_further_schemes_agree(check, formula, method, settings, weights):
    found = check(cx.train(formula, TABLE, method, tr_control=control(**settings), weights=weights, seed=1))
    assert found.agrees, found


def test_a_stream_that_has_left_r_gives_no_scripts_numbers(check):
    stream = cx.Stream(1)
    cx.train(NUMBERS, TABLE["load"], "lda", tr_control=control(sampling="smote"), seed=stream)
    found = check(cx.train(NUMBERS, TABLE["mwl"], "lm", tr_control=control(), seed=stream))
    assert found.agrees is None and not found.differing
    assert "not a script's numbers" in found.verdict and "SMOTE" in found.verdict
