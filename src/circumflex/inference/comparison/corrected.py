"""The tests on which every verdict rests."""

from collections.abc import Sequence
from math import isnan, nan, sqrt
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Bools, Floats
from circumflex.inference.comparison.design import Design
from circumflex.inference.comparison.sampling_error import Variance, added, equal_weights, row_variance
from circumflex.inference.comparison.scores import Scores, variance_of_mean, with_shortfall
from circumflex.inference.hypothesis.result import ALPHA, is_constant, is_negligible

POOLED, PAIRED, UNPAIRED = "pooled", "corrected", "unpaired"


class Difference(NamedTuple):
    """One model's score less another's. A standard error of zero means that they scored the same."""

    estimate: float
    se: float = nan
    df: float = nan
    note: str = ""
    test: str = ""


SAME = Difference(0.0, 0.0, note="the scores are the same")


def corrected_tests(pairs: Sequence[tuple[Scores, Scores]]) -> dict[str, object]:
    """Table columns for a family of differences. A pair is tested as paired only if it is paired."""
    fair = [(a.fair, b.fair) for a, b in pairs]
    differences = [_paired(a, b) if a.is_paired_with(b) else _unpaired(a, b) for a, b in fair]
    return {
        **t_tests(differences),
        "test": [difference.test for difference in differences],
        "paired": [a.is_paired_with(b) for a, b in fair],
        "dropped": [_dropped(a, b) for a, b in fair],
        "note": [difference.note for difference in differences],
    }


def t_tests(differences: Sequence[Difference]) -> dict[str, Floats]:
    """Table columns for two-sided t tests. Bonferroni adjusts both p and the interval, so the two always agree."""
    from scipy import special

    estimate, se, df = np.array([difference[:3] for difference in differences]).T
    same = se == 0
    statistic = estimate / np.where(same, nan, se)
    p_values = np.where(same, 1.0, 2 * special.stdtr(df, -np.abs(statistic)))
    reach = np.where(same, 0.0, -se * special.stdtrit(df, ALPHA / 2 / len(differences)))
    return {
        "difference": estimate,
        "low": estimate - reach,
        "high": estimate + reach,
        "p_value": np.minimum(p_values * len(differences), 1),
        "p_unadjusted": p_values,
        "statistic": statistic,
        "df": df,
    }


def plain_difference(a: Floats, b: Floats) -> Difference:
    """The ordinary paired t test's, from the resamples that have both scores."""
    both = ~np.isnan(a - b)
    differences = (a - b)[both]
    if len(differences) < 2:
        estimate = float(differences[0]) if len(differences) else nan
        return Difference(estimate, note="undefined: fewer than two resamples have both scores")
    scores = np.concatenate([a[both], b[both]])
    estimate = float(differences.mean())
    if is_negligible(np.abs(differences).max(), scores):
        return SAME
    if is_negligible(np.ptp(differences), scores):
        return Difference(estimate, note="undefined: the difference is the same in every resample")
    return Difference(estimate, sqrt(differences.var(ddof=1) / len(differences)), len(differences) - 1)


def _paired(a: Scores, b: Scores) -> Difference:
    if len(a.by_sample) > 1:
        return _over_samples(a, b)
    plain, both = plain_difference(a.values, b.values), ~np.isnan(a.values - b.values)
    if both.sum() < 2:
        return plain
    design = min(a.design, b.design, key=lambda one: (one.people, -one.ratio))
    if tested := _pooled(a, b, design, both):
        return tested
    first, second = a.influence(both), b.influence(both)
    rows = None if first is None or second is None else row_variance(design, both, first - second)
    variance = with_shortfall(variance_of_mean((a.values - b.values)[both], design, rows), a, b)
    if _is_real(variance, a, b):
        return _tested(plain.estimate, added(variance, a.of_threshold, b.of_threshold), PAIRED)
    # A gap that never varies, such as a perfect model's over a baseline, is left to the test that needs no pairing.
    return apart if plain is not SAME and (apart := _unpaired(a, b)).test else plain


def _pooled(a: Scores, b: Scores, design: Design, both: Bools) -> Difference | None:
    """For a metric that is a mean over rows. Each row counts once, however often it is held out."""
    weights = equal_weights(design, both)
    first, second = a.pooled(both, weights), b.pooled(both, weights)
    if first is None or second is None:
        return None
    if (rows := row_variance(design, both, first.influence - second.influence)) is None:
        return None
    # If the scores vary more than independent rows would make them, each model shifts as a whole with its training.
    spread = float(np.var((a.values - b.values)[both], ddof=1))
    of_shifts = Variance(design.ratio * spread - (1 + design.ratio) * rows.pooled.amount, int(both.sum()) - 1)
    variance = added(rows.pooled, max(rows.of_training, of_shifts))
    variance = Variance(variance.amount, min(variance.df, rows.pooled.df))
    return _tested(first.score - second.score, variance, POOLED) if _is_real(variance, a, b) else None


def _over_samples(a: Scores, b: Scores) -> Difference:
    """The difference is paired within each sample, and the samples are independent."""
    parts = [(share, _paired(one, other)) for (share, one), (_, other) in zip(a.by_sample, b.by_sample, strict=True)]
    estimate = sum(share * part.estimate for share, part in parts)
    if untested := [part for _, part in parts if isnan(part.se)]:
        return Difference(estimate, note=untested[0].note)
    if not (varying := [(share, part) for share, part in parts if part is not SAME]):
        return SAME
    variance = added(*(Variance((share * part.se) ** 2, part.df) for share, part in varying))
    return _tested(estimate, variance, varying[0][1].test)


def _unpaired(a: Scores, b: Scores) -> Difference:
    estimate = a.mean - b.mean
    if min(len(a.known), len(b.known)) < 2:
        return Difference(estimate, note="undefined: a model has fewer than two scores")
    variance = added(a.variance, b.variance)
    if isnan(variance.amount):
        return Difference(estimate, note="undefined: the fits are not paired, and the sampling variance is not known")
    if _is_real(variance, a, b):
        return _tested(estimate, variance, UNPAIRED)
    is_same = is_constant(np.concatenate([a.known, b.known]))
    return SAME if is_same else Difference(estimate, note="undefined: neither model's scores vary")


def _tested(estimate: float, variance: Variance, test: str) -> Difference:
    return Difference(estimate, sqrt(variance.amount), variance.df, test=test)


def _is_real(variance: Variance, a: Scores, b: Scores) -> bool:
    """Whether it is more than rounding."""
    return not is_negligible(sqrt(variance.amount), np.concatenate([a.known, b.known]))


def _dropped(a: Scores, b: Scores) -> int:
    return int(np.isnan(a.values - b.values).sum()) if a.is_paired_with(b) else a.missing + b.missing
