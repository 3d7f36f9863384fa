"""Sends the training rows down a tree, one branch at a time, and lists a tree's nodes.

Rows that lack the tested value join every branch at a share of their weight. Dividing by that share
afterwards does not always restore the weight. R keeps this drift, so it is kept here.
"""

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import EMPTY_BRANCH, NONE, Record, Singles, Table, Tree, Walk
from circumflex.trees.c50.numerics import clear, heaviest, single, unsigned

_NO_OR_YES = np.array([0.0, 1.0])  # a look-up, where a test would compile to a jump that is hard to predict


@inner_kernel
def weigh(walk: Walk, visit: Record) -> int:
    """Tallies the classes of a visit's rows, notes its weight and its error as a leaf, and gives its label."""
    tally, rows, order = walk.tally, walk.rows, walk.order
    clear(tally)
    for place in range(visit.start, visit.stop):
        row = rows[order[unsigned(place)]]
        tally[row.label] += row.weight * row.copies
    weight = 0.0
    for k in range(len(tally)):
        weight = single(weight + tally[k])
    label = heaviest(tally, 0)
    visit.weight, visit.error = weight, single(weight - tally[label])
    return label


@inner_kernel
def refresh(tree: Tree, walk: Walk, at: int) -> None:
    """Gives a node the weights and the label of the rows that reach it."""
    node, visit = tree.nodes[at], walk.visits[at]
    node.label = weigh(walk, visit)
    node.weight = visit.weight
    for k in range(len(walk.tally)):
        tree.class_weights[at, k] = single(walk.tally[k])


@inner_kernel
def branch_taken(tree: Tree, level_map: int, threshold: np.float32, value: np.float32) -> int:
    """The branch of a known value."""
    if level_map == NONE:
        return int(value > threshold)
    return int(tree.branch_of[level_map + int(value)])


@inner_kernel
def _gather_gaps(walk: Walk, values: Singles, start: int, stop: int, gaps: bool) -> int:
    """Moves the rows with a gap, or those without, to the front of a range, and says where they end."""
    order, end = walk.order, start
    for place in range(start, stop):
        row = order[unsigned(place)]
        order[unsigned(place)], order[unsigned(end)] = order[unsigned(end)], row
        end += np.isnan(values[row]) == gaps
    return end


@inner_kernel
def _gather_branch(tree: Tree, walk: Walk, node: Record, visit: Record, values: Singles) -> tuple[int, float]:
    """Moves the rows of the branch in hand before those of later branches. Gives their end and their amount."""
    if visit.branch == node.branches - 1:
        return visit.stop, visit.later_amount
    order, rows, branch, counts_rows = walk.order, walk.rows, visit.branch, visit.counts_rows and visit.gaps == 0
    level_map, threshold = node.level_map, node.threshold
    end, taken, later = visit.next_row + visit.gaps, 0.0, 0.0
    for place in range(end, visit.stop):
        at = order[unsigned(place)]
        order[unsigned(place)], order[unsigned(end)] = order[unsigned(end)], at
        is_taken = branch_taken(tree, level_map, threshold, values[at]) == branch
        amount = rows[at].copies if counts_rows else rows[at].weight * rows[at].copies
        part = amount * _NO_OR_YES[unsigned(is_taken)]
        end, taken, later = end + is_taken, taken + part, later + (amount - part)
    visit.later_amount = later
    return end, taken


@inner_kernel
def _amount(walk: Walk, start: int, stop: int, counts_rows: bool) -> float:
    total = 0.0
    for place in range(start, stop):
        row = walk.rows[walk.order[unsigned(place)]]
        total += row.copies if counts_rows else row.weight * row.copies
    return single(total)


@inner_kernel
def open_branches(table: Table, walk: Walk, node: Record, visit: Record) -> None:
    """Readies a weighed node for `next_branch`."""
    visit.branch, visit.next_row, visit.gaps, visit.gap_weight = NONE, visit.start, 0, 0.0
    if table.columns[node.column].has_gaps:
        visit.gaps = _gather_gaps(walk, table.values[node.column], visit.start, visit.stop, True) - visit.start
        visit.gap_weight = _amount(walk, visit.start, visit.start + visit.gaps, visit.counts_rows)
    visit.known_weight = single(visit.weight - visit.gap_weight)
    visit.branch_errors = visit.pooled_weight = 0.0


@inner_kernel
def shed_light_gaps(walk: Walk, node: Record, visit: Record) -> None:
    """Keeps a wide test on a large, mostly missing column from multiplying rows that hardly count."""
    if node.branches < 10 or visit.gaps == 0:
        return
    n_rows = _amount(walk, visit.start, visit.stop, True)
    if n_rows <= 1000 or _amount(walk, visit.start, visit.start + visit.gaps, True) <= n_rows / 2:
        return
    order = walk.order
    for place in range(visit.start, visit.start + visit.gaps):
        row = walk.rows[order[place]]
        if row.weight < 0.1:
            for _ in range(int(row.copies)):
                visit.gap_weight = single(visit.gap_weight - row.weight)
            order[place], order[visit.next_row] = order[visit.next_row], order[place]
            visit.next_row += 1
            visit.gaps -= 1


@inner_kernel
def _leave_branch(walk: Walk, values: Singles, visit: Record, child: Record) -> None:
    """Takes the rows with gaps back from a branch, and puts them before the rows of the later branches."""
    visit.next_row = child.stop - visit.gaps
    if visit.gaps:
        _gather_gaps(walk, values, child.start, child.stop, False)
        if child.branch_weight >= EMPTY_BRANCH:
            for place in range(visit.next_row, child.stop):
                row = walk.rows[walk.order[place]]
                row.weight = single(row.weight / child.share)


@inner_kernel
def next_branch(table: Table, tree: Tree, walk: Walk, at: int) -> int:
    """Hands a node's next branch its rows, and gives that child, or NONE after the last."""
    node, visit = tree.nodes[at], walk.visits[at]
    values = table.values[node.column]
    counts_rows = visit.counts_rows and visit.gaps == 0
    while True:
        if visit.branch != NONE:
            _leave_branch(walk, values, visit, walk.visits[node.first + visit.branch])
        visit.branch += 1
        if visit.branch == node.branches:
            return NONE
        child = walk.visits[node.first + visit.branch]
        first_known = visit.next_row + visit.gaps
        child.parent, child.counts_rows, child.may_regrow = at, counts_rows, visit.may_regrow
        child.start = visit.next_row
        child.stop, amount = _gather_branch(tree, walk, node, visit, values)
        known = single(amount)
        child.share = single(known / visit.known_weight) if visit.gaps else 0.0
        child.branch_weight = single(known + child.share * visit.gap_weight)
        if child.branch_weight >= EMPTY_BRANCH:
            for place in range(child.start, first_known):
                row = walk.rows[walk.order[place]]
                row.weight = single(row.weight * child.share)
            return int(node.first + visit.branch)


@inner_kernel
def list_nodes(tree: Tree, walk: Walk, listed: Ints) -> int:
    """Lists the nodes depth first, each after its descendants, and counts them."""
    at, count = 0, 0
    root = walk.visits[0]
    root.parent, root.branch, root.depth, root.listed_from = NONE, 0, 0, 0
    while at != NONE:
        node, visit = tree.nodes[at], walk.visits[at]
        if visit.branch < node.branches:
            child = walk.visits[node.first + visit.branch]
            child.parent, child.branch, child.depth, child.listed_from = at, 0, visit.depth + 1, count
            at = node.first + visit.branch
            visit.branch += 1
        else:
            listed[count] = at
            count += 1
            at = visit.parent
    return count
