"""C5.0 in train() and as an estimator."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

import circumflex as cx
from c50_tables import simulated_case
from examples import CV, NO_RESAMPLING, mixed_table

MODELS = ["tree", "rules"]


def fitted(x, y, model, trials=1):
    grid = {"trials": trials, "model": model, "winnow": False}
    return cx.train(x, y, method="C5.0", tune_grid=grid, tr_control=NO_RESAMPLING, seed=1)


def mixed_with_gaps():
    table = mixed_table(150)
    x = table[["x", "z", "g", "t"]].assign(x=table["x"].mask(table.index % 9 == 0))
    return x, pd.qcut(table["score"], 3, labels=["low", "mid", "high"])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # from scikit-learn's check on an infinite y
@pytest.mark.parametrize("settings", [{}, {"trials": 5, "rules": True, "winnow": True}], ids=str)
def test_estimator_passes_scikit_learns_checks(settings):
    reason = "as in R, only the ratios of weights matter"
    check_estimator(
        cx.C50Classifier(**settings), expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason}
    )


@pytest.mark.parametrize("settings", [{"trials": 0}, {"trials": 101}, {"trials": 2.5}, {"rules": "yes"}, {"winnow": 1}])
def test_estimator_names_a_bad_setting(settings):
    with pytest.raises(cx.InputError, match=next(iter(settings))):
        cx.C50Classifier(**settings).fit([[1], [2]], [0, 1])


def test_default_grid_is_carets():
    results = cx.train(*mixed_with_gaps(), method="C5.0", tr_control=CV, seed=1).results
    expected = {(trials, model, winnow) for trials in (1, 10, 20) for model in MODELS for winnow in (True, False)}
    assert set(zip(results["trials"], results["model"], results["winnow"], strict=True)) == expected


def test_random_grid_is_carets():
    # R: set.seed(3); train(x, y, method = "C5.0", tuneLength = 3, trControl = trainControl("cv", 3, search = "random"))
    control = cx.TrainControl(method="cv", number=3, search="random")
    results = cx.train(*mixed_with_gaps(), method="C5.0", tr_control=control, tune_length=3, seed=3).results
    drawn = sorted(zip(results["trials"], results["model"], results["winnow"], strict=True))
    assert drawn == [(12, "rules", False), (36, "tree", False), (58, "tree", False)]


def test_the_levels_of_a_grid_decide_which_fit_gets_which_seed():
    x, y = mixed_table(150)[["x", "z", "g"]], mixed_table(150)["kind"]
    control = cx.TrainControl(method="cv", number=5, sampling="up")

    def accuracy(**grid):
        results = cx.train(x, y, method="C5.0", tr_control=control, seed=1, **grid).results
        return results.astype({"model": str}).sort_values(["model", "winnow"])["Accuracy"].tolist()

    plain = {"trials": 1, "model": MODELS, "winnow": [True, False]}
    assert accuracy(tune_length=1) == accuracy(tune_grid=plain | {"model": pd.Categorical(MODELS, MODELS)})
    assert accuracy(tune_grid=plain) == accuracy(tune_grid=plain | {"model": pd.Categorical(MODELS, MODELS[::-1])})
    assert accuracy(tune_grid=plain) != accuracy(tune_length=1)


def test_a_tie_goes_to_the_simplest_candidate():
    x, y = pd.DataFrame({"x": [1, 2] * 20}), ["a", "b"] * 20
    fit = cx.train(x, y, method="C5.0", tr_control=CV, seed=1)
    assert fit.best_tune == {"trials": 1, "model": "rules", "winnow": True}


def test_models_read_as_text():
    x = pd.DataFrame({"load": [0.1] * 6 + [0.7] * 12, "task": ["a,b", "?", ""] * 6})
    y = ["low"] * 6 + ["high", "high", "mid"] * 4
    tree, rules = (fitted(x, y, model).final_model for model in MODELS)
    assert str(tree).splitlines() == [
        "C5.0 tree with 3 leaves (*)",
        "Each node shows its rows, then the shares of high, low, mid.",
        "",
        "all rows: high (18 rows; 0.444 0.333 0.222)",
        "  load <= 0.1: low (6 rows; 0.000 1.000 0.000) *",
        "  load > 0.1: high (12 rows; 0.667 0.000 0.333)",
        "    task = : mid (4 rows; 0.000 0.000 1.000) *",
        "    task in {?, a,b}: high (8 rows; 1.000 0.000 0.000) *",
    ]
    assert rules.rule_sentences() == [
        "If load > 0.1 and task in {?, a,b}, then high (covers 8 rows, confidence 0.900).",
        "If load <= 0.1, then low (covers 6 rows, confidence 0.875).",
        "If load > 0.1 and task = , then mid (covers 4 rows, confidence 0.833).",
        "If no rule applies, then high.",
    ]
    assert (tree.size(), rules.size()) == ((3, "leaves"), (3, "rules"))
    assert tree.rule_sentences() is None and rules.outline() is None


@pytest.mark.parametrize("model", MODELS)
def test_every_trial_can_be_read(model):
    final = fitted(*mixed_with_gaps(), model, trials=5).final_model
    assert len({final.text(trial) for trial in range(final.trials)}) == final.trials == 5
    with pytest.raises(cx.InputError, match="trial"):
        final.text(5)


@pytest.mark.parametrize("rules", [False, True])
def test_logical_one_level_and_empty_columns_work(rules):
    flag = np.arange(40) % 2 == 0
    x = pd.DataFrame({"flag": flag, "same": "only", "empty": np.nan})
    model = cx.C50Classifier(rules=rules).fit(x, np.where(flag, "on", "off"))
    assert model.predict(x[:2]).tolist() == ["on", "off"]
    assert model.usage_.tolist() == [100, 0, 0]
    assert "flag is True" in str(model)


@pytest.mark.parametrize("rules", [False, True])
def test_numbers_beyond_single_precision_keep_their_side(rules):
    x, y = np.repeat([-1e300, 1e-320, 1e300], 10)[:, None], np.repeat([0, 1, 2], 10)
    assert cx.C50Classifier(rules=rules).fit(x[10:], y[10:]).predict([[0], [1e200]]).tolist() == [1, 2]
    assert cx.C50Classifier(rules=rules).fit(x, y).predict(x).tolist() == y.tolist()


@pytest.mark.parametrize(("model", "runs"), [("tree", 1_100), ("rules", 90)])
def test_deep_trees_fit_predict_and_print(model, runs):
    x = pd.DataFrame({"x": np.arange(runs).repeat(30)})
    y = np.where(x["x"] % 2, "odd", "even")
    fit = fitted(x, y, model)
    assert (fit.predict(x) == y).mean() > 0.9
    assert len(str(fit.final_model).splitlines()) > runs / 3
    assert model == "rules" or max(branch.depth for branch in fit.final_model.outline()) > 1_000


@given(st.integers(100, 100_000), st.booleans())
def test_predictions_are_proper_and_independent_of_other_rows(seed, rules):
    case = simulated_case(seed)
    model = cx.C50Classifier(trials=5, rules=rules).fit(case.x, case.y)
    model.committee_.check()
    shares = model.predict_proba(case.new)
    assert (shares >= 0).all()
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict_proba(case.new[3:7]), shares[3:7])


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_or_pickled_fit_is_the_same(model, tmp_path):
    x, y = mixed_with_gaps()
    fit = fitted(x, y, model, trials=5)
    fit.save(tmp_path / "fit")
    for copy in (cx.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(copy.predict_proba(x), fit.predict_proba(x), check_exact=True)
        pd.testing.assert_frame_equal(cx.var_imp(copy), cx.var_imp(fit))
        assert str(copy.final_model) == str(fit.final_model)


def altered_arrays(array):
    yield array[:1]
    yield array[None]
    yield array.astype(np.complex64)
    if array.dtype.kind in "if":
        yield np.full_like(array, np.nan if array.dtype.kind == "f" else -2)
    if array.dtype.kind == "i":
        yield np.full_like(array, 2**31 - 1)


@pytest.mark.parametrize("model", MODELS)
def test_every_array_is_checked(model):
    committee = fitted(*mixed_with_gaps(), model, trials=5).final_model.committee
    committee.check()
    for name, array in vars(committee).items():
        for altered in altered_arrays(array) if isinstance(array, np.ndarray) else [None, ()]:
            with pytest.raises(cx.InputError, match="damaged"):
                dataclasses.replace(committee, **{name: altered}).check()


def test_a_tree_with_a_cycle_is_refused():
    committee = fitted(*mixed_with_gaps(), "tree").final_model.committee
    first = committee.first.copy()
    first[np.flatnonzero(committee.branches)[-1]] = 0
    with pytest.raises(cx.InputError, match="do not form trees"):
        dataclasses.replace(committee, first=first).check()
