"""Grows a tree depth first, and works out each split's complexity on the way back up, as rpart does."""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import borrowed, inner_kernel, kernel
from circumflex.trees.cart.descent import side_of
from circumflex.trees.cart.layout import (
    IN_RISK,
    KEPT,
    LEFT,
    NONE,
    NOWHERE,
    RIGHT,
    Improvements,
    Lists,
    Record,
    Records,
    Rows,
    Sides,
    Splits,
    Tallies,
    Work,
)
from circumflex.trees.cart.lists import divide_lists, list_of
from circumflex.trees.cart.screening import screen
from circumflex.trees.cart.search import best_column, score_columns
from circumflex.trees.cart.splitting import loss_of, weigh_classes
from circumflex.trees.cart.surrogates import score_surrogates
from circumflex.trees.cart.tallying import tally_classes, tally_numbers


@kernel
def grow_nodes(
    lists: Lists,
    work: Work,
    tallies: Tallies,
    sides: Sides,
    states: Records,
    nodes: Records,
    class_counts: Floats,
    splits: Splits,
    improvements: Improvements,
) -> int:
    """Fills `nodes` and the arrays after it, with a parent before its left subtree. Gives the number of nodes."""
    lists, work, tallies, splits, improvements = borrowed((lists, work, tallies, splits, improvements))
    sides, nodes, class_counts = borrowed((sides, nodes, class_counts))
    state = states[0]
    state.weighs_equally = state.classes > 0 and weigh_classes(lists.y, lists.weights, work)
    parent, start, end = NONE, 0, state.rows
    while True:
        here = _open_node(nodes, state, parent, start, end)
        node = nodes[here]
        _evaluate(lists, work, node, class_counts[here], state)
        if here == 0:
            node.bound, state.alpha = node.risk, state.alpha + state.cp * node.risk
        _make_leaf(node, state.alpha)
        left_rows = 0
        if _may_split(node, state):
            if state.classes:
                tally_classes(lists, tallies, nodes, here, state.tallied_columns)
            else:
                tally_numbers(lists, tallies, node, state.tallied_columns)
            screen(lists.columns, tallies, class_counts[here], node, state)
            score_columns(lists, tallies, work, node, state)
            left_rows = _split(lists, work, sides, here, node, state, splits, improvements)
        if left_rows:
            parent, end = here, start + left_rows
            continue
        while here and nodes[nodes[here].parent].right == here:
            here = nodes[here].parent
            _settle(nodes, here, state)
        if here == 0:
            _finish(nodes[: state.nodes], splits, improvements)
            if state.rows == len(lists.y):  # R's cross-validation takes an ordered factor as numbers
                _move_ordered_cuts(lists.columns, splits, state.nodes)
            return int(state.nodes)
        parent, start = nodes[here].parent, nodes[here].end
        end = start + nodes[parent].right_rows


@inner_kernel
def _open_node(nodes: Records, state: Record, parent: int, start: int, end: int) -> int:
    """Adds the next child of `parent`, with a bound on the complexity that any split below it can reach."""
    here = state.nodes
    state.nodes += 1
    node = nodes[here]
    node.parent, node.start, node.end, node.depth, node.levels_used = parent, start, end, 0, state.levels_used
    node.heavier, node.is_tallied = NOWHERE, False
    if parent != NONE:
        above, left = nodes[parent], nodes[parent + 1]
        gain = above.risk
        if here > parent + 1:
            above.right = here
            gain = (above.risk - left.subtree_risk) / (left.subtree_splits + 1)
            if above.risk - left.risk > gain:
                gain = above.risk - left.risk
        node.bound = (gain if gain < above.bound else above.bound) - state.alpha
        node.depth = above.depth + 1
    return int(here)


@inner_kernel
def _evaluate(lists: Lists, work: Work, node: Record, counts: Floats, state: Record) -> None:
    """Sets the node's value and risk. Below the root, rpart sums along the first column's list."""
    is_counting = state.is_plain and state.classes > 0
    order = list_of(lists, 0) if node.depth and not is_counting else len(lists.columns)
    rows, y, weights = lists.by_column[order, node.start : node.end], lists.y, lists.weights
    if state.classes:
        for k in range(len(counts)):
            counts[k] = 0.0
        for place in range(len(rows)):
            counts[np.uint32(y[rows[place]])] += weights[rows[place]]
        node.value, node.risk = _commonest(counts, len(rows)) if is_counting else _least_risky(counts, work)
        return
    weight = total = risk = 0.0
    for place in range(len(rows)):
        total += y[rows[place]] * weights[rows[place]]
        weight += weights[rows[place]]
    mean = total / weight
    for place in range(len(rows)):
        risk += (y[rows[place]] - mean) * (y[rows[place]] - mean) * weights[rows[place]]
    node.value, node.risk = mean, risk


@inner_kernel
def _commonest(counts: Floats, rows: int) -> tuple[int, float]:
    best = 0
    for k in range(len(counts)):
        best = k if counts[k] > counts[best] else best
    return best, rows - counts[best]


@inner_kernel
def _least_risky(counts: Floats, work: Work) -> tuple[int, float]:
    class_weights, best, least = work.class_weights[IN_RISK], 0, math.inf
    for predicted in range(len(class_weights)):
        risk = 0.0
        for k in range(len(class_weights)):
            risk += counts[k] * loss_of(work, k, predicted) * class_weights[k]
        if risk < least:
            best, least = predicted, risk
    return best, least


@inner_kernel
def _may_split(node: Record, state: Record) -> bool:
    if node.end - node.start < state.minsplit or node.depth >= state.maxdepth:
        return False
    return bool(node.risk > state.alpha and node.bound > state.alpha)


@inner_kernel
def _split(
    lists: Lists,
    work: Work,
    sides: Sides,
    here: int,
    node: Record,
    state: Record,
    splits: Splits,
    improvements: Improvements,
) -> int:
    """Records the best split and divides the rows by it. Gives the number sent left, or 0 if there is no split."""
    columns, rows = lists.columns, lists.rows[node.start : node.end]
    chosen = best_column(columns)
    if chosen == NONE:
        return 0
    _record_improvements(columns, improvements, here)
    _blank_splits(splits, here)
    _record_split(columns, chosen, work, splits, here, 0, state)
    _take_sides(lists.x, rows, splits, here, sides)
    left, right = _count_sides(rows, sides)
    if left == 0 or right == 0:  # the midpoint of two neighbouring doubles is one of them
        return 0
    if state.complete or columns[chosen].has_gaps or columns[chosen].levels:
        node.heavier = score_surrogates(lists, work, node, chosen, sides)
        _record_surrogates(columns, work, splits, here, state)
        _place_gaps(lists.x, rows, splits, here, sides, node.heavier)
        left, right = _count_sides(rows, sides)
    divide_lists(lists, node, sides, left, right)
    node.right_rows = right
    return left


@inner_kernel
def _take_sides(x: Floats, rows: Rows, splits: Splits, here: int, sides: Sides) -> None:
    """Applies the node's own split. A cut has a loop to itself, without branches, since it takes much of the time."""
    values, cut, below = x[:, splits.column[here, 0]], splits.cut[here, 0], splits.below[here, 0]
    for place in range(len(rows)):
        value = values[rows[place]]
        sides[rows[place]] = below * (np.int64(value < cut) - np.int64(value >= cut))
    if below == NOWHERE:
        for place in range(len(rows)):
            sides[rows[place]] = side_of(x, int(rows[place]), splits, here)


@inner_kernel
def _place_gaps(x: Floats, rows: Rows, splits: Splits, here: int, sides: Sides, last_resort: int) -> None:
    """Applies the surrogates to the rows that lack the value of the node's own split."""
    for place in range(len(rows)):
        if math.isnan(x[rows[place], splits.column[here, 0]]):
            side = side_of(x, int(rows[place]), splits, here)
            sides[rows[place]] = last_resort if side == NOWHERE else side


@inner_kernel
def _record_improvements(columns: Records, improvements: Improvements, here: int) -> None:
    for rank in range(KEPT):
        j = best_column(columns)
        improvements.column[here, rank] = j
        improvements.amount[here, rank] = 0.0 if j == NONE else columns[j].score
        if j != NONE:
            columns[j].score = 0.0


@inner_kernel
def _record_surrogates(columns: Records, work: Work, splits: Splits, here: int, state: Record) -> None:
    for rank in range(1, KEPT + 1):
        j = best_column(columns)
        if j == NONE:
            return
        _record_split(columns, j, work, splits, here, rank, state)
        columns[j].score = 0.0


@inner_kernel
def _record_split(columns: Records, j: int, work: Work, splits: Splits, here: int, rank: int, state: Record) -> None:
    column = columns[j]
    splits.column[here, rank] = j
    if column.levels:
        splits.first_level[here, rank] = state.levels_used
        for level in range(column.levels):
            splits.level_sides[state.levels_used + level] = work.level_sides[column.first_level + level]
        state.levels_used += column.levels
    else:
        splits.cut[here, rank], splits.below[here, rank] = column.cut, column.below


@inner_kernel
def _blank_splits(splits: Splits, here: int) -> None:
    for rank in range(1 + KEPT):
        splits.column[here, rank], splits.cut[here, rank] = NONE, 0.0
        splits.below[here, rank], splits.first_level[here, rank] = NOWHERE, 0


@inner_kernel
def _make_leaf(node: Record, complexity: float) -> None:
    node.right, node.subtree_risk, node.subtree_splits, node.complexity = NONE, node.risk, 0, complexity


@inner_kernel
def _settle(nodes: Records, here: int, state: Record) -> None:
    """Finds the complexity of a node whose children are finished, and drops them if it is too low."""
    node = nodes[here]
    left, right = nodes[here + 1], nodes[node.right]
    weaker, stronger = (left, right) if left.complexity < right.complexity else (right, left)
    gain = _gain_per_split(node, left, right)
    if gain > weaker.complexity:
        weaker.subtree_risk, weaker.subtree_splits = weaker.risk, 0
        gain = _gain_per_split(node, left, right)
        if gain > stronger.complexity:
            stronger.subtree_risk, stronger.subtree_splits = stronger.risk, 0
            gain = _gain_per_split(node, left, right)
    if gain <= state.alpha:
        _make_leaf(node, gain if here == 0 else state.alpha)
        state.nodes, state.levels_used = here + 1, node.levels_used
    else:
        node.complexity = gain
        node.subtree_risk = left.subtree_risk + right.subtree_risk
        node.subtree_splits = left.subtree_splits + right.subtree_splits + 1


@inner_kernel
def _gain_per_split(node: Record, left: Record, right: Record) -> float:
    saved = node.risk - (left.subtree_risk + right.subtree_risk)
    return float(saved / (left.subtree_splits + right.subtree_splits + 1))


@inner_kernel
def _finish(nodes: Records, splits: Splits, improvements: Improvements) -> None:
    """Caps each complexity by the parent's, and blanks what was left in the leaves."""
    for here in range(len(nodes)):
        node = nodes[here]
        if here and node.complexity > nodes[node.parent].complexity:
            node.complexity = nodes[node.parent].complexity
        if node.right == NONE:
            _blank_splits(splits, here)
            for rank in range(KEPT):
                improvements.column[here, rank], improvements.amount[here, rank] = NONE, 0.0


@inner_kernel
def _count_sides(rows: Rows, sides: Sides) -> tuple[int, int]:
    left = right = 0
    for place in range(len(rows)):
        left += sides[rows[place]] == LEFT
        right += sides[rows[place]] == RIGHT
    return left, right


@inner_kernel
def _move_ordered_cuts(columns: Records, splits: Splits, count: int) -> None:
    """A level that lies on a cut, and so was absent from the node, is predicted with the levels under it."""
    for here in range(count):
        for rank in range(1 + KEPT):
            if splits.column[here, rank] != NONE and columns[splits.column[here, rank]].is_ordered:
                splits.cut[here, rank] = math.floor(splits.cut[here, rank]) + 0.5
