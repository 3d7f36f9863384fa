"""Error-based pruning: each node stays, becomes a leaf, or gives way to its heaviest branch.

Global pruning then cuts the subtrees that cost fewest errors per leaf, until one standard error of the errors is spent.
"""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import NONE, Control, Notes, Record, Table, Tree, Walk
from circumflex.trees.c50.numerics import clear, heaviest, single
from circumflex.trees.c50.walking import next_branch, open_branches, refresh, weigh

_CONFIDENCES = np.array([0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1], np.float32)
_DEVIATES = np.array([4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0], np.float32)
_NO_RECORD = float(np.float32(1e38))


def control_of(min_cases: float, cf: float) -> Control:
    """C5.0 reads its normal deviate off a short table, in single precision."""
    confidence = np.float32(cf)
    knot = max(int(np.searchsorted(_CONFIDENCES, confidence)), 1)
    (low, high), (start, end) = _CONFIDENCES[knot - 1 : knot + 1], _DEVIATES[knot - 1 : knot + 1]
    deviate = start + (end - start) * (confidence - low) / (high - low)
    return Control(float(min_cases), math.log(max(float(confidence), 1e-6)), float(deviate * deviate))


@inner_kernel
def _binomial_margin(weight: float, errors: float, z: float) -> float:
    if errors + 0.5 >= weight:
        return single(0.67 * (weight - errors))
    h = errors + 0.5
    rate = single((h + z / 2 + math.sqrt(z * (h * (1 - h / weight) + z / 4))) / single(weight + z))
    return single(single(weight * rate) - errors)


@inner_kernel
def _leaf_estimate(weight: float, errors: float, control: Control) -> float:
    """A leaf's errors at the upper limit of their confidence interval."""
    if errors >= 1e-6 and (weight <= 1 or errors >= 0.9999):
        return single(errors + _binomial_margin(weight, errors, control.z_squared))
    margin = single(weight * (1 - math.exp(control.log_confidence / weight)))
    if errors >= 1e-6:
        margin = single(margin + single(errors * single(_binomial_margin(weight, 1.0, control.z_squared) - margin)))
    return single(errors + margin)


@inner_kernel
def _report_to_parent(walk: Walk, pooled: Floats, visit: Record, estimate: float) -> None:
    """Adds a branch's estimate to its parent's. Light branches are pooled into one leaf instead."""
    parent = walk.visits[visit.parent]
    if visit.branch_weight >= walk.control.min_cases:
        parent.branch_errors = single(parent.branch_errors + estimate)
        return
    pool = pooled[visit.parent]
    if parent.pooled_weight == 0:
        clear(pool)
    parent.pooled_weight = single(parent.pooled_weight + visit.branch_weight)
    for place in range(visit.start, visit.stop):
        row = walk.rows[walk.order[place]]
        for _ in range(int(row.copies)):
            pool[row.label] = single(pool[row.label] + row.weight)


@inner_kernel
def _branches_estimate(visit: Record, pool: Floats, control: Control) -> float:
    if visit.pooled_weight == 0:
        return float(visit.branch_errors)
    errors = single(visit.pooled_weight - pool[heaviest(pool, 0)])
    return single(visit.branch_errors + _leaf_estimate(visit.pooled_weight, errors, control))


@inner_kernel
def _heaviest_child(tree: Tree, node: Record) -> int:
    """The branch that might take the node's place, or NONE."""
    best, best_weight = NONE, 0.0
    for at in range(node.first, node.first + node.branches):
        child = tree.nodes[at]
        repeats = child.column == node.column and node.level_map == NONE
        if child.branches and not repeats and child.weight >= 0.1 * node.weight and child.weight > best_weight:
            best, best_weight = at, child.weight
    return best


@inner_kernel
def _raised_estimate(table: Table, tree: Tree, walk: Walk, pooled: Floats, top: int, rows_of: Record) -> float:
    """The estimate of the subtree at `top` on all the rows of another visit. The tree does not change."""
    at, is_new = top, True
    visit = walk.visits[top]
    visit.start, visit.stop, visit.counts_rows = rows_of.start, rows_of.stop, False
    while True:
        node, visit = tree.nodes[at], walk.visits[at]
        if is_new and (node.branches == 0 or table.columns[node.column].has_gaps):
            weigh(walk, visit)
        if node.branches:
            if is_new:
                open_branches(table, walk, node, visit)
            child = next_branch(table, tree, walk, at)
            if child != NONE:
                at, is_new = child, True
                continue
            estimate = _branches_estimate(visit, pooled[at], walk.control)
        else:
            estimate = _leaf_estimate(visit.weight, visit.error, walk.control)
        if at == top:
            return estimate
        _report_to_parent(walk, pooled, visit, estimate)
        at, is_new = visit.parent, False


@inner_kernel
def _raise(node: Record, child: Record) -> None:
    node.label, node.branches, node.first = child.label, child.branches, child.first
    node.column, node.threshold, node.level_map = child.column, child.threshold, child.level_map


@inner_kernel
def prune(table: Table, tree: Tree, walk: Walk, pooled: Floats, at: int) -> int:
    """Prunes from node `at` on, children first.

    Gives NONE when the whole tree is done. Otherwise it gives a node whose branches must be grown
    afresh, and is to be called again with that node.
    """
    is_new = True
    while True:
        node, visit = tree.nodes[at], walk.visits[at]
        if is_new:
            visit.counts_rows &= visit.may_regrow
            refresh(tree, walk, at)
            if node.branches:
                open_branches(table, walk, node, visit)
        child = next_branch(table, tree, walk, at) if node.branches else NONE
        if child != NONE:
            at, is_new = child, True
            continue

        estimate = _leaf_estimate(node.weight, visit.error, walk.control)
        if node.branches:
            as_tree, child = _branches_estimate(visit, pooled[at], walk.control), _heaviest_child(tree, node)
            as_child = np.inf if child == NONE else _raised_estimate(table, tree, walk, pooled, child, visit)
            if estimate <= as_child + 0.1 and estimate <= as_tree + 0.1:
                node.branches = 0
            elif as_child <= as_tree + 0.1:
                regrows = visit.may_regrow and single(tree.nodes[child].weight / node.weight) < 0.95
                _raise(node, tree.nodes[child])
                visit.may_regrow, is_new = False, True
                if regrows:
                    return at
                continue
            else:
                estimate = as_tree
        if at == 0:
            return NONE
        _report_to_parent(walk, pooled, visit, estimate)
        at, is_new = visit.parent, False


@inner_kernel
def _leaf_error(tree: Tree, at: int) -> float:
    return single(tree.nodes[at].weight - tree.class_weights[at, tree.nodes[at].label])


@inner_kernel
def count_errors(table: Table, tree: Tree, walk: Walk, notes: Notes, count: int) -> bool:
    """Notes the errors and leaves of each listed subtree. Says whether any tested column has gaps."""
    meets_gaps = False
    for place in range(count):
        at = notes.listed[place]
        node, visit = tree.nodes[at], walk.visits[at]
        visit.error, visit.leaves = 0.0, 0
        if node.branches:
            meets_gaps |= table.columns[node.column].has_gaps
            for child in range(node.first, node.first + node.branches):
                visit.error = single(visit.error + walk.visits[child].error)
                visit.leaves += walk.visits[child].leaves
        elif node.weight > 1e-3:
            visit.error, visit.leaves = _leaf_error(tree, at), 1
    return meets_gaps


@inner_kernel
def _extra_error(tree: Tree, walk: Walk, at: int) -> float:
    return single(_leaf_error(tree, at) - walk.visits[at].error)


@inner_kernel
def _find_cheapest(tree: Tree, walk: Walk, notes: Notes, count: int, budget: float) -> int:
    """Collects the places of the cheapest subtrees. The record is a single, so equal costs do not always tie."""
    record, found = _NO_RECORD, 0
    for place in range(count):
        at = notes.listed[place]
        if at == NONE or tree.nodes[at].branches == 0 or tree.nodes[at].weight <= 0.1:
            continue
        extra = _extra_error(tree, walk, at)
        cost = extra / (walk.visits[at].leaves - 1)
        if extra <= budget and cost <= record:
            if cost < record:
                record, found = single(cost), 0
            while found and notes.cheapest[found - 1] >= walk.visits[at].listed_from:
                found -= 1
            notes.cheapest[found] = place
            found += 1
    return found


@inner_kernel
def _cut(tree: Tree, walk: Walk, notes: Notes, place: int) -> float:
    at = notes.listed[place]
    extra, lost = _extra_error(tree, walk, at), walk.visits[at].leaves - 1
    tree.nodes[at].branches = 0
    for descendant in range(walk.visits[at].listed_from, place):
        notes.listed[descendant] = NONE
    while at != NONE:
        visit = walk.visits[at]
        visit.error, visit.leaves = single(visit.error + extra), visit.leaves - lost
        at = visit.parent
    return extra


@inner_kernel
def prune_globally(tree: Tree, walk: Walk, notes: Notes, count: int, errors: float, n_rows: int) -> None:
    """Follows `count_errors`, and keeps the root's error up to date."""
    budget = single(math.sqrt(errors * (1 - errors / n_rows)))
    while budget > 0:
        found = _find_cheapest(tree, walk, notes, count, budget)
        total = 0.0
        for choice in range(found):
            total = single(total + _extra_error(tree, walk, notes.listed[notes.cheapest[choice]]))
        if found == 0 or total > budget:
            return
        for choice in range(found):
            budget = single(budget - _cut(tree, walk, notes, notes.cheapest[choice]))
