"""R's `max.col`, which draws among the values of a row that are nearly its largest."""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import kernel
from circumflex.stream import uniform

_NEAR = 1e-5  # of the row's largest value


@kernel
def drawn_leaders(shares: Floats, words: Ints) -> Ints:
    """Each row's leading column. It also draws among early columns that a later one then beats, as R does."""
    leaders = np.zeros(len(shares), np.int64)
    for row in range(len(shares)):
        largest = 0.0
        for share in shares[row]:
            largest = share if share > largest or share != share else largest
        mark, tied, slack = shares[row, 0], 1, _NEAR * largest
        for column in range(1, shares.shape[1]):
            if shares[row, column] > mark + slack:
                leaders[row], mark, tied = column, shares[row, column], 1
            elif shares[row, column] >= mark - slack:
                tied += 1
                if tied * uniform(words) < 1:
                    leaders[row] = column
    return leaders
