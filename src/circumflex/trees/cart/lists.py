"""Keeps the rows of each node in the order that rpart has them. That order fixes the rounding of its sums."""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, NOWHERE, RIGHT, Lists, Record, Rows, Sides

_SHORT_RANGE = 11


@inner_kernel
def gather(lists: Lists, j: int, node: Record) -> int:
    """Fills `lists.gathered` along the node's list of column j, leaving out gaps and weightless rows. Counts them."""
    rows = lists.by_column[list_of(lists, j), node.start : node.end]
    values, outcomes, weights = lists.gathered[0], lists.gathered[1], lists.gathered[2]
    present = np.uint64(0)
    for place in range(len(rows)):
        row = rows[place]
        value, weight = lists.x[row, j], lists.weights[row]
        values[present], outcomes[present], weights[present] = value, lists.y[row], weight
        present += np.uint64((not math.isnan(value)) & (weight > 0))
    return int(np.int64(present))


@inner_kernel
def list_of(lists: Lists, j: int) -> int:
    """Where column j's list is in `lists.by_column`. An unordered factor's list is the last, which is in row order."""
    if lists.columns[j].levels:
        return len(lists.columns)
    if not lists.columns[j].is_listed:
        _make_list(lists, j)
    return j


@inner_kernel
def divide_lists(lists: Lists, node: Record, sides: Sides, left: int, right: int) -> None:
    """Puts the node's left rows first in every list, then its right rows, then those with no side."""
    _divide(lists.rows[node.start : node.end], sides, lists.spare)
    for j in range(len(lists.columns)):
        if lists.columns[j].is_listed:
            _divide(lists.by_column[j, node.start : node.end], sides, lists.spare)
    for place in range(node.start + left, node.end):
        lists.stretch[lists.rows[place]] = node.start + (left if place < node.start + left + right else left + right)


@inner_kernel
def _divide(rows: Rows, sides: Sides, spare: Rows) -> None:
    # Writing each row to every destination is quicker than a branch that cannot be foreseen.
    left = right = neither = np.uint64(0)
    for place in range(len(rows)):
        row = rows[place]
        side = sides[row]
        rows[left] = spare[0, right] = spare[1, neither] = row
        left += np.uint64(side == LEFT)
        right += np.uint64(side == RIGHT)
        neither += np.uint64(side == NOWHERE)
    rest = rows[left:]
    for place in range(len(rest)):
        rest[place] = spare[0, place] if place < right else spare[1, place - np.int64(right)]


@inner_kernel
def _make_list(lists: Lists, j: int) -> None:
    """Sorts all rows as at the root, then deals them to their nodes, as if the list had been divided all along."""
    keys, order, next_place = lists.gathered[0], lists.spare[0], lists.spare[1]
    first_level = 1.0 if lists.columns[j].is_ordered else 0.0  # R numbers levels from 1, above the gaps
    for row in range(len(keys)):
        keys[row] = 0.0 if math.isnan(lists.x[row, j]) else lists.x[row, j] + first_level
        order[row] = row
    _sort(keys, order, next_place)
    for place in range(len(keys)):
        next_place[place] = place
    for place in range(len(keys)):
        start = lists.stretch[order[place]]
        lists.by_column[j, next_place[start]] = order[place]
        next_place[start] += 1
    lists.columns[j].is_listed = True


@inner_kernel
def _sort(keys: Floats, rows: Rows, pending: Rows) -> None:
    """A quicksort that leaves equal keys in rpart's order. `pending` holds the ends of the ranges still to sort."""
    first, last, waiting = 0, len(keys) - 1, 0
    while True:
        if last - first >= _SHORT_RANGE:
            lower, upper = _partition(keys, rows, first, last)
            if upper < last:
                pending[waiting], pending[waiting + 1] = upper, last
                waiting += 2
            last = lower
            continue
        _sort_stably(keys[first : last + 1], rows[first : last + 1])
        if waiting == 0:
            return
        waiting -= 2
        first, last = int(pending[waiting]), int(pending[waiting + 1])


@inner_kernel
def _partition(keys: Floats, rows: Rows, first: int, last: int) -> tuple[int, int]:
    """Gives the end of the part under the pivot, and the start of the part over it."""
    a, pivot, b = keys[first], keys[(first + last) // 2], keys[last]
    low, high = (a, b) if a < b else (b, a)
    pivot = low if pivot < low else high if pivot > high else pivot
    lower, upper = first, last
    while lower < upper:
        while keys[lower] < pivot:
            lower += 1
        while keys[upper] > pivot:
            upper -= 1
        if lower < upper:
            if keys[lower] > keys[upper]:
                keys[lower], keys[upper] = keys[upper], keys[lower]
                rows[lower], rows[upper] = rows[upper], rows[lower]
            lower += 1
            upper -= 1
    while lower > first and keys[lower] >= pivot:
        lower -= 1
    while upper < last and keys[upper] <= pivot:
        upper += 1
    return lower, upper


@inner_kernel
def _sort_stably(keys: Floats, rows: Rows) -> None:
    for unsorted in range(1, len(keys)):
        key, row, place = keys[unsorted], rows[unsorted], unsorted
        while place > 0 and keys[place - 1] > key:
            keys[place], rows[place] = keys[place - 1], rows[place - 1]
            place -= 1
        keys[place], rows[place] = key, row
