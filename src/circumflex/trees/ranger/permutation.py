"""Permutation importance: how much worse each tree predicts its out-of-bag rows once a predictor is shuffled."""

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.ranger.bagging import Bags
from circumflex.trees.ranger.descent import find_leaf
from circumflex.trees.ranger.layout import NONE, Rows, Trees, Words, intp
from circumflex.trees.ranger.twister import shuffle


def permutation_losses(trees: Trees, bags: Bags, is_grouped: Bools, x: Floats, y: Floats, has_classes: bool) -> Floats:
    """[tree, column]: the rise in the tree's loss. A tree that left no row out gives NaN."""
    rises = np.zeros((len(bags.samples), len(is_grouped)))
    counts = len(x) - bags.in_bag.sum(axis=1)
    for_tree = np.repeat(np.arange(len(rises)), np.diff(trees.first_node))
    splits = trees.column != NONE
    is_shuffled = np.zeros(rises.shape, np.bool_)
    is_shuffled[for_tree[splits], trees.column[splits]] = True
    is_shuffled[:, 0] = True  # R shuffles the first column whether it is used or not
    rows = bags.left_out()
    _fill_rises(trees, bags.generators, rows, rows.copy(), counts, is_shuffled, is_grouped, x, y, has_classes, rises)
    return rises


@kernel
def _fill_rises(
    trees: Trees,
    generators: Words,
    left_out: Rows,
    lenders: Rows,
    counts: Ints,
    is_shuffled: Bools,
    is_grouped: Bools,
    x: Floats,
    y: Floats,
    has_classes: bool,
    rises: Floats,
) -> None:
    for tree in range(len(rises)):
        rows, shuffled = left_out[tree], lenders[tree]
        before = 0.0
        for column in range(NONE, len(is_grouped)):
            if column != NONE:
                if not is_shuffled[tree, column]:
                    continue
                shuffle(generators[tree], shuffled, counts[tree])
            loss = 0.0
            for i in range(counts[tree]):
                leaf = find_leaf(trees, trees.first_node[tree], is_grouped, x, intp(rows[i]), column, intp(shuffled[i]))
                error = _error(trees, tree, leaf, y[rows[i]], has_classes)
                loss += error * error
            if column == NONE:
                before = 1 - loss / counts[tree]
            else:
                rises[tree, column] = before - (1 - loss / counts[tree])


@inner_kernel
def _error(trees: Trees, tree: int, leaf: int, outcome: float, has_classes: bool) -> float:
    if not has_classes:
        return float(trees.value[leaf] - outcome)
    if trees.link[leaf] == NONE:
        return 0.0 if trees.value[leaf] == outcome else 1.0
    return float(1 - trees.shares[trees.first_share[tree] + trees.link[leaf], int(outcome)])
