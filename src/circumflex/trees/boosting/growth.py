"""Grows one tree on the bag, always splitting the leaf that gains most."""

import math

import numpy as np

from circumflex.common.arrays import Bools, Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.boosting.layout import GAP, LEFT, NONE, RIGHT, Positions, Record, Rows, Scratch, Table, Work
from circumflex.trees.boosting.screening import rounding_margin
from circumflex.trees.boosting.search import find_split


@inner_kernel
def grow_tree(table: Table, work: Work, scratch: Scratch, state: Record, residuals: Floats, bag: Rows) -> int:
    """Fills `work.nodes` and `work.leaf_of`, and gives the number of nodes."""
    nodes, line, leaf_of, weighted, weights = work.nodes, work.line, work.leaf_of, work.weighted, table.weights
    total = weight = magnitude = 0.0
    for row in bag:
        weighted[row] = weights[row] * residuals[row]
        total += weighted[row]
        weight += weights[row]
        magnitude += abs(weighted[row])
    margin = rounding_margin(magnitude, len(bag))
    _open(nodes[0], total, weight, len(bag), 0, 0)
    for row in range(len(leaf_of)):
        leaf_of[row] = 0

    line[0], leaves, size, searched = 0, 1, 1, 0
    for split in range(state.most_splits):
        for index in range(searched, size):
            if nodes[index].count >= 2 * state.least_rows:
                find_split(table, work, scratch, index, state.least_rows, margin)
        searched, place = size, 0
        for other in range(leaves):
            place = other if nodes[line[other]].improvement > nodes[line[place]].improvement else place
        index = line[place]
        node = nodes[index]
        if node.column == NONE:
            break

        node.left, start = size, node.start
        for side in range(3):
            count = node.side_counts[side]
            _open(nodes[size + side], node.side_totals[side], node.side_weights[side], count, 1, start)
            start += count
        line[place], line[leaves], line[leaves + 1] = size + LEFT, size + RIGHT, size + GAP
        if table.levels[node.column]:
            _send_by_level(table.x[node.column], work.goes_left[index], leaf_of, index, size)
        else:
            _send_by_cut(table.x[node.column], node.cut, leaf_of, index, size)
        if split + 1 < state.most_splits:
            _divide_lists(work.lists[node.shelf], work.lists[1], work.spare, leaf_of, node)
        leaves, size = leaves + 2, size + 3
    return size


@inner_kernel
def _open(node: Record, total: float, weight: float, count: int, shelf: int, start: int) -> None:
    node.total, node.weight, node.count, node.shelf, node.start = total, weight, count, shelf, start
    node.column, node.left = NONE, NONE
    node.improvement = node.slope = node.curvature = 0.0


@inner_kernel
def _send_by_cut(x: Floats, cut: float, leaf_of: Positions, parent: int, left: int) -> None:
    """Free of branches, so that it handles several rows at once."""
    for row in range(len(x)):
        child = left + RIGHT * (x[row] >= cut) + GAP * math.isnan(x[row])
        leaf_of[row] += (child - parent) * (leaf_of[row] == parent)


@inner_kernel
def _send_by_level(x: Floats, goes_left: Bools, leaf_of: Positions, parent: int, left: int) -> None:
    for row in range(len(x)):
        child = left + (GAP if math.isnan(x[row]) else RIGHT - goes_left[int(x[row])])
        leaf_of[row] += (child - parent) * (leaf_of[row] == parent)


@inner_kernel
def _divide_lists(source: Rows, target: Rows, spare: Rows, leaf_of: Positions, node: Record) -> None:
    """Deals the node's stretch of each list to its children, keeping the order."""
    start, end, gaps = node.start, node.start + node.count, node.side_counts[GAP]
    for which in range(len(source)):
        rows, dealt = source[which, start:end], target[which, start:end]
        if gaps:
            _move_back(rows, dealt, spare, leaf_of, node.left, GAP)
            rows = dealt[: node.count - gaps]
        _move_back(rows, dealt, spare, leaf_of, node.left, RIGHT)


@inner_kernel
def _move_back(rows: Rows, dealt: Rows, spare: Rows, leaf_of: Positions, left: int, last_side: int) -> None:
    """Puts the rows of the last side behind the others. Each row is written twice, to spare an unforeseeable branch."""
    ahead = behind = 0
    for row in rows:
        is_last = (leaf_of[row] - left) >> (last_side - RIGHT)
        dealt[np.uintp(ahead)] = spare[np.uintp(behind)] = row
        ahead += 1 - is_last
        behind += is_last
    for place in range(behind):
        dealt[np.uintp(ahead + place)] = spare[place]
