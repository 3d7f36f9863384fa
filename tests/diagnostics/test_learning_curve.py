"""Learning curves and their diagnosis."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_digits, load_iris

import circumflex as cx
from examples import CV, mixed_table

pytestmark = pytest.mark.filterwarnings("error")

IRIS = load_iris(return_X_y=True)
TABLE = mixed_table(150)


def spy(calls):
    """A classifier that notes its rows, whose numbers are in the first column."""

    class Spy(ClassifierMixin, BaseEstimator):
        def __init__(self, setting=0):
            self.setting = setting

        def fit(self, x, y):
            self.rows_, self.classes_ = set(x[:, 0].astype(int)), np.unique(y)
            return self

        def predict(self, x):
            calls.append((self.rows_, set(x[:, 0].astype(int))))
            return np.full(len(x), self.classes_[0])

    return Spy()


@pytest.mark.parametrize(("seed", "n"), [(0, 100), (1, 200), (2, 400), (3, 1000)])
def test_the_three_diagnoses(seed, n):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, 2))
    crossed = cx.learning_curve(x, x[:, 0] * x[:, 1] > 0, "lda", seed=seed).diagnosis
    assert crossed.problem == "high bias" and "richer model" in str(crossed)
    noisy = (x[:, 0] > 0) ^ (random.random(n) < 0.25)
    forest = cx.learning_curve(x, noisy, "rf", ntree=15, tr_control=CV, seed=seed).diagnosis
    assert forest.problem == "high variance" and "simpler model" in str(forest)
    assert cx.learning_curve(*IRIS, "lda", seed=seed).diagnosis.problem is None


@pytest.mark.parametrize("metric", ["RMSE", "MAE", "Rsquared"])
def test_regression_is_diagnosed_by_any_metric(metric):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(300, 25)), random.normal(size=300)

    def diagnosis(x, y):
        return cx.learning_curve(x, y, "lm", metric=metric, tr_control=CV, seed=1).diagnosis

    settled = diagnosis(x[:, :1], 3 * x[:, 0] + noise)
    assert (settled.problem, settled.trend) == (None, "flat")
    assert diagnosis(x[:, :1], 3 * np.abs(x[:, 0]) + noise).problem == "high bias"
    assert diagnosis(x[:54], x[:54, 0] + noise[:54]).problem == "high variance"


@pytest.mark.parametrize("metric", ["Kappa", "logLoss", "AUC", "prAUC", "Mean_F1"])
def test_classes_are_diagnosed_by_any_metric(metric):
    control = cx.TrainControl("cv", 3, class_probs=True, summary_function=cx.multi_class_summary)
    curve = cx.learning_curve(*IRIS, "lda", sizes=[0.5, 1], metric=metric, tr_control=control, seed=1)
    assert "Neither high bias" in str(curve) and curve.table.notna().all(axis=None)


def test_a_metric_that_a_constant_guess_perfects_gets_no_diagnosis():
    control = cx.TrainControl("cv", 3, class_probs=True, summary_function=cx.two_class_summary)
    diagnosis = cx.learning_curve("kind ~ x", TABLE, "lda", metric="Spec", tr_control=control, seed=1).diagnosis
    assert (diagnosis.problem, diagnosis.trend) == (None, None) and "Choose another metric" in str(diagnosis)


@pytest.mark.parametrize(("sizes", "trend"), [([20, 40], "rising steeply"), ([300, 600], "rising gradually")])
def test_trend(sizes, trend):
    x, y = load_digits(return_X_y=True)
    curve = cx.learning_curve(x, y.astype(str), "knn", tune_grid={"k": 5}, sizes=sizes, seed=1)
    assert curve.diagnosis.trend == trend and "more data would help" in str(curve.diagnosis)


def test_the_largest_size_is_trains_own_resampling():
    last = cx.learning_curve("score ~ poly(x, 2) + g", TABLE, "lm", tr_control=CV, seed=1).table.iloc[-1]
    fit = cx.train("score ~ poly(x, 2) + g", TABLE, "lm", tr_control=CV, seed=1)
    y, sides = TABLE["score"], list(zip(fit.index.values(), fit.index_out.values(), strict=True))
    own = [cx.train("score ~ poly(x, 2) + g", TABLE.iloc[rows], "lm", tr_control=CV).predict() for rows, _ in sides]
    training = [
        np.sqrt(np.mean((fitted.to_numpy() - y[rows]) ** 2)) for fitted, (rows, _) in zip(own, sides, strict=True)
    ]
    assert last.to_dict() == pytest.approx(
        {
            "size": 100,
            "training": np.mean(training),
            "training_se": pd.Series(training).sem(),
            "validation": fit.resample["RMSE"].mean(),
            "validation_se": fit.resample["RMSE"].sem(),
            "baseline": np.mean([np.sqrt(np.mean((y[held] - y[rows].mean()) ** 2)) for rows, held in sides]),
        }
    )


@given(st.integers(0, 999), st.integers(4, 30), st.sampled_from([1, 3]))
def test_subsets_are_nested_stratified_and_of_whole_groups(seed, rare, rows_each):
    calls, groups = [], np.repeat(np.arange(60), rows_each)
    x, y = np.arange(len(groups))[:, None], groups < rare
    control, given_groups = cx.TrainControl("cv", 2), groups if rows_each > 1 else None
    cx.learning_curve(x, y, spy(calls), sizes=[0.1, 0.5, 1], groups=given_groups, tr_control=control, seed=seed)
    assert len(calls) == 6
    for (small, _), (half, _), (whole, seen) in (calls[:3], calls[3:]):
        assert small < half < whole and len(seen) == len(groups)
        for rows in map(list, (small, half)):
            assert len(rows) == rows_each * len(set(groups[rows]))
            assert y[rows].any() and abs(y[rows].sum() - len(rows) * y[list(whole)].mean()) <= rows_each


def test_held_out_rows_play_no_part_in_the_choice_of_candidate():
    calls, control = [], cx.TrainControl(index=[np.arange(40)])
    x, y = np.arange(60)[:, None], np.resize(["a", "b"], 60)
    cx.learning_curve(x, y, spy(calls), tune_grid={"setting": [1, 2]}, sizes=[10, 40], tr_control=control, seed=1)
    assert len(calls) == 3 * 2 + 2
    assert all(max(fitted | predicted) < 40 for fitted, predicted in calls[:6])


def test_held_out_rows_play_no_part_in_a_default_grid():
    def chosen(y):
        control = cx.TrainControl(index=[np.arange(100)])
        return cx.learning_curve(TABLE[["x", "z"]], y, "rpart", tr_control=control, seed=1).best_tunes

    assert chosen(TABLE["score"]) == chosen(TABLE["score"].where(TABLE.index < 100, 50 * TABLE["z"]))


def test_workers_change_nothing_and_a_fresh_seed_is_kept():
    settings = {"method": "rf", "ntree": 3, "tr_control": cx.TrainControl(number=2, sampling="up")}
    first = cx.learning_curve("kind ~ x + z + g", TABLE, **settings)
    assert first.table.equals(cx.learning_curve("kind ~ x + z + g", TABLE, seed=first.seed, n_jobs=2, **settings).table)


def test_text():
    notes = pd.DataFrame({"note": [f"note {row} of the kind {kind}" for row, kind in enumerate(TABLE["kind"])]})
    curve = cx.learning_curve(notes, TABLE["kind"], "svmLinear", pre_process="tfidf", tr_control=CV, seed=1)
    assert curve.table["validation"].iloc[-1] == 1


def test_a_size_too_small_for_the_method_has_no_score():
    with pytest.warns(UserWarning, match="3 of 6 fits failed.*with 10 rows"):
        curve = cx.learning_curve("score ~ x", TABLE, "gbm", sizes=[10, 90], tune_length=1, tr_control=CV, seed=1)
    assert curve.table["validation"].isna().tolist() == [True, False] and curve.diagnosis.trend is None


def test_a_candidate_that_fails_is_passed_over_with_one_warning():
    table = TABLE.assign(flag=(TABLE["kind"] == "yes") * 1)
    with pytest.warns(UserWarning, match="9 fits failed in tuning") as caught:
        curve = cx.learning_curve("kind ~ x + flag", table, "nb", tr_control=CV, seed=1)
    assert len(caught) == 1 and all(best["usekernel"] for best in curve.best_tunes.values())


def test_the_plot_and_the_page_show_the_table_and_keep_names_as_text():
    name = "$_{<script>"
    control = cx.TrainControl("cv", 3, summary_function=lambda frame: {name: (frame.obs == frame.pred).mean()})
    curve = cx.learning_curve(*IRIS, "lda", tr_control=control, seed=1)
    figure = curve.plot(curve)
    figure.savefig(io.BytesIO())
    drawn = [line.get_ydata() for line in figure.axes[1].lines]
    assert np.array_equal(drawn, curve.table[["training", "validation", "baseline"]].T)
    assert "<script>" not in curve._repr_html_()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(
            ({"sizes": sizes}, "two or more shares")
            for sizes in (5, [1], [0, 1], [0.5, 20], [9, 999], "ab", [np.nan, 1])
        ),
        ({"tr_control": cx.TrainControl("LOOCV")}, "interchangeable resamples"),
        ({"tr_control": cx.TrainControl(seeds=[[1], [1]], number=1)}, "pass seed="),
        ({"trControl": CV}, "tr_control="),
        ({"metric": "RMSE"}, "not among the scores"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(cx.InputError, match=message):
        cx.learning_curve(*IRIS, "lda", **settings)
