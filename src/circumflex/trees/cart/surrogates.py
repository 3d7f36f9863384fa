"""Finds the splits on other columns that best imitate a node's split, for the rows that it cannot place."""

import math

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, NEGLIGIBLE, NOWHERE, RIGHT, Lists, Record, Rows, Sides, Work
from circumflex.trees.cart.lists import list_of
from circumflex.trees.cart.splitting import clear

_FEWEST = 2  # rows on each side of a cut, and rows that agree and disagree with a grouping


@inner_kernel
def score_surrogates(lists: Lists, work: Work, node: Record, chosen: int, sides: Sides) -> None:
    """Leaves each column's best imitation in its record, with a score of 0 unless it beats the majority rule."""
    left, right = count_sides(lists.rows[node.start : node.end], sides)
    majority = (left if left > right else right) / (left + right)
    for j in range(len(lists.columns)):
        column = lists.columns[j]
        rows = lists.by_column[list_of(lists, j), node.start : node.end]
        if j == chosen:
            agreeing = 0.0
        elif column.levels:
            level_sides = work.level_sides[column.first_level : column.first_level + column.levels]
            agreeing = _imitate_by_levels(level_sides, lists.x, j, rows, sides, work)
        else:
            agreeing = _imitate_by_cut(column, lists.x, j, rows, sides)
        agreement = agreeing / (left + right)
        column.score = agreement if (agreement - majority) / (1 - majority) > NEGLIGIBLE else 0.0


@inner_kernel
def count_sides(rows: Rows, sides: Sides) -> tuple[int, int]:
    left = right = 0
    for place in range(len(rows)):
        left += sides[rows[place]] == LEFT
        right += sides[rows[place]] == RIGHT
    return left, right


@inner_kernel
def _imitate_by_cut(column: Record, x: Floats, j: int, rows: Rows, sides: Sides) -> float:
    """Gives the most rows that one cut sends to their side."""
    counted = agreeing = 0  # with the values under the cut sent left
    for place in range(len(rows)):
        if not math.isnan(x[rows[place], j]):
            counted += sides[rows[place]] != NOWHERE
            agreeing += sides[rows[place]] == RIGHT
    best = under = 0
    previous = math.nan
    for place in range(len(rows)):
        value = x[rows[place], j]
        if math.isnan(value):
            continue
        either_way = agreeing if 2 * agreeing > counted else counted - agreeing
        if either_way > best and value != previous and _FEWEST <= under <= counted - _FEWEST:
            best = either_way
            column.cut = (previous + value) / 2
            column.below = LEFT if best == agreeing else RIGHT
        under += sides[rows[place]] != NOWHERE
        agreeing += sides[rows[place]] * LEFT
        previous = value
    return float(best)


@inner_kernel
def _imitate_by_levels(level_sides: Sides, x: Floats, j: int, rows: Rows, sides: Sides, work: Work) -> float:
    """Sends each level where most of its rows went, and gives the number of rows that this places rightly."""
    went = work.level_totals[: len(level_sides)]  # [level, left or right]
    clear(went)
    left = right = 0
    for place in range(len(rows)):
        code, side = x[rows[place], j], sides[rows[place]]
        if side != NOWHERE and not math.isnan(code):
            went[int(code), 0 if side == LEFT else 1] += 1
            left += side == LEFT
            right += side == RIGHT
    agreeing = 0.0
    for level in range(len(level_sides)):
        goes_left = went[level, 0] > went[level, 1] or (went[level, 0] == went[level, 1] and left > right)
        level_sides[level] = NOWHERE if went[level, 0] + went[level, 1] == 0 else LEFT if goes_left else RIGHT
        agreeing += went[level, 0 if goes_left else 1]
    return agreeing if _FEWEST <= agreeing <= left + right - _FEWEST else 0.0
