"""Chooses a candidate: the best, or the simplest that is nearly as good (Breiman and others, 1984)."""

import numpy as np

from circumflex.common.arrays import Floats, Ints

_TOLERANCE_PERCENT = 1.5


def select(rule: str, means: Floats, standard_errors: Floats, maximize: bool) -> Ints:
    """For each row of means, the position of the choice among candidates that are ordered simplest first."""
    gains = means if maximize else -means
    best = np.where(np.isnan(gains), -np.inf, np.maximum(gains, np.finfo(float).min)).argmax(axis=1)
    if rule == "best":
        return np.asarray(best)
    top = np.take_along_axis(gains, best[:, None], axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        if rule == "oneSE":
            good_enough = gains >= top - standard_errors[best, None]
        else:
            good_enough = (top - gains) / abs(top) * 100 < _TOLERANCE_PERCENT
    return np.asarray(np.where(good_enough.any(axis=1), good_enough.argmax(axis=1), best))
