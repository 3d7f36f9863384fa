"""Small inputs on which libraries' defaults depart from R, or R gives noise. The expected values are R's."""

import numpy as np
import pytest

from circumflex.inference.comparison.differences import caret_differences
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.hypothesis.agreement import observed_against_predicted
from circumflex.inference.hypothesis.association import spearman
from circumflex.inference.hypothesis.location import anova, friedman, kruskal_wallis, mann_whitney, welch_t
from circumflex.inference.hypothesis.normality import shapiro_wilk
from circumflex.tables.encoded import Outcome

BLOCKS = np.array([[1.0, 2, 3], [2, 3, 1], [1, 3, 2], [1, 2, 3]])


def numbers(*values):
    return np.array(values, dtype=float)


def six_digits(value):
    return pytest.approx(value, abs=5e-7)


@pytest.mark.parametrize("test", [anova, kruskal_wallis])
@pytest.mark.parametrize("values", [(0.1, 0.1, 0.1), (1, 1, 1), (0, 0, 0), (0.3, 0.1 + 0.2, 0.3)])
def test_equal_values_leave_a_test_undefined(test, values):
    result = test([numbers(*values)] * 3)
    assert np.isnan(result.p_value)
    assert result.note == "undefined: all values are equal"


def test_anova_is_undefined_when_only_the_groups_differ():
    assert "do not vary within" in anova([np.full(3, 0.1), np.full(3, 0.7)]).note


def test_the_t_test_is_welchs_even_for_equal_sizes():
    assert welch_t(numbers(1, 2, 3, 4, 5), numbers(2, 4, 6, 8, 30)).p_value == six_digits(0.243025)


def test_a_narrow_paired_interval_is_not_rounded():
    design = None  # caret's test reads only the scores
    scores = {
        "a": Scores(numbers(0.81, 0.82, 0.83, 0.84), design),
        "b": Scores(numbers(0.808, 0.817, 0.829, 0.836), design),
    }
    table = caret_differences({"Accuracy": scores}).table
    assert table.loc[0, ["low", "high"]].tolist() == six_digits([0.000446, 0.004554])


def test_mann_whitney_is_exact_only_where_r_is():
    assert mann_whitney(np.arange(1.0, 11), np.arange(4.5, 14)).p_value == six_digits(0.028806)
    assert mann_whitney(numbers(1.5, 2.5, 3.5), np.arange(1.0, 61)).p_value == six_digits(0.007040)


def test_spearman_is_exact_for_few_rows():
    assert spearman(numbers(1, 2, 3, 4, 5), numbers(1, 3, 2, 5, 4)).p_value == six_digits(0.133333)


@pytest.mark.parametrize(
    ("n", "p_value"), [(9, 0.613403880071), (10, 0.536688086754), (1290, 0.00539588663371), (1291, 0.00555528332414)]
)
def test_spearman_changes_its_method_where_r_does(n, p_value):
    # cor.test(i, sin(i^2) + i/n/8, method = "spearman")
    i = np.arange(1.0, n + 1)
    assert spearman(i, np.sin(i**2) + i / n / 8).p_value == pytest.approx(p_value, rel=1e-9)


def test_friedman_never_drops_a_block():
    assert friedman(BLOCKS).p_value == six_digits(0.173774)
    with_gap = BLOCKS.copy()
    with_gap[-1, -1] = np.nan
    assert friedman(with_gap).note == "undefined: a value is missing in 1 of 4 blocks"


def test_shapiro_wilk_takes_three_values_but_not_equal_ones():
    result = shapiro_wilk(numbers(1, 2, 4))
    assert (result.statistic, result.p_value) == pytest.approx((0.96429, 0.6369), abs=5e-5)
    assert shapiro_wilk(np.full(5, 2.0)).note == "undefined: all values are equal"


def test_friedman_sees_a_lean_in_ratings_but_passes_a_constant():
    observed = Outcome(np.arange(1.0, 21))
    leaning = observed_against_predicted(observed, observed.values + 0.01, seed=1)
    assert leaning.result.statistic == pytest.approx(20)
    assert "too high" in leaning.finding
    constant = observed_against_predicted(observed, np.full(20, 10.5), seed=1)
    assert constant.result.p_value == pytest.approx(1)
    assert "does not show that they are close" in constant.meaning


def test_chi_squared_on_a_small_test_set_is_simulated_from_the_seed():
    observed = Outcome(numbers(0, 0, 0, 0, 1, 1, 1, 1), ("a", "b", "unused"))
    predicted = numbers(0, 0, 0, 1, 0, 1, 1, 1)
    first, again = (observed_against_predicted(observed, predicted, seed=4).result for _ in range(2))
    assert first.statistic == pytest.approx(2)
    assert first.p_value == again.p_value == pytest.approx(34 / 70, abs=0.02)  # Fisher's tea tasting


def test_a_constant_class_prediction_and_a_gap_are_reported():
    observed = Outcome(numbers(0, 1, 1), ("a", "b"))
    agreement = observed_against_predicted(observed, numbers(1, 1, np.nan), seed=1)
    assert "undefined: the model predicts one class" in agreement.finding
    assert "1 of 3" in agreement.finding
