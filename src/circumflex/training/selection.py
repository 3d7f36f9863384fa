"""Chooses a candidate: the best, or the simplest that is nearly as good (Breiman and others, 1984)."""

import numpy as np

from circumflex.common.arrays import Floats

_TOLERANCE_PERCENT = 1.5


def select(rule: str, means: Floats, standard_errors: Floats, maximize: bool) -> int:
    """The position of the choice among candidates that are ordered simplest first."""
    gains = means if maximize else -means
    best = int(np.nanargmax(gains))
    with np.errstate(invalid="ignore", divide="ignore"):
        if rule == "oneSE":
            good_enough = gains >= gains[best] - standard_errors[best]
        elif rule == "tolerance":
            good_enough = (gains[best] - gains) / abs(gains[best]) * 100 < _TOLERANCE_PERCENT
        else:
            return best
    return int(good_enough.argmax()) if good_enough.any() else best
