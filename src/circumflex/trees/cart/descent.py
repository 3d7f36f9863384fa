"""Sends rows down a tree."""

import math

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.cart.layout import LEFT, NONE, NOWHERE, Splits


@kernel
def descend(x: Floats, right: Ints, sizes: Ints, complexity: Floats, splits: Splits, cps: Floats, ends: Ints) -> None:
    """Sets `ends[i, row]` to the node at which the row stops in the tree pruned at `cps[i]`. The cps must fall."""
    for row in range(len(x)):
        node = 0
        for i in range(len(cps)):
            while right[node] != NONE and complexity[node] > cps[i]:
                side = side_of(x, row, splits, node)
                if side == NOWHERE and sizes[node + 1] == sizes[right[node]]:
                    break
                goes_left = sizes[node + 1] > sizes[right[node]] if side == NOWHERE else side == LEFT
                node = node + 1 if goes_left else right[node]
            ends[i, row] = node


@inner_kernel
def side_of(x: Floats, row: int, splits: Splits, node: int) -> int:
    """The side given by the node's split, or else by the first surrogate that can place the row."""
    for rank in range(splits.column.shape[1]):
        if splits.column[node, rank] == NONE:
            break
        value, below = x[row, splits.column[node, rank]], splits.below[node, rank]
        if math.isnan(value):
            continue
        if below != NOWHERE:
            return int(below if value < splits.cut[node, rank] else -below)
        side = splits.level_sides[splits.first_level[node, rank] + int(value)]
        if side != NOWHERE:
            return int(side)
    return NOWHERE
