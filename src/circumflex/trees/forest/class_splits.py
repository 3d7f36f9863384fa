"""Finds a node's best split for classes. A split's score is each side's sum of squared class totals over its weight."""

import math
import sys

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel
from circumflex.stream import uniform
from circumflex.trees.forest.draws import skip, take_from
from circumflex.trees.forest.groupings import LIGHT, cut_ordered_levels, is_ordered, tally_levels, try_groups
from circumflex.trees.forest.layout import COPY, END, NONE, START, Bytes, Lists, Rows, Table, Work
from circumflex.trees.forest.lists import put_in_order

_LIGHT_SINGLE = float(np.float32(LIGHT))
_LOWEST = -sys.float_info.max
_ROUNDING = 2.0**-46


@inner_kernel
def find_class_split(
    words: Ints,
    table: Table,
    lists: Lists,
    work: Work,
    node: int,
    mtry: int,
    level_totals: Floats | None,
    left_levels: Bytes,
) -> tuple[int, int, float]:
    """The best column or NONE, where the right child starts in a numeric column's list, and the fall in impurity."""
    copy, start, end = work.stretches[node, COPY], work.stretches[node, START], work.stretches[node, END]
    totals, columns = work.totals[node], len(table.levels)
    weight, squares = 0.0, 0.0
    for label in range(len(totals)):
        weight, squares = weight + totals[label], squares + totals[label] * totals[label]
    members, share, lightest = lists.rows[copy, -1, start:end], totals[1] / weight, weight
    for row in members:
        lightest = min(lightest, work.weights[row])
        work.deviations[row] = work.weights[row] * (table.classes[row] - share)
    unsplit = squares / weight + _ROUNDING * (end - start + 1) * weight * weight / lightest  # with all rounding

    for column in range(columns):
        work.pool[column] = column
    best, best_column, best_middle = _LOWEST, NONE, NONE
    for tried in range(mtry):
        column = take_from(words, work.pool, columns - tried)
        levels, rows = table.levels[column], lists.rows[copy, column, start:end]
        if level_totals is not None and levels > 0:
            tally = level_totals[:levels]
            if tally_levels(table.x[column], table.classes, work.weights, members, tally) < 2:
                continue
            if is_ordered(tally):
                score = cut_ordered_levels(work, tally, totals, weight, best, left_levels)
            else:
                score = try_groups(words, tally, totals, weight, best, left_levels)
            if score > best:
                best, best_column = score, column
        else:
            if lists.is_on_demand:
                put_in_order(lists, column, members, rows)
            reach = len(rows)
            if len(totals) == 2 and best > unsplit:
                reach = _find_reach(rows, work.deviations, work.weights, weight, best - unsplit)
            if reach > 1:
                for label in range(len(totals)):
                    work.sides[0, label], work.sides[1, label] = 0.0, totals[label]
                best, middle = _scan(
                    words, rows[:reach], table.x[column], table.classes, work.weights, work.sides, weight, squares, best
                )
                if middle != NONE:
                    best_column, best_middle = column, start + middle
    return best_column, best_middle, max(best - squares / weight, 0.0)


@inner_kernel
def _find_reach(rows: Rows, deviations: Floats, weights: Floats, weight: float, needed: float) -> int:
    """For two classes: how many rows to scan, since no later cut lowers the impurity by as much as is needed."""
    reach, deviation, crossed, is_near = len(rows), 0.0, 0.0, False
    needed /= 2 * weight
    while (reach > 1) & (not is_near):
        reach -= 1
        row = rows[np.uint64(reach)]
        deviation, crossed = deviation + deviations[row], crossed + weights[row]
        is_near = deviation * deviation >= needed * crossed * (weight - crossed)
    return reach + is_near


@inner_kernel
def _scan(
    words: Ints,
    rows: Rows,
    x: Floats,
    classes: Rows,
    weights: Floats,
    sides: Floats,
    weight: float,
    squares: float,
    best: float,
) -> tuple[float, int]:
    """The best score so far and, if a cut among these rows won, how many lie below it."""
    weight_a, weight_b, squares_a, squares_b = 0.0, weight, 0.0, squares
    middle, contenders, unspent = NONE, 1, 0
    for place in range(len(rows) - 1):
        row = rows[place]
        label, crossing = classes[row], weights[row]
        total_a, total_b = sides[0, label], sides[1, label]
        squares_a += crossing * (2 * total_a + crossing)
        squares_b += crossing * (crossing - 2 * total_b)
        sides[0, label], sides[1, label] = total_a + crossing, total_b - crossing
        weight_a, weight_b = weight_a + crossing, weight_b - crossing
        # Sums and choices of values compile without branches, which the processor could not foresee here.
        score = squares_a / weight_a + squares_b / weight_b
        score += 0.0 if x[row] < x[rows[place + 1]] else -math.inf
        score += 0.0 if min(weight_a, weight_b) > _LIGHT_SINGLE else -math.inf
        if score == best:
            skip(words, unspent)
            contenders, unspent = contenders + 1, 0
            if uniform(words) < np.float32(1 / contenders):
                middle = place + 1
        wins = score > best
        best, unspent = score if wins else best, unspent + wins
        middle, contenders = max(middle, (place + 2) * wins - 1), contenders + (2 - contenders) * wins
    skip(words, unspent)
    return best, middle
