"""The tests on scores alone, as a record from R has them, and the wording of verdicts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import circumflex as cx
from circumflex.resampling.rows import Splits, numbered
from circumflex.resampling.schemes import Partitions
from circumflex.tables.encoded import Outcome
from circumflex.training.resampled import Resampled

GOOD = np.array([1.0, 1.3, 0.9, 1.1, 1.2, 0.8])
CLOSE = np.array([1.2, 1.1, 1.0, 1.4, 1.1, 0.9])
POOR = np.array([3.1, 3.0, 2.7, 3.4, 3.3, 2.6])


@dataclass
class Record:
    """Scores on resamples that each hold out the next rows of 200, in a circle."""

    values: object
    people: int = 0
    metric: str = "RMSE"
    is_tuned: bool = False
    held_out: int = 60
    copies: int = 1

    def resampled(self):
        y, count = np.linspace(0, 1, 200) + self.people, len(self.values)
        if self.metric not in ("RMSE", "MAE", "Rsquared"):
            y = np.roll(np.arange(200.0) // 100, self.people)
        outcome = Outcome(y, () if y[1] % 1 else ("a", "b"))
        rows = tuple((np.arange(self.held_out) + 200 * i // count) % 200 for i in range(count))
        splits = Splits(tuple(numbered("Resample", count)), 200, held_out_rows=rows)
        scores, groups = pd.DataFrame({self.metric: self.values}, dtype=float), np.arange(200) // self.copies
        return Resampled(outcome, splits, Partitions, scores, self.metric, False, self.is_tuned, groups=groups)


def compared(maximize=False, reference=None, margin=None, **models):
    records = {name: model if isinstance(model, Record) else Record(model) for name, model in models.items()}
    return cx.resamples(records).compare(maximize=maximize, reference=reference, margin=margin)


def test_paired_tests_are_corrected_and_adjusted():
    pairs = compared(good=GOOD, close=CLOSE, poor=POOR).pairs
    differences = np.array([GOOD - CLOSE, GOOD - POOR, CLOSE - POOR])
    means, errors = differences.mean(axis=1), np.sqrt(differences.var(axis=1, ddof=1) * (1 / 6 + 3 / 7))
    margins = stats.t.ppf(1 - 0.025 / 3, 5) * errors
    np.testing.assert_allclose(pairs[["difference", "low", "high"]].T, [means, means - margins, means + margins])
    np.testing.assert_allclose(pairs["p_value"], np.minimum(1, 3 * 2 * stats.t.sf(np.abs(means / errors), 5)))


def test_repeats_of_small_folds_cannot_shrink_the_variance_below_what_training_adds():
    a, b = np.random.default_rng(1).normal(size=(2, 100))
    row = compared(a=Record(a, held_out=20), b=Record(b, held_out=20)).pairs.iloc[0]
    assert row["statistic"] == pytest.approx((a - b).mean() / np.sqrt((a - b).var(ddof=1) * 2 * 0.1 * 0.9))


def test_unpaired_tests_are_welchs_on_corrected_variances():
    row = compared(good=GOOD, other=Record(CLOSE[:4], people=1)).pairs.iloc[0]
    inflated = (GOOD.std(ddof=1) * np.sqrt(1 + 6 * 3 / 7), CLOSE[:4].std(ddof=1) * np.sqrt(1 + 4 * 3 / 7))
    welch = stats.ttest_ind_from_stats(GOOD.mean(), inflated[0], 6, CLOSE[:4].mean(), inflated[1], 4, equal_var=False)
    assert (row["statistic"], row["p_value"]) == pytest.approx(tuple(welch))


@pytest.mark.parametrize(
    ("metric", "variance"),
    [
        ("Accuracy", 0.6 * 0.4 + 0.7 * 0.3),
        ("Kappa", (1 - 0.6**2) + (1 - 0.7**2)),
        ("ROC", 0.3126 + 0.2718),  # Hanley and McNeil's, worked by hand for equal classes
        ("RMSE", (0.6**2 + 0.7**2) / 2),
        ("MAE", (0.6**2 + 0.7**2) * (np.pi / 2 - 1)),
        ("Rsquared", 4 * (0.6 * 0.4**2 + 0.7 * 0.3**2)),
    ],
)
def test_steady_scores_from_different_people_still_have_sampling_error(metric, variance):
    row = compared(a=Record([0.7] * 4, 0, metric), b=Record([0.6] * 4, 1, metric)).pairs.iloc[0]
    assert row["statistic"] == pytest.approx(0.1 / np.sqrt(variance / 200), rel=0.02)


def test_copies_of_one_answer_are_worth_one_row():
    means = compared(**{str(n): Record([0.5] * 4, 0, "Accuracy", copies=n) for n in (1, 4)}).means
    assert means.loc["4", "corrected_se"] == pytest.approx(2 * means.loc["1", "corrected_se"], rel=0.03)


def test_the_verdict_has_one_finding_a_line_and_the_method_last():
    comparison = compared(poor=POOR, good=GOOD, close=CLOSE)
    low, high = comparison.pairs.loc[0, ["low", "high"]]
    first, close, poor, method = comparison.verdict.splitlines()
    assert first == "good has the best mean RMSE, 1.05 (lower is better)."
    assert close.startswith("good cannot be told from close: lead 0.0667, 95% interval -")
    assert poor == f"good is better than poor: lead 1.97, 95% interval {low:.3g} to {high:.3g}, p < 0.001."
    assert method.startswith("Method: corrected resampled t test, paired.")
    assert "poor is better than close: lead 1.9," in compared(True, good=GOOD, poor=POOR, close=CLOSE).verdict


def test_a_reference_leaves_fewer_and_sharper_contrasts():
    models = {"poor": POOR, "close": CLOSE, "good": GOOD - 1}
    comparison = compared(reference="close", **models)
    assert comparison.pairs[["a", "b"]].to_numpy().tolist() == [["poor", "close"], ["good", "close"]]
    assert comparison.pairs.loc[0, "p_value"] == pytest.approx(compared(**models).pairs.loc[0, "p_value"] * 2 / 3)
    findings = [line.partition(":")[0] for line in comparison.findings]
    assert findings == [
        "1 of 2 models beats close on RMSE (lower is better).",
        "good is better than close",
        "poor is worse than close",
    ]


@pytest.mark.parametrize(
    ("other", "margin", "equivalent", "words"),
    [
        (CLOSE, 0.5, True, "a is equivalent to b, within 0.5:"),
        (CLOSE, 0.2, False, "a cannot be told from b, nor shown to be within 0.2 of it:"),
        (POOR, 3, True, "a is better than b, but by less than 3:"),
        (POOR, 2, False, "a is better than b:"),
    ],
)
def test_equivalence_needs_the_whole_interval_within_the_margin(other, margin, equivalent, words):
    comparison = compared(margin=margin, a=GOOD, b=other)
    assert comparison.pairs.loc[0, "equivalent"] == equivalent
    assert words in comparison.verdict


def test_a_tuned_record_is_called_flattered():
    verdict = compared(tuned=Record(GOOD, is_tuned=True), plain=POOR).verdict
    assert "The score of tuned is flattered" in verdict and "plain is flattered" not in verdict


def test_the_plot_of_differences_draws_each_interval():
    comparison = compared(margin=0.5, good=GOOD, close=CLOSE, poor=POOR)
    [axes] = comparison.plot("differences").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["good − close", "good − poor", "close − poor"]
    np.testing.assert_array_equal([line.get_xdata() for line in axes.lines[1::2]], comparison.pairs[["low", "high"]])


def test_the_verdict_ignores_the_classical_tests():
    noise = np.random.default_rng(1).normal(size=(2, 100))
    comparison = compared(a=noise[0], b=noise[1] + 1)
    assert (comparison.tests["p_value"] < 0.001).all()
    assert "cannot be told from" in comparison.verdict


@pytest.mark.parametrize("copy", [GOOD, GOOD * 3 / 3 + 1e-16, GOOD * (1 + 1e-15)])
def test_the_same_scores_give_p_of_one(copy):
    comparison = compared(a=GOOD, b=copy)
    assert comparison.pairs.loc[0, ["difference", "low", "high", "p_value"]].tolist() == [0, 0, 0, 1]
    assert "share the best mean" in comparison.verdict
    assert comparison.tests.loc["Friedman", "note"].startswith("undefined")


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (Record(GOOD, metric="Own"), Record(GOOD + 0.1, metric="Own"), "the difference is the same in every resample"),
        ([1.0], [2.0], "fewer than two resamples"),
        (GOOD, np.full(6, np.nan), "fewer than two resamples"),
        (Record(GOOD, 0, "Own"), Record(POOR, 1, "Own"), "the fits are not paired"),
        (GOOD, Record([5.0], 1), "a model has fewer than two scores"),
        (np.full(6, np.nan), np.full(6, np.nan), "no model has a score"),
    ],
)
def test_a_test_without_an_answer_says_why(a, b, reason):
    comparison = compared(a=a, b=b)
    assert np.isnan(comparison.pairs.loc[0, "p_value"])
    assert f"undefined: {reason}" in comparison.verdict


def test_a_missing_score_leaves_only_its_own_pairs():
    comparison = compared(good=GOOD, close=CLOSE, poor=[np.nan, *POOR[1:]])
    assert comparison.pairs[["dropped", "df"]].to_numpy().tolist() == [[0, 5], [1, 4], [1, 4]]
    assert comparison.tests.loc["ANOVA", "p_value"] == pytest.approx(stats.f_oneway(GOOD, CLOSE, POOR[1:]).pvalue)
    assert comparison.tests.loc["Friedman", "note"] == "undefined: a value is missing in 1 of 6 resamples"
    assert "1 of 6 for poor" in comparison.verdict


def test_a_lead_that_comes_from_missing_scores_is_not_called_better():
    verdict = compared(gappy=[1.0, 1.1, 1.2, 1.3, np.nan], full=[0.5, 0.61, 0.69, 0.8, 9.0]).verdict
    assert "gappy is worse than full" in verdict


def test_an_infinite_score_is_refused():
    with pytest.raises(cx.InputError, match="'b' has an infinite RMSE"):
        compared(a=GOOD, b=[np.inf, *GOOD[1:]])


def test_names_stay_text():
    comparison = compared(**{"<script>": GOOD, "\x1b[31m$_{": POOR})
    assert "<script>" not in comparison._repr_html_()
    assert "&lt;script&gt;" in comparison._repr_html_()
    assert "\x1b" not in str(comparison)
    comparison.plot().canvas.draw()
    comparison.plot("differences").canvas.draw()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from([0, 0.1, 0.3, 0.7, np.nan]), min_size=4, max_size=4), st.booleans()),
        min_size=2,
        max_size=4,
    )
)
def test_any_scores_give_a_p_or_a_reason_whatever_their_order(models):
    scores = {f"m{i}": Record(values, people=shared) for i, (values, shared) in enumerate(models)}
    forward, backward = compared(**scores), compared(**dict(reversed(scores.items())))
    for table in (forward.pairs, forward.tests):
        assert (table["p_value"].between(0, 1) != table["note"].str.startswith("undefined")).all()
    np.testing.assert_allclose(np.sort(forward.pairs["p_value"]), np.sort(backward.pairs["p_value"]))
    tested = forward.pairs.dropna(subset="p_value")
    assert ((tested["p_value"] < 0.05) == ((tested["low"] > 0) | (tested["high"] < 0))).all()
    assert "nan" not in str(forward)
