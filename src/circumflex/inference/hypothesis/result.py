"""The one form that the result of every hypothesis test takes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from math import isnan, nan

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats

ALPHA = 0.05

# Values this close, relative to their size, differ by rounding alone. A test of them would measure noise.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class TestResult:
    """A hypothesis test. One with no answer has a missing `p_value`, and its `note` says why."""

    test: str
    statistic: float = nan
    df: float = nan
    p_value: float = nan
    df_residual: float = nan  # an F test's second degrees of freedom
    effect_size: float = nan
    effect_name: str = ""
    note: str = ""

    @property
    def is_defined(self) -> bool:
        return not isnan(self.p_value)


def undefined(test: str, reason: str) -> TestResult:
    return TestResult(test, note=f"undefined: {reason}")


def results_table(results: Mapping[str, TestResult]) -> pd.DataFrame:
    """A row for each result, under its key."""
    rows = [asdict(result) for result in results.values()]
    return pd.DataFrame(rows, index=list(results), columns=list(TestResult.__dataclass_fields__))


def is_negligible(amount: float, beside: Floats) -> bool:
    """Whether rounding errors in the values `beside` could make up this amount."""
    return bool(abs(amount) <= _ROUNDING * np.abs(beside).max())


def is_constant(values: Floats) -> bool:
    return is_negligible(np.ptp(values), values)


def present(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) adjustment. As in R's `p.adjust`, a missing p stays missing and is not counted."""
    # statsmodels runs the garbage collector on every call, and counts missing values.
    import pingouin

    return np.asarray(pingouin.multicomp(p_values, method="holm")[1])
