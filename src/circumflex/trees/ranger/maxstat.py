"""The rule "maxstat": maximally selected rank statistics (Wright, Dankowski and Ziegler, 2017).

A predictor's p-value is the lesser of the bounds of Lausen and Schumacher (1992) and of Lausen, Sauerbrei and
Schumacher (1994). A node splits only if one is significant after Benjamini and Hochberg's correction.
"""

import math

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.ranger.layout import NONE, Cells, Node, Rows, Rules, Split, Table, Totals, intp
from circumflex.trees.ranger.ordering import AMOUNT, COPIES, add_to_cells, cut_between, list_rising, take_cell

_ALPHA = 0.5
_LEAST_SHARE = 0.1  # of the node, on either side of a cut
_LOG_ODDS = math.log((1 - _LEAST_SHARE) * (1 - _LEAST_SHARE) / (_LEAST_SHARE * _LEAST_SHARE))


@inner_kernel
def most_significant_cut(
    table: Table, rules: Rules, node: Node, totals: Totals, cells: Cells, drawn: Rows, p_values: Floats
) -> Split:
    """The split's score is its statistic."""
    spread = _rank_outcome(table, node, totals, cells)
    best_column, cut, best, least_p, tested = NONE, 0.0, 0.0, 2.0, 0
    for turn in range(rules.mtry):
        column = intp(drawn[turn])
        add_to_cells(table.ranks, column, node, totals.entries, cells)
        count = list_rising(cells, table.distinct_counts[column])
        statistic, place = _largest_statistic(cells, count, totals.size, spread)
        if place != NONE:
            p_value = min(_p_value_1992(statistic), _p_value_1994(statistic, cells, count, totals.size))
            p_values[tested] = p_value
            tested += 1
            if p_value < least_p:
                low, high = cells.rising[place], cells.rising[place + 1]
                cut = cut_between(table.distinct[column, low], table.distinct[column, high])
                best_column, best, least_p = column, statistic, p_value
        for place in range(count):
            take_cell(cells, cells.rising[place])
    return Split(best_column if _any_significant(p_values, tested) else NONE, cut, best, False)


@inner_kernel
def _rank_outcome(table: Table, node: Node, totals: Totals, cells: Cells) -> float:
    """Replaces the node's amounts by their ranks, and returns the sum of the ranks' squared deviations."""
    outcome = len(table.x)
    add_to_cells(table.ranks, outcome, node, totals.entries, cells)
    count = list_rising(cells, table.distinct_counts[outcome])
    below = 0.0
    for place in range(count):
        tied = cells.sums[cells.rising[place], COPIES]
        cells.sums[cells.rising[place], AMOUNT] = below + (tied + 1) / 2
        below += tied
    spread = 0.0
    for i in range(totals.entries):
        node.amounts[i] = cells.sums[table.ranks[outcome, node.rows[i]], AMOUNT]
        deviation = node.amounts[i] - (totals.size + 1) / 2
        spread += deviation * deviation
    for place in range(count):
        take_cell(cells, cells.rising[place])
    return spread


@inner_kernel
def _largest_statistic(cells: Cells, count: int, size: float, spread: float) -> tuple[float, int]:
    rank_sum = size * (size + 1) / 2
    largest, best_place = -1.0, NONE
    left_size = left_sum = 0.0
    for place in range(count - 1):
        left_size += cells.sums[cells.rising[place], COPIES]
        left_sum += cells.sums[cells.rising[place], AMOUNT]
        if int(size * _LEAST_SHARE) <= left_size <= int(size * (1 - _LEAST_SHARE)):
            variance = left_size * (size - left_size) / (size * (size - 1)) * spread
            statistic = abs(left_sum - left_size / size * rank_sum) / math.sqrt(variance)
            if statistic > largest:
                largest, best_place = statistic, place
    return largest, best_place


@inner_kernel
def _p_value_1992(b: float) -> float:
    if b < 1:
        return 1.0
    density = math.exp(-0.5 * b * b) / math.sqrt(2 * math.pi)
    return max(4 * density / b + density * (b - 1 / b) * _LOG_ODDS, 0.0)


@inner_kernel
def _p_value_1994(b: float, cells: Cells, count: int, size: float) -> float:
    height = 1 / math.pi * math.exp(-b * b / 2)
    total = left_size = 0.0
    for place in range(count - 1):
        left_size += cells.sums[cells.rising[place], COPIES]
        next_size = left_size + cells.sums[cells.rising[place + 1], COPIES]
        t = math.sqrt(1 - left_size * (size - next_size) / ((size - left_size) * next_size))
        total += height * (t - (b * b / 4 - 1) * (t * t * t) / 6)
    return 2 * (1 - (1 + math.erf(b / math.sqrt(2.0))) / 2) + total


@inner_kernel
def _any_significant(p_values: Floats, count: int) -> bool:
    """Looks for the largest i whose i-th smallest p-value passes. Fewer than i passing rules out all in between."""
    rank = count
    while rank:
        passing = 0
        for i in range(count):
            passing += count / rank * p_values[i] <= _ALPHA
        if passing >= rank:
            return True
        rank = passing
    return False
