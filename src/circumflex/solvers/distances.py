"""Squared Euclidean distances, a few rows at a time, so that memory never grows with the square of the rows."""

from collections.abc import Iterator

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import kernel

_BLOCK_CELLS = 2**21
_TILE = 512  # reference rows that stay in the processor's cache while a block of queries passes


def distance_blocks(queries: Floats, reference: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yields some rows of `queries`, and their distances to every reference row over the columns that they have.

    Each block overwrites the last. Squares are added in column order, as in R: a matrix product would be faster, but
    its rounding would break exact ties.
    """
    if queries.shape[1] != reference.shape[1]:
        raise ValueError("queries and reference rows must have the same columns")
    columns = np.array(reference.T, dtype=np.float64, order="C")
    step = max(_BLOCK_CELLS // len(reference), 1)
    room = np.empty((min(step, len(queries)), len(reference)))
    for start in range(0, len(queries), step):
        block = np.array(queries[start : start + step], dtype=np.float64, order="C")
        _fill(block, columns, room)
        yield slice(start, start + step), room[: len(block)]


@kernel
def _fill(queries: Floats, columns: Floats, distances: Floats) -> None:
    for start in range(0, columns.shape[1], _TILE):
        for row in range(len(queries)):
            sums = distances[row, start : start + _TILE]
            for i in range(len(sums)):
                sums[i] = 0.0
            for j in range(len(columns)):
                value, column = queries[row, j], columns[j, start : start + _TILE]
                if value == value:
                    for i in range(len(sums)):
                        sums[i] += (value - column[i]) * (value - column[i])
