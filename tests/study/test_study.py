"""The study's scores and verdicts."""

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import circumflex as cx
from places import R_ANSWERS, SHARED
from study_cases import INSTRUMENTS, small_study

FIT = ["instrument", "model", "partition", "metric"]
WORKLOAD = SHARED / "workload"
needs_shared = pytest.mark.skipif(not WORKLOAD.exists(), reason="needs ../shared")


@pytest.fixture(scope="module")
def result():
    return small_study(partitions=5).run(jobs=1)


def values(result, instrument, model, metric):
    return result.scores.query("instrument == @instrument and model == @model and metric == @metric")[
        "value"
    ].to_numpy()


def test_all_four_models_score_as_in_caret_with_gaps_and_an_empty_class():
    ratings = cx.workload.simulate().head(120).astype({"effort": float})
    ratings.loc[::9, "effort"] = np.nan
    instruments = {"whole": ["central", "verbal", "visual"], "gappy": ["mental", "effort", "temporal"]}
    classes = {"breaks": [1, 7, 12, 20, 30], "labels": ["low", "medium", "high", "beyond"]}
    ours = small_study(ratings, instruments=instruments, classes=classes, partitions=2, repeats=2).run(jobs=1).scores
    theirs = pd.read_csv(R_ANSWERS / "study" / "scores.csv").set_index(FIT)["value"]
    ours = ours.query("model != 'baseline' and metric not in ('WeightedKappa', 'WithinOne')").set_index(FIT)["value"]
    pd.testing.assert_series_equal(ours.sort_index(), theirs.sort_index(), rtol=1e-10)  # R writes 15 digits


def test_the_baseline_is_the_training_mean_or_the_commonest_class(result):
    rating = cx.workload.simulate(90)["mwl"]
    band = pd.cut(rating, [0, 7, 12, 20], labels=["low", "medium", "high"], ordered=False)
    partitions = cx.create_data_partition(band, times=5, p=0.7, seed=7)
    rmse = [np.sqrt(((rating.drop(rows) - rating[rows].mean()) ** 2).mean()) for rows in partitions]
    accuracy = [(band.drop(rows) == band[rows].mode()[0]).mean() for rows in partitions]
    assert values(result, "TLX", "baseline", "RMSE") == pytest.approx(rmse)
    assert values(result, "Profile", "baseline", "Accuracy") == pytest.approx(accuracy)
    assert np.isnan(values(result, "TLX", "baseline", "Rsquared")).all()
    assert not result.scores.duplicated(FIT).any()
    assert len(result.scores) == 2 * 5 * 3 * (3 + 7)


def test_verdicts_rest_on_the_test_of_compare(result):
    sample = small_study(partitions=5).samples[0]
    control = cx.TrainControl(index=[sample.partitions.training(i) for i in range(5)])
    fits = [
        cx.train(sample.answers[sample.items[name]], sample.ratings.values, "lm", tr_control=control)
        for name in ("TLX", "Profile")
    ]
    expected = cx.resamples(fits).compare().pairs.loc[0, ["difference", "statistic", "df"]]
    pairs = result.findings["ratings"].comparison.pairs.set_index(["a", "b"])
    assert pairs.loc[("lm on TLX", "lm on Profile"), expected.index].tolist() == pytest.approx(expected.tolist())
    assert result.verdicts["ratings"].startswith("lm on TLX has the best mean RMSE")
    assert "best mean Accuracy" in result.verdicts["classes"]
    assert "the baseline on Kappa" in result.verdicts["classes"]
    assert "C5.0" not in result.verdicts["ratings"]
    assert "Top score: Linear regression on TLX scores" in repr(result)


def test_rankings_put_the_best_first_and_the_baseline_last(result):
    ratings, classes = (result.findings[name].ranking for name in ("ratings", "classes"))
    assert ratings["RMSE"][:-1].is_monotonic_increasing
    assert classes["Accuracy"][:-1].is_monotonic_decreasing
    assert ratings["model"].iloc[-1] == classes["model"].iloc[-1] == "baseline"
    assert ratings["RMSE_se"][0] == pytest.approx(stats.sem(values(result, "TLX", "lm", "RMSE")))
    flagged = ratings[ratings["beats_baseline"].fillna(False)]
    beating = result.findings["ratings"].against_baseline.table.query("beats_baseline")["model"]
    assert set(flagged["model"] + " on " + flagged["instrument"]) == set(beating) != set()


def test_classical_tests_run_between_instruments_and_between_models(result):
    tests = result.findings["classes"].classical_tests.set_index(["metric", "between", "test"])["p_value"]
    assert len(tests) == 3 * (2 + 2 + 1) * 3
    by_instrument = [values(result, name, "C5.0", "Recall") for name in INSTRUMENTS]
    by_model = [values(result, "TLX", model, "Precision") for model in ("C5.0", "rpart_class")]
    assert tests["Recall", "instruments, with C5.0", "ANOVA"] == pytest.approx(stats.f_oneway(*by_instrument).pvalue)
    assert tests["Precision", "models, on TLX", "Kruskal-Wallis"] == pytest.approx(stats.kruskal(*by_model).pvalue)


def test_a_subset_of_models_scores_as_in_the_whole_study(result):
    alone = small_study(partitions=5, models=["rpart_class"], instruments={"Profile": INSTRUMENTS["Profile"]})
    alone = alone.run(jobs=1)
    assert list(alone.verdicts) == ["classes"]
    assert (
        values(alone, "Profile", "rpart_class", "F1").tolist()
        == values(result, "Profile", "rpart_class", "F1").tolist()
    )


def test_rows_without_a_rating_are_left_out():
    ratings = cx.workload.simulate(90).astype({"mwl": float})
    ratings.loc[[3, 40], "mwl"] = np.nan
    study = small_study(ratings.set_axis([0] * 90), models=["lm"])
    assert study.samples[0].unrated == 2
    assert study.run(jobs=1).scores.equals(small_study(ratings.dropna(), models=["lm"]).run(jobs=1).scores)


def test_default_classes_are_five_equal_bands_closed_on_the_right():
    table = pd.DataFrame({"rating": [*np.tile(np.arange(8) / 10, 8), 1.4, 1.4, 0.28, 0.56], "item": range(68)})
    study = small_study(table, "rating", {"one": ["item"]}, classes=None)
    assert study.classes.breaks == (0, 0.28, 0.56, 0.84, 1.12, 1.4)
    assert study.samples[0].classes.to_series().value_counts(sort=False).tolist() == [25, 25, 16, 0, 2]


def test_an_instrument_answered_by_other_people_is_compared_unpaired(result):
    others = {"data": cx.workload.simulate(70, seed=3), "items": ["mental", "effort"]}
    mixed = small_study(instruments=INSTRUMENTS | {"Others": others}, models=["lm"], partitions=5).run(jobs=1)
    findings = mixed.findings["ratings"]
    assert findings.comparison.pairs["paired"].tolist() == [True, False, False]
    assert "different people" in mixed.verdicts["ratings"]
    assert "Friedman" not in set(findings.classical_tests["test"])
    assert values(mixed, "TLX", "lm", "RMSE").tolist() == values(result, "TLX", "lm", "RMSE").tolist()
    assert findings.against_baseline.table["baseline"].nunique() == 2


def test_a_respondent_stays_on_one_side_of_every_split(monkeypatch):
    ratings, fits = cx.workload.simulate(90, respondents=15), []

    def train(x, **options):
        fits.append((x["row"].to_numpy(int), cx.train(x, **options)))
        return fits[-1][1]

    monkeypatch.setattr("circumflex.study.running.fitting.train", train)
    small_study(ratings.assign(row=range(90)), "mwl", {"one": ["row"]}, group="respondent", models=["lm"]).run(jobs=1)
    people = ratings["respondent"]
    assert len(fits) == 3 + 1
    for rows, fit in fits:
        assert not set(people[rows]) & set(people.drop(rows))
        assert not any(set(people[rows[fit.index[n]]]) & set(people[rows[fit.index_out[n]]]) for n in fit.index)


def test_a_class_that_only_the_test_set_holds_counts_as_missed():
    ratings = cx.workload.simulate(90, respondents=6)
    ratings["mwl"] = np.where(ratings["respondent"] == "R1", 1, np.where(ratings["mental"] > 11, 15, 10))
    study = small_study(ratings, group="respondent", models=["rpart_class"], p=0.5, folds=2, partitions=12)
    sample = study.samples[0]
    unseen = [0 not in sample.classes.codes[sample.partitions.training(i)] for i in range(12)]
    assert any(unseen)
    # The other two classes follow from `mental`, so only the unseen third of the test rows can be wrong.
    assert values(study.run(jobs=1), "TLX", "rpart_class", "Accuracy")[unseen] == pytest.approx(2 / 3, abs=0.1)


def test_each_kind_of_sampling_changes_the_class_models_only():
    kinds = ["up", "down", "smote", "smote_hybrid", "none"]
    results = [small_study(sampling=kind, models=["lm", "rpart_class"]).run(jobs=1) for kind in kinds]
    assert len({tuple(values(result, "TLX", "lm", "RMSE")) for result in results}) == 1
    assert len({tuple(result.scores.query("metric == 'F1'")["value"]) for result in results}) == len(kinds)


def test_a_warning_is_told_once_and_not_by_every_fit(recwarn):
    ratings = cx.workload.simulate(90)
    ratings.loc[:5, "mwl"] = 25
    classes = {"breaks": [0, 10, 20, 30], "labels": ["low", "high", "rare"]}
    [warning] = small_study(ratings, classes=classes, sampling="smote", models=["rpart_class"]).run(jobs=1).warnings
    assert "'rare'" in warning
    assert not recwarn


def test_a_single_partition_has_an_undefined_verdict():
    assert "undefined" in small_study(partitions=1, models=["lm"]).run(jobs=1).verdicts["ratings"]


def test_two_workers_give_the_same_scores(result):
    assert small_study(partitions=5).run(jobs=2).scores.equals(result.scores)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "config",
    [{"backend": "multiprocessing"}, {"backend": "threading", "verbose": 99}, {"require": "sharedmem", "n_jobs": 3}],
    ids=["multiprocessing", "threading", "sharedmem"],
)
def test_what_is_configured_for_joblib_has_no_effect(result, config, jobs, capsys):
    with joblib.parallel_config(**config):
        scores = small_study(partitions=5, models=["lm"]).run(jobs=jobs).scores
    assert scores.query("model == 'lm'")["value"].tolist() == result.scores.query("model == 'lm'")["value"].tolist()
    assert capsys.readouterr() == ("", "")


@needs_shared
@pytest.mark.parametrize(
    ("file", "target", "group", "items"),
    [
        ("web_tasks.csv", "RowNasa", "userId", ["central", "response", "visual", "physical"]),
        ("nback.csv", "aversion", "participant", ["mental", "physical", "temporal", "effort", "frustration"]),
    ],
)
def test_real_repeated_answers(file, target, group, items):
    study = cx.Study(WORKLOAD / file, target, {"items": items}, seed=1, group=group, partitions=2, folds=2, repeats=1)
    scores = study.run(jobs=1).scores
    assert scores.query("metric != 'Rsquared'")["value"].notna().all()
    assert scores["model"].nunique() == 5
