"""Finds a node's best split in regression. A split's gain is the fall in the sum of squares.

R sorts the node afresh for each predictor. A scan of the presorted distinct rows rounds otherwise, but it makes the
same draws and finds the same cut unless two gains are nearly equal. Only then is R's own route taken.
"""

import math

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel
from circumflex.stream import uniform
from circumflex.trees.forest.draws import skip, take_from
from circumflex.trees.forest.layout import (
    COPY,
    COUNT,
    DEVIATION,
    END,
    FIRST,
    LAST,
    MEAN,
    NONE,
    START,
    Lists,
    Rows,
    Table,
    Work,
    integer,
    truth,
)
from circumflex.trees.forest.lists import put_in_order
from circumflex.trees.forest.sorting import quicksort

_ROUNDING = 2.0**-46  # times the square of the largest possible sum, this bounds the error in a gain


@inner_kernel
def find_regression_split(
    words: Ints, table: Table, lists: Lists, work: Work, node: int, mtry: int, is_reported: bool
) -> tuple[int, float, float, int]:
    """The best column or NONE, its cut and its gain; and the last column drawn."""
    copy, start, end = work.stretches[node, COPY], work.stretches[node, START], work.stretches[node, END]
    members = lists.rows[copy, -1, start:end]
    entries = work.entries[copy, work.stretches[node, FIRST] : work.stretches[node, LAST]]
    size, columns = float(len(entries)), len(table.levels)
    margin = _ROUNDING * (size * _find_deviations(members, table.y, work.weights, size, work.deviations)) ** 2

    for column in range(columns):
        work.pool[column] = column
    best, best_column, best_cut, is_best_exact, contenders = 0.0, integer(NONE), 0.0, True, 1
    cut, total, column = 0.0, math.nan, best_column  # as in R, a predictor that gains nothing inherits the cut before
    for tried in range(mtry):
        column = take_from(words, work.pool, columns - tried)
        if table.levels[column] > 0:
            order = _order_levels(table, work, members, entries, column)
            keys, deviations, counts = work.by_level[MEAN], work.by_level[DEVIATION], work.by_level[COUNT]
        else:
            order = lists.rows[copy, column, start:end]
            keys, deviations, counts = table.x[column], work.deviations, work.weights
            if lists.is_on_demand:
                put_in_order(lists, column, members, order)
        gain, own_cut, records, nearest = _scan(order, keys, deviations, counts, size)
        if nearest == math.inf:  # the predictor is constant
            continue
        is_exact = nearest <= margin or abs(gain - best) <= 2 * margin
        if is_exact:
            total = size * running_mean(entries, table.y) if math.isnan(total) else total
            for scanned in (column, best_column):  # the best so far too, if rounding decides between them
                exact, exact_cut = _scan_as_r(words, table, work, entries, scanned, total, cut, scanned == column)
                if scanned == column:
                    gain, cut = exact, exact_cut
                else:
                    best, is_best_exact = exact, True
                if is_best_exact or abs(gain - best) > 2 * margin:
                    break
        else:
            cut = own_cut
        skip(words, records * (not is_exact) + (gain > best))
        if gain > best:
            best, best_column, best_cut, is_best_exact, contenders = gain, column, cut, is_exact, 2
        elif gain == best:
            contenders += 1
            if uniform(words) < 1 / contenders:
                best_column, best_cut = column, cut
    if is_reported and not is_best_exact:  # the importance needs R's last digits
        total = size * running_mean(entries, table.y)
        best = _scan_as_r(words, table, work, entries, best_column, total, cut, truth(False))[0]
    return best_column, best_cut, best, column


@inner_kernel
def _find_deviations(rows: Rows, y: Floats, weights: Floats, size: float, deviations: Floats) -> float:
    """Also gives the largest size of an outcome."""
    total, largest = 0.0, 0.0
    for row in rows:
        total, largest = total + weights[row] * y[row], max(largest, abs(y[row]))
    for row in rows:
        deviations[row] = weights[row] * (y[row] - total / size)
    return largest


@inner_kernel
def _scan(
    order: Rows, keys: Floats, deviations: Floats, counts: Floats, size: float
) -> tuple[float, float, int, float]:
    """Lets rows or levels cross in order.

    Gives the best gain and its cut, how often the best so far was beaten, and how near any gain came to it.
    """
    best, above, records, nearest, deviation, crossed = 0.0, 0, 0, math.inf, 0.0, 0.0
    for place in range(len(order) - 1):
        item = order[place]
        deviation, crossed = deviation + deviations[item], crossed + counts[item]
        # Sums and choices of values compile without branches, which the processor could not foresee here.
        gain = deviation * deviation / (crossed * (size - crossed))
        gain += 0.0 if keys[item] < keys[order[place + 1]] else -math.inf
        nearest = min(nearest, abs(gain - best))
        records, above, best = records + (gain > best), place + 1 if gain > best else above, max(best, gain)
    return best * size, keys[order[above - 1]] / 2 + keys[order[above]] / 2, records, nearest * size


@inner_kernel
def _order_levels(table: Table, work: Work, members: Rows, entries: Rows, column: int) -> Rows:
    """The levels present, by their means."""
    x, by_level, present = table.x[column], work.by_level, 0
    find_level_means(entries, x, table.y, table.levels[column], by_level)
    for row in members:
        by_level[DEVIATION, np.uint32(x[row])] += work.deviations[row]
    for level in range(table.levels[column]):
        work.keys[present], work.order[present] = by_level[MEAN, level], level
        present += by_level[COUNT, level] > 0
    quicksort(work.keys, work.order, integer(present), work.ranges)
    return work.order[:present]


@inner_kernel
def _scan_as_r(
    words: Ints, table: Table, work: Work, entries: Rows, column: int, total: float, cut: float, draws: bool
) -> tuple[float, float]:
    """The best gain with R's rounding, and the cut that won last."""
    sort_entries(table, work, entries, column)
    size, keys = len(entries), work.keys
    best, contenders, unspent, total_a, total_b, unsplit = 0.0, 1, 0, 0.0, total, total * total / size
    for place in range(size - 1):
        y = table.y[entries[work.order[place]]]
        total_a, total_b = total_a + y, total_b - y
        if keys[place] < keys[place + 1]:
            gain = total_a * total_a / (place + 1) + total_b * total_b / (size - place - 1) - unsplit
            wins = gain > best
            if wins:
                best, contenders, unspent = gain, 2, unspent + 1
            elif gain == best and draws:
                skip(words, unspent)
                contenders, unspent = contenders + 1, 0
                wins = uniform(words) < 1 / contenders
            if wins:
                cut = keys[place] / 2 + keys[place + 1] / 2
    skip(words, unspent * draws)
    return best, cut


@inner_kernel
def sort_entries(table: Table, work: Work, entries: Rows, column: int) -> None:
    """Leaves the entries' keys sorted in `work.keys`, and their places in `work.order`."""
    x, levels = table.x[column], table.levels[column]
    find_level_means(entries, x, table.y, levels, work.by_level)
    for place in range(len(entries)):
        value = x[entries[place]]
        work.keys[place], work.order[place] = work.by_level[MEAN, np.uint32(value)] if levels else value, place
    quicksort(work.keys, work.order, len(entries), work.ranges)


@inner_kernel
def find_level_means(entries: Rows, x: Floats, y: Floats, levels: int, by_level: Floats) -> None:
    """A numeric column has none. An absent level's mean is 0, which is the mean of all rows."""
    for level in range(levels):
        by_level[MEAN, level] = by_level[DEVIATION, level] = by_level[COUNT, level] = 0.0
    for place in range(len(entries) if levels else 0):
        by_level[MEAN, np.uint32(x[entries[place]])] += y[entries[place]]
        by_level[COUNT, np.uint32(x[entries[place]])] += 1
    for level in range(levels):
        by_level[MEAN, level] /= max(by_level[COUNT, level], 1.0)


@inner_kernel
def running_mean(entries: Rows, y: Floats) -> float:
    mean = 0.0
    for count in range(len(entries)):
        mean = (count * mean + y[entries[count]]) / (count + 1)
    return mean
