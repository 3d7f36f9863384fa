import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from recorded_tables import recorded

RECORDED = recorded("ranger")
TABLE = pd.DataFrame(RECORDED["table"]).astype({"gappy": float, "patchy": float})
TABLE["dose"] = pd.Categorical(TABLE["dose"], ordered=True)
PLAIN = ["normal", "coarse", "rating", "flag", "site", "dose"]
ROUNDING = 1e-12  # of caret's own means and deviations; the forests' numbers are compared exactly
CV = cx.TrainControl("cv", number=3)


def one_forest(x, y, splitrule, mtry=1, class_probs=False, size=1, **options):
    grid = {"mtry": mtry, "splitrule": splitrule, "min.node.size": size}
    control = cx.TrainControl("none", class_probs=class_probs)
    return cx.train(x, y, "ranger", tune_grid=grid, tr_control=control, **{"num_trees": 20, "seed": 1} | options)


@pytest.mark.parametrize("name", RECORDED["cases"])
def test_equals_caret(name):
    theirs = RECORDED["cases"][name]
    case, training, new, stream = theirs["case"], TABLE[:120], TABLE[120:], cx.Stream(7)
    renamed = {"classProbs": "class_probs", "selectionFunction": "selection_function"}
    fit = cx.train(
        training[case["x"]],
        training[case["y"]],
        "ranger",
        weights=training["weight"].to_numpy() if case["weights"] else None,
        tr_control=cx.TrainControl(**{renamed.get(key, key): value for key, value in case["control"].items()}),
        **({"tune_grid": case["grid"]} if "grid" in case else {"tune_length": case["length"]}),
        seed=stream,
        **{key.replace(".", "_"): value for key, value in case["options"].items()},
    )
    results = pd.DataFrame({column: np.atleast_1d(values) for column, values in theirs["results"].items()})
    ours, results = (table.sort_values(list(theirs["best"]), ignore_index=True) for table in (fit.results, results))
    pd.testing.assert_frame_equal(ours, results, check_like=True, check_dtype=False, rtol=ROUNDING, atol=ROUNDING)
    assert dict(fit.best_tune) == theirs["best"]
    assert fit.final_model.prediction_error == pytest.approx(theirs["oob_error"], rel=ROUNDING)
    assert fit.predict(new, seed=stream).tolist() == theirs["predictions"]
    if "probabilities" in theirs:
        assert fit.predict_proba(new, seed=stream).to_numpy().tolist() == theirs["probabilities"]
    if "importance" in theirs:
        assert cx.var_imp(fit, scale=False)["Overall"].to_dict() == theirs["importance"]
    assert stream.runif(1)[0] == theirs["next_uniform"]


@pytest.mark.parametrize("importance", ["impurity", "permutation"])
def test_threads_change_no_number(importance):
    one, two = (
        one_forest(TABLE[PLAIN], TABLE["number"], "variance", 3, importance=importance, num_threads=threads)
        for threads in (1, 2)
    )
    assert one.predict(TABLE).equals(two.predict(TABLE))
    assert cx.var_imp(one, scale=False).equals(cx.var_imp(two, scale=False))
    assert one.final_model.prediction_error == two.final_model.prediction_error


@pytest.mark.parametrize("importance", ["impurity", "permutation"])
def test_gaps_do_not_make_noise_important(importance):
    random = np.random.default_rng(1)
    x = pd.DataFrame({"real": random.normal(size=300), "noise": random.normal(size=300)})
    y = 100 + x["real"] + random.normal(size=300) / 2
    x.loc[:90, "noise"] = np.nan
    measured = cx.var_imp(one_forest(x, y, "variance", 2, size=5, importance=importance), scale=False)["Overall"]
    assert measured["real"] > 4 * abs(measured["noise"])


def test_gaps_go_to_the_side_that_suits_them():
    x = pd.DataFrame({"a": [1.0, 2, 3, 4, np.nan] * 20})
    for gap_outcome in (10.0, 20.0):
        y = pd.Series([10.0, 10, 20, 20, gap_outcome] * 20)
        assert one_forest(x, y, "variance", max_depth=1).predict(x).tolist() == y.tolist()


def test_unused_levels_change_nothing():
    padded = pd.DataFrame({"site": pd.Categorical(TABLE["site"], ["y", "z", "a", "b", "x", "c", "d"])})
    fits = [one_forest(x, TABLE["number"], "extratrees") for x in (TABLE[["site"]], padded)]
    assert fits[0].predict(TABLE).equals(fits[1].predict(TABLE))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.integers(6, 60), st.sampled_from([0, 2, 5]), st.booleans())
def test_a_full_tree_on_every_row_repeats_its_outcomes(seed, rows, classes, is_random):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(rows, 3)) * 10.0 ** random.integers(-50, 50, 3), columns=list("abc"))
    y = pd.Series([f"k{row % classes}" for row in range(rows)] if classes else random.normal(size=rows))
    rule = "extratrees" if is_random else "gini" if classes else "variance"
    fit = one_forest(x, y, rule, num_trees=1, replace=False, sample_fraction=1, seed=seed)
    assert fit.predict(x).tolist() == y.tolist()
    assert "no row was left out" in str(fit.final_model)


def test_a_column_with_thousands_of_values_is_cut_in_the_right_place():
    x = pd.DataFrame({"a": np.random.default_rng(1).permutation(10_000) / 1.0})
    y = (x["a"] > 8_500) * 1.0
    assert (
        one_forest(x, y, "variance", num_trees=1, max_depth=1, replace=False, sample_fraction=1).predict(x).tolist()
        == y.tolist()
    )


def test_a_row_of_weight_zero_is_never_learned():
    y = TABLE["number"].where(TABLE["flag"], 1000)
    fit = one_forest(TABLE[["normal"]], y, "variance", weights=TABLE["flag"].to_numpy(float))
    assert fit.predict(TABLE).max() <= TABLE["number"].max()


def test_tied_votes_repeat_without_a_seed():
    fit = one_forest(TABLE[PLAIN], TABLE["four"], "gini", num_trees=2)
    shares = fit.predict_proba(TABLE)
    assert (shares.max(axis="columns") == 0.5).any()
    assert fit.predict(TABLE)[::-1].equals(fit.predict(TABLE[::-1]))
    assert all(shares.loc[row, label] >= 0.5 for row, label in fit.predict(TABLE).items())


def test_one_predictor_is_tuned():
    fit = cx.train(TABLE[["normal"]], TABLE["number"], "ranger", num_trees=5, tr_control=CV, seed=1)
    assert fit.results["mtry"].tolist() == [1, 1]


def test_with_gaps_only_extratrees_fails():
    with pytest.warns(UserWarning, match="'extratrees' takes no missing values"):
        fit = cx.train(TABLE[["gappy", "normal"]], TABLE["two"], "ranger", num_trees=5, tr_control=CV, seed=1)
    assert fit.best_tune["splitrule"] == "gini"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"splitrule": "gini"}, "does not suit the outcome 'number'"),
        ({"splitrule": "hellinger"}, "must be one of"),
        ({"mtry": 7}, "more than the 6 predictors"),
        ({"num_trees": 0}, "num_trees=0 is not usable"),
        ({"sample_fraction": 0.001}, "leaves a tree no row"),
        ({"replace": False, "weights": np.where(np.arange(150) < 10, 1, 1e-12)}, "needs 94 different rows"),
    ],
)
def test_bad_settings_are_refused(arguments, message):
    with pytest.raises(cx.InputError, match=message):
        one_forest(TABLE[PLAIN], TABLE["number"], **{"splitrule": "variance"} | arguments)


def test_a_forest_past_the_limit_is_refused():
    x = pd.DataFrame({"a": np.arange(10_001.0)})
    with pytest.raises(cx.InputError, match="Lower num_trees"):
        one_forest(x, x["a"].rename("y"), "variance", num_trees=100_000)


def test_extratrees_refuses_more_levels_than_it_can_group():
    x = pd.DataFrame({"town": pd.Categorical(np.arange(150) % 54)})
    with pytest.raises(cx.InputError, match="up to 53 levels, and 'town' has 54"):
        one_forest(x, TABLE["number"], "extratrees")


def test_a_saved_forest_predicts_as_before(tmp_path):
    fit = one_forest(TABLE[PLAIN], TABLE["four"], "extratrees", 3, class_probs=True, size=9)
    fit.save(tmp_path / "fit.cx")
    loaded = cx.load(tmp_path / "fit.cx")
    assert loaded.predict_proba(TABLE).equals(fit.predict_proba(TABLE))
    assert str(loaded.final_model) == str(fit.final_model)


@pytest.mark.parametrize(("field", "value"), [("link", 0), ("link", 10**6), ("column", 6)])
def test_a_forest_that_would_lead_a_row_astray_is_not_loaded(tmp_path, field, value):
    fit = one_forest(TABLE[PLAIN], TABLE["number"], "variance")
    damaged = getattr(fit.final_model.forest, field)
    damaged.setflags(write=True)
    damaged[0] = value
    fit.save(tmp_path / "fit.cx")
    with pytest.raises(cx.InputError, match="damaged"):
        cx.load(tmp_path / "fit.cx")
