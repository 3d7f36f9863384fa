"""What it costs, in bits, to state a condition."""

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import NONE, NUMERIC, ORDERED, Drafting, Notes, Record, Records, Singles, Table, Tree
from circumflex.trees.c50.numerics import lg, single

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
