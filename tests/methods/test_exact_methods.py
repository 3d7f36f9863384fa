"""glm, lda, knn and pls, with random search and each fit's importance, against R."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from examples import CV, NO_RESAMPLING
from recorded_tables import recorded, table_of

R = recorded("steps_and_methods")
TABLE = table_of(R["table"])
METHODS = ["glm", "lda", "knn", "pls"]


def fitted(x, y, method, **tuning):
    return cx.train(x, y, method, tr_control=NO_RESAMPLING, tune_grid=tuning or None)


@pytest.mark.filterwarnings("ignore:The fit did not converge")
@pytest.mark.parametrize("case", R["fits"], ids=lambda case: f"{case['method']}-{case['outcome']}")
def test_fits_equal_r(case):
    control, stream = cx.TrainControl(**{"method": "cv", "number": 3, **dict(case["control"])}), cx.Stream(7)
    formula = f"{case['outcome']} ~ {' + '.join(case['columns'])}"
    fit = cx.train(formula, TABLE, case["method"], tr_control=control, pre_process=case["steps"], seed=stream)
    pd.testing.assert_frame_equal(fit.results, pd.DataFrame(case["results"]), check_dtype=False, rtol=1e-8, atol=1e-12)
    np.testing.assert_allclose(stream.runif(1), case["next_uniform"])
    predict = fit.predict_proba if fit.levels else fit.predict
    np.testing.assert_allclose(predict(TABLE[:8]), case["predictions"], rtol=1e-7, atol=1e-12)

    # Separable classes leave the estimates near infinity, where their last digits are rounding.
    tolerance = 1e-4 if case["outcome"] == "apart" else 1e-7
    importance, theirs = cx.var_imp(fit, scale=False), case["importance"]
    assert list(importance) == theirs["columns"]
    assert sorted(importance.index) == sorted(theirs["names"])
    np.testing.assert_allclose(importance.loc[theirs["names"]], theirs["values"], rtol=tolerance)
    if case["table"]:
        np.testing.assert_allclose(fit.final_model.coefficient_table(), case["table"], rtol=tolerance)


@pytest.mark.parametrize("method", METHODS)
def test_fits_survive_saving_and_describe_themselves(method, tmp_path):
    fit = cx.train(TABLE[["skewed", "twin", "site"]], TABLE["two"], method, tr_control=CV, seed=1)
    fit.save(tmp_path / "fit")
    for copy in (cx.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert copy.predict_proba(TABLE.iloc[:, ::-1]).equals(fit.predict_proba(TABLE))
        assert ("nearest neighbor" if method == "knn" else "siteb") in str(copy.final_model)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("absent", [0, 1])
def test_a_class_absent_from_the_training_rows_does_not_lose_the_resample(method, absent):
    for outcome in ["two"] if method == "glm" else ["two", "three"]:
        level = TABLE[outcome].cat.categories[absent]
        rows = np.flatnonzero(TABLE[outcome] != level)[3:]
        control = cx.TrainControl(index=[rows], class_probs=True, save_predictions=True)
        fit = cx.train(f"{outcome} ~ skewed + twin", TABLE, method, tr_control=control, tune_length=1)
        assert fit.failures.empty
        assert level not in set(fit.pred["pred"])
        np.testing.assert_allclose(fit.pred[list(fit.levels)].sum(axis=1), 1)


def test_logistic_regression_is_not_penalised_and_names_aliased_terms():
    model = fitted({"x": range(1, 7), "twice": range(2, 14, 2)}, list("aababb"), "glm").final_model
    assert model.coefficients["x"] == pytest.approx(1.214028, abs=1e-6)
    assert model.aliased == ["twice"]
    assert "y = 'b'" in str(model)
    assert "Binomial" in str(model.summary())


def test_a_binomial_family_on_numbers_predicts_probabilities():
    x, y = {"x": range(1, 7)}, [0, 0, 1, 0, 1, 1]
    fit = cx.train(x, y, "glm", family="binomial", tr_control=NO_RESAMPLING)
    np.testing.assert_allclose(fit.predict(), fitted(x, list("aababb"), "glm").predict_proba()["b"])


def test_separable_classes_get_a_warning():
    with pytest.warns(UserWarning, match="separate the classes"):
        assert "unreliable" in str(fitted({"x": range(6)}, list("aaabbb"), "glm").final_model)


@pytest.mark.parametrize(
    ("formula", "method", "options", "message"),
    [
        ("three ~ twin", "glm", {}, "takes two classes"),
        ("two ~ twin", "glm", {"family": "gaussian"}, "holds classes"),
        ("score ~ twin", "glm", {"family": "binomial"}, "numbers from 0 to 1"),
        ("score ~ twin", "glm", {"family": "poisson"}, "'binomial', 'gaussian'"),
        ("two ~ twin + I(0 * twin)", "lda", {}, "hardly varies within the classes"),
        ("score ~ twin", "lda", {}, "needs classes"),
    ],
)
def test_what_a_method_cannot_do_is_named(formula, method, options, message):
    with pytest.raises(cx.InputError, match=message):
        cx.train(formula, TABLE, method, tr_control=NO_RESAMPLING, **options)


def test_lda_on_classes_with_equal_means_gives_the_priors():
    fit = fitted({"x": [-1, 1, -1, 1, -2, 2]}, list("aabbbb"), "lda")
    np.testing.assert_allclose(fit.predict_proba({"x": [3]}), [[1 / 3, 2 / 3]])


@given(st.permutations([(-1, "a"), (1, "b"), (1, "b"), (5, "a")]))
def test_knn_counts_every_tied_neighbour_in_any_row_order(rows):
    x, y = zip(*rows, strict=True)
    assert fitted({"x": x}, y, "knn", k=1).predict_proba({"x": [0]})["b"].item() == pytest.approx(2 / 3)


def test_knn_has_room_for_only_so_many_near_ties():
    fit = fitted({"x": [1 + 1e-6 * step for step in range(6)]}, [1, 2, 3, 4, 5, 6], "knn", k=2)
    assert fit.predict({"x": [0]}).item() == 2


def test_knn_predicts_the_first_of_tied_classes_and_caps_k():
    assert fitted({"x": [1, 2]}, ["b", "a"], "knn", k=9).predict().tolist() == ["a", "a"]
    assert fitted(TABLE[["skewed"]], TABLE["score"], "knn", k=99).predict().nunique() == 1


def test_knn_never_holds_all_distances():
    x = np.random.default_rng(0).normal(size=(6000, 2))
    fit = fitted(x, x[:, 0], "knn")
    fit.predict(x[:1])
    tracemalloc.start()
    fit.predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 10


def test_a_damaged_knn_model_is_refused():
    with pytest.raises(cx.InputError, match="damaged"):
        replace(fitted({"x": [1, 2]}, ["b", "a"], "knn").final_model, k=3).check()


@given(st.sampled_from([1e-12, 1, 1e12]), st.integers(3, 9))
def test_pls_with_every_component_is_least_squares_in_any_units(unit, ncomp):
    x = TABLE[["skewed", "signed", "twin"]].assign(total=TABLE["skewed"] + TABLE["signed"], same=0.1) * unit
    expected = fitted(x, TABLE["score"], "lm").predict()
    np.testing.assert_allclose(fitted(x, TABLE["score"], "pls", ncomp=ncomp).predict(), expected, atol=1e-8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("y", [[1, 2, 4, 8, 3, 1, 0, 5], [0, 0, 0, 0, 1, 1, 1, 1], [0, 1, 1, 0, 0, 1, 1, 0]])
def test_pls_stops_when_a_balanced_design_leaves_nothing_to_explain(y):
    x = pd.MultiIndex.from_product([[-1, 1]] * 3).to_frame(index=False)
    np.testing.assert_allclose(fitted(x, y, "pls", ncomp=3).predict(), fitted(x, y, "lm").predict(), atol=1e-10)
