"""Cuts the subtrees that cost fewest errors per leaf, until one standard error of the tree's errors is spent."""

import math

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import NONE, Notes, Table, Tree, Walk
from circumflex.trees.c50.numerics import single

_NO_RECORD = float(np.float32(1e38))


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
