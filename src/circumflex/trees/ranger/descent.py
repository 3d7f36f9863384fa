"""Sends rows down grown trees."""

import math

import numpy as np
from numpy import uint64

from circumflex.common.arrays import Bools, Floats
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.ranger.layout import NONE, Links, Trees, intp


@inner_kernel
def is_marked(level: float, marked: float) -> bool:
    return (int(marked) >> (int(level) & 63)) & 1 == 1


@inner_kernel
def goes_right(x: float, value: float, is_grouped: bool, gaps_right: bool) -> bool:
    if math.isnan(x):
        return gaps_right
    return is_marked(x, value) if is_grouped else x > value


@inner_kernel
def find_leaf(trees: Trees, root: int, is_grouped: Bools, x: Floats, row: int, lent: int, lender: int) -> int:
    """The row takes its value in the column `lent`, if any, from the row `lender`."""
    at = uint64(root)
    while trees.column[at] != NONE:
        column = uint64(trees.column[at])
        value = x[uint64(lender if trees.column[at] == lent else row), column]
        at = uint64(
            root + trees.link[at] + goes_right(value, trees.value[at], is_grouped[column], trees.gaps_right[at])
        )
    return int(np.int64(at))


@kernel
def add_leaves(
    trees: Trees, first_tree: int, is_grouped: Bools, x: Floats, in_bag: Bools, sums: Floats, first_votes: Links
) -> None:
    """Adds each tree's answer to `sums`, [row, class or the one number], passing over rows in its bag, if given.

    `first_votes` has a column for each class, and notes which tree was the first to name it.
    """
    has_classes, has_bags = first_votes.shape[1] > 0, len(in_bag) > 0
    for tree in range(len(trees.first_node) - 1):
        root = trees.first_node[tree]
        for row in range(len(x)):
            if has_bags and in_bag[tree, row]:
                continue
            leaf = find_leaf(trees, root, is_grouped, x, row, intp(NONE), row)
            if not has_classes:
                sums[row, 0] += trees.value[leaf]
            elif trees.link[leaf] == NONE:
                k = int(trees.value[leaf])
                first_votes[row, k] = min(first_votes[row, k], first_tree + tree)
                sums[row, k] += 1
            else:
                for k in range(sums.shape[1]):
                    sums[row, k] += trees.shares[trees.first_share[tree] + trees.link[leaf], k]
