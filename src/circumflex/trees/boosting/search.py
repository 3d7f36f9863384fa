"""A node's best split. Sums are made in gbm's order, since their rounding decides between equal splits.

The right side starts with the node's totals. What moves to the left or the gap side is subtracted from it.
"""

import math

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import inner_kernel
from circumflex.trees.boosting.layout import GAP, LEFT, RIGHT, Record, Rows, Scratch, Table, Work
from circumflex.trees.boosting.screening import screen

Side = tuple[float, float]
"""The total of the weighted residuals, and the weight."""


@inner_kernel
def find_split(table: Table, work: Work, scratch: Scratch, index: int, least: int, margin: float) -> None:
    """Leaves the best split in the node's record, if any improves on none."""
    node, bounds = work.nodes[index], scratch.bounds
    lists, weighted, weights = work.lists[node.shelf], work.weighted, table.weights
    likeliest = 0
    if len(table.screened):
        screen(lists, table.screened, weighted, table.inverse_roots, node, least, scratch)
        likeliest = table.screened[0]
        for column in table.screened:
            likeliest = column if bounds[column] > bounds[likeliest] else likeliest

    # The likeliest column goes first, and usually rules out the other screened ones.
    to_reach = -margin
    for turn in range(-1, len(bounds)):
        column = likeliest if turn < 0 else turn
        if turn == likeliest or bounds[column] < to_reach:
            continue
        x, rows = table.x[column], lists[table.list_of[column], node.start : node.start + node.count]
        if table.levels[column]:
            goes_left = work.goes_left[index, : table.levels[column]]
            _search_levels(x, rows, weighted, weights, node, column, least, scratch, goes_left)
        else:
            _search_cuts(x, rows, weighted, weights, node, column, least)
        to_reach = math.sqrt(node.improvement) - margin


@inner_kernel
def _search_cuts(
    x: Floats, rows: Rows, weighted: Floats, weights: Floats, node: Record, column: int, least: int
) -> None:
    left, right, gap, gaps = (0.0, 0.0), (node.total, node.weight), (0.0, 0.0), 0
    while gaps < len(rows) and math.isnan(x[rows[gaps]]):
        gap, right = _moved(weighted[rows[gaps]], weights[rows[gaps]], gap, right)
        gaps += 1

    known, following = rows[gaps:], rows[gaps + 1 :]
    best, best_count, best_left, best_right = 0.0, 0, left, right
    for place in range(len(known) - least):
        row = known[place]
        left, right = _moved(weighted[row], weights[row], left, right)
        if x[row] != x[following[place]] and place + 1 >= least:
            improvement = _improvement(left, right, gap)
            if improvement > best:
                best, best_count, best_left, best_right = improvement, place + 1, left, right

    if _is_kept(node, column, best, best_left, best_right, gap, best_count, gaps):
        below, above = x[known[best_count - 1]], x[known[best_count]]
        middle = 0.5 * (below + above)
        # Between adjacent doubles the middle can round down. gbm then sends rows one way and their totals the other.
        node.cut = middle if below < middle <= above else above


@inner_kernel
def _search_levels(
    x: Floats,
    rows: Rows,
    weighted: Floats,
    weights: Floats,
    node: Record,
    column: int,
    least: int,
    scratch: Scratch,
    goes_left: Bools,
) -> None:
    totals, level_weights, counts = scratch.level_totals, scratch.level_weights, scratch.level_counts
    means, order, levels = scratch.level_means, scratch.level_order, len(goes_left)
    for level in range(levels):
        totals[level], level_weights[level], counts[level] = 0.0, 0.0, 0
    left, right, gap, gaps = (0.0, 0.0), (node.total, node.weight), (0.0, 0.0), 0
    for row in rows:
        if math.isnan(x[row]):
            gap, right = _moved(weighted[row], weights[row], gap, right)
            gaps += 1
        else:
            level = int(x[row])
            totals[level] += weighted[row]
            level_weights[level] += weights[row]
            counts[level] += 1

    present = 0
    for level in range(levels):
        means[level] = totals[level] / level_weights[level] if level_weights[level] else math.inf
        present += level_weights[level] != 0
    _sort_levels(means, order, levels)

    count, best, best_rank, best_count, best_left, best_right = 0, 0.0, 0, 0, left, right
    for rank in range(present - 1):
        left, right = _moved(totals[order[rank]], level_weights[order[rank]], left, right)
        count += counts[order[rank]]
        if least <= count <= len(rows) - gaps - least:
            improvement = _improvement(left, right, gap)
            if improvement > best:
                best, best_rank, best_count, best_left, best_right = improvement, rank, count, left, right

    if _is_kept(node, column, best, best_left, best_right, gap, best_count, gaps):
        node.cut = 0.0
        for rank in range(levels):
            goes_left[order[rank]] = rank <= best_rank


@inner_kernel
def _sort_levels(means: Floats, order: Ints, levels: int) -> None:
    """Shell's sort with Knuth's strides. It is not stable, and leaves equal means where gbm has them."""
    for level in range(levels):
        order[level] = level
    stride = 1
    while stride <= levels // 9:
        stride = 3 * stride + 1
    while stride:
        for rank in range(stride, levels):
            level, place = order[rank], rank
            while place >= stride and means[order[place - stride]] > means[level]:
                order[place] = order[place - stride]
                place -= stride
            order[place] = level
        stride //= 3


@inner_kernel
def _moved(total: float, weight: float, side: Side, right: Side) -> tuple[Side, Side]:
    return (side[0] + total, side[1] + weight), (right[0] - total, right[1] - weight)


@inner_kernel
def _improvement(left: Side, right: Side, gap: Side) -> float:
    """The sum of squares between the sides."""
    if gap[1] == 0:
        return _contrast(left, right) / (left[1] + right[1])
    return (_contrast(left, right) + _contrast(left, gap) + _contrast(right, gap)) / (left[1] + right[1] + gap[1])


@inner_kernel
def _contrast(a: Side, b: Side) -> float:
    difference = a[0] / a[1] - b[0] / b[1]
    return a[1] * b[1] * difference * difference


@inner_kernel
def _is_kept(
    node: Record, column: int, improvement: float, left: Side, right: Side, gap: Side, on_left: int, gaps: int
) -> bool:
    """Records a column's best split if it beats the node's. The earlier column wins a tie."""
    if improvement < node.improvement or (improvement == node.improvement and column > node.column):
        return False
    node.column, node.improvement = column, improvement
    totals, weights, counts = node.side_totals, node.side_weights, node.side_counts
    totals[LEFT], weights[LEFT], counts[LEFT] = left[0], left[1], on_left
    totals[RIGHT], weights[RIGHT], counts[RIGHT] = right[0], right[1], node.count - on_left - gaps
    totals[GAP], weights[GAP], counts[GAP] = gap[0], gap[1], gaps
    return True
