"""ROC, calibration, lift, thresholds and the resampled confusion matrix. R's answers come from r_answers/curves.R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from recorded_tables import recorded

R = recorded("curves")
TABLE = pd.DataFrame(R["table"])
OBS = TABLE["obs"]


def curve(name, rows=slice(None)):
    return cx.roc(OBS[rows], TABLE[name][rows], positive="high")


def assert_same_table(ours, theirs):
    theirs = pd.DataFrame({name: np.atleast_1d(column) for name, column in theirs.items()})
    assert sorted(ours.columns) == sorted(theirs.columns)
    for name, column in ours.items():
        if pd.api.types.is_numeric_dtype(column):
            assert np.allclose(column, theirs[name].astype(float), rtol=1e-10, equal_nan=True), name
        else:
            assert column.tolist() == theirs[name].tolist()


def trained(**settings):
    settings = {"class_probs": True, "summary_function": cx.pr_summary} | settings
    control = cx.TrainControl("repeatedcv", 3, 2, **settings)
    return cx.train("obs ~ x + z", TABLE, "rpart", tr_control=control, tune_grid={"cp": [0, 0.5]}, metric="F", seed=1)


@pytest.fixture(scope="module")
def fit():
    return trained(save_predictions="all")


def test_a_curve_equals_procs():
    assert [curve("a").auc, *curve("a").interval] == pytest.approx([R["auc"], *R["interval"]], rel=1e-12)
    assert_same_table(curve("a").table[1:-1], R["roc"])
    assert_same_table(curve("b").best(), R["youden"])
    assert_same_table(curve("b").best("closest.topleft", cost=3, prevalence=0.2), R["corner"])


def test_both_tests_equal_procs():
    paired, unpaired = (
        cx.roc_test(curve("a"), curve("b")),
        cx.roc_test(curve("a", slice(50)), curve("b", slice(50, 80))),
    )
    assert paired.paired and not unpaired.paired
    for ours, theirs in ((paired, R["paired"]), (unpaired, R["unpaired"])):
        assert [ours.statistic, ours.p_value] == pytest.approx([theirs["statistic"], theirs["p_value"]], rel=1e-10)
    assert paired.interval == pytest.approx(R["paired"]["interval"])


def test_curves_are_paired_by_their_index_in_any_order():
    shuffled = TABLE.sample(frac=1, random_state=1)
    test = cx.roc_test(curve("a"), cx.roc(shuffled["obs"], -shuffled["b"], positive="low"))
    assert test.p_value == pytest.approx(R["paired"]["p_value"])
    assert not cx.roc_test(curve("a"), cx.roc(OBS.set_axis(OBS.index + 100), TABLE["b"].to_numpy())).paired


def test_calibration_and_lift_equal_carets():
    assert_same_table(cx.calibration("obs ~ a + b", TABLE).table, R["calibration"])
    assert_same_table(cx.calibration(OBS, TABLE["b"], "low", cuts=[0.25, 0.5]).table, R["calibration_of_low"])
    assert_same_table(cx.lift(OBS, TABLE["a"]).table.drop_duplicates(), R["lift"])
    assert_same_table(cx.lift("obs ~ b", TABLE, cuts=5).table, R["lift_by_cuts"])


def test_a_fits_tables_equal_carets(fit):
    assert_same_table(fit.results, R["results"])
    assert_same_table(cx.thresholder(fit, [0.6, 0.3], final=False), R["thresholds"])
    for norm, table in R["confusion"].items():
        assert np.allclose(cx.confusion_matrix(fit, norm=norm).table, table)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=2, max_size=30).filter(
        lambda rows: len({row[0] for row in rows}) > 1
    )
)
def test_the_area_is_the_share_of_pairs_in_order_and_never_flips(rows):
    classes, scores = map(np.array, zip(*rows, strict=True))
    found, table = cx.roc(classes, scores), cx.roc(classes, scores).table
    assert found.auc == pytest.approx(np.mean(np.sign(scores[classes][:, None] - scores[~classes]) / 2 + 0.5))
    assert found.auc == pytest.approx(np.trapezoid(table["sensitivity"], table["specificity"]))
    assert cx.roc(classes, -scores).auc == pytest.approx(1 - found.auc)


def test_repeats_of_the_same_predictions_narrow_no_interval():
    def same_folds(times):
        folds = list(cx.create_folds(OBS, 4, return_train=True, seed=1)) * times
        control = cx.TrainControl(index=folds, class_probs=True, save_predictions=True)
        return cx.train("obs ~ x + z", TABLE, "glm", tr_control=control)

    once, often = same_folds(1), same_folds(5)
    assert cx.roc(often).interval == pytest.approx(cx.roc(once).interval)
    assert np.allclose(*(cx.calibration(fit).table[["Lower", "Upper"]] for fit in (once, often)), equal_nan=True)


def test_only_a_fit_of_little_skill_gets_a_wider_interval_than_delongs():
    control = cx.TrainControl("cv", 5, class_probs=True, save_predictions=True)
    for formula, widening in (("obs ~ z", 2.5**0.5), ("obs ~ I(x + obs_code)", 1)):
        fit = cx.train(formula, TABLE.assign(obs_code=1 * (OBS == "high")), "glm", tr_control=control, seed=1)
        ours, plain = cx.roc(fit), cx.roc(fit.pred["obs"], fit.pred["high"])
        assert ours.auc - ours.interval.low == pytest.approx(widening * (plain.auc - plain.interval.low))


def test_a_persons_rows_count_once():
    tripled = TABLE.loc[TABLE.index.repeat(3)]
    grouped = cx.roc(tripled["obs"], tripled["a"], "high", groups=tripled.index)
    assert grouped.interval == pytest.approx(R["interval"], abs=0.003)  # t in place of the normal law
    bins = cx.calibration(tripled["obs"], tripled["a"], groups=tripled.index).table
    assert np.allclose(bins["Upper"], cx.calibration(OBS, TABLE["a"]).table["Upper"], equal_nan=True)


def test_probabilities_name_their_own_class(fit):
    probabilities = fit.predict_proba(TABLE)
    curves = [cx.roc(OBS, given) for given in (probabilities, probabilities["high"], probabilities["low"])]
    assert [one.positive for one in curves] == ["low", "high", "low"]
    assert [one.auc for one in curves] == pytest.approx([curves[0].auc] * 3) and curves[0].auc > 0.7


def test_every_result_prints_and_draws_with_users_text_as_text(fit):
    table = TABLE.rename(columns={"a": "_<b>$x_$"})
    results = [cx.calibration(OBS, table[["_<b>$x_$", "b"]]), cx.lift(fit), cx.roc(OBS, table["_<b>$x_$"])]
    results += [cx.confusion_matrix(fit), cx.confusion_matrix(fit.predict(), OBS), cx.thresholder(fit, [0.2, 0.8])]
    for result in results:
        assert "<b>$" not in result._repr_html_() and "..." not in str(result) and "{" not in str(result)
        assert result.plot()._repr_png_()
    legend = results[2].plot(curve("b")).legends[0]
    assert [text.get_text().split(":")[0] for text in legend.get_texts()] == [r"_<b>\$x_\$", "b"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cx.roc(OBS, TABLE["a"].mask(OBS.index < 2)), "2 of the 80 scores are missing"),
        (lambda: cx.roc(TABLE["obs"], OBS), "must be finite numbers"),
        (lambda: cx.roc(["a", "b", "c"], [1, 2, 3]), "needs two classes"),
        (lambda: cx.roc(OBS, TABLE["a"], positive="yes"), "Unknown positive class"),
        (lambda: cx.roc(OBS, TABLE["a"], direction=">"), "always speaks for the positive"),
        (lambda: cx.roc(OBS, TABLE[["a", "b"]]), "one column"),
        (lambda: cx.roc_test(curve("a"), curve("b", slice(50)), paired=True), "cannot be paired"),
        (lambda: cx.calibration(OBS, TABLE["x"]), "outside 0 to 1"),
        (lambda: cx.calibration(OBS, TABLE["a"], cuts=10**9), "cuts=1000000000"),
        (lambda: cx.lift("obs ~ a:b", TABLE), "must name the observed"),
        (lambda: cx.thresholder(trained(), 1.5), "from 0 to 1"),
        (lambda: cx.thresholder(trained(save_predictions="final"), 0.5, final=False), 'save_predictions="all"'),
        (
            lambda: cx.roc(cx.train("obs ~ x", TABLE, "glm", tr_control=cx.TrainControl(save_predictions=True))),
            "class_probs",
        ),
        (
            lambda: cx.confusion_matrix(cx.train("obs ~ x", TABLE, "glm", tr_control=cx.TrainControl("none"))),
            "Resample",
        ),
    ],
)
def test_bad_input_gets_one_clear_error(call, words):
    with pytest.raises(cx.InputError, match=words):
        call()


def test_a_fit_needs_no_saved_predictions(fit, tmp_path):
    trained().save(tmp_path / "fit")
    bare = cx.load(tmp_path / "fit")
    chosen = fit.pred[fit.pred["cp"] == fit.best_tune["cp"]]
    assert cx.roc(bare).auc == cx.roc(fit).auc == cx.roc(chosen["obs"], chosen["high"]).auc
    assert cx.confusion_matrix(bare).table.equals(cx.confusion_matrix(fit).table)
    assert cx.thresholder(bare, 0.4).equals(cx.thresholder(fit, 0.4))


@pytest.mark.parametrize("scheme", [{"method": "boot632", "number": 3}, {"method": "LOOCV"}])
def test_any_resampled_fit_has_a_confusion_matrix(scheme):
    bare, saved = (
        cx.train("obs ~ x", TABLE, "lda", tr_control=cx.TrainControl(**scheme, save_predictions=saves), seed=1)
        for saves in (False, True)
    )
    expected = cx.confusion_matrix(saved.pred["pred"], saved.pred["obs"]).table
    assert cx.confusion_matrix(bare, norm="none").table.equals(expected)
