"""Chooses a node's split among the columns."""

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import NEGLIGIBLE, NONE, Lists, Record, Records, Tallies, Work
from circumflex.trees.cart.lists import gather
from circumflex.trees.cart.screening import place_cut, rounding_margin
from circumflex.trees.cart.splitting import cut_for_classes, cut_for_numbers, group_for_classes, group_for_numbers
from circumflex.trees.cart.tallying import gather_tallied


@inner_kernel
def score_columns(lists: Lists, tallies: Tallies, work: Work, node: Record, state: Record) -> None:
    """Leaves each column's best split in its record, with a score of 0 if it does not qualify.

    Tallied columns arrive with approximate scores. They keep them unless rounding could change the choice.
    """
    columns = lists.columns
    for j in range(len(columns)):
        if not columns[j].is_tallied:
            _search(lists, tallies, work, j, node, state)
    doubtful = _doubtful_from(columns, tallies, node, state)
    for j in range(len(columns)):
        if columns[j].is_tallied and columns[j].score >= doubtful:
            _search(lists, tallies, work, j, node, state)
        if columns[j].score > state.largest_improvement:
            state.largest_improvement = columns[j].score
        if not columns[j].score > NEGLIGIBLE * state.largest_improvement:
            columns[j].score = 0.0


@inner_kernel
def best_column(columns: Records) -> int:
    """The first column with the highest score above 0, or NONE."""
    best, highest = NONE, 0.0
    for j in range(len(columns)):
        if columns[j].score > highest:
            best, highest = j, columns[j].score
    return best


@inner_kernel
def _doubtful_from(columns: Records, tallies: Tallies, node: Record, state: Record) -> float:
    """The least score that could be the best but for rounding; infinity if one split plainly wins, or none exists."""
    margin = rounding_margin(node, state.classes)
    winner, best, runner_up = NONE, -np.inf, NEGLIGIBLE * state.largest_improvement
    for j in range(len(columns)):
        score = columns[j].score
        if score > best:
            winner, best, score = j, score, best
        if score > runner_up:
            runner_up = score
    if winner == NONE:
        return np.inf
    column = columns[winner]
    if best > runner_up + margin and column.is_tallied and column.is_clear:
        return np.inf if place_cut(column, tallies, node.depth, state.classes) else best
    return best - margin


@inner_kernel
def _search(lists: Lists, tallies: Tallies, work: Work, j: int, node: Record, state: Record) -> None:
    column = lists.columns[j]
    if column.is_tallied and state.weighs_equally:
        present = gather_tallied(lists, tallies, column, node.depth)
    else:
        present = gather(lists, j, node)
    rows = lists.gathered[0, :present], lists.gathered[1, :present], lists.gathered[2, :present]
    sides = work.level_sides[column.first_level : column.first_level + column.levels]
    if state.classes and column.levels:
        column.score = group_for_classes(sides, rows, state.minbucket, work)
    elif state.classes:
        column.score = cut_for_classes(column, rows, state.minbucket, work)
    elif column.levels:
        column.score = group_for_numbers(sides, rows, state.minbucket, work) / node.risk
    else:
        column.score = cut_for_numbers(column, rows, state.minbucket) / node.risk
