"""The arrays that ranger's kernels share.

A tree's sample is a list of entries, and each node owns a stretch of it. In regression an entry is one draw, because
the order of R's sums decides ties. Class counts are exact in any order, so there an entry is a row with all its copies.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Bools, Floats, Ints

# Unsigned, so that numba need not test whether an index counts from the end.
Rows = NDArray[np.uint32]
Words = NDArray[np.uint64]
Links = NDArray[np.int32]

intp = cast(Callable[[object], int], np.intp)  # within a kernel, this is what an int is

NONE = -1
BEST_CUT, RANDOM_CUT, MAXSTAT = range(3)


class Table(NamedTuple):
    """The training rows. Random cuts need no ranks."""

    x: Floats  # [column, row]
    y: Floats  # numbers, or classes numbered by first appearance
    ranks: Rows  # [column, row] among the column's distinct values, a gap last; under maxstat the outcome's follow
    distinct: Floats  # [column, rank]
    distinct_counts: Ints
    level_counts: Ints  # of a factor that is split into groups of levels, and 0 for any other column


class Rules(NamedTuple):
    search: int
    classes: int  # 0 in regression
    keeps_shares: bool
    mtry: int
    min_node_size: int
    max_depth: int


class Trees(NamedTuple):
    """Trees one after another, each breadth first. Positions count from the tree's own first node or share."""

    first_node: Ints  # of each tree, and then the total
    first_share: Ints
    column: Links  # NONE in a leaf
    link: Links  # the left child, which the right one follows; a leaf's row of `shares`, or NONE if it has one value
    value: Floats  # the cut, the levels that go right as bits, or the leaf's number or class
    gaps_right: Bools
    shares: Floats  # [mixed leaf, class]


class Node(NamedTuple):
    """The entries of the node in hand, from position 0."""

    rows: Rows
    copies: Floats
    amounts: Floats  # the outcome times the copies
    class_counts: Floats
    side_counts: Floats  # room for those of one side of a split


class Totals(NamedTuple):
    """Of the node in hand."""

    entries: int
    size: float  # copies included
    amount: float


class Cells(NamedTuple):
    """Room to put a node's values in order without sorting: one cell for each rank. All are left empty after use."""

    sums: Floats  # [rank, copies or amount]
    marks: Words  # a bit for each cell in use
    marked_words: Words  # a bit for each word of `marks` in use
    rising: Rows  # the ranks in use
    last_entry: Rows  # of each rank, counted from 1
    earlier_entry: Rows  # of the same rank, for each entry


class Work(NamedTuple):
    """Room to grow one tree."""

    entries: Rows
    copies: Rows  # of each row
    stretches: Rows  # [node, start or end or depth]
    goes_right: Rows  # for each entry of the node in hand
    drawn: Rows  # the node's predictors come first
    is_drawn: Bools


class Split(NamedTuple):
    column: int  # NONE if there was no candidate
    value: float
    score: float
    gaps_right: bool


def empty_trees(trees: int, entries: int, share_columns: int) -> Trees:
    """Room for the largest trees that so many entries can give."""
    nodes = trees * 2 * entries
    return Trees(
        first_node=np.zeros(trees + 1, np.int64),
        first_share=np.zeros(trees + 1, np.int64),
        column=np.empty(nodes, np.int32),
        link=np.empty(nodes, np.int32),
        value=np.empty(nodes),
        gaps_right=np.empty(nodes, np.bool_),
        shares=np.empty((trees * (entries // 2), share_columns)),
    )


def empty_node(entries: int, classes: int) -> Node:
    return Node(
        np.empty(entries, np.uint32), np.empty(entries), np.empty(entries), np.empty(classes), np.empty(classes)
    )


def empty_cells(rows: int, entries: int) -> Cells:
    return Cells(
        sums=np.zeros((rows, 2)),
        marks=np.zeros(rows // 64 + 1, np.uint64),
        marked_words=np.zeros(rows // 64**2 + 1, np.uint64),
        rising=np.empty(rows, np.uint32),
        last_entry=np.zeros(rows, np.uint32),
        earlier_entry=np.empty(entries, np.uint32),
    )


def empty_work(rows: int, columns: int, entries: int) -> Work:
    return Work(
        entries=np.empty(entries + 1, np.uint32),
        copies=np.empty(rows, np.uint32),
        stretches=np.empty((2 * entries, 3), np.uint32),
        goes_right=np.empty(entries, np.uint32),
        drawn=np.empty(columns, np.uint32),
        is_drawn=np.zeros(columns, np.bool_),
    )
