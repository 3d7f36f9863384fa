"""The rounds of boosting: draw a bag, find its residuals, fit a tree to them, and move the scores."""

import math

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.stream import uniform
from circumflex.trees.boosting.growth import grow_tree
from circumflex.trees.boosting.layout import (
    BERNOULLI,
    GAP,
    GAUSSIAN,
    LEFT,
    MULTINOMIAL,
    NONE,
    RIGHT,
    Flags,
    Grown,
    Record,
    Records,
    Rows,
    Scratch,
    Table,
    Work,
)

_FLOOR = 1e-8  # what gbm divides by, where a multinomial sum is not positive


@kernel
def run_rounds(table: Table, work: Work, scratch: Scratch, states: Records, words: Ints, grown: Grown) -> None:
    """Adds rounds until every root in `grown` has its tree."""
    state, classes, leaf_of, step = states[0], len(table.targets), work.leaf_of, grown.step
    bag = work.lists[0, -1, : state.bag]
    state.nodes = state.levels = 0
    for tree in range(len(grown.roots)):
        k = tree % classes
        if k == 0:
            _draw_bag(table.lists, work, state.bag, words)
            _set_residuals(table, work, state.loss, bag)
        size = grow_tree(table, work, scratch, state, work.residuals[k], bag)
        if state.loss != GAUSSIAN:
            _sum_derivatives(table, work, state.loss, k, bag)
        _set_values(work.nodes[:size], state)
        grown.roots[tree] = state.nodes
        scores, steps = work.scores[k], step[state.nodes :]
        _keep_tree(table, work, state, size, grown)
        for row in range(len(scores)):
            scores[row] += steps[np.uintp(leaf_of[row])]


@inner_kernel
def _draw_bag(lists: Rows, work: Work, size: int, words: Ints) -> None:
    """Selection sampling, with one uniform for every row. Then each list is cut down to the bag."""
    in_bag, wanted = work.in_bag, size
    for row in range(len(in_bag)):
        enters = uniform(words) * (len(in_bag) - row) < wanted
        in_bag[row] = enters
        wanted -= enters
    for which in range(len(lists)):
        _keep_bag(lists[which], in_bag, work.lists[0, which])


@inner_kernel
def _keep_bag(rows: Rows, in_bag: Flags, kept: Rows) -> None:
    """Every row is written, and then overwritten unless it is in the bag. Four are read before any is written,
    or each read might wait for the last write."""
    place, fours = 0, len(rows) // 4
    for i in range(fours):
        a, b, c, d = rows[4 * i], rows[4 * i + 1], rows[4 * i + 2], rows[4 * i + 3]
        for row, stays in ((a, in_bag[a]), (b, in_bag[b]), (c, in_bag[c]), (d, in_bag[d])):
            kept[np.uintp(place)] = row
            place += stays
    for row in rows[4 * fours :]:
        kept[place] = row
        place += in_bag[row]


@inner_kernel
def _set_residuals(table: Table, work: Work, loss: int, bag: Rows) -> None:
    targets, weights, scores, residuals = table.targets, table.weights, work.scores, work.residuals
    if loss == GAUSSIAN:
        for row in bag:
            residuals[0, row] = targets[0, row] - scores[0, row]
    elif loss == BERNOULLI:
        for row in bag:
            residuals[0, row] = targets[0, row] - 1 / (1 + math.exp(-scores[0, row]))
    else:
        for row in bag:
            total = 0.0
            for k in range(len(targets)):
                residuals[k, row] = weights[row] * math.exp(scores[k, row])
                total += residuals[k, row]
            total = total if total > 0 else _FLOOR
            for k in range(len(targets)):
                residuals[k, row] = targets[k, row] - residuals[k, row] / total


@inner_kernel
def _sum_derivatives(table: Table, work: Work, loss: int, k: int, bag: Rows) -> None:
    """The slope and curvature of the log loss in each leaf."""
    nodes, leaf_of, weights = work.nodes, work.leaf_of, table.weights
    targets, residuals = table.targets[k], work.residuals[k]
    for row in bag:
        leaf, w, y, z = nodes[leaf_of[row]], weights[row], targets[row], residuals[row]
        leaf.slope += w * z
        leaf.curvature += w * (y - z) * (1 - y + z) if loss == BERNOULLI else w * abs(z) * (1 - abs(z))


@inner_kernel
def _set_values(nodes: Records, state: Record) -> None:
    """A leaf takes Newton's step. A split takes its children's mean, and passes it to a gap leaf that is too small."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.left == NONE:
            node.value = _leaf_value(node, state.loss)
            continue
        left, right, gap = nodes[node.left + LEFT], nodes[node.left + RIGHT], nodes[node.left + GAP]
        total, weight = left.weight * left.value + right.weight * right.value, left.weight + right.weight
        if gap.count < state.least_rows or (state.loss == GAUSSIAN and gap.weight == 0):
            node.value = gap.value = total / weight
        else:
            node.value = (total + gap.weight * gap.value) / (weight + gap.weight)

    # In gbm, a multinomial tree without a split takes the plain mean if the last tree with one had a small gap leaf.
    node = nodes[0]
    if node.left != NONE:
        while node.left != NONE:
            node = nodes[node.left + GAP]
        state.root_takes_mean = state.loss == MULTINOMIAL and node.count < state.least_rows
    elif state.root_takes_mean:
        node.value = node.total / node.weight if node.weight else 0.0


@inner_kernel
def _leaf_value(leaf: Record, loss: int) -> float:
    slope: float = leaf.total if loss == GAUSSIAN else leaf.slope
    curvature: float = leaf.weight if loss == GAUSSIAN else leaf.curvature
    if loss == MULTINOMIAL:
        return slope / (curvature if curvature > 0 else _FLOOR)
    return slope / curvature if curvature else 0.0


@inner_kernel
def _keep_tree(table: Table, work: Work, state: Record, size: int, grown: Grown) -> None:
    root = state.nodes
    for index in range(size):
        node, at = work.nodes[index], root + index
        grown.step[at] = state.shrinkage * node.value
        if node.left == NONE:
            continue
        grown.column[at], grown.cut[at], grown.improvement[at] = node.column, node.cut, node.improvement
        for side in range(3):
            grown.children[at, side] = node.left + side
        if table.levels[node.column]:
            grown.first_level[at] = state.levels
            for level in range(table.levels[node.column]):
                grown.goes_left[state.levels + level] = work.goes_left[index, level]
            state.levels += table.levels[node.column]
    state.nodes += size
