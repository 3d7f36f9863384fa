"""Which instrument is best across the learners, and which learner across the instruments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import circumflex as cx
from study_cases import small_study

THREE = {"TLX": ["mental", "effort", "temporal"], "Profile": ["verbal", "visual"], "Noise": ["noise"]}
RATING_MODELS = ["lm", "rpart_numeric"]
TWO_LMS = {"one": {"method": "lm"}, "two": {"method": "lm"}}


def ratings(rows=150, seed=2019):
    return cx.workload.simulate(rows, seed=seed).assign(noise=np.random.default_rng(seed).normal(size=rows))


def run(instruments=THREE, models=RATING_MODELS, **changes):
    return small_study(ratings(), instruments=instruments, models=models, partitions=5, **changes).run(jobs=1)


def mean_scores(result, by):
    return result.scores.query("metric == 'RMSE' and model != 'baseline'").groupby(by)["value"].mean().to_dict()


@pytest.fixture(scope="module")
def result():
    return run()


def test_each_is_scored_by_its_mean_over_all_the_others(result):
    findings = result.findings["ratings"]
    assert findings.instruments.means["mean"].to_dict() == pytest.approx(mean_scores(result, "instrument"))
    assert findings.learners.means["mean"].to_dict() == pytest.approx(mean_scores(result, "model"))
    assert findings.instruments.pairs["paired"].tolist() == [True] * 3


def test_the_answer_claims_what_the_tests_show(result):
    lines = result.findings["ratings"].answer.lines
    assert list(lines) == ["Instrument", "Learner", "Top score", "Baseline"]
    pairs = result.findings["ratings"].instruments.pairs.set_index(["a", "b"])
    assert pairs.loc[("TLX", "Noise"), "p_value"] < 0.05
    assert lines["Instrument"].startswith("TLX (")
    assert "Noise (" in lines["Instrument"].partition("beats")[2].partition("cannot")[0]
    assert lines["Top score"].startswith("Linear regression on TLX scores")
    assert lines["Baseline"].endswith("beat the baseline on RMSE.")
    assert "Instruments, each by its mean over the learners:\nTLX has the best mean RMSE" in result.verdicts["ratings"]


def test_a_copy_of_a_learner_adds_no_evidence():
    alone, twice = run(models=["lm"]).findings["ratings"], run(models=TWO_LMS).findings["ratings"]
    columns = ["difference", "low", "high", "p_value"]
    pd.testing.assert_frame_equal(twice.instruments.pairs[columns], alone.comparison.pairs[columns])
    assert alone.learners is None
    assert twice.answer.lines["Learner"].startswith("No clear winner. Linear regression “one” (")


def test_with_a_reference_the_other_instruments_meet_only_it(result):
    findings = run(reference="Noise").findings["ratings"]
    pairs, all_pairs = findings.instruments.pairs, result.findings["ratings"].instruments.pairs.query("b == 'Noise'")
    assert pairs[["a", "b"]].to_numpy().tolist() == [["TLX", "Noise"], ["Profile", "Noise"]]
    assert pairs["p_value"].tolist() == pytest.approx(np.minimum(2 * all_pairs["p_unadjusted"], 1))
    assert findings.comparison.pairs["b"].tolist() == ["lm on Noise", "rpart_numeric on Noise"] * 2
    assert findings.answer.lines["Instrument"].startswith("The reference, Noise (")
    assert "is beaten by TLX (" in findings.answer.lines["Instrument"]
    assert "Noise on RMSE" in findings.instruments.verdict
    assert "model" not in findings.instruments.findings[0]


def test_learners_stay_paired_within_each_set_of_people():
    others = {"data": ratings(90, seed=3), "items": ["mental", "effort"]}
    findings = run({"TLX": THREE["TLX"], "Others": others}).findings["ratings"]
    assert not findings.instruments.pairs["paired"].any()
    assert "Different people" in findings.answer.lines["Instrument"]
    pairs, [both] = findings.comparison.pairs, findings.learners.pairs.itertuples()
    within = pairs[pairs["paired"]]
    assert both.difference == pytest.approx(within["difference"].mean())
    errors = within["difference"] / within["statistic"]
    assert both.statistic == pytest.approx(both.difference / np.hypot(*errors / 2))
    assert both.p_value == pytest.approx(2 * stats.t.sf(abs(both.statistic), both.df))


def test_the_baseline_verdict_says_when_the_ranking_score_is_worse():
    classes = {"breaks": [0, 13, 20], "labels": ["usual", "high"]}
    options = {"instruments": {"one": ["effort"]}, "models": ["rpart_class"], "classes": classes, "partitions": 5}
    findings = small_study(ratings(500), **options).run(jobs=1).findings["classes"]
    model, baseline = findings.ranking["Accuracy"]
    assert model < baseline
    expected = "The model beats the baseline on Kappa. On Accuracy, it scores worse than the baseline."
    assert findings.answer.lines["Baseline"] == expected
