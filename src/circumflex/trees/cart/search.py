"""Chooses a node's split among the columns."""

from typing import Any

import numpy as np

from circumflex.kernels import inner_kernel
from circumflex.trees.cart.cuts import cut_for_classes, cut_for_numbers
from circumflex.trees.cart.groupings import group_for_classes, group_for_numbers
from circumflex.trees.cart.layout import NEGLIGIBLE, NONE, Lists, Records, Work
from circumflex.trees.cart.lists import gather
from circumflex.trees.cart.screening import rounding_margin


@inner_kernel
def score_columns(lists: Lists, work: Work, node: Any, state: Any) -> None:
    """Leaves each column's best split in its record, with a score of 0 if it does not qualify.

    Tallied columns arrive with approximate scores. They keep them unless rounding could change the choice.
    """
    columns = lists.columns
    for j in range(len(columns)):
        if not columns[j].is_tallied:
            _search(lists, work, j, node, state)
    doubtful = _doubtful_from(columns, rounding_margin(node, state.classes), state.largest_improvement)
    for j in range(len(columns)):
        if columns[j].is_tallied and columns[j].score >= doubtful:
            _search(lists, work, j, node, state)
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
def _doubtful_from(columns: Records, margin: float, largest_improvement: float) -> float:
    """The least score that could be the best but for rounding, or infinity if one split plainly wins."""
    best, runner_up, is_clear = -np.inf, NEGLIGIBLE * largest_improvement, False
    for j in range(len(columns)):
        score = columns[j].score
        if score > best:
            score, best, is_clear = best, score, columns[j].is_clear
        if score > runner_up:
            runner_up = score
    return np.inf if is_clear and best > runner_up + margin else best - margin


@inner_kernel
def _search(lists: Lists, work: Work, j: int, node: Any, state: Any) -> None:
    column = lists.columns[j]
    present = gather(lists, j, node)
    values, outcomes = lists.gathered[0, :present], lists.gathered[1, :present]
    sides = work.level_sides[column.first_level : column.first_level + column.levels]
    if state.classes and column.levels:
        column.score = group_for_classes(sides, values, outcomes, state.minbucket, work)
    elif state.classes:
        column.score = cut_for_classes(column, values, outcomes, state.minbucket, work)
    elif column.levels:
        column.score = group_for_numbers(sides, values, outcomes, state.minbucket, work) / node.risk
    else:
        column.score = cut_for_numbers(column, values, outcomes, state.minbucket) / node.risk
    column.is_clear = True
