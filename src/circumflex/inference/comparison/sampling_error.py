"""How much a score varies from one sample of people to the next. docs/comparing-models.md derives these.

Scores per resample cannot show it well. They are few, they overlap, and stratified resamples all have the sample's own
mix of outcomes. The held-out predictions can.
"""

from collections.abc import Callable
from math import inf, nan
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.inference.comparison.design import Design, implied_variance, variance_within

_TRAINING_DF = 4  # what training adds has few sources, such as one lucky split, and so heavy tails
_LARGEST_SHIFT = 5.0  # of a threshold, in standard deviations of what it cuts


class Variance(NamedTuple):
    amount: float
    df: float


UNKNOWN = Variance(nan, nan)


class RowVariance(NamedTuple):
    pooled: Variance  # of Bayle, Bayle, Janson and Mackey (2020), with each visit squared before it is averaged
    of_training: Variance  # the rest, if a row sways other rows' predictions as much as they sway its own
    uneven_df: float  # lower than the pooled variance's, where a few respondents make it up


def added(*parts: Variance) -> Variance:
    """With Satterthwaite's (1946) degrees of freedom."""
    total = sum(part.amount for part in parts)
    spread = sum((part.amount / total) ** 2 / part.df for part in parts) if total else 0.0
    return Variance(total, 1 / spread if spread else inf)


def equal_weights(design: Design, kept: Bools) -> Floats:
    """For each prediction of the `kept` resamples, one over the times that they hold out its respondent."""
    visits = design.visits
    respondents = visits.respondent[visits.of_prediction[kept[design.resample_of_prediction]]]
    return np.asarray(1 / np.bincount(visits.respondent[kept[visits.resample]])[respondents])


def row_variance(design: Design, kept: Bools, influence: Floats) -> RowVariance | None:
    """The variance of a score from the `kept` resamples, given the influence of each of their predictions."""
    visits = design.visits
    of_visit = visits.of_prediction[kept[design.resample_of_prediction]]
    is_kept = kept[visits.resample]
    totals, rows = np.bincount(of_visit, influence, len(is_kept))[is_kept], visits.rows[is_kept]
    _, who, times = np.unique(visits.respondent[is_kept], return_inverse=True, return_counts=True)
    if len(times) < 2 or not np.isfinite(totals).all():
        return None

    def by_respondent(values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(who, values) / times)

    sizes = by_respondent(rows)
    totals = totals - rows * by_respondent(totals).sum() / sizes.sum()
    # How far the score moves if the respondent is left out, scaled as in the jackknife.
    moves = totals * np.sqrt(1 - 1 / len(times)) / (sizes.sum() - sizes[who])
    squares, df = by_respondent(moves**2), max(design.people - 1, 1)
    if not (pooled := float(squares.sum())):
        return RowVariance(Variance(0.0, df), Variance(0.0, _TRAINING_DF), df)
    # Training sets overlap, so a respondent's visits show only the held-out share of what training adds.
    is_new, trained = design.is_new[visits.resample[is_kept]], 1 / (1 + design.ratio)
    of_training = min(len(times) * variance_within(moves[is_new], who[is_new]) / (1 - trained), pooled)
    excess = max(float(np.sum(by_respondent(moves) ** 2)) + trained**2 * of_training - pooled, 0)
    scale = 1.0
    if design.groups is not None:
        implied = implied_variance(by_respondent((totals / rows) ** 2), sizes, variance_within(influence, of_visit))
        scale = max(implied / pooled, 1)
    unevenness = float(np.var(squares / pooled)) * len(times)
    uneven_df = max(min(df, 2 / unevenness if unevenness else inf), 1)
    return RowVariance(Variance(scale * pooled, df), Variance(scale * excess, _TRAINING_DF), uneven_df)


def step_variance(table: Floats, score_of: Callable[[Floats], float], rows: float) -> float:
    """A score at 0 or 1 shows no variance, though two more rows could move it."""
    table = table * rows / table.sum()
    score, steps = score_of(table), []
    for cell in np.ndindex(table.shape):
        moved = table.copy()
        moved[cell] += 1
        steps.append(score_of(moved) - score)
    return float(np.max(2 * np.abs(np.nan_to_num(steps)))) ** 2


def threshold_variance(table: Floats, score_of: Callable[[Floats], float], rows: float) -> float:
    """What a score of the confusion table owes to the sample's mix of classes, by way of the model's threshold.

    A model predicts a class more often in a sample that has more of it, and the more so the less it can tell. For each
    class, this shifts the threshold of a binormal model by two standard errors of the class's log odds, and takes half
    of the larger change in the score.
    """
    from scipy.special import logit, ndtr, ndtri

    present = np.flatnonzero(table.sum(axis=1))
    if len(present) < 2:
        return 0.0
    table = table * rows / table.sum()
    table[present] += 1 / len(table)
    sizes, score, squares = table.sum(axis=1), score_of(table), []
    for code in present:
        share, rates = sizes[code] / sizes.sum(), table[present, code] / sizes[present]
        alarms = table[:, code].sum() - table[code, code]
        hit, alarm = ndtri([table[code, code] / sizes[code], alarms / (sizes.sum() - sizes[code])])
        # The threshold stands at the log odds over the classes' separation, which gives two estimates of that.
        separation = max(hit - alarm, abs(logit(share)) / max(abs(hit + alarm) / 2, 1e-9), 1e-9)
        shift = min(2 / np.sqrt(rows * share * (1 - share)) / separation, _LARGEST_SHIFT)
        changes = []
        for moved in (ndtr(ndtri(rates) - shift), ndtr(ndtri(rates) + shift)):
            shifted = table.copy()
            shifted[present] *= ((1 - moved) / (1 - rates))[:, None]
            shifted[present, code] = moved * sizes[present]
            changes.append(abs(score_of(shifted) - score))
        squares.append((max(changes) / 2) ** 2)
    return float(np.mean(squares)) * (len(present) - 1)
