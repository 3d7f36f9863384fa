"""A quick, approximate search of the tallied columns, without sorting.

Its scores differ from rpart's by rounding only. Wherever that could change a choice, the exact search decides.
"""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, RIGHT, Counts, Record, Records, Tallies

# The rows of `Tallies.running`, which has an entry for a cut after each of a column's values.
_ROWS_A, _SQUARES_A, _SQUARES_B, _SCORE = range(4)


@inner_kernel
def rounding_margin(node: Record, classes: int) -> float:
    """More than twice the most by which an approximate improvement can differ from the exact one."""
    rows = node.end - node.start
    summing = 4e-15 * rows * rows
    if classes:
        return float(1e-9 * rows + summing)
    return float(1e-9 + summing * (1 + abs(node.value) / math.sqrt(node.risk)))


@inner_kernel
def screen(columns: Records, tallies: Tallies, class_counts: Floats, node: Record, state: Record) -> None:
    """Leaves the best score of every tallied column in its record."""
    counts, margin = tallies.counts[node.depth], rounding_margin(node, state.classes)
    for j in range(len(columns)):
        column = columns[j]
        if column.is_tallied:
            if state.classes:
                rows = _score_classes(column, counts, class_counts, tallies.running)
            else:
                rows = _score_numbers(column, counts, tallies.sums, node.risk, tallies.running)
            _keep_best(column, tallies.running, rows, state.minbucket, margin)


@inner_kernel
def place_cut(column: Record, tallies: Tallies, depth: int, classes: int) -> bool:
    """Sets the cut and the sides of a column's best split. Says whether rounding could not swap the sides."""
    counts, next_slot = tallies.counts[depth], column.gap_slot
    rows_a = rows_b = total_a = total_b = 0.0  # of the class numbers, or of the deviations
    for k in range(len(counts)):
        for slot in range(column.first_slot, column.gap_slot):
            total = float(k * counts[k, slot]) if classes else tallies.sums[slot]
            if slot <= column.best_slot:
                rows_a, total_a = rows_a + counts[k, slot], total_a + total
            elif counts[k, slot]:
                rows_b, total_b = rows_b + counts[k, slot], total_b + total
                next_slot = slot if slot < next_slot else next_slot
    column.cut = (tallies.values[column.best_slot] + tallies.values[next_slot]) / 2
    column.below = LEFT if total_a / rows_a < total_b / rows_b else RIGHT
    # In regression a clear improvement is itself a clear difference between the means.
    return not classes or abs(total_a / rows_a - total_b / rows_b) > 1e-6 + 1e-14 * (rows_a + rows_b) ** 2


@inner_kernel
def _score_numbers(column: Record, counts: Counts, sums: Floats, risk: float, running: Floats) -> float:
    """Fills `running`, and gives the number of rows without a gap."""
    value_counts, value_sums = counts[0, column.first_slot : column.gap_slot], sums[column.first_slot : column.gap_slot]
    rows = total = 0.0
    for rank in range(len(value_sums)):
        rows += value_counts[rank]
        total += value_sums[rank]
    mean, per_risk = total / rows, rows / risk
    rows_a = sum_a = 0.0
    for rank in range(len(value_sums)):
        rows_a += value_counts[rank]
        sum_a += value_sums[rank] - mean * value_counts[rank]
        running[_ROWS_A, rank] = rows_a
        running[_SCORE, rank] = sum_a * sum_a / (rows_a * (rows - rows_a)) * per_risk
    return rows


@inner_kernel
def _score_classes(column: Record, counts: Counts, class_counts: Floats, running: Floats) -> float:
    """Fills `running`, and gives the number of rows without a gap. The impurity of n rows is n - Σ count² / n."""
    rows_a, squares_a, squares_b = running[_ROWS_A], running[_SQUARES_A], running[_SQUARES_B]
    for rank in range(column.values):
        rows_a[rank] = squares_a[rank] = squares_b[rank] = 0.0
    rows = squares = 0.0
    for k in range(len(counts)):
        count = class_counts[k] - counts[k, column.gap_slot]
        if count:
            rows, squares = rows + count, squares + count * count
            value_counts, count_a = counts[k, column.first_slot : column.gap_slot], 0
            for rank in range(len(value_counts)):
                count_a += value_counts[rank]
                rows_a[rank] += count_a
                squares_a[rank] += count_a * count_a
                squares_b[rank] += (count - count_a) * (count - count_a)
    for rank in range(column.values):
        a, b = rows_a[rank], rows - rows_a[rank]
        running[_SCORE, rank] = (squares_a[rank] * b + squares_b[rank] * a) / (a * b) - squares / rows
    return rows


@inner_kernel
def _keep_best(column: Record, running: Floats, rows: float, minbucket: int, margin: float) -> None:
    """Written with selections in place of branches, which could not be foreseen."""
    best = runner_up = -np.inf
    best_rank, rows_before = 0, 0.0
    for rank in range(column.values):
        rows_a = running[_ROWS_A, rank]
        is_cut = (rows_a > rows_before) & (rows_a >= minbucket) & (rows_a <= rows - minbucket)
        score = running[_SCORE, rank]
        score = score if is_cut else -np.inf
        lesser = score if score < best else best
        runner_up = lesser if lesser > runner_up else runner_up
        best_rank = rank if score > best else best_rank
        best = score if score > best else best
        rows_before = rows_a
    column.score, column.best_slot, column.is_clear = best, column.first_slot + best_rank, best > runner_up + margin
