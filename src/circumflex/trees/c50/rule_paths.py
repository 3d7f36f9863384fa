"""Turns the path to each node into a candidate rule, dropping the conditions that do not earn their cost in bits."""

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import (
    NONE,
    NUMERIC,
    ORDERED,
    Drafting,
    Notes,
    OutOfRoomError,
    Record,
    Records,
    Singles,
    Table,
    Tree,
    Walk,
)
from circumflex.trees.c50.numerics import NO_BITS, ONE, lg, lowest_bit, single, unsigned, x_lg_x

BITS_WORTH = 0.23  # of a bit that states a rule, against one that corrects an error


@inner_kernel
def _price_levels(price: Record, values: Singles, rows: Records, counts: Floats, levels: int, n_rows: float) -> None:
    for level in range(levels):
        counts[level] = 0.0
    for row in range(len(rows)):
        if not np.isnan(values[row]):
            counts[int(values[row])] += rows[row].copies
    for level in range(levels):
        if counts[level]:
            price.occurring += 1
            price.level = single(price.level + counts[level] / n_rows * (lg(n_rows) - lg(counts[level])))


@inner_kernel
def set_prices(
    table: Table, tree: Tree, rows: Records, notes: Notes, count: int, drafting: Drafting, n_offered: int, n_rows: int
) -> None:
    """Prices every column once, from the first tree. As in R, a threshold is free where that tree has none."""
    counts = drafting.log_factorials  # free until it is filled below
    for at in range(len(table.columns)):
        column, price = table.columns[at], drafting.prices[at]
        price.test, price.level, price.occurring = single(lg(np.float64(n_offered))), 0.0, 0
        if column.kind != NUMERIC:
            _price_levels(price, table.values[at], rows, counts, column.levels, np.float64(n_rows))
        if column.kind == ORDERED:
            price.level = single(1 + lg(np.float64(column.levels)) / 2)
    for place in range(count):
        node = tree.nodes[notes.listed[place]]
        if node.branches and node.level_map == NONE and table.columns[node.column].levels > 2:
            drafting.prices[node.column].level = single(1 + lg(table.columns[node.column].levels - 1.0) / 2)
    total = 0.0
    for m in range(len(drafting.log_factorials)):
        total += lg(np.float64(m))
        drafting.log_factorials[m] = total


@inner_kernel
def condition_cost(drafting: Drafting, column: Record, price: Record, members: int) -> float:
    """`members` is the number of levels that the condition allows, or 1 for a threshold."""
    if members == 1 or column.kind == ORDERED:
        return single(price.test + price.level)
    ways, size = drafting.log_factorials, min(members, price.occurring - 1)
    return single(price.test + single(ways[price.occurring] - (ways[size] + ways[price.occurring - size])))


@inner_kernel
def _meeting(tree: Tree, node: Record, branch: int, values: Singles) -> np.uint64:
    """Which of 64 rows take a branch. A gap takes none."""
    bits, threshold = NO_BITS, node.threshold
    if node.level_map != NONE:
        for i in range(len(values)):
            if not np.isnan(values[i]) and tree.branch_of[node.level_map + int(values[i])] == branch:
                bits |= ONE << unsigned(i)
    elif branch == 0:
        for i in range(len(values)):
            bits |= unsigned(values[i] <= threshold) << unsigned(i)
    else:
        for i in range(len(values)):
            bits |= unsigned(values[i] > threshold) << unsigned(i)
    return bits


@inner_kernel
def follow_path(table: Table, tree: Tree, walk: Walk, drafting: Drafting, at: int) -> None:
    """Makes the path end at a node. Steps that it shares with the path before stay as they are."""
    if walk.visits[at].depth > len(drafting.path):
        raise OutOfRoomError
    while at != 0 and drafting.path[walk.visits[at].depth - 1].node != at:
        visit = walk.visits[at]
        step, test = drafting.path[visit.depth - 1], tree.nodes[visit.parent]
        column, values = table.columns[test.column], table.values[test.column]
        members = 1
        if test.level_map != NONE:
            members = 0
            for level in range(column.levels):
                members += tree.branch_of[test.level_map + level] == at - test.first
        step.node, step.cost = at, condition_cost(drafting, column, drafting.prices[test.column], members)
        for word in range(len(drafting.counted)):
            meeting = _meeting(tree, test, at - test.first, values[64 * word : 64 * word + 64])
            drafting.fails[visit.depth - 1, word] = ~meeting
        at = visit.parent


@inner_kernel
def _weigh_rows(rows: Records, word: int, bits: np.uint64, label: int) -> tuple[float, float]:
    weight = errors = 0.0
    while bits:
        row = rows[unsigned(64 * word + lowest_bit(bits))]
        bits &= bits - ONE
        amount = row.weight * row.copies
        weight, errors = weight + amount, errors + amount * (row.label != label)
    return weight, errors


@inner_kernel
def _count_failures(drafting: Drafting, count: int) -> None:
    once, twice = drafting.once, drafting.twice
    for word in range(len(once)):
        once[word] = twice[word] = NO_BITS
    for place in range(count):
        fails = drafting.fails[drafting.kept[place]]
        for word in range(len(once)):
            twice[word] |= once[word] & fails[word]
            once[word] |= fails[word]


@inner_kernel
def _blame_near_misses(drafting: Drafting, rows: Records, label: int) -> None:
    """Charges each row that fails just one kept condition to that condition, unless it has been counted."""
    once, twice, counted, fails, kept = drafting.once, drafting.twice, drafting.counted, drafting.fails, drafting.kept
    for word in range(len(once)):
        fresh, place = once[word] & ~twice[word] & ~counted[word], 0
        counted[word] |= fresh
        while fresh:
            blamed = fresh & fails[kept[place], word]
            if blamed:
                step = drafting.path[kept[place]]
                weight, errors = _weigh_rows(rows, word, blamed, label)
                step.weight += weight
                step.errors += errors
                fresh ^= blamed
            place += 1


@inner_kernel
def _error_rate(weight: float, errors: float) -> float:
    return 0.5 if weight < 0.0001 else single((errors + 1) / (weight + 2))


@inner_kernel
def _weakest(drafting: Drafting, count: int, weight: float, errors: float) -> tuple[int, float]:
    """The place of the condition whose removal leaves the lowest error rate, and that rate."""
    weakest, lowest = 0, np.inf
    for place in range(count):
        step = drafting.path[drafting.kept[place]]
        rate = _error_rate(weight + step.weight, errors + step.errors)
        if rate <= lowest:
            weakest, lowest = place, rate
    return weakest, lowest


@inner_kernel
def _split_bits(one: float, other: float) -> float:
    return x_lg_x(one + other) - x_lg_x(one) - x_lg_x(other)


@inner_kernel
def _pays(drafting: Drafting, count: int, weight: float, errors: float, of_class: float, n_rows: int) -> bool:
    """Whether the kept conditions tell more about the class than it costs to state them."""
    cost = 0.0
    for place in range(count):
        cost += drafting.path[drafting.kept[place]].cost
    gain = _split_bits(of_class, n_rows - of_class) - _split_bits(weight - errors, errors)
    gain -= _split_bits(of_class - weight + errors, n_rows - of_class - errors)
    return bool(BITS_WORTH * (cost - drafting.log_factorials[count]) <= gain)


@inner_kernel
def simplify(drafting: Drafting, rows: Records, count: int, label: int, n_rows: int) -> tuple[int, float, float]:
    """Drops the weakest of the path's first `count` conditions, one at a time.

    Gives how many are kept, the weight that they cover, and its errors. None are kept if the rule does not pay.
    """
    for place in range(count):
        drafting.kept[place] = place
        drafting.path[place].weight = drafting.path[place].errors = 0.0
    _count_failures(drafting, count)
    weight = errors = 0.0
    for word in range(len(drafting.counted)):
        drafting.counted[word] = NO_BITS
        more_weight, more_errors = _weigh_rows(rows, word, ~drafting.once[word], label)
        weight, errors = weight + more_weight, errors + more_errors
    while True:
        weakest, rate = 0, np.inf
        if count > 1:
            _blame_near_misses(drafting, rows, label)
            weakest, rate = _weakest(drafting, count, weight, errors)
        all_help = rate > _error_rate(weight, errors)
        if all_help and _pays(drafting, count, weight, errors, drafting.class_weights[label], n_rows):
            return count, weight, errors
        count -= 1
        if count == 0:
            return count, weight, errors
        step = drafting.path[drafting.kept[weakest]]
        weight, errors = weight + step.weight, errors + step.errors
        for place in range(weakest, count):
            drafting.kept[place] = drafting.kept[place + 1]
        _count_failures(drafting, count)
