import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import circumflex as cx
from circumflex.inference.comparison.comparison import compare_scores, compare_with_baselines
from circumflex.inference.comparison.scores import Design, Scores, design_of
from circumflex.tables.encoded import Outcome

SHARED, OTHER = Design(3 / 7, "shared"), Design(1 / 2, "other")
GOOD = np.array([1.0, 1.3, 0.9, 1.1, 1.2, 0.8])
CLOSE = np.array([1.2, 1.1, 1.0, 1.4, 1.1, 0.9])
POOR = np.array([3.1, 3.0, 2.7, 3.4, 3.3, 2.6])


def compared(maximize=False, **models):
    scores = {name: model if isinstance(model, Scores) else Scores(model, SHARED) for name, model in models.items()}
    return compare_scores(scores, "RMSE", maximize)


def test_paired_tests_are_corrected_and_adjusted():
    pairs = compared(good=GOOD, close=CLOSE, poor=POOR).pairs
    differences = np.array([GOOD - CLOSE, GOOD - POOR, CLOSE - POOR])
    means, errors = differences.mean(axis=1), np.sqrt(differences.var(axis=1, ddof=1) * (1 / 6 + 3 / 7))
    margins = stats.t.ppf(1 - 0.025 / 3, 5) * errors
    np.testing.assert_allclose(pairs[["difference", "low", "high"]].T, [means, means - margins, means + margins])
    p = 2 * stats.t.sf(np.abs(means / errors), 5)
    assert p[2] < p[1] < p[0]
    np.testing.assert_allclose(pairs["p_value"], [p[0], max(2 * p[1], 3 * p[2]), 3 * p[2]])


def test_unpaired_tests_are_welchs_on_corrected_variances():
    row = compared(good=GOOD, other=Scores(CLOSE[:3], OTHER)).pairs.iloc[0]
    inflated = (GOOD.std(ddof=1) * np.sqrt(1 + 6 * 3 / 7), CLOSE[:3].std(ddof=1) * np.sqrt(1 + 3 / 2))
    welch = stats.ttest_ind_from_stats(GOOD.mean(), inflated[0], 6, CLOSE[:3].mean(), inflated[1], 3, equal_var=False)
    assert (row["statistic"], row["p_value"]) == pytest.approx(tuple(welch))


@pytest.mark.parametrize(
    ("metric", "variance"),
    [
        ("Accuracy", 0.6 * 0.4 + 0.7 * 0.3),
        ("macro F1", 0.6 * 0.4 + 0.7 * 0.3),
        ("RMSE", (0.6**2 + 0.7**2) / 2),
        ("MAE", (0.6**2 + 0.7**2) * (np.pi / 2 - 1)),
        ("Rsquared", 4 * (0.6 * 0.4**2 + 0.7 * 0.3**2)),
    ],
)
def test_steady_scores_from_different_people_still_have_sampling_error(metric, variance):
    steady = np.array([-0.001, 0, 0.001])
    scores = {name: Scores(mean + steady, Design(3 / 7, name, name, 50)) for name, mean in (("a", 0.7), ("b", 0.6))}
    assert compare_scores(scores, metric, True).pairs.loc[0, "statistic"] == pytest.approx(0.1 / np.sqrt(variance / 50))
    same_people = {name: Scores(model.values, model.design._replace(sample="a")) for name, model in scores.items()}
    assert compare_scores(same_people, metric, True).pairs.loc[0, "p_value"] < 0.001


@pytest.mark.parametrize(
    "outcome", [Outcome(np.arange(400.0) % 3, ("a", "b", "c")), Outcome(stats.norm.ppf((np.arange(400) + 0.5) / 400))]
)
def test_copies_of_one_answer_are_worth_one_row(outcome):
    copied, splits = outcome.take(np.arange(400).repeat(4)), [(np.arange(1), np.arange(1, 2))]
    assert design_of(copied, splits).effective_rows == pytest.approx(1600, rel=0.03)
    assert design_of(copied, splits, groups=np.arange(1600) // 4).effective_rows == pytest.approx(400, rel=0.03)


def test_the_verdict_names_the_leader_its_lead_and_who_is_as_good():
    comparison = compared(poor=POOR, good=GOOD, close=CLOSE)
    low, high = comparison.pairs.loc[0, ["low", "high"]]
    assert comparison.verdict.startswith("good has the best mean RMSE, 1.05 (lower is better).")
    assert (
        f"good is better than poor (lead 1.97, 95% interval {low:.3g} to {high:.3g}, p < 0.001)" in comparison.verdict
    )
    assert "good cannot be told from close (lead 0.0667" in comparison.verdict
    assert "poor is better than close (lead 1.9," in compared(True, good=GOOD, poor=POOR, close=CLOSE).verdict


def test_the_verdict_ignores_the_classical_tests():
    noise = np.random.default_rng(1).normal(size=(2, 100))
    comparison = compared(a=noise[0], b=noise[1] + 1)
    assert (comparison.tests["p_value"] < 0.001).all()
    assert "cannot be told from" in comparison.verdict


@pytest.mark.parametrize("copy", [GOOD, GOOD * 3 / 3 + 1e-16, Scores(GOOD * (1 + 1e-15), SHARED)])
def test_the_same_scores_give_p_of_one(copy):
    comparison = compared(a=GOOD, b=copy)
    assert comparison.pairs.loc[0, ["difference", "low", "high", "p_value"]].tolist() == [0, 0, 0, 1]
    assert "share the best mean" in comparison.verdict
    assert comparison.tests.loc["Friedman", "note"].startswith("undefined")


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (GOOD, GOOD + 0.1, "the difference is the same in every resample"),
        ([1.0], [2.0], "fewer than two resamples"),
        (GOOD, np.full(6, np.nan), "fewer than two resamples"),
        (np.full(6, 0.1), Scores([0.7] * 3, OTHER), "neither model's scores vary"),
        (GOOD, Scores([5.0], OTHER), "a model has fewer than two scores"),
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


@pytest.mark.parametrize("sign", [1, -1])
def test_each_model_meets_its_own_baseline(sign):
    def scores(**models):
        return {name: Scores(sign * values, OTHER if name == "close" else SHARED) for name, values in models.items()}

    models, baselines = scores(good=GOOD, close=CLOSE, poor=POOR), scores(good=POOR, close=GOOD, poor=GOOD)
    result = compare_with_baselines(models, baselines, "score", maximize=sign < 0)
    assert result.table["beats_baseline"].tolist() == [True, False, False]
    assert result.table["paired"].all()
    assert result.table.loc[0, "p_value"] == pytest.approx(3 * result.table.loc[0, "p_unadjusted"])
    sentences = result.verdict.split("baseline. ")
    assert "good (lead 1.97" in sentences[0] and sentences[0].endswith("beats the ")
    assert sentences[1].startswith("close") and "cannot be told" in sentences[1]
    assert sentences[2].startswith("poor") and "worse" in sentences[2]


def test_names_stay_text():
    comparison = compared(**{"<script>": GOOD, "\x1b[31m$_{": POOR})
    assert "<script>" not in comparison._repr_html_()
    assert "&lt;script&gt;" in comparison._repr_html_()
    assert "\x1b" not in str(comparison)
    comparison.plot().canvas.draw()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from([0, 0.1, 0.3, 0.7, np.nan]), min_size=4, max_size=4), st.booleans()),
        min_size=2,
        max_size=4,
    )
)
def test_any_scores_give_a_p_or_a_reason_whatever_their_order(models):
    scores = {f"m{i}": Scores(values, SHARED if shared else OTHER) for i, (values, shared) in enumerate(models)}
    forward, backward = compared(**scores), compared(**dict(reversed(scores.items())))
    for table in (forward.pairs, forward.tests):
        assert (table["p_value"].between(0, 1) != table["note"].str.startswith("undefined")).all()
    np.testing.assert_allclose(np.sort(forward.pairs["p_value"]), np.sort(backward.pairs["p_value"]))
    assert "nan" not in str(forward)
