"""From boosted scores to the shares of the classes, rounded as R rounds them."""

import math

import numpy as np

from circumflex.common import extended
from circumflex.common.arrays import Floats
from circumflex.common.kernels import kernel

_SAFE_SCORE = 700  # beyond it, exp soon overflows or vanishes


def shares_of(scores: Floats) -> Floats:
    """[row, class], from a score for each class or, for two classes, the log odds of the first."""
    if scores.shape[1] == 1:
        first = 1 / (1 + _exponentials(-scores))
        return np.hstack([first, 1 - first])
    leading = scores.max(axis=1, keepdims=True)
    odds = _exponentials(scores - np.where(np.abs(leading) > _SAFE_SCORE, leading, 0))
    return odds / extended.row_totals(odds)[:, None]


@kernel
def _exponentials(scores: Floats) -> Floats:
    """With the C library's exp, as R has it. On some processors numpy's differs in the last bit."""
    result = scores.copy()
    for row in range(len(scores)):
        for k in range(scores.shape[1]):
            result[row, k] = math.exp(scores[row, k])
    return result
