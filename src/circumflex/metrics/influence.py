"""Each prediction's influence on a score (Hampel, 1974): to first order, the score errs by their mean."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.metrics.curves import precision_recall_area
from circumflex.tables.encoded import Outcome

_NUDGE = 1e-7  # of all rows, for a numerical derivative


class Predictions(NamedTuple):
    """What a scorer takes."""

    observed: Outcome
    values: Floats
    probabilities: Floats | None = None

    def take(self, positions: Ints) -> "Predictions":
        probabilities = None if self.probabilities is None else self.probabilities[positions]
        return Predictions(self.observed.take(positions), self.values[positions], probabilities)

    def confusion(self) -> Floats:
        """Counts, with a row for each observed class and a column for each predicted one."""
        classes = len(self.observed.levels)
        cells = self.observed.codes * classes + self.values.astype(np.int64)
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes).astype(np.float64)


class Linearised(NamedTuple):
    score: float
    influence: Floats


def squared_errors(made: Predictions) -> Floats:
    return np.square(made.values - made.observed.values)


def absolute_errors(made: Predictions) -> Floats:
    return np.abs(made.values - made.observed.values)


def hits(made: Predictions) -> Floats:
    return np.equal(made.values, made.observed.values).astype(np.float64)


def log_losses(made: Predictions) -> Floats:
    of_truth = _probabilities(made)[np.arange(len(made.values)), made.observed.codes]
    return -np.log(np.clip(of_truth, 1e-15, 1 - 1e-15))


def of_mean(losses: Floats, is_root: bool, weights: Floats | None = None) -> Linearised:
    mean = float(np.average(losses, weights=weights))
    if is_root and mean > 0:
        return Linearised(math.sqrt(mean), (losses - mean) / (2 * math.sqrt(mean)))
    return Linearised(mean, losses - mean)


def of_r_squared(made: Predictions) -> Linearised:
    x, y = ((values - values.mean()) / values.std() for values in (made.values, made.observed.values))
    r = float(np.mean(x * y))
    return Linearised(r * r, 2 * r * (x * y - r * (x * x + y * y) / 2))


def of_confusion(made: Predictions, score_of: Callable[[Floats], float]) -> Linearised:
    """For any score of the confusion table, by nudging each cell that occurs."""
    table = made.confusion()
    score, slopes = score_of(table), np.zeros_like(table)
    for cell in zip(*table.nonzero(), strict=True):
        nudged = table.copy()
        nudged[cell] += _NUDGE * len(made.values)
        slopes[cell] = (score_of(nudged) - score) / _NUDGE
    return Linearised(score, slopes[made.observed.codes, made.values.astype(np.int64)])


def of_roc(made: Predictions) -> Linearised:
    return _roc_area(_probabilities(made)[:, 0], made.observed.values == 0)


def of_mean_roc(made: Predictions) -> Linearised:
    return _over_classes(made, _roc_area)


def of_precision_recall(made: Predictions) -> Linearised:
    return _precision_recall_area(_probabilities(made)[:, 0], made.observed.values == 0)


def of_mean_precision_recall(made: Predictions) -> Linearised:
    return _over_classes(made, _precision_recall_area)


def _probabilities(made: Predictions) -> Floats:
    if made.probabilities is None:
        return np.full((len(made.values), len(made.observed.levels)), np.nan)
    return made.probabilities


def _over_classes(made: Predictions, area: Callable[[Floats, Bools], Linearised]) -> Linearised:
    """The mean of each class's area against the rest, where there is one."""
    events = ((column, made.observed.values == code) for code, column in enumerate(_probabilities(made).T))
    areas = [area(scores, is_event) for scores, is_event in events if is_event.any()]
    return Linearised(float(np.mean([one.score for one in areas])), np.mean([one.influence for one in areas], axis=0))


def _roc_area(scores: Floats, is_event: Bools) -> Linearised:
    """From the placements of DeLong, DeLong and Clarke-Pearson (1988)."""
    placements = np.where(is_event, _share_below(scores, scores[~is_event]), 1 - _share_below(scores, scores[is_event]))
    share = is_event.mean()
    area = float(placements @ is_event / is_event.sum())
    return Linearised(area, (placements - area) / np.where(is_event, share, 1 - share))


def _share_below(scores: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (2 * len(others))


def _precision_recall_area(scores: Floats, is_event: Bools) -> Linearised:
    """The influence is that on the mean precision at the events, which the area approaches."""
    level = np.unique(scores, return_inverse=True)[1]
    events = np.bincount(level, is_event)
    at_or_above = np.bincount(level)[::-1].cumsum()[::-1]
    precision = events[::-1].cumsum()[::-1] / at_or_above
    # A row counts in the precision at every event that scores no higher.
    on_others = is_event * np.cumsum(events / at_or_above)[level] - np.cumsum(events * precision / at_or_above)[level]
    own = is_event * (precision[level] - events @ precision / events.sum())
    return Linearised(precision_recall_area(scores, is_event), (own + on_others) / is_event.mean())
