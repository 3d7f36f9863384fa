"""The arrays that the growing kernels share. Python allocates them all, which keeps compiling short."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Floats, Ints

Record = Any  # one element of a structured array, which kernels read and write in place
Records = NDArray[Any]
Rows = NDArray[np.uint32]  # unsigned, so that numba need not allow for negative positions
Sides = NDArray[np.int8]
Counts = NDArray[np.int32]

LEFT, NOWHERE, RIGHT = -1, 0, 1
NONE = -1
IN_SEARCH, IN_RISK = 0, 1  # the rows of `Work.class_weights`
KEPT = 5  # of a node's best splits, and of its surrogates
NEGLIGIBLE = 1e-10
MOST_VALUES = 128  # in a column that is tallied

COLUMN = np.dtype(
    [
        ("levels", np.int64),  # of an unordered factor, else 0
        ("first_level", np.int64),  # where its levels start in `Work.level_sides`
        ("values", np.int64),  # how many distinct ones it has, if it is tallied
        ("first_slot", np.int64),
        ("gap_slot", np.int64),  # after the slots of its values
        # Its best split, or surrogate, at the node in hand.
        ("score", np.float64),
        ("cut", np.float64),
        ("best_slot", np.int64),  # of the last value under the cut
        ("below", np.int8),  # the side of the values under the cut
        ("is_clear", np.bool_),  # rounding could not favour another cut
        ("is_ordered", np.bool_),
        ("has_gaps", np.bool_),
        ("is_tallied", np.bool_),
        ("is_listed", np.bool_),
    ],
    align=True,
)

NODE = np.dtype(
    [
        ("parent", np.int64),
        ("right", np.int64),  # NONE for a leaf; the left child is the next node
        ("depth", np.int64),
        ("start", np.int64),  # its stretch of every list
        ("end", np.int64),
        ("right_rows", np.int64),
        ("value", np.float64),
        ("risk", np.float64),
        ("bound", np.float64),
        ("complexity", np.float64),
        ("subtree_risk", np.float64),
        ("subtree_splits", np.int64),
        ("levels_used", np.int64),  # how much of `Splits.level_sides` the earlier nodes fill
        ("heavier", np.int8),  # of the sides of its own split, if it has surrogates
        ("is_tallied", np.bool_),
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("rows", np.int64),  # at the root; any others are held out, at the end of every list
        ("classes", np.int64),  # the number of the last class present, or 0 in regression
        ("minsplit", np.int64),
        ("minbucket", np.int64),
        ("maxdepth", np.int64),
        ("cp", np.float64),
        ("complete", np.bool_),  # find all competitors and surrogates
        ("is_plain", np.bool_),  # no case weights, and the default priors, losses and impurity
        ("tallied_columns", np.int64),
        ("weighs_equally", np.bool_),  # then the order of equal values changes no sum
        ("alpha", np.float64),  # to which cp times the root's risk is added
        ("largest_improvement", np.float64),
        ("nodes", np.int64),
        ("levels_used", np.int64),
    ],
    align=True,
)


class Lists(NamedTuple):
    """The training rows in each order. A node owns the same stretch of every list.

    R sorts every column at the start. Here a column is listed only once its order is needed.
    """

    x: Floats
    y: Floats
    weights: Floats
    columns: Records
    rows: Rows  # in row order
    by_column: Rows  # [column, place], and then `rows` again
    stretch: Rows  # for each row, where its node's stretch starts
    spare: Rows  # [2, place]
    gathered: Floats  # [3, place]: the values, outcomes and weights along one list


class Work(NamedTuple):
    """How to score a split, and room for one search."""

    priors: Floats  # empty for the classes' own shares
    losses: Floats  # [true class, predicted class]; empty if every error costs 1
    by_information: bool  # in place of Gini impurity
    class_weights: Floats  # [in a search or in a risk, class]
    side_counts: Floats  # [side A or B, class]
    level_totals: Floats  # [level, 4 totals + a weight for each class]
    level_order: Ints
    level_sides: Sides  # of every factor's best split


class Tallies(NamedTuple):
    """Totals for each value of the columns that have few. A slot stands for one value of one column, or its gaps."""

    slots: Rows  # [row, tallied column]
    values: Floats  # of each slot
    counts: Counts  # [depth, class, slot], for the node in hand and those above it
    sums: Floats  # of the deviations from the node's mean, in regression
    running: Floats  # room for scoring one column


class Splits(NamedTuple):
    """[node, rank]: each node's split, then its surrogates, best first."""

    column: Ints  # NONE after the last
    cut: Floats
    below: Sides  # the side of the values under the cut; NOWHERE for an unordered factor
    first_level: Ints  # where an unordered factor's levels start in `level_sides`
    level_sides: Sides


class Improvements(NamedTuple):
    """[node, rank]: each node's split, then its competitors, best first."""

    column: Ints  # NONE after the last
    amount: Floats
