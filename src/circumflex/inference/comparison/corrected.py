"""The corrected resampled t test (Nadeau and Bengio, 2003), on which every verdict rests."""

from collections.abc import Callable, Sequence
from math import nan, sqrt
from typing import Any, NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.inference.comparison.sampling_error import least_variance
from circumflex.inference.comparison.scores import Scores, variance_of_mean
from circumflex.inference.hypothesis.result import ALPHA, holm, is_constant, is_negligible


class Difference(NamedTuple):
    """One model's mean score less another's. A standard error of zero means that they scored the same."""

    estimate: float
    se: float = nan
    df: float = nan
    note: str = ""


_SAME = Difference(0.0, 0.0, note="the scores are the same")


def corrected_tests(pairs: Sequence[tuple[Scores, Scores]], metric: str) -> dict[str, Any]:
    """Table columns for a family of differences. A pair is tested as paired only if it is paired."""
    differences = [_difference(a, b, metric) for a, b in pairs]
    return t_tests(differences, holm) | {
        "paired": [a.is_paired_with(b) for a, b in pairs],
        "dropped": [_dropped(a, b) for a, b in pairs],
        "note": [difference.note for difference in differences],
    }


def t_tests(differences: Sequence[Difference], adjust: Callable[[Floats], Floats]) -> dict[str, Any]:
    """Table columns: two-sided t tests with adjusted p, and intervals made simultaneous by Bonferroni."""
    from scipy import special

    estimate, se, df = np.array([difference[:3] for difference in differences]).T
    same = se == 0
    statistic = estimate / np.where(same, nan, se)
    p_values = np.where(same, 1.0, 2 * special.stdtr(df, -np.abs(statistic)))
    margin = np.where(same, 0.0, -se * special.stdtrit(df, ALPHA / 2 / len(differences)))
    return {
        "difference": estimate,
        "low": estimate - margin,
        "high": estimate + margin,
        "p_value": adjust(p_values),
        "p_unadjusted": p_values,
        "statistic": statistic,
        "df": df,
    }


def paired_difference(a: Floats, b: Floats, ratio: float) -> Difference:
    """From the resamples that have both scores. A ratio of zero gives the ordinary paired t test."""
    both = ~np.isnan(a - b)
    differences = (a - b)[both]
    if len(differences) < 2:
        estimate = float(differences[0]) if len(differences) else nan
        return Difference(estimate, note="undefined: fewer than two resamples have both scores")
    scores = np.concatenate([a[both], b[both]])
    estimate = float(differences.mean())
    if is_negligible(np.abs(differences).max(), scores):
        return _SAME
    if is_negligible(np.ptp(differences), scores):
        return Difference(estimate, note="undefined: the difference is the same in every resample")
    return Difference(estimate, sqrt(variance_of_mean(differences, ratio)), len(differences) - 1)


def _unpaired_difference(a: Scores, b: Scores, metric: str) -> Difference:
    estimate = a.mean - b.mean
    sizes = [len(a.known), len(b.known)]
    if min(sizes) < 2:
        return Difference(estimate, note="undefined: a model has fewer than two scores")
    if is_constant(np.concatenate([a.known, b.known])):
        return _SAME
    if is_constant(a.known) and is_constant(b.known):
        return Difference(estimate, note="undefined: neither model's scores vary")
    variances = np.square([a.corrected_se, b.corrected_se])
    if a.design.sample != b.design.sample:
        least = [least_variance(metric, model.mean, model.design.effective_rows) for model in (a, b)]
        variances = np.maximum(variances, least)
    welch_df = 1 / np.sum((variances / variances.sum()) ** 2 / np.subtract(sizes, 1))
    return Difference(estimate, sqrt(variances.sum()), float(welch_df))


def _difference(a: Scores, b: Scores, metric: str) -> Difference:
    if a.is_paired_with(b):
        return paired_difference(a.values, b.values, max(a.design.ratio, b.design.ratio))
    return _unpaired_difference(a, b, metric)


def _dropped(a: Scores, b: Scores) -> int:
    return int(np.isnan(a.values - b.values).sum()) if a.is_paired_with(b) else a.missing + b.missing
