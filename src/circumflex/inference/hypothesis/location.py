"""Tests of whether groups of numbers lie at the same level, with R's defaults. Samples hold no gaps."""

import warnings
from collections.abc import Sequence
from math import copysign

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.inference.hypothesis.result import TestResult, is_constant, undefined
from circumflex.inference.hypothesis.unrounded import unrounded_pingouin

_EXACT_BELOW = 50  # R's wilcox.test is exact while both samples are smaller than this, and untied


def welch_t(first: Floats, second: Floats) -> TestResult:
    """R's `t.test(first, second)`. Cohen's d is positive when the first mean is the larger."""
    test = "Welch t"
    if min(len(first), len(second)) < 2:
        return undefined(test, "a group has fewer than two values")
    if is_constant(first) and is_constant(second):
        return undefined(test, "the values do not vary within either group")
    # One constant group draws a warning, as does an overflow in the Bayes factor that pingouin adds.
    with unrounded_pingouin() as pingouin, warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        row = pingouin.ttest(first, second, correction=True).iloc[0]
    t, df, p_value, d = map(float, row[["T", "dof", "p_val", "cohen_d"]])
    return TestResult(test, t, df, p_value, effect_size=copysign(d, t), effect_name="Cohen's d")


def mann_whitney(first: Floats, second: Floats) -> TestResult:
    """R's `wilcox.test(first, second)`. The effect is positive when the first group ranks higher."""
    # pingouin.mwu holds every pair of values in memory.
    from scipy import stats

    test = "Mann-Whitney"
    pooled = np.concatenate([first, second])
    if reason := _nothing_to_compare([first, second]):
        return undefined(test, reason)
    exact = max(len(first), len(second)) < _EXACT_BELOW and len(np.unique(pooled)) == len(pooled)
    w, p_value = stats.mannwhitneyu(first, second, method="exact" if exact else "asymptotic")
    effect = float(2 * w / (len(first) * len(second)) - 1)
    return TestResult(test, float(w), p_value=float(p_value), effect_size=effect, effect_name="rank-biserial r")


def anova(samples: Sequence[Floats]) -> TestResult:
    """R's one-way `aov`. Where nothing varies within the groups R reports rounding noise; this is undefined."""
    test = "ANOVA"
    samples = [sample for sample in samples if len(sample)]
    if reason := _nothing_to_compare(samples):
        return undefined(test, reason)
    if all(is_constant(sample) for sample in samples):
        return undefined(test, "the values do not vary within any group")
    # The warnings come from pingouin's own use of pandas.
    with unrounded_pingouin() as pingouin, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        row = pingouin.anova(_long(samples), dv="value", between="group").iloc[0]
    f, df, p_value, df_residual, effect = map(float, row[["F", "ddof1", "p_unc", "ddof2", "np2"]])
    return TestResult(test, f, df, p_value, df_residual, effect, "eta squared")


def kruskal_wallis(samples: Sequence[Floats]) -> TestResult:
    """R's `kruskal.test`."""
    test = "Kruskal-Wallis"
    samples = [sample for sample in samples if len(sample)]
    if reason := _nothing_to_compare(samples):
        return undefined(test, reason)
    long = _long(samples)
    with unrounded_pingouin() as pingouin:
        row = pingouin.kruskal(long, dv="value", between="group").iloc[0]
    h, df, p_value = map(float, row[["H", "ddof1", "p_unc"]])
    return TestResult(test, h, df, p_value, effect_size=h / (len(long) - 1), effect_name="epsilon squared")


def friedman(blocks: Floats, block: str = "block") -> TestResult:
    """R's `friedman.test` on a matrix with a row per block. R drops a block with a gap; this is undefined."""
    test = "Friedman"
    if incomplete := int(np.isnan(blocks).any(axis=1).sum()):
        return undefined(test, f"a value is missing in {incomplete} of {len(blocks)} {block}s")
    if len(blocks) < 2:
        return undefined(test, f"there are fewer than two {block}s")
    if all(is_constant(values) for values in blocks):
        return undefined(test, f"the values are equal within every {block}")
    long = _long(list(blocks.T)).assign(block=np.tile(np.arange(len(blocks)), blocks.shape[1]))
    with unrounded_pingouin() as pingouin:
        row = pingouin.friedman(long, dv="value", within="group", subject="block").iloc[0]
    q, df, p_value, effect = map(float, row[["Q", "ddof1", "p_unc", "W"]])
    return TestResult(test, q, df, p_value, effect_size=effect, effect_name="Kendall's W")


def _nothing_to_compare(samples: Sequence[Floats]) -> str | None:
    if sum(len(sample) > 0 for sample in samples) < 2:
        return "fewer than two groups have values"
    return "all values are equal" if is_constant(np.concatenate(samples)) else None


def _long(samples: Sequence[Floats]) -> pd.DataFrame:
    groups = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    return pd.DataFrame({"value": np.concatenate(samples), "group": groups})
