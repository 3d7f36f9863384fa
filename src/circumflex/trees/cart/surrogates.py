"""Finds the splits on other columns that best imitate a node's split, for the rows that it cannot place."""

import math

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, NEGLIGIBLE, NOWHERE, RIGHT, Lists, Record, Rows, Sides, Work
from circumflex.trees.cart.lists import list_of
from circumflex.trees.cart.splitting import clear

_FEWEST = 2  # rows on each side of a cut, and rows that agree and disagree with a grouping


@inner_kernel
def score_surrogates(lists: Lists, work: Work, node: Record, chosen: int, sides: Sides) -> int:
    """Leaves each column's best imitation in its record, with a score of 0 unless it beats the majority rule.

    Gives the heavier side of the chosen split, if there is one.
    """
    rows = lists.by_column[list_of(lists, chosen), node.start : node.end]
    left = right = 0.0
    for place in range(len(rows)):
        left += lists.weights[rows[place]] * (sides[rows[place]] == LEFT)
        right += lists.weights[rows[place]] * (sides[rows[place]] == RIGHT)
    majority = (left if left > right else right) / (left + right)
    for j in range(len(lists.columns)):
        column = lists.columns[j]
        rows = lists.by_column[list_of(lists, j), node.start : node.end]
        if j == chosen:
            agreeing = 0.0
        elif column.levels:
            level_sides = work.level_sides[column.first_level : column.first_level + column.levels]
            agreeing = _imitate_by_levels(level_sides, lists, j, rows, sides, work)
        else:
            agreeing = _imitate_by_cut(column, lists, j, rows, sides)
        agreement = agreeing / (left + right)
        column.score = agreement if (agreement - majority) / (1 - majority) > NEGLIGIBLE else 0.0
    return LEFT if left > right else RIGHT if right > left else NOWHERE


@inner_kernel
def _imitate_by_cut(column: Record, lists: Lists, j: int, rows: Rows, sides: Sides) -> float:
    """Gives the most weight that one cut sends to its side."""
    values, lefts, rights = lists.gathered[0], lists.gathered[1], lists.gathered[2]
    counted, left_over, right_over = 0, 0.0, 0.0  # over the cut
    for place in range(len(rows) - 1, -1, -1):
        at = np.uint64(place)
        values[at], side = lists.x[rows[at], j], sides[rows[at]]
        weight = 0.0 if math.isnan(values[at]) else lists.weights[rows[at]]
        lefts[at], rights[at] = weight * (side == LEFT), weight * (side == RIGHT)
        counted += lefts[at] + rights[at] > 0
        left_over, right_over = left_over + lefts[at], right_over + rights[at]
    best, previous = max(left_over, right_over), math.nan
    under, left_under, right_under, found = 0, 0.0, 0.0, 0.0
    for place in range(len(rows)):
        value, left, right = values[place], lefts[place], rights[place]
        if math.isnan(value):
            continue
        straight, crossed = left_under + right_over, right_under + left_over
        if max(straight, crossed) > best and value != previous and _FEWEST <= under <= counted - _FEWEST:
            column.cut, column.below = (previous + value) / 2, RIGHT if crossed > best else LEFT
            found = best = crossed if crossed > best else straight
        under += left + right > 0
        left_under, left_over = left_under + left, left_over - left
        right_under, right_over = right_under + right, right_over - right
        previous = value
    return found


@inner_kernel
def _imitate_by_levels(level_sides: Sides, lists: Lists, j: int, rows: Rows, sides: Sides, work: Work) -> float:
    """Sends each level where most of its weight went, and gives the weight that this places rightly."""
    went = work.level_totals[: len(level_sides)]  # [level, the weights left and right and then the rows]
    clear(went)
    for place in range(len(rows)):
        code, side, weight = lists.x[rows[place], j], sides[rows[place]], lists.weights[rows[place]]
        if side != NOWHERE and not math.isnan(code):
            went[int(code), 0 if side == LEFT else 1] += weight
            went[int(code), 2 if side == LEFT else 3] += weight > 0
    left = right = 0.0
    for level in range(len(level_sides)):
        left, right = left + went[level, 0], right + went[level, 1]
    agreeing = rows_right = rows_wrong = 0.0
    for level in range(len(level_sides)):
        goes_left = went[level, 0] > went[level, 1] or (went[level, 0] == went[level, 1] and left > right)
        level_sides[level] = NOWHERE if went[level, 0] + went[level, 1] == 0 else LEFT if goes_left else RIGHT
        agreeing += went[level, 0 if goes_left else 1]
        rows_right += went[level, 2 if goes_left else 3]
        rows_wrong += went[level, 3 if goes_left else 2]
    return agreeing if min(rows_right, rows_wrong) >= _FEWEST else 0.0
