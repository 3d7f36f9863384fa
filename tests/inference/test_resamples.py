import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

import circumflex as cx
from places import R_ANSWERS

FOLDER = R_ANSWERS / "inference"
R = json.loads((FOLDER / "answers.json").read_text())
TABLE = pd.read_csv(FOLDER / "table.csv").drop(columns="gappy")
FORMULAS = {"wide": "normal ~ smooth + tied", "narrow": "normal ~ skewed", "classes": "normal ~ three + two"}


def fit(formula="normal ~ smooth", learner="lm", seed=3, data=TABLE, **control):
    control = cx.TrainControl(**{"method": "cv", "number": 5} | control)
    return cx.train(formula, data, learner, tr_control=control, seed=seed)


def tree(**control):
    return fit("three ~ normal + smooth", "rpart", **control)


def largest_error(data):
    return {"Worst": (data["obs"] - data["pred"]).abs().max(), "Bias": (data["obs"] - data["pred"]).mean()}


@pytest.fixture(scope="module")
def three():
    return cx.resamples({name: fit(text, method="repeatedcv", number=4, repeats=2) for name, text in FORMULAS.items()})


def test_values_equal_carets(three):
    pd.testing.assert_frame_equal(three.values, pd.DataFrame(R["values"]), rtol=1e-10)


def test_summary_equals_carets_and_adds_standard_errors(three):
    summary = three.summary().loc["RMSE"]
    carets = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.", "NA's"]
    np.testing.assert_allclose(summary[carets], R["summary"], rtol=1e-10)
    deviation = np.std(R["values"]["wide~RMSE"], ddof=1)
    assert summary.loc["wide", "SE"] == pytest.approx(deviation / np.sqrt(8))
    assert summary.loc["wide", "Corrected SE"] >= deviation * np.sqrt(1 / 8 + 1 / 3) * (1 - 1e-12)


def test_the_summary_prints_every_column(three):
    with pd.option_context("display.width", 40, "display.max_columns", 4):
        for table in (three.summary(), three.summary().round(2)):
            assert isinstance(table, pd.DataFrame) and "..." not in str(table) and "Median" in str(table)


@pytest.mark.parametrize("scheme", [{"method": "boot632"}, {"method": "timeslice", "initial_window": 90, "horizon": 5}])
def test_schemes_without_a_valid_test_get_carets_tables_and_no_verdict(scheme):
    fits = {"a": fit(**scheme), "b": fit("normal ~ tied", **scheme)}
    collected = cx.resamples(fits)
    np.testing.assert_array_equal(collected.values["a~RMSE"], fits["a"].resample["RMSE"])
    assert collected.summary()["Corrected SE"].isna().all() and collected.diff().table["p_value"].notna().all()
    collected.plot("interval").canvas.draw()
    with pytest.raises(cx.InputError, match=r"'a' was trained with .* no test is known"):
        collected.compare()


def test_intervals_are_sorted_by_score(three):
    labels = [label.get_text() for label in three.plot("interval", "Rsquared").axes[0].get_yticklabels()]
    assert labels == list(three.summary().loc["Rsquared", "Mean"].sort_values(ascending=False).index)


def test_diff_equals_carets(three):
    differences = three.diff()
    rmse = differences.table.query("metric == 'RMSE'")
    np.testing.assert_allclose(rmse[["difference", "low", "high", "p_unadjusted"]], R["diff"], rtol=1e-9)
    printed = [[float(cell.strip() or "nan") for cell in row] for row in R["diff_table"]]
    np.testing.assert_allclose(differences.summary()["RMSE"], printed, rtol=1e-3)  # caret keeps four digits
    assert "compare()" in str(differences)


def test_classical_tests_equal_rs(three):
    tests = three.compare("RMSE").tests
    assert list(tests.index) == ["Friedman", "ANOVA", "Kruskal-Wallis"]
    np.testing.assert_allclose(tests[["statistic", "df", "p_value"]], R["classical"], rtol=1e-9)


def test_a_bootstrap_counts_each_training_row_once():
    control = {"method": "boot", "summary_function": largest_error}
    fits = {"a": fit(**control), "b": fit("normal ~ tied", **control)}
    distinct = np.mean([len(set(rows)) for rows in fits["a"].index.values()])
    differences = fits["a"].resample["Worst"] - fits["b"].resample["Worst"]
    t = differences.mean() / np.sqrt(differences.var() * (1 / 5 + (len(TABLE) - distinct) / distinct))
    assert cx.resamples(fits).compare().pairs.loc[0, "p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 4))


def test_fits_on_other_rows_are_never_paired():
    collected = cx.resamples({"a": fit(), "b": fit("normal ~ tied"), "other seed": fit(seed=4)})
    comparison = collected.compare()
    assert list(comparison.pairs["paired"]) == [True, False, False]
    assert list(comparison.tests.index) == ["ANOVA", "Kruskal-Wallis"]
    with pytest.raises(cx.InputError, match="Use compare"):
        collected.diff()


def test_the_same_row_numbers_in_other_data_are_not_paired():
    first = fit()
    other = fit(data=TABLE[::-1], index=first.index)
    assert not cx.resamples([first, other]).paired


def test_guessing_the_commonest_class_is_no_better_for_other_people():
    def guess(common):
        y = ["a"] * common + ["b"] * (len(TABLE) - common)
        return cx.train(
            np.ones((len(y), 1)), y, "rpart", tr_control=cx.TrainControl("cv"), tune_grid={"cp": [0.5]}, seed=1
        )

    comparison = cx.resamples({"first": guess(79), "second": guess(89)}).compare()
    assert comparison.tests.loc["ANOVA", "p_value"] < 0.001
    assert "cannot be told" in comparison.verdict


def test_resamples_are_matched_by_rows_not_by_name_or_position():
    first = fit()
    renamed = dict(zip(first.index, list(first.index.values())[::-1], strict=True))
    collected = cx.resamples([first, fit(index=renamed)])
    assert collected.paired
    np.testing.assert_allclose(collected.values["Model2~RMSE"], first.resample["RMSE"])


def test_unequal_designs_are_padded_without_counting_as_missing():
    collected = cx.resamples({"ten": tree(number=10), "three": tree(number=3)})
    assert collected.values["three~Accuracy"].isna().tolist() == [False] * 3 + [True] * 7
    assert (collected.summary()["NA's"] == 0).all()
    assert collected.metrics == ["Accuracy", "Kappa"]


def test_only_the_chosen_candidate_is_collected():
    collected = cx.resamples({"all": tree(return_resamp="all"), "final": tree()})
    np.testing.assert_array_equal(collected.values["all~Accuracy"], collected.values["final~Accuracy"])


@pytest.mark.parametrize(("beta", "average"), [(1, "macro"), (2, "weighted"), (0.5, "macro")])
def test_class_summary_equals_scikit_learns(beta, average):
    saved = tree(save_predictions="final")
    collected = cx.resamples({"saved": saved, "own summary": tree(number=3, summary_function=lambda data: {"One": 1})})
    by_fold = [
        precision_recall_fscore_support(rows["obs"], rows["pred"], beta=beta, average=average, zero_division=0)[:3]
        for _, rows in saved.pred.groupby("Resample")
    ]
    table = collected.class_summary(beta, average)
    assert list(table.columns) == ["Accuracy", "Precision", "Recall", f"F{beta}"]
    np.testing.assert_allclose(table.loc["Mean", "saved"], [saved.resample["Accuracy"].mean(), *np.mean(by_fold, 0)])
    np.testing.assert_allclose(table.loc["SE", "saved"][1:], stats.sem(by_fold))
    assert f"{average} F{beta}" in collected.compare(f"F{beta}", average=average).verdict


def test_a_summarys_own_f1_is_used_unless_a_mean_is_asked_for():
    first = fit("two ~ smooth", "rpart", summary_function=cx.multi_class_summary)
    collected = cx.resamples([first, first])
    assert collected.summary("F1")["Mean"].iloc[0] == pytest.approx(first.resample["F1"].mean())
    assert collected.compare("F1", average="macro").metric == "macro F1"


def test_the_direction_of_an_own_metric_is_never_guessed():
    control = cx.TrainControl(method="cv", summary_function=largest_error)
    fits = [cx.train(text, TABLE, "lm", tr_control=control, maximize=False, seed=1) for text in FORMULAS.values()]
    collected = cx.resamples(fits)
    assert not collected.compare("Worst").maximize
    with pytest.raises(cx.InputError, match="maximize="):
        collected.compare("Bias")
    assert collected.compare("Bias", maximize=True).maximize


def test_a_tree_without_splits_has_no_rsquared_and_raises_nothing():
    root = cx.train(
        "normal ~ smooth", TABLE, "rpart", tr_control=cx.TrainControl("cv", 5), tune_grid={"cp": [0.99]}, seed=3
    )
    collected = cx.resamples({"lm": fit(), "root": root})
    assert "undefined" in collected.compare("Rsquared").verdict
    assert collected.summary().loc[("Rsquared", "root"), "NA's"] == 5
    assert "undefined" in str(collected.diff())


@pytest.mark.parametrize(
    ("fits", "message"),
    [
        (lambda: {"a": fit()}, "two or more"),
        (fit, "two or more"),
        (lambda: {"a": fit(), "b": TABLE}, "'b' is a DataFrame"),
        (lambda: {1: fit(), "1": fit()}, "print differently"),
        (lambda: {"a": fit(), "b": fit(method="LOOCV")}, "'b'.*LOOCV"),
        (lambda: {"a": fit(method="none"), "b": fit()}, "'a'.*none"),
        (lambda: {"a": fit(), "b": tree()}, "two kinds apart"),
    ],
)
def test_what_cannot_be_compared_is_refused(fits, message):
    with pytest.raises(cx.InputError, match=message):
        cx.resamples(fits())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.compare("rmse"), "Did you mean 'RMSE'"),
        (lambda r: r.compare("F1"), "Unknown metric"),
        (lambda r: r.compare(["RMSE"]), "must be a name"),
        (lambda r: r.compare(reference="Wide"), "Did you mean 'wide'"),
        (lambda r: r.compare(margin=0), "positive number"),
        (lambda r: r.compare(margin="1"), "positive number"),
        (lambda r: r.compare().plot("difference"), "Did you mean 'differences'"),
        (lambda r: r.class_summary(), "predict classes"),
        (lambda r: r.plot("violin"), "kind of plot"),
    ],
)
def test_bad_requests_are_named(three, call, message):
    with pytest.raises(cx.InputError, match=message):
        call(three)


@pytest.mark.parametrize("kind", ["box", "density", "interval"])
def test_plots_have_a_panel_per_metric_and_keep_names_as_text(kind):
    figure = cx.resamples({"$_{": fit(), "<b>": fit(number=3)}).plot(kind)
    figure.canvas.draw()
    assert [axes.get_xlabel() for axes in figure.axes] == ["MAE", "RMSE", "Rsquared"]
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == {r"\$_{", "<b>"}


def test_results_pickle(three):
    assert str(pickle.loads(pickle.dumps(three)).compare()) == str(pickle.loads(pickle.dumps(three.compare())))
