"""The number of predictors that a forest tries at each node, and caret's default values for it."""

import math

import numpy as np

from circumflex.methods.base.parameters import whole
from circumflex.tables.encoded import Dataset

MTRY = whole("mtry", "#Randomly Selected Predictors")
_GEOMETRIC_FROM = 500  # predictors


def mtry_grid(data: Dataset, length: int) -> list[int]:
    """As caret's `var_seq`, rounding included, but with 1 for a single predictor."""
    p = len(data.x.columns)
    if length == 1 or p == 1:
        return [math.isqrt(p) if data.y.has_classes else max(p // 3, 1)]
    if p >= _GEOMETRIC_FROM and length < p:
        steps = [2.0**exponent for exponent in np.linspace(1, math.log2(p), length).tolist()]
    else:
        steps = np.linspace(2, p, min(length, p)).tolist()
    return list(dict.fromkeys(map(int, steps)))
