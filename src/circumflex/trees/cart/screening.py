"""A quick, approximate search of the columns that hold small whole numbers, from tallies and without sorting.

Its scores differ from rpart's by rounding only. Wherever that could change a choice, the exact search decides.
"""

import math
from typing import Any

import numpy as np

from circumflex.arrays import Bools, Floats
from circumflex.kernels import inner_kernel
from circumflex.trees.cart.layout import GAP_CODE, LEFT, OTHER_CODE, RIGHT, ZERO_CODE, Codes, Lists, Records


@inner_kernel
def encode(values: Floats, codes: Codes) -> None:
    """Gives each value its code. Both arrays are flat, and the loop has no branch, so it runs in vectors."""
    for i in range(len(values)):
        value = values[i]
        fits = (value == np.floor(value)) & (value >= -ZERO_CODE) & (value < OTHER_CODE - ZERO_CODE)
        unfit = float(OTHER_CODE) if value == value else float(GAP_CODE)
        codes[i] = np.int32(value + ZERO_CODE if fits else unfit)


@inner_kernel
def survey(codes: Codes, seen: Bools, columns: Records, may_tally: bool) -> None:
    """Notes which columns have gaps, which can be tallied, and the range of their codes."""
    for row in range(codes.shape[0]):
        for j in range(codes.shape[1]):
            seen[j, codes[row, j]] = True
    for j in range(len(columns)):
        column = columns[j]
        column.has_gaps = seen[j, GAP_CODE]
        column.is_tallied = may_tally and not column.levels and not seen[j, OTHER_CODE]
        column.lowest_code, column.highest_code = 0, OTHER_CODE - 1
        while column.lowest_code < column.highest_code and not seen[j, column.lowest_code]:
            column.lowest_code += 1
        while column.lowest_code < column.highest_code and not seen[j, column.highest_code]:
            column.highest_code -= 1


@inner_kernel
def rounding_margin(node: Any, classes: int) -> float:
    """More than twice the most by which an approximate improvement can differ from the exact one."""
    rows = node.end - node.start
    summing = 4e-15 * rows * rows
    if classes:
        return 1e-9 * rows + summing
    return 1e-9 + summing * (1 + abs(node.value) / math.sqrt(node.risk))


@inner_kernel
def screen(lists: Lists, codes: Codes, tallies: Floats, counts: Floats, node: Any, state: Any) -> None:
    """Leaves the best cut of every tallied column in its record."""
    if not _clear_tallies(lists.columns, tallies):
        return
    _tally(lists, codes, tallies, node, state.classes)
    margin = rounding_margin(node, state.classes)
    for j in range(len(lists.columns)):
        column = lists.columns[j]
        if column.is_tallied:
            column_tallies = tallies[j, column.lowest_code : column.highest_code + 1]
            if state.classes:
                _screen_classes(column, column_tallies, counts, state.minbucket, margin)
            else:
                _screen_numbers(column, column_tallies, node.risk, state.minbucket, margin)


@inner_kernel
def _clear_tallies(columns: Records, tallies: Floats) -> bool:
    """Says whether any column is tallied. Cells outside a column's range are never read."""
    found = False
    for j in range(len(columns)):
        if columns[j].is_tallied:
            found = True
            for code in range(columns[j].lowest_code, columns[j].highest_code + 1):
                for k in range(tallies.shape[2]):
                    tallies[j, code, k] = 0.0
    return found


@inner_kernel
def _tally(lists: Lists, codes: Codes, tallies: Floats, node: Any, classes: int) -> None:
    """[column, code]: the count of each class, or the count of rows and the sum of their deviations."""
    for place in range(node.start, node.end):
        row = lists.rows[place]
        if classes:
            k = np.uint32(lists.y[row])
            for j in range(codes.shape[1]):
                tallies[j, codes[row, j], k] += 1
        else:
            deviation = lists.y[row] - node.value
            for j in range(codes.shape[1]):
                tallies[j, codes[row, j], 0] += 1
                tallies[j, codes[row, j], 1] += deviation


@inner_kernel
def _screen_numbers(column: Any, tallies: Floats, risk: float, minbucket: int, margin: float) -> None:
    rows = total = 0.0
    for code in range(len(tallies)):
        rows += tallies[code, 0]
        total += tallies[code, 1]
    mean = total / rows
    column.score, column.is_clear = -np.inf, False
    rows_a = sum_a = 0.0
    previous = 0
    for code in range(len(tallies)):
        if tallies[code, 0]:
            if rows_a >= minbucket and rows - rows_a >= minbucket:
                score = sum_a * sum_a / risk * (rows / (rows_a * (rows - rows_a)))
                _offer(column, score, previous + code, -sum_a, margin)
            rows_a += tallies[code, 0]
            sum_a += tallies[code, 1] - mean * tallies[code, 0]
            previous = code


@inner_kernel
def _screen_classes(column: Any, tallies: Floats, counts: Floats, minbucket: int, margin: float) -> None:
    """With counts c among n rows, impurity is n - Σc²/n. `counts` gets the counts on side A, and on both sides."""
    rows = squares = 0.0
    for k in range(tallies.shape[1]):
        count = 0.0
        for code in range(len(tallies)):
            count += tallies[code, k]
        counts[0, k], counts[1, k] = 0.0, count
        rows += count
        squares += count * count
    column.score, column.is_clear = -np.inf, False
    previous, last_rows_a = 0, 0.0
    score = lean = -np.inf  # of the cut after `previous`
    for code in range(len(tallies)):
        rows_a = squares_a = squares_b = classes_a = classes_b = 0.0
        for k in range(tallies.shape[1]):
            a = counts[0, k] = counts[0, k] + tallies[code, k]
            b = counts[1, k] - a
            rows_a += a
            squares_a, squares_b = squares_a + a * a, squares_b + b * b
            classes_a, classes_b = classes_a + a * k, classes_b + b * k
        if rows_a > last_rows_a:
            if last_rows_a >= minbucket and rows - last_rows_a >= minbucket:
                _offer(column, score, previous + code, lean, margin)
            score = squares_a / rows_a + squares_b / (rows - rows_a) - squares / rows
            lean = classes_b / (rows - rows_a) - classes_a / rows_a
            lean = lean if abs(lean) > margin else 0.0
            previous, last_rows_a = code, rows_a


@inner_kernel
def _offer(column: Any, score: float, both_codes: int, lean: float, margin: float) -> None:
    """Keeps a cut between two codes if it is the best so far. `lean` is positive if side A is the left, 0 in doubt."""
    if score > column.score:
        column.is_clear = score > column.score + margin and lean != 0
        column.score = score
        column.cut = both_codes / 2 + column.lowest_code - ZERO_CODE
        column.below = LEFT if lean > 0 else RIGHT
    elif score >= column.score - margin:
        column.is_clear = False
