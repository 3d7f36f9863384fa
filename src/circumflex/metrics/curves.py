"""Areas under the ROC and precision-recall curves."""

import math

import numpy as np

from circumflex.common.arrays import Bools, Floats


def roc_area(scores: Floats, is_event: Bools) -> float:
    """The share of (event, non-event) pairs in which the event scores higher, ties counting half."""
    events, others = scores[is_event], np.sort(scores[~is_event])
    if not len(events) or not len(others):
        return math.nan
    below = np.searchsorted(others, events, "left").sum() + np.searchsorted(others, events, "right").sum()
    return float(below / (2 * len(events) * len(others)))


def precision_recall_area(scores: Floats, is_event: Bools) -> float:
    """The trapezoid area over one point per distinct score, with no point added at recall 0."""
    if is_event.all() or not is_event.any():
        return math.nan
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(is_event[order])[ends]
    precision, recall = hits / (ends + 1), hits / hits[-1]
    return float(np.sum(np.diff(recall) * (precision[1:] + precision[:-1]) / 2))
