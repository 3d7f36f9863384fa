"""Tests of association between two columns, with R's defaults. Columns hold no gaps."""

from functools import cache
from itertools import permutations

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.inference.hypothesis.result import TestResult, is_constant, undefined

SIMULATED_TABLES = 10_000
_SMALL_CELL = 5
_MOST_SIMULATED_CELLS = 10_000
_CELLS_AT_ONCE = 2_000_000
# Without ties, R counts rankings for Spearman's p up to the first size, and uses a series up to the second.
_COUNTED_UP_TO = 9
_SERIES_UP_TO = 1290


def pearson(x: Floats, y: Floats) -> TestResult:
    """R's `cor.test(x, y)`."""
    # pingouin.corr gives no t, and sets p to zero once r² is near one.
    test = "Pearson"
    if reason := _no_correlation(x, y):
        return undefined(test, reason)
    r = float(np.corrcoef(x, y)[0, 1])
    t, p_value = _correlation_t(r, len(x))
    return TestResult(test, t, len(x) - 2.0, p_value, effect_size=r, effect_name="r")


def spearman(x: Floats, y: Floats) -> TestResult:
    """R's `cor.test(x, y, method="spearman")`, whose p is exact or nearly so when there are no ties."""
    from scipy import stats

    test = "Spearman"
    if reason := _no_correlation(x, y):
        return undefined(test, reason)
    n = len(x)
    rho = float(np.corrcoef(stats.rankdata(x), stats.rankdata(y))[0, 1])
    centre = (n**3 - n) / 6
    s = centre * (1 - rho)
    if n <= _SERIES_UP_TO and len(np.unique(x)) == len(np.unique(y)) == n:
        p_value = min(1.0, 2 * _spearman_tail(round(centre * (1 + abs(rho))), n))
    else:
        p_value = _correlation_t(rho, n)[1]
    return TestResult(test, s, p_value=p_value, effect_size=rho, effect_name="rho")


def chi_squared(first: Ints, second: Ints, seed: int) -> TestResult:
    """R's `chisq.test` on two columns of class codes, with Yates's correction for a 2×2 table.

    Where a cell expects fewer than five rows, p is simulated as by R's `simulate.p.value=TRUE` (Hope, 1968),
    but from NumPy's generator. Cramér's V never has the correction.
    """
    from scipy import stats

    test = "Chi-squared"
    counts = stats.contingency.crosstab(first, second).count
    if min(counts.shape) < 2:
        return undefined(test, "one side has fewer than two classes")
    expected = stats.contingency.expected_freq(counts)
    plain = float(_departure(counts, expected))
    v = float(np.sqrt(plain / (len(first) * (min(counts.shape) - 1))))
    if expected.min() < _SMALL_CELL:
        if counts.size > _MOST_SIMULATED_CELLS:
            return undefined(test, f"its {counts.size:,} cells are too thinly filled, and too many to simulate")
        note = f"p simulated from {SIMULATED_TABLES:,} tables, as some cells expect fewer than {_SMALL_CELL} rows"
        p_value = _simulated_p(counts, expected, seed)
        return TestResult(test, plain, p_value=p_value, effect_size=v, effect_name="Cramér's V", note=note)
    statistic, p_value, df = map(float, stats.chi2_contingency(counts)[:3])
    note = "with Yates's correction" if df == 1 else ""
    return TestResult(test, statistic, df, p_value, effect_size=v, effect_name="Cramér's V", note=note)


def _no_correlation(x: Floats, y: Floats) -> str | None:
    if len(x) < 3:
        return "fewer than three rows have both values"
    return "one of the two columns is constant" if is_constant(x) or is_constant(y) else None


def _correlation_t(r: float, n: int) -> tuple[float, float]:
    from scipy import stats

    with np.errstate(divide="ignore"):
        t = float(r * np.sqrt(np.divide(n - 2, 1 - r * r)))
    return t, float(2 * stats.t.sf(abs(t), n - 2))


def _spearman_tail(s: int, n: int) -> float:
    """The chance that squared rank differences sum to `s` or more, by Best and Roberts's (1975) series."""
    from scipy import stats

    if n <= _COUNTED_UP_TO:
        return float(np.mean(_all_rank_distances(n) >= s))
    b = 1 / n
    x = (6 * (s - 1) / (n**3 - n) - 1) * np.sqrt(n - 1)
    by_power_of_x_squared = [
        0.2274 + 0.2531 * b + 0.1745 * b**2,
        -0.0758 + 0.1033 * b + 0.3932 * b**2,
        -0.0879 * b - 0.0151 * b**2,
        0.0072 * b - 0.0831 * b**2,
        0.0131 * b**2,
        -0.00046 * b**2,
    ]
    correction = x * b * np.polynomial.polynomial.polyval(x * x, by_power_of_x_squared) * np.exp(-x * x / 2)
    return float(np.clip(stats.norm.sf(x) + correction, 0, 1))


@cache
def _all_rank_distances(n: int) -> Ints:
    rankings = np.fromiter(permutations(range(n)), dtype=(np.int8, n))
    return np.asarray(np.square(rankings - np.arange(n, dtype=np.int8)).sum(axis=1, dtype=np.int64))


def _departure(counts: Ints, expected: Floats) -> Floats:
    return np.asarray(((counts - expected) ** 2 / expected).sum(axis=(-2, -1)))


def _simulated_p(counts: Ints, expected: Floats, seed: int) -> float:
    from scipy import stats

    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=np.random.default_rng(seed))
    observed = _departure(counts, expected) * (1 - 1e-12)  # a table that ties must count, whatever its rounding
    at_once = max(1, _CELLS_AT_ONCE // counts.size)
    as_extreme = sum(
        int((_departure(tables.rvs(min(at_once, SIMULATED_TABLES - done)), expected) >= observed).sum())
        for done in range(0, SIMULATED_TABLES, at_once)
    )
    return (as_extreme + 1) / (SIMULATED_TABLES + 1)
