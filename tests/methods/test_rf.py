"""rf. R's answers come from r_answers/rf.R."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.methods.rf import RandomForest
from circumflex.r.differences import deliberate_differences
from examples import CV, NO_RESAMPLING
from live_r import mixed_table, skipping_without_r
from places import SAVED
from recorded_tables import main_table, recorded

pytestmark = pytest.mark.filterwarnings("error")

RECORDED = recorded("rf")
TABLE = main_table(RECORDED)
X, OLD, NEW = TABLE.iloc[:, :8], TABLE[:103], TABLE[103:]
GAPPY = X.assign(**{name: X[name].mask(X.index % 7 == start) for start, name in enumerate(["tied", "site", "dose"])})


def forest(x, y, control=NO_RESAMPLING, mtry=2, **settings):
    return cx.train(x, y, "rf", tune_grid={"mtry": mtry}, tr_control=control, **{"seed": 1, "ntree": 10} | settings)


def assert_same_bits(ours, theirs):
    np.testing.assert_array_equal(np.asarray(ours, float), np.array(theirs, float))


def assert_same_results(fit, theirs):
    theirs = pd.DataFrame(theirs).drop(columns="parameter", errors="ignore")
    np.testing.assert_allclose(fit.results[theirs.columns], theirs, rtol=1e-12)


@pytest.mark.parametrize("name", RECORDED["answers"])
def test_every_number_is_rs(name):
    answer, stream = RECORDED["answers"][name], cx.Stream(7)
    case = answer["case"]
    scheme = case.get("scheme", "cv")
    control = cx.TrainControl(scheme, 3 if scheme == "cv" else None, search=case.get("search", "grid"))
    settings = case["options"] | ({"strata": OLD[case["strata"]]} if "strata" in case else {})
    settings |= {"tune_grid": {"mtry": case["mtry"]}} if "mtry" in case else {}
    fit = cx.train(OLD[X.columns], OLD[case["outcome"]], "rf", tr_control=control, seed=stream, **settings)
    if scheme != "none":
        assert_same_results(fit, answer["results"])
    assert fit.best_tune == {"mtry": answer["mtry"]}
    assert [fit.predict(NEW, seed=stream).tolist() for _ in range(2)] == answer["predictions"]

    model = fit.final_model
    if fit.levels:
        assert_same_bits(fit.predict_proba(NEW), answer["probabilities"])
        np.testing.assert_allclose(model.confusion, answer["confusion"], rtol=1e-14)
    assert_same_bits(model.out_of_bag().values, answer["out_of_bag"])
    assert_same_bits(model.errors, answer["errors"])
    assert_same_bits(model.importance_table(), answer["importance"])
    assert list(model.importance_table()) == answer["importance_names"]
    importance = cx.var_imp(fit, scale=False).loc[X.columns]
    assert_same_bits(importance, np.array(answer["var_imp"], float)[:, : importance.shape[1]])
    assert stream.runif(1)[0] == answer["next_uniform"]


def test_an_rf_and_then_a_glm_on_one_stream_are_rs():
    stream = cx.Stream(11)
    for method, options in (("rf", {"ntree": 12}), ("glm", {})):
        fit = cx.train("two ~ smooth + rating + tied", OLD, method, seed=stream, **options)
        fit.predict(NEW, seed=stream)
        assert_same_results(fit, RECORDED["script"][method])
    assert stream.departure is None


def test_live_r_agrees_with_options_given_by_label():
    table = mixed_table()
    by_label = {"sampsize": {"high": 4, "low": 5, "Medium": 6}, "classwt": {"Medium": 1, "low": 2.5, "high": 3}}
    fit = forest(table.drop(columns=["mwl", "load"]), table["load"], CV, [1, 4], strata=table["load"], **by_label)
    assert not deliberate_differences(fit)
    with skipping_without_r():
        assert cx.cross_check(fit).agrees


@pytest.mark.parametrize(
    ("columns", "length", "mtry"),
    [(600, 4, [2, 13, 89, 600]), (10, 3, [2, 6, 10]), (2, 3, [2]), (1, 3, [2]), (10, 1, [3])],
)
def test_the_default_grid_is_carets(columns, length, mtry):
    x = np.random.default_rng(0).normal(size=(20, columns))
    fit = cx.train(x, list("ab") * 10, "rf", ntree=1, tune_length=length, tr_control=CV, seed=1)
    assert fit.results["mtry"].tolist() == mtry


def test_a_tie_goes_to_the_smallest_mtry():
    control = cx.TrainControl("cv", 2, summary_function=lambda frame: {"tied": 1})
    assert forest(X, TABLE["two"], control, [2, 1]).best_tune == {"mtry": 1}


@given(st.integers(0, 9999), st.sampled_from([0, 2, 4]), st.sampled_from([0, 1, 8]), st.booleans())
def test_a_resamples_shortcuts_change_no_prediction(seed, classes, decimals, importance):
    """A resample's forest skips what is only reported. From the same seed and rows it must be the final one."""
    random = np.random.default_rng(seed)
    x, y = pd.DataFrame(random.normal(size=(60, 14)).round(decimals)), pd.Series(random.normal(size=60).round(decimals))
    y = pd.Series(np.resize(list("abcd")[:classes], 60)) if classes else y
    settings = {"mtry": int(random.integers(1, 15)), "ntree": 4, "importance": importance}
    control = cx.TrainControl(index=[np.arange(40)], seeds=[[5], [5]], save_predictions=True, class_probs=classes > 0)
    held_out = forest(x, y, control, **settings).pred
    final = forest(x[:40], y[:40], cx.TrainControl(number=1, seeds=[[1], [5]]), **settings)
    if classes:
        assert_same_bits(held_out[list(final.levels)], final.predict_proba(x[40:]))
    else:
        assert_same_bits(held_out["pred"], final.predict(x[40:]))


@pytest.mark.parametrize("outcome", ["number", "three"])
def test_a_gap_stands_for_the_training_rows_median_or_commonest_level(outcome):
    known = GAPPY[:103]
    filled = GAPPY.fillna({"tied": known["tied"].median(), "site": known["site"].mode()[0]}).assign(dose=X["dose"])
    gappy = GAPPY.assign(dose=X["dose"], empty=np.nan)
    stream = cx.Stream(1)
    fit = forest(gappy[:103], OLD[outcome], seed=stream)
    assert fit.predict(gappy).equals(forest(filled[:103].assign(empty=0), OLD[outcome]).predict(filled.assign(empty=0)))
    assert stream.departure and "WILL NOT RUN" in fit.to_r()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_factor_may_have_more_levels_than_r_takes(classes):
    codes = np.arange(700) % 70
    x, y = pd.DataFrame({"g": pd.Categorical(codes)}), pd.Series(codes % (classes or 2))
    fit = forest(x, y.astype("category") if classes else y, ntree=5)
    assert fit.predict(x).astype(float).to_numpy() == pytest.approx(y, abs=1e-9)
    assert "many levels" in deliberate_differences(fit)


def test_strata_follow_their_rows_into_a_resample():
    """Each stratum is one class, so a tree drawn from the wrong rows would soon hold a single one."""
    x = pd.DataFrame({"group": pd.Categorical(["g1", "g2"] * 30)})
    fit = forest(x, ["a", "b"] * 30, CV, strata="group", sampsize=[1, 1], ntree=30)
    by_class = forest(x, ["a", "b"] * 30, CV, sampsize=[1, 1], ntree=30)
    assert fit.results["Accuracy"][0] == 1 and fit.final_model.errors.equals(by_class.final_model.errors)
    assert list(deliberate_differences(fit)) == ["strata of a resample"]


def test_options_for_each_class_cope_with_a_resample_that_lacks_one():
    index = [np.flatnonzero(TABLE["three"] != "k1")[5:]]
    control = cx.TrainControl(index=index, class_probs=True, save_predictions=True)
    options = {"sampsize": [9, 9, 9], "classwt": [1, 2, 3], "cutoff": [0.2, 0.3, 0.5]}
    held_out = forest(X, TABLE["three"], control, **options).pred
    assert (held_out["k1"] == 0).all() and np.allclose(held_out["k2"] + held_out["k3"], 1)


def test_an_outcome_in_tiny_units_grows_the_same_trees():
    x, unit = X[["smooth", "tied"]], 2.0**-600
    assert_same_bits(forest(x, TABLE["number"] * unit).predict(x) / unit, forest(x, TABLE["number"]).predict(x))


def test_options_that_only_keep_extras_in_r_change_nothing():
    idle = {"proximity": False, "keep.forest": True, "keep_inbag": True, "do_trace": 10}
    assert forest(X, TABLE["two"], **idle).predict_proba(X).equals(forest(X, TABLE["two"]).predict_proba(X))
    with pytest.warns(UserWarning, match="strata changes nothing without a sampsize"):
        forest(X, TABLE["two"], strata="dose")
    with pytest.raises(cx.InputError, match="True or False"):
        RandomForest(prox="yes")


@pytest.mark.parametrize(
    ("outcome", "options", "words"),
    [
        ("two", {"ntree": 0}, "ntree=0"),
        ("two", {"maxnodes": 1}, "maxnodes=1"),
        ("two", {"sampsize": 200}, "more than these 128 rows"),
        ("two", {"sampsize": [48, 5]}, "48 rows of 'no', but these rows hold 47"),
        ("two", {"sampsize": 1}, "single class"),
        ("two", {"sampsize": []}, "list or dict"),
        ("three", {"sampsize": [5, 5]}, "a value for each of 'k1', 'k2', 'k3'"),
        ("number", {"sampsize": [5, 5]}, "must be one number"),
        ("two", {"classwt": {"no": 1, "Yes": 2}}, "a value for each of 'no', 'yes'"),
        ("two", {"classwt": [1, 0]}, "above 0"),
        ("two", {"cutoff": [0.6, 0.6]}, "more than 1"),
        ("two", {"sampsize": [5, 5], "strata": "smooth"}, "strata must be the outcome, or a predictor"),
        ("two", {"weights": np.ones(128)}, "would ignore the weights"),
    ],
)
def test_unusable_options_are_refused(outcome, options, words):
    with pytest.raises(cx.InputError, match=words):
        forest(X, TABLE[outcome], **options)


def test_what_r_would_never_finish_is_refused():
    with pytest.raises(cx.InputError, match="Every predictor is constant"):
        forest(X[["same"]], TABLE["two"], CV)
    with pytest.raises(cx.InputError, match="could not be split"):
        forest(X, TABLE["two"], classwt=[1e-12, 1], sampsize=[1, 1])
    with pytest.raises(cx.InputError, match="Lower ntree"):
        forest(np.arange(20_000.0)[:, None], np.arange(20_000.0), ntree=100_000)


def test_the_final_model_prints_and_plots_its_out_of_bag_error():
    model = forest(X, TABLE["two"].cat.rename_categories(["_$a$", "<b>"])).final_model
    assert f"Out-of-bag error rate: {model.errors['OOB'][10]:.2%}" in str(model) and "class.error" in str(model)
    assert "<b>" not in model._repr_html_().replace("<b>Out-of-bag", "")
    figure = model.plot()
    assert [text.get_text() for text in figure.legends[0].texts] == ["All rows", r"_\$a\$", "<b>"]
    assert_same_bits(np.transpose([line.get_ydata() for line in figure.axes[0].lines]), model.errors)

    model = forest(X, TABLE["number"]).final_model
    assert f"Variance explained: {model.errors['rsq'][10]:.2%}" in str(model)
    assert_same_bits([line.get_ydata() for line in model.plot().axes[0].lines], [model.errors["mse"]])
    assert "no out-of-bag error" in str(forest(X, TABLE["two"], replace=False, sampsize=128).final_model)


@pytest.mark.parametrize("outcome", ["number", "three"])
def test_a_fit_of_format_1_predicts_as_it_did_and_claims_nothing(outcome, tmp_path):
    expected = json.loads((SAVED / "format-1" / "rf-predictions.json").read_text())[outcome]
    cx.load(SAVED / "format-1" / f"rf-{outcome}.fit").save(tmp_path / "again")
    fit = cx.load(tmp_path / "again")
    on_the_cuts = GAPPY.assign(smooth=np.nan, rating=GAPPY["rating"] + 0.5, tied=GAPPY["tied"] + 0.05)
    rows = pd.concat([GAPPY, on_the_cuts])
    assert fit.predict(rows).tolist() == expected["predictions"]
    if fit.levels:
        assert_same_bits(fit.predict_proba(rows), expected["probabilities"])
    assert cx.var_imp(fit).to_dict() == expected["importance"]
    assert str(fit.final_model) == expected["printed"]
    assert "not R's" in str(fit) and "NOT THE SAME NUMBERS" in fit.to_r()
    with pytest.raises(cx.InputError, match="Train it again"):
        fit.final_model.plot()


def test_a_fit_of_format_1_is_not_said_to_agree_with_r():
    with skipping_without_r():
        assert cx.cross_check(cx.load(SAVED / "format-1" / "rf.fit")).agrees is None


@pytest.mark.parametrize(
    ("field", "place", "value"),
    [("steps", 0, -1), ("steps", 0, 10**6), ("steps", -1, 1), ("columns", 0, 8), ("values", -1, 2), ("levels", 0, 99)],
)
def test_a_damaged_forest_is_refused_before_a_kernel_reads_it(field, place, value):
    trees = forest(X, TABLE["two"]).final_model.forest
    array = getattr(trees, field).copy()
    array[place] = value
    with pytest.raises(cx.InputError, match="damaged"):
        replace(trees, **{field: array}).check()
