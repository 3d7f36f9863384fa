"""The rules "gini" and "variance": every cut between a node's values is scored, and the first highest score wins.

A side scores the sum of its squared class counts, or its squared sum, divided by its size.
"""

import math

from numpy import uint64

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.ranger.layout import NONE, Cells, Node, Rows, Rules, Split, Table, Totals, intp
from circumflex.trees.ranger.ordering import add_to_cells, chain_in_cells, cut_between, list_rising, take_cell

# In a node with fewer rows than this share of the column's distinct values, R scores gaps on the left only.
_SMALL_NODE = 0.02
_UNDER_ROUNDING = 1 - 1e-14


@inner_kernel
def best_of_all_cuts(table: Table, rules: Rules, node: Node, totals: Totals, cells: Cells, drawn: Rows) -> Split:
    best_column, best, gaps_right = NONE, -1.0, False
    low = high = 0  # the ranks around the best cut
    # A column is scanned with its gaps on the left and then, if it has any here, with them on the right.
    turn, is_second_scan, earlier_best = 0, False, best
    while turn < rules.mtry:
        column = intp(drawn[turn])
        if rules.classes > 2:
            chain_in_cells(table.ranks, column, node, totals.entries, cells)
        else:
            add_to_cells(table.ranks, column, node, totals.entries, cells)
        count = list_rising(cells, table.distinct_counts[column])
        last_rank = table.distinct_counts[column] - 1
        has_gaps = math.isnan(table.distinct[column, last_rank]) and cells.rising[count - 1] == last_rank
        barred = count - 2 if has_gaps else NONE  # no cut parts the gaps from all the values
        if has_gaps and not is_second_scan:
            _move_last_to_front(cells.rising, count)
            barred = 0
        if rules.classes > 2:
            score, place = _scan_classes(table.y, node, totals.size, cells, count, barred, earlier_best)
        else:
            score, place = _scan_sums(rules.classes == 2, totals, cells, count, barred, earlier_best)

        is_small = totals.size / table.distinct_counts[column] < _SMALL_NODE
        if place != NONE and (score > best or (score == best and cells.rising[place] < low)):
            best_column, best = column, score
            low, high = int(intp(cells.rising[place])), int(intp(cells.rising[place + 1]))
            gaps_right = gaps_right if is_small else is_second_scan
        is_second_scan = has_gaps and not is_small and not is_second_scan
        if not is_second_scan:
            is_perfect = rules.classes > 0 and best == totals.size  # both sides are pure, which nothing can beat
            turn, earlier_best = rules.mtry if is_perfect else turn + 1, best
    cut = (
        0.0 if best_column == NONE else cut_between(table.distinct[best_column, low], table.distinct[best_column, high])
    )
    return Split(best_column, cut, best, gaps_right)


@inner_kernel
def _move_last_to_front(rising: Rows, count: int) -> None:
    moved = rising[count - 1]
    for place in range(count):
        rising[place], moved = moved, rising[place]


@inner_kernel
def squares(two_classes: bool, size: float, amount: float) -> float:
    """With two classes, the amount is the count of the second."""
    if two_classes:
        return amount * amount + (size - amount) * (size - amount)
    return amount * amount


@inner_kernel
def _scan_sums(
    two_classes: bool, totals: Totals, cells: Cells, count: int, barred: int, best: float
) -> tuple[float, int]:
    """Returns the highest score over `best`, and the place in `rising` that its cut follows, or NONE."""
    best_place = NONE
    left_size = left_amount = 0.0
    for place in range(count - 1):
        copies, amount = take_cell(cells, cells.rising[place])
        left_size += copies
        left_amount += amount
        right_size = totals.size - left_size
        left = squares(two_classes, left_size, left_amount)
        right = squares(two_classes, right_size, totals.amount - left_amount)
        # Most cuts are ruled out without dividing.
        if left * right_size + right * left_size >= best * _UNDER_ROUNDING * (left_size * right_size):
            score = left / left_size + right / right_size
            if score > best and place != barred:
                best, best_place = score, place
    take_cell(cells, cells.rising[count - 1])
    return best, best_place


@inner_kernel
def _scan_classes(
    y: Floats, node: Node, size: float, cells: Cells, count: int, barred: int, best: float
) -> tuple[float, int]:
    best_place = NONE
    left = right = left_size = 0.0
    for k in range(len(node.class_counts)):
        node.side_counts[k] = 0
        right += node.class_counts[k] * node.class_counts[k]
    for place in range(count - 1):
        link = cells.last_entry[cells.rising[place]]
        cells.last_entry[cells.rising[place]] = 0
        while link:
            i = uint64(link - 1)
            moved, copies = uint64(int(y[node.rows[i]])), node.copies[i]
            on_left = node.side_counts[moved]
            left += copies * (2 * on_left + copies)
            right -= copies * (2 * (node.class_counts[moved] - on_left) - copies)
            node.side_counts[moved] = on_left + copies
            left_size += copies
            link = cells.earlier_entry[i]
        score = left / left_size + right / (size - left_size)
        if score > best and place != barred:
            best, best_place = score, place
    cells.last_entry[cells.rising[count - 1]] = 0
    return best, best_place
