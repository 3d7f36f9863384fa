"""Grows a tree by gain ratio."""

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.factor_tests import offer_levels
from circumflex.trees.c50.layout import (
    EPSILON,
    NONE,
    NUMERIC,
    UNORDERED,
    OutOfRoomError,
    Record,
    Search,
    Table,
    Tree,
    Walk,
)
from circumflex.trees.c50.numeric_tests import load_cases, lowered_threshold, offer_threshold
from circumflex.trees.c50.numerics import clear, information, lg, single
from circumflex.trees.c50.walking import next_branch, open_branches, refresh, shed_light_gaps


@inner_kernel
def _collect_offers(table: Table, walk: Walk, search: Search, visit: Record, allowance: float) -> None:
    n_slots, total = load_cases(search.scan, walk, visit)
    base = information(walk.tally) / visit.weight
    for place in range(len(search.offered)):
        at, offer = search.offered[place], search.offers[place]
        column = table.columns[at]
        offer.gain, offer.branches = 0.0, 2
        if column.kind == NUMERIC:
            distinct = table.distinct[column.first_value : column.first_value + column.levels]
            n_cases = visit.stop - visit.start
            offer_threshold(search.scan, table.ranks[at], distinct, n_cases, n_slots, total, base, offer)
        else:
            offer_levels(search.grouping, walk, visit, table.values[at], at, column, base, offer)
            if offer.branches > allowance + 1:
                offer.gain = 0.0


@inner_kernel
def _gain_floor(search: Search, plan: Record, weight: float) -> float:
    count, total = 0.0, 0.0
    for place in range(len(search.offered)):
        if search.offers[place].gain >= EPSILON:
            count += 1
            total += search.offers[place].gain
    return float(plan.mean_share * (total / count) + plan.cost_share * (lg(count) / weight))


@inner_kernel
def _best_offer(table: Table, search: Search, floor: float) -> int:
    """The place of the best gain ratio. Near ties go to fewer branches, then to more gain."""
    best, best_ratio, best_width, best_gain = NONE, -EPSILON, 0, 0.0
    for place in range(len(search.offered)):
        offer = search.offers[place]
        if offer.gain >= EPSILON and offer.gain >= 0.999 * floor and offer.split_information > 0:
            ratio = single(offer.gain / offer.split_information)
            width = offer.branches if table.columns[search.offered[place]].kind == UNORDERED else 3
            is_neater = width < best_width or (width == best_width and offer.gain > best_gain)
            if ratio > best_ratio or (ratio > 0.999 * best_ratio and is_neater):
                best, best_ratio, best_width, best_gain = place, ratio, width, offer.gain
    return best


@inner_kernel
def _adopt(table: Table, tree: Tree, search: Search, node: Record, place: int) -> None:
    offer, at = search.offers[place], search.offered[place]
    column = table.columns[at]
    node.column, node.branches = at, offer.branches
    if column.kind == NUMERIC:
        node.level_map = NONE
        node.threshold = lowered_threshold(table.distinct[column.first_value :], offer.lower_rank, offer.upper_rank)
    else:
        node.level_map, node.threshold = tree.used[0].levels, 0.0
        tree.used[0].levels += column.levels
        if tree.used[0].levels > len(tree.branch_of):
            raise OutOfRoomError
        for level in range(column.levels):
            tree.branch_of[node.level_map + level] = search.grouping.offered_maps[at, level]


@inner_kernel
def _sprout(tree: Tree, node: Record) -> None:
    """Gives each branch of a test an empty leaf."""
    node.first = tree.used[0].items
    tree.used[0].items += node.branches
    if tree.used[0].items > len(tree.nodes):
        raise OutOfRoomError
    for at in range(node.first, tree.used[0].items):
        child = tree.nodes[at]
        child.weight, child.label, child.branches = 0.0, node.label, 0
        clear(tree.class_weights[at])


@inner_kernel
def _settle(tree: Tree, node: Record, visit: Record) -> None:
    """Keeps a grown test only if its branches make fewer errors than a leaf."""
    if visit.branch_errors >= 0.999 * visit.error:
        node.branches, tree.used[0].items = 0, node.first
    else:
        visit.error = visit.branch_errors


@inner_kernel
def grow(table: Table, tree: Tree, walk: Walk, search: Search, plan: Record, top: int) -> None:
    """Grows the subtree at `top` on the rows of its visit. A test that is already there is kept."""
    at, is_new = top, True
    keeps_test = tree.nodes[top].branches > 0
    while True:
        node, visit = tree.nodes[at], walk.visits[at]
        if is_new and node.branches == 0:
            refresh(tree, walk, at)
            allowance = np.rint(single(plan.leaf_ratio * node.weight))
            is_mixed = walk.tally[node.label] < 0.999 * node.weight
            if is_mixed and node.weight >= 2 * walk.control.min_cases and allowance >= 2:
                _collect_offers(table, walk, search, visit, allowance)
                best = _best_offer(table, search, _gain_floor(search, plan, node.weight))
                if best != NONE:
                    _adopt(table, tree, search, node, best)
        if node.branches:
            if is_new:
                _sprout(tree, node)
                open_branches(table, walk, node, visit)
                shed_light_gaps(walk, node, visit)
            child = next_branch(table, tree, walk, at)
            if child != NONE:
                at, is_new = child, True
                continue
            if at != top or not keeps_test:
                _settle(tree, node, visit)
        if at == top:
            return
        at, is_new = visit.parent, False
        walk.visits[at].branch_errors = single(walk.visits[at].branch_errors + visit.error)
