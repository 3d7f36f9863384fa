"""The arrays that the boosting kernels share. Python allocates them all, which keeps compiling short."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Bools, Floats, Ints

Record = Any  # numpy gives no type to a record's fields
Records = NDArray[np.void]
Rows = NDArray[np.uint32]  # unsigned, so that numba need not allow for negative positions
Flags = NDArray[np.uint8]
Positions = NDArray[np.int32]

GAUSSIAN, BERNOULLI, MULTINOMIAL = range(3)
LEFT, RIGHT, GAP = range(3)
NONE = -1

NODE = np.dtype(
    [
        # Inherited from the split that made the node. Summed afresh they would round otherwise, and move tied splits.
        ("total", np.float64),  # of the weighted residuals
        ("weight", np.float64),
        ("count", np.int64),
        # Its rows are `Work.lists[shelf, :, start : start + count]`.
        ("shelf", np.int64),
        ("start", np.int64),
        # Its best split.
        ("column", np.int64),
        ("cut", np.float64),
        ("improvement", np.float64),
        ("side_totals", np.float64, (3,)),
        ("side_weights", np.float64, (3,)),
        ("side_counts", np.int64, (3,)),
        ("left", np.int64),  # NONE for a leaf; the right and gap children follow the left one
        ("slope", np.float64),
        ("curvature", np.float64),
        ("value", np.float64),
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("loss", np.int64),
        ("shrinkage", np.float64),
        ("most_splits", np.int64),
        ("least_rows", np.int64),  # on the left and on the right of a split
        ("bag", np.int64),
        ("root_takes_mean", np.bool_),  # see `rounds._set_values`
        # How much of `Grown` is filled.
        ("nodes", np.int64),
        ("levels", np.int64),
    ],
    align=True,
)


class Table(NamedTuple):
    """The training rows. It has a list of them for each numeric column, and a last one in row order."""

    x: Floats  # [column, row]
    targets: Floats  # [class, row]
    weights: Floats
    levels: Ints  # of each unordered factor, else 0
    lists: Rows  # [list, place]: gaps first, then rising
    list_of: Ints  # for each column
    screened: Ints  # the columns of the first lists, which have no gaps and no weights
    inverse_roots: Floats  # 1 / √i


class Work(NamedTuple):
    """Room for one round."""

    scores: Floats  # [class, row], which last from round to round
    residuals: Floats  # [class, row]
    weighted: Floats  # the residuals of the class in hand, times the weights
    in_bag: Flags
    lists: Rows  # [shelf, list, place]: shelf 0 holds the bag, and shelf 1 the nodes below the root
    spare: Rows
    leaf_of: Positions  # for every row, in the bag or not
    nodes: Records
    line: Ints  # the leaves, in the order that settles ties
    goes_left: Bools  # [node, level], for a split on a factor


class Scratch(NamedTuple):
    """Room for one search."""

    centred: Floats  # for each row
    scales: Floats  # for each place
    bounds: Floats  # for each column
    level_totals: Floats
    level_weights: Floats
    level_counts: Ints
    level_means: Floats
    level_order: Ints


class Grown(NamedTuple):
    """Finished trees, as `Trees` describes them."""

    roots: Ints
    children: Positions
    column: Positions
    cut: Floats
    first_level: Ints
    goes_left: Bools
    step: Floats
    improvement: Floats
