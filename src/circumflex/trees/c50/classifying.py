"""Sends one row down a tree. A row that lacks a tested value goes down every branch, in fractions."""

import numpy as np

from circumflex.common.arrays import Bools, Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import EPSILON, NONE, Records, Singles, Tree, Walk
from circumflex.trees.c50.numerics import clear, heaviest, single, unsigned
from circumflex.trees.c50.walking import branch_taken

LEAST_TRAINING_FRACTION = 0.01


@inner_kernel
def _add_leaf(tree: Tree, at: int, fraction: float, scores: Floats) -> float:
    weight = tree.nodes[at].weight
    for k in range(len(scores)):
        scores[k] += single(single(fraction * tree.class_weights[at, k]) / weight)
    return single(fraction * weight)


@inner_kernel
def _queue_branches(tree: Tree, at: int, fraction: float, pending: Records, waiting: int) -> int:
    node = tree.nodes[at]
    for child in range(node.first + node.branches - 1, node.first - 1, -1):
        if tree.nodes[child].weight > EPSILON:
            pending[waiting].node = child
            pending[waiting].fraction = single(single(fraction * tree.nodes[child].weight) / node.weight)
            waiting += 1
    return waiting


@inner_kernel
def score_row(
    tree: Tree, root: int, values: Singles, row: int, least: float, pending: Records, scores: Floats, used: Bools
) -> float:
    """Fills in a score for each class, and marks the columns used. Gives the weight of the leaves reached.

    A fraction below `least` goes no further than the next numeric test.
    """
    clear(scores)
    at, parent, fraction, waiting, reached = root, root, 1.0, 0, 0.0
    while True:
        node = tree.nodes[unsigned(at)]
        if node.branches == 0:
            reached += _add_leaf(tree, at if node.weight >= EPSILON else parent, fraction, scores)
        elif np.isnan(values[unsigned(node.column), unsigned(row)]):
            waiting = _queue_branches(tree, at, fraction, pending, waiting)
        else:
            used[unsigned(node.column)] = True
            branch = branch_taken(tree, node.level_map, node.threshold, values[unsigned(node.column), unsigned(row)])
            if branch != NONE and (fraction >= least or node.level_map != NONE):
                at, parent = node.first + branch, at
                continue
        if waiting == 0:
            return reached
        waiting -= 1
        at, fraction = pending[waiting].node, pending[waiting].fraction


@inner_kernel
def classify_training_rows(tree: Tree, values: Singles, walk: Walk, pending: Records, used: Bools) -> float:
    """Notes each row's guess and confidence, and gives the weight that is guessed wrong."""
    wrong = 0.0
    for position in range(len(walk.rows)):
        row = walk.rows[position]
        if row.weight > 0:
            score_row(tree, 0, values, position, LEAST_TRAINING_FRACTION, pending, walk.tally, used)
            row.guess = heaviest(walk.tally, 0)
            row.confidence = walk.tally[row.guess]
            wrong += row.weight * row.copies * (row.guess != row.label)
    return single(wrong)
