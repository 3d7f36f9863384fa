"""What the held-out predictions add to a comparison: fair scores for tuned models, and variances over people."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import circumflex as cx
from circumflex.metrics.influence import Predictions
from circumflex.metrics.metric import PR_AREA, metric_named
from circumflex.metrics.scoring import default_scores, multi_class_scores, pr_scores, two_class_scores
from circumflex.tables.encoded import Outcome
from places import ROOT

RNG = np.random.default_rng(5)
X = RNG.normal(size=(60, 4))
Y = X[:, 0] + RNG.normal(size=60)
CLASSES = np.where(Y > 0, "a", "b")
GROUPS = np.arange(60) // 3
ROC = {"class_probs": True, "summary_function": cx.two_class_summary}


def trained(x=X, y=Y, method="lm", grid=None, groups=None, seed=1, **control):
    control = cx.TrainControl(**{"method": "repeatedcv", "number": 5, "repeats": 2} | control)
    return cx.train(x, y, method, tr_control=control, tune_grid=grid, groups=groups, seed=seed)


def means(fit, metric=None):
    return cx.resamples([fit, fit]).compare(metric).means.iloc[0]


def rmse(rows):
    return np.sqrt(np.mean((rows["pred"] - rows["obs"]) ** 2))


@pytest.mark.parametrize(
    ("settings", "loss"),
    [
        ({}, rmse),
        ({"groups": GROUPS}, rmse),
        ({"summary_function": lambda rows: {"RMSE": rmse(rows)}}, rmse),
        ({"y": CLASSES, **ROC}, lambda rows: -cx.two_class_summary(rows)["ROC"]),
    ],
)
def test_each_resample_scores_the_candidate_that_the_other_rows_chose(settings, loss):
    fit = trained(method="knn", grid={"k": [9, 10, 11, 12]}, save_predictions="all", **settings)
    pred, expected, choices = fit.pred, [], set()
    for name, rows in fit.index_out.items():
        others = pred[~pred["rowIndex"].isin(rows)]
        choices.add(k := min([12, 11, 10, 9], key=lambda k: loss(others[others["k"] == k])))
        expected.append(abs(loss(pred[(pred["Resample"] == name) & (pred["k"] == k)])))
    assert len(choices) > 1
    assert means(fit)["mean"] == pytest.approx(np.mean(expected))
    collected = cx.resamples([fit, fit])
    assert collected.summary(fit.metric)["Mean"].iloc[0] == pytest.approx(fit.resample[fit.metric].mean())
    assert "the choice of candidate did not see" in collected.compare().verdict


def test_a_saved_fit_compares_as_before(tmp_path):
    fits = [trained(y=CLASSES, method=name, **ROC) for name in ("knn", "null")]
    fits[0].save(tmp_path / "fit")
    assert str(cx.resamples([cx.load(tmp_path / "fit"), fits[1]]).compare()) == str(cx.resamples(fits).compare())


def test_a_large_grid_does_not_hold_its_predictions_in_memory():
    class Guess(cx.Method):
        name, parameters = "guess", (cx.Parameter("value"),)

        def fit(self, data, candidate, context):
            return Constant(candidate["value"])

    class Constant(cx.Model):
        def __init__(self, value):
            self.value = value

        def predict(self, x, probabilities=False):
            return cx.Prediction(np.full(len(x), self.value))

    y = np.linspace(-1, 1, 50_000)
    tracemalloc.start()
    fit = trained(y[:, None], y, Guess(), {"value": np.linspace(-1, 1, 101)}, number=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 101 * 2 * y.nbytes / 2
    assert means(fit)["mean"] == pytest.approx(y.std(), rel=0.01)


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_the_pooled_test_counts_each_respondent_once(groups):
    settings = {"groups": groups, "number": 10, "repeats": 1, "p": 0.7, "save_predictions": True}
    control = cx.TrainControl("LGOCV", **{name: value for name, value in settings.items() if name != "groups"})
    a, b = (cx.train(x, Y, "lm", tr_control=control, groups=groups, seed=1) for x in (X[:, :1], X[:, 1:2]))
    losses = (a.pred["pred"] - a.pred["obs"]).abs() - (b.pred["pred"] - b.pred["obs"]).abs()
    who = a.pred["rowIndex"] if groups is None else groups[a.pred["rowIndex"]]
    visits = losses.groupby([who, a.pred["Resample"]]).mean()
    difference, people = visits.groupby(level=0).mean().mean(), visits.index.levshape[0]
    pooled = ((visits - difference) ** 2).groupby(level=0).mean().mean() / (people - 1)
    row = cx.resamples([a, b]).compare("MAE").pairs.iloc[0]
    assert (row["difference"], row["test"]) == (pytest.approx(difference), "pooled") and row["df"] <= people - 1
    assert pooled <= (difference / row["statistic"]) ** 2 * (1 + 1e-9) < 1.4 * pooled


def test_a_baselines_error_is_that_of_its_sample():
    y = np.repeat(["a", "b"], [45, 15])
    baseline = means(trained(y=y, method="null"))
    assert baseline["naive_se"] == 0
    assert baseline["corrected_se"] == pytest.approx(np.sqrt(0.75 * 0.25 / 60), rel=0.1)


def test_a_sensitivity_that_hangs_on_the_mix_of_classes_decides_nothing():
    fits = [trained(y=np.repeat(["a", "b"], [n, 60 - n]), method="null", **ROC) for n in (35, 25)]
    row = cx.resamples(fits).compare("Sens").pairs.iloc[0]
    assert row["difference"] == 1 and row["p_unadjusted"] > 0.001


def test_a_perfect_model_beats_the_baseline():
    x = (CLASSES == "a")[:, None] * 1.0
    fits = {"tree": trained(x, CLASSES, "rpart", {"cp": [0.01]}), "null": trained(x, CLASSES, "null")}
    for metric in ("Accuracy", "Kappa"):
        assert "tree is better than null" in cx.resamples(fits).compare(metric).verdict


@pytest.mark.parametrize(("factor", "is_known"), [(1, True), (2, False)])
def test_a_familiar_name_is_trusted_only_if_the_predictions_bear_it_out(factor, is_known):
    fits = [trained(seed=seed, summary_function=lambda rows: {"RMSE": factor * rmse(rows)}) for seed in (1, 2)]
    comparison = cx.resamples(fits).compare()
    assert comparison.pairs["p_value"].notna().all() == comparison.means["corrected_se"].notna().all() == is_known


def predictions(classes, n=400):
    rng = np.random.default_rng(classes)
    if not classes:
        y = rng.normal(size=n)
        return Predictions(Outcome(y), y / 2 + rng.normal(size=n))
    y = rng.integers(classes, size=n)
    odds = np.exp(rng.normal(size=(n, classes)) + np.eye(classes)[y])
    return Predictions(Outcome(1.0 * y, tuple("abc"[:classes])), 1.0 * odds.argmax(1), odds / odds.sum(1)[:, None])


@pytest.mark.parametrize(
    ("scorer", "classes"),
    [(default_scores, 0), (two_class_scores, 2), (pr_scores, 2), (multi_class_scores, 2), (multi_class_scores, 3)],
)
def test_every_built_in_metric_knows_the_influence_that_the_jackknife_finds(scorer, classes):
    made, rows = predictions(classes), np.arange(400)
    without = pd.DataFrame([scorer(*made.take(np.delete(rows, row))) for row in rows])
    for name, score in scorer(*made).items():
        ours = metric_named(PR_AREA if (scorer, name) == (pr_scores, "AUC") else name).linearised(made)
        jackknife = 399 * (without[name].mean() - without[name])
        assert ours.score == pytest.approx(score), name
        assert stats.pearsonr(ours.influence, jackknife).statistic > 0.97, name
        assert ours.influence.std() == pytest.approx(jackknife.std(), rel=0.05), name


@pytest.mark.parametrize(("name", "is_flattered"), [("rpart", True), ("lm", False)])
def test_a_fit_of_format_1_compares_on_its_scores(name, is_flattered):
    fit = cx.load(ROOT / "tests" / "saved" / "format-1" / f"{name}.fit")
    assert ("is flattered" in cx.resamples([fit, fit]).compare().verdict) == is_flattered


def test_a_rare_class_that_is_never_found_has_an_interval_past_the_rule_of_three():
    fit = trained(y=np.where(np.arange(60) < 10, "a", "b"), method="null", **ROC)
    sensitivity = means(fit, "Sens")
    assert sensitivity["mean"] == 0
    assert sensitivity["high"] > 3 / 10
