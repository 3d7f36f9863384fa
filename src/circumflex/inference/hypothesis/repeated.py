"""Tests for rows that are repeated answers. Each respondent's rows are summed, and only the sums are independent."""

from dataclasses import replace

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.inference.hypothesis.result import TestResult, undefined

_FEWEST = 3
_MOST_CELLS = 100_000_000


def has_repeats(groups: Ints | None) -> bool:
    return groups is not None and len(np.unique(groups)) < len(groups)


def standardised(values: Floats, are_classes: bool) -> Floats:
    """One column for numbers, and one for each class. Summed products of two such give Pearson's r or X²."""
    if not are_classes:
        return np.asarray(((values - values.mean()) / values.std())[:, None])
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    shares = sizes / len(values)
    return np.asarray((np.equal.outer(codes, np.arange(len(sizes))) - shares) / np.sqrt(shares))


def association_by_respondent(
    plain: TestResult, x: Floats, y: Floats, are_classes: tuple[bool, bool], groups: Ints
) -> TestResult:
    """Keeps a test's name and effect size, and gives it a p-value that counts people.

    The squared sum of products is divided by its variance between respondents, and referred to F, as in Rao and
    Scott's (1984) correction. That variance is at least what the likeness of a person's answers implies (Kish, 1965).
    """
    from scipy import special

    if not plain.is_defined:
        return plain
    _, who, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    widths = [
        len(np.unique(values)) if is_classes else 1 for values, is_classes in zip((x, y), are_classes, strict=True)
    ]
    if len(sizes) < _FEWEST:
        return undefined(plain.test, f"fewer than {_FEWEST} respondents have both values")
    if len(x) * widths[0] * widths[1] > _MOST_CELLS:
        return undefined(plain.test, "there are too many classes to test by respondent")
    a, b = standardised(x, are_classes[0]), standardised(y, are_classes[1])
    sums = np.hstack([_totals(a * column[:, None], who) for column in b.T])
    total, shares = sums.sum(axis=0), sizes / len(x)
    # The jackknife's scaling, for the mean that was taken off here, and for those of x and y.
    deviations = (sums - np.outer(shares, total)) / (1 - shares[:, None])
    spread = deviations.T @ deviations if sums.shape[1] < len(sizes) else deviations @ deviations.T
    people = 1 / float(shares @ shares)
    implied = len(x) * _spread(a) * _spread(b) + float(sizes @ (sizes - 1)) * _likeness(a, b, who, sizes)
    statistic = float(total @ total) / max(float(np.trace(spread)), implied)
    df = float(np.trace(spread) ** 2 / np.sum(spread**2)) if spread.any() else 1.0
    df_residual = df * max(people - 1, 1)
    p_value = float(special.fdtrc(df, df_residual, statistic))
    note = f"F over {len(sizes):,} respondents"
    return replace(plain, statistic=statistic, df=df, df_residual=df_residual, p_value=p_value, note=note)


def signs_by_respondent(plain: TestResult, signs: Floats, groups: Ints) -> TestResult:
    """Friedman's test of two columns is a sign test. This one sums each respondent's signs first."""
    from scipy import special

    if not plain.is_defined:
        return plain
    sums = np.bincount(groups, signs)
    statistic = float(sums.sum() ** 2 / (sums @ sums)) if sums.any() else 0.0
    note = f"over {len(np.unique(groups)):,} respondents"
    return replace(plain, statistic=statistic, p_value=float(special.chdtrc(1, statistic)), note=note)


def _totals(values: Floats, who: Ints) -> Floats:
    return np.column_stack([np.bincount(who, column) for column in values.T])


def _spread(values: Floats) -> float:
    return float(np.sum(values**2)) / len(values)


def _likeness(a: Floats, b: Floats, who: Ints, sizes: Ints) -> float:
    """The product of the two columns' covariances between one respondent's answers."""
    pairs = float(sizes @ (sizes - 1))
    first, second = (float(np.sum(_totals(one, who) ** 2) - np.sum(one**2)) / pairs for one in (a, b))
    return first * second
