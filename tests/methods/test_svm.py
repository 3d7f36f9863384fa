"""The support vector machines. R's answers come from r_answers/svm_and_neighbours.R."""

import json

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.r.differences import deliberate_differences
from circumflex.solvers import support_vectors
from examples import CV, NO_RESAMPLING
from places import SAVED
from replayed_fits import assert_replays, recorded_fits

TABLE, ANSWERS = recorded_fits("svm")
X = TABLE[["smooth", "wide", "rating", "mood"]]
CHANCES = cx.TrainControl("cv", 3, class_probs=True, summary_function=cx.multi_class_summary)


def fitted(x, y, method="svmRadial", control=NO_RESAMPLING, **settings):
    return cx.train(x, y, method, tr_control=control, **{"seed": 1} | settings)


@pytest.mark.filterwarnings("ignore:.*standardised nothing")
@pytest.mark.parametrize("answer", ANSWERS)
def test_every_number_and_draw_is_rs(answer):
    """kernlab's solver now and then stops a little away from libsvm's. e1071's is libsvm."""
    assert_replays(TABLE, answer, 1e-10 if answer["case"]["method"] == "svmLinear2" else 2e-3)


def test_a_constant_column_is_named_and_stops_all_scaling():
    x = X.assign(level=0.1)
    with pytest.warns(UserWarning, match="standardised nothing.*'level'"):
        fit = fitted(x, TABLE["number"], tune_grid={"sigma": 0.1, "C": 1})
    unscaled = fitted(X, TABLE["number"], tune_grid={"sigma": 0.1, "C": 1}, scaled=False)
    np.testing.assert_allclose(fit.predict(), unscaled.predict())


def test_units_and_offsets_do_no_harm():
    moved = X * [1e-170, 1e90, 1, 1] + [0, 0, 0, 1e9]
    assert fitted(moved, TABLE["three"]).predict().equals(fitted(X, TABLE["three"]).predict())


@pytest.mark.parametrize("method", ["svmLinear", "svmPoly", "svmRadial"])
@pytest.mark.parametrize("cells", [0, 2 * len(X) ** 2])
def test_sharing_kernel_matrices_changes_no_number(method, cells, monkeypatch):
    shared = fitted(X, TABLE["three"], method, CHANCES, tune_length=2)
    monkeypatch.setattr(support_vectors, "_KEPT_CELLS", cells)
    pd.testing.assert_frame_equal(fitted(X, TABLE["three"], method, CHANCES, tune_length=2).results, shared.results)


@pytest.mark.parametrize("order", [[4, 3, 2, 1, 0], [2, 0, 4, 1, 3]])
def test_five_classes_are_coupled_alike_in_any_order(order):
    """Only the inner folds change with the order. kernlab's wrong pairs move probabilities far more."""
    levels = TABLE["five"].cat.categories
    fits = (fitted(X, TABLE["five"].cat.reorder_categories(one), "svmLinear") for one in (levels, levels[order]))
    first, second = (fit.predict_proba(X)[levels] for fit in fits)
    assert np.abs(first - second).to_numpy().mean() < 0.05


def test_probabilities_do_not_flatter_a_machine_that_learned_by_heart():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(200, 5)), random.choice(["a", "b"], 200)
    fit = fitted(x, y, tune_grid={"sigma": 1, "C": 100})
    assert (fit.predict(x) == y).all()
    assert np.abs(fit.predict_proba(random.normal(size=(200, 5)))["a"] - 0.5).mean() < 0.1


@pytest.mark.parametrize("method", ["svmLinear", "svmLinear2"])
def test_the_classes_after_an_absent_one_keep_their_names(method):
    rows = np.flatnonzero(TABLE["three"] != "k1")[::2]
    control = cx.TrainControl(index=[rows], class_probs=True, save_predictions="final")
    fit = fitted(X, TABLE["three"], method, control)
    met = fit.pred[fit.pred["obs"] != "k1"]
    assert (fit.pred["k1"] == 0).all() and (met["pred"] == met["obs"]).mean() > 0.7
    assert deliberate_differences(fit)


@pytest.mark.parametrize("method", ["svmLinear", "svmLinear2"])
def test_a_class_of_one_row_has_probabilities(method):
    shares = fitted(X[:12], ["a"] * 11 + ["b"], method).predict_proba(X)
    assert np.allclose(shares.sum(axis=1), 1) and (shares["a"] > 0.5).mean() > 0.5


def test_a_machine_that_cannot_tell_its_classes_apart_casts_no_vote():
    """The classes a and b have the same rows. So at 0 they tie with one vote each, and the first wins."""
    fit = fitted({"x": [0, 0, 0, 0, 1, 1]}, list("aabbcc"), "svmLinear")
    assert fit.predict({"x": [0, 1]}).tolist() == ["a", "c"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_solver_that_cannot_converge_fails_with_a_remedy(monkeypatch):
    monkeypatch.setattr(support_vectors, "_LEAST_STEPS", 1000)
    monkeypatch.setattr(support_vectors, "_STEPS_PER_ROW", 1)
    with pytest.raises(cx.InputError, match=r"not converged after 1,000 steps\. Lower the cost"):
        fitted(X * 1e4, TABLE["two"], "svmLinear", scaled=False)


@pytest.mark.parametrize(
    ("method", "grid", "simplest"),
    [
        ("svmRadialSigma", {"sigma": [0.1, 0.2], "C": [2, 1]}, {"sigma": 0.2, "C": 1}),
        ("svmPoly", pd.DataFrame({"degree": [2, 1, 1], "scale": [1, 1, 2], "C": [1, 3, 2]}), {"scale": 2, "C": 2}),
    ],
)
def test_a_tie_goes_to_the_simplest(method, grid, simplest):
    control = cx.TrainControl("cv", 2, summary_function=lambda frame: {"tied": 1})
    assert fitted(X, TABLE["two"], method, control, tune_grid=grid).best_tune.items() >= simplest.items()


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (np.arange(110).astype(str).astype(object) + "a", {}, "at most 100 classes"),
        (TABLE["number"], {"prob_model": True}, "needs classes"),
        (TABLE["two"], {"prob_model": False, "control": CHANCES}, "prob_model=False turns off"),
        (TABLE["two"], {"cross": 5, "control": CV}, "cross"),
        (TABLE["two"], {"method": "svmPoly", "tune_grid": {"degree": 90, "scale": 9, "C": 1}}, "too large"),
    ],
)
def test_bad_input_is_named(y, settings, message):
    with pytest.raises(cx.InputError, match=message):
        fitted(X, y, **settings)


@pytest.mark.parametrize("name", ["svm-five", "svm-number"])
def test_a_fit_saved_in_format_1_predicts_as_it_did(name):
    fit = cx.load(SAVED / f"format-1/{name}.fit")
    then = json.loads((SAVED / "format-1/svm-predictions.json").read_text())[name]
    far = X[:10] * np.arange(1, 11)[:, None]
    np.testing.assert_allclose(fit.predict_proba(far) if fit.levels else fit.predict(far), then, rtol=1e-9, atol=1e-15)
    assert "not R's" in str(fit)
