"""The arrays that the growing kernels share. Python allocates them all, which keeps compiling short."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import borrowed, inner_kernel

Rows = NDArray[np.uint32]  # unsigned, so that numba need not allow for negative positions
Bits = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int32]

# numba gives a constant a type of its own, and compiles each function that it reaches once more. These prevent that.
integer = cast(Callable[[int | np.uint64], int], np.int64)
truth = cast(Callable[[bool], bool], np.bool_)

NONE = -1
# Why no tree could be grown.
ONE_CLASS, NO_SPLIT = -1, -2


class Table(NamedTuple):
    """The training rows."""

    x: Floats  # [column, row], without gaps
    levels: Ints  # of an unordered factor, else 0
    fills: Floats  # what a gap stands for
    y: Floats  # less its mean, in regression
    classes: Rows


class Plan(NamedTuple):
    """How each tree is grown."""

    mtry: int
    nodesize: int
    most_nodes: int
    replace: bool
    strata_rows: Rows  # one stratum after another
    strata_starts: Ints  # and then the end of the last
    sizes: Ints  # of the sample from each stratum
    class_weights: Floats
    cutoffs: Floats
    most_discards: int  # of trees in a row whose root did not split
    is_reported: bool  # if not, regression spares the out-of-bag step and the importance's last digits


class Lists(NamedTuple):
    """A tree's distinct rows in each predictor's order. A node owns the same stretch of every list.

    A split writes its children's rows to the other copy of the lists. Where few predictors are tried, dividing them
    all would cost more than putting a node's rows in order when they are needed.
    """

    rows: Rows  # [copy, column, place]; the list after the last column's has the rows in node order
    divided: Ints  # the lists that every split divides
    is_on_demand: bool
    sorted_rows: Rows  # [column, place], of the whole table
    places: Rows  # [column, row], in `sorted_rows`
    marks: Bits  # one for each place
    marked_words: Bits  # one for each word of `marks`
    goes_right: Bytes  # by row


class Work(NamedTuple):
    """Room for growing one tree."""

    sample: Rows  # in the order drawn
    pool: Rows  # what is left to draw, of rows or of predictors
    weights: Floats  # of each row, over all its copies in the sample
    deviations: Floats  # of each row's outcome from its node's mean, times its weight
    stretches: Ints  # [node, COPY to IS_SEARCHED]
    totals: Floats  # [node, class]
    sides: Floats  # [side A or B, class]
    entries: Rows  # [copy, place]: the sample with a row's copies kept apart, in regression
    by_level: Floats  # [MEAN to COUNT, level]
    keys: Floats
    order: Rows
    ranges: Ints  # that wait to be sorted


# A node's copy of the lists, its stretches of `Lists.rows` and of `Work.entries`, and whether it may be split.
COPY, START, END, FIRST, LAST, IS_SEARCHED = range(6)
MEAN, DEVIATION, COUNT = range(3)


class Nodes(NamedTuple):
    """The nodes of one tree after another."""

    steps: Numbers  # how far ahead the left child is, which the right one follows; 0 at a leaf
    columns: Numbers
    values: Floats  # a cut, which the values up to it pass on the left; or a leaf's class or number
    gaps_go_left: Bools
    left_levels: Bytes  # [node, byte]: a bit for each level of a factor, the lowest first


class Descent(NamedTuple):
    """Room for sending rows down a tree."""

    rows: Rows  # those to send
    moving: Rows
    leaves: Rows  # by row


class OutOfBag(NamedTuple):
    """What the trees so far say of the rows that they left out, and of the predictors."""

    times: Ints
    totals: Floats  # [row, class]: the votes; or the mean prediction, in regression
    scores: Floats  # [row, class]: its share of the votes over its cutoff
    voted: Ints  # each row's class
    errors: Floats  # [tree, class], and then over all rows
    impurity: Floats  # by column
    losses: Floats  # [sum or sum of squares, column, class], and then over all rows
    counts: Floats  # [3, class]: room for counting, and then over all rows
    kept: Floats  # a column's values, while they are shuffled


@inner_kernel
def borrow(words: Ints, table: Table, lists: Lists, work: Work, nodes: Nodes) -> tuple[Ints, Table, Lists, Work, Nodes]:
    """`borrowed` for all that is passed at every node. By fields it compiles seconds faster than by tuples."""
    view = borrowed
    return (
        view(words),
        Table(view(table.x), view(table.levels), view(table.fills), view(table.y), view(table.classes)),
        Lists(
            view(lists.rows), view(lists.divided), lists.is_on_demand, view(lists.sorted_rows), view(lists.places),
            view(lists.marks), view(lists.marked_words), view(lists.goes_right),
        ),
        Work(
            view(work.sample), view(work.pool), view(work.weights), view(work.deviations), view(work.stretches),
            view(work.totals), view(work.sides), view(work.entries), view(work.by_level), view(work.keys),
            view(work.order), view(work.ranges),
        ),
        Nodes(
            view(nodes.steps), view(nodes.columns), view(nodes.values), view(nodes.gaps_go_left),
            view(nodes.left_levels),
        ),
    )  # fmt: skip
