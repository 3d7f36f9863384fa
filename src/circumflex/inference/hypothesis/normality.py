"""How near a column of numbers is to a normal distribution."""

from dataclasses import dataclass
from math import nan

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.inference.hypothesis.result import ALPHA, TestResult, is_constant, undefined

_SHAPIRO_MOST = 5000


@dataclass(frozen=True)
class Normality:
    """Shapiro-Wilk's test, with skewness and excess kurtosis as e1071 and psych compute them in R (type 3)."""

    shapiro_wilk: TestResult
    skewness: float
    kurtosis: float

    @property
    def is_plausible(self) -> bool:
        """Whether the test could be run and did not reject normality."""
        return self.shapiro_wilk.p_value >= ALPHA


def normality(values: Floats, groups: Ints | None = None) -> Normality:
    """The test takes each respondent's first answer, since the others are not independent of it."""
    test = shapiro_wilk(values if groups is None else values[np.sort(np.unique(groups, return_index=True)[1])])
    if len(values) < 2 or is_constant(values):
        return Normality(test, nan, nan)
    z = (values - values.mean()) / values.std(ddof=1)
    return Normality(test, float(np.mean(z**3)), float(np.mean(z**4) - 3))


def shapiro_wilk(values: Floats) -> TestResult:
    """R's `shapiro.test`. Where R stops with an error, this is undefined."""
    # pingouin refuses three values, and calls equal values normal.
    from scipy import stats

    test = "Shapiro-Wilk"
    if not 3 <= len(values) <= _SHAPIRO_MOST:
        return undefined(test, f"it needs 3 to {_SHAPIRO_MOST:,} values, and there are {len(values):,}")
    if is_constant(values):
        return undefined(test, "all values are equal")
    w, p_value = stats.shapiro((values - values.mean()) / values.std())
    return TestResult(test, float(w), p_value=float(p_value))
