"""How much a score varies from one sample of people to the next, at the least.

Stratified resamples all have the sample's own mix of outcomes, so their scores cannot show how much that mix
matters. Between models scored on one sample it cancels. Between samples it does not: a model that always predicts
the commonest class has one accuracy in every resample, and another in the next sample.
"""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.metrics.metric import metric_named
from circumflex.tables.encoded import Outcome


def least_variance(metric: str, score: float, rows: float) -> float:
    """The textbook variance of a score on independent rows with normal errors; zero where none is known."""
    row_variance = metric_named(metric).row_variance
    return row_variance(score) / rows if row_variance else 0.0


def effective_rows(outcome: Outcome, groups: Ints | None) -> float:
    """How many independent, normal rows this sample is worth. Repeated answers and heavy tails lower it.

    It compares the variance of a no-skill model's mean loss, taken by respondent, with that for a single such row.
    """
    n = len(outcome)
    units = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    if outcome.has_classes:
        shares = np.bincount(outcome.codes) / n
        of_one_row = float(shares @ (1 - shares))
        of_mean = sum(_variance_by_unit(1.0 * (outcome.codes == code), units) for code in range(len(shares)))
    else:
        squares = (outcome.values - outcome.values.mean()) ** 2
        of_one_row, of_mean = 2 * float(squares.mean()) ** 2, _variance_by_unit(squares, units)
    return of_one_row / of_mean if of_mean * n > of_one_row else float(n)


def _variance_by_unit(values: Floats, units: Ints) -> float:
    """The cluster-robust variance of a mean."""
    totals = np.bincount(units, values - values.mean())
    return float(totals @ totals) / len(values) ** 2 * len(totals) / max(len(totals) - 1, 1)
