"""Keeps each node's rows in the order of the predictors, without sorting."""

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.numerics import lowest_bit
from circumflex.trees.forest.layout import COPY, END, FIRST, IS_SEARCHED, LAST, START, Bytes, Lists, Rows, Work


@inner_kernel
def list_sample(lists: Lists, work: Work, left_out: Rows) -> int:
    """Makes the root from the rows that have weight, lists the others in `left_out`, and gives the root's size."""
    is_drawn, members, size = lists.goes_right, lists.rows[0, -1], 0
    for row in range(len(is_drawn)):
        is_drawn[row] = work.weights[row] > 0
        members[size], left_out[row - size] = row, row
        size += is_drawn[row]
    for column in lists.divided:
        rows, filled = lists.rows[0, column], np.uint64(0)
        for listed in lists.sorted_rows[column]:
            rows[filled] = listed
            filled += np.uint64(is_drawn[listed])
    root = work.stretches[0]
    root[COPY], root[START], root[END], root[FIRST], root[LAST], root[IS_SEARCHED] = 0, 0, size, 0, len(work.sample), 1
    return size


@inner_kernel
def divide_lists(lists: Lists, copy: int, start: int, below: int, end: int) -> None:
    """Writes a node's rows to the other copy of the lists."""
    parent, children = lists.rows[copy], lists.rows[1 - copy]
    for column in lists.divided:
        divide_rows(parent[column, start:end], lists.goes_right, below, children[column, start:end])


@inner_kernel
def divide_rows(rows: Rows, goes_right: Bytes, below: int, divided: Rows) -> None:
    """Keeps the order on each side. Those that go right start at `below`."""
    left, right = np.uint64(0), np.uint64(below)
    for place in range(len(rows)):
        row = rows[place]
        side = np.uint64(goes_right[row])
        divided[right if side else left] = row
        left, right = left + np.uint64(1) - side, right + side


@inner_kernel
def put_in_order(lists: Lists, column: int, rows: Rows, ordered: Rows) -> None:
    """Marks the rows' places in the whole table's list, and reads them back."""
    marks, marked_words = lists.marks, lists.marked_words
    places, sorted_rows = lists.places[column], lists.sorted_rows[column]
    one, six, low_bits, filled = np.uint64(1), np.uint64(6), np.uint64(63), np.uint64(0)
    for row in rows:
        place = np.uint64(places[row])
        marks[place >> six] |= one << (place & low_bits)
        marked_words[place >> six >> six] |= one << (place >> six & low_bits)
    for group in range(len(marked_words)):
        words_left, marked_words[group] = marked_words[group], 0
        while words_left:
            word = np.uint64(group) << six | np.uint64(lowest_bit(words_left))
            marks_left, marks[word] = marks[word], 0
            while marks_left:
                ordered[filled] = sorted_rows[word << six | np.uint64(lowest_bit(marks_left))]
                filled, marks_left = filled + one, marks_left & (marks_left - one)
            words_left &= words_left - one
