"""Sends rows down trees."""

import math

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.forest.layout import Bytes, Descent, Nodes, integer


@inner_kernel
def has_level(left_levels: Bytes, level: int) -> bool:
    return bool(left_levels[level >> 3] >> (level & 7) & 1)


@inner_kernel
def set_level(left_levels: Bytes, level: int, goes_left: bool) -> None:
    others = left_levels[level >> 3] & ~(1 << (level & 7))
    left_levels[level >> 3] = others | (goes_left << (level & 7))


@inner_kernel
def descend(nodes: Nodes, root: int, x: Floats, levels: Ints, descent: Descent, size: int) -> None:
    """Finds the leaves of the first `size` rows. They step down in turn, so that no step waits for the one before."""
    for place in range(size):
        descent.moving[place] = descent.rows[place]
        descent.leaves[descent.rows[place]] = root
    while size > 0 and nodes.steps[root] > 0:
        still_moving = np.uint64(0)
        for place in range(size):
            row = descent.moving[place]
            node = descent.leaves[row]
            column = np.uint32(nodes.columns[node])
            value = x[column, row]
            if math.isnan(value):
                goes_left = nodes.gaps_go_left[node]
            elif levels[column] > 0:
                goes_left = has_level(nodes.left_levels[node], int(value))
            else:
                goes_left = value <= nodes.values[node]
            child = np.uint32(node + nodes.steps[node] + 1 - goes_left)
            descent.leaves[row], descent.moving[still_moving] = child, row
            still_moving += np.uint64(nodes.steps[child] > 0)
        size = integer(still_moving)


@kernel
def add_leaves(
    nodes: Nodes, roots: Ints, x: Floats, levels: Ints, descent: Descent, is_voting: bool, totals: Floats
) -> None:
    """Adds each tree's vote to `totals[row, class]`, or its number to `totals[row, 0]`."""
    for root in roots:
        descend(nodes, root, x, levels, descent, len(totals))
        for row in range(len(totals)):
            value = nodes.values[descent.leaves[row]]
            totals[row, int(value) if is_voting else 0] += 1.0 if is_voting else value
