"""Nearest rows by a sliding-midpoint k-d tree (Maneewongvatana and Mount, 1999).

Of equally distant rows, R's imputation keeps those that such a tree reaches first. Rating scales tie all the time,
so the cuts, the swaps and the rounding here all decide results. scipy's tree settles ties in another way.
"""

from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel

_LONG = 1 - 0.001  # a side this near the longest counts as longest


class _Tree(NamedTuple):
    """Cells are cut only when a search enters them. A cell's two halves are numbered one after the other."""

    points: Floats
    order: Ints
    start: Ints  # each cell's stretch of `order`
    end: Ints
    lower_half: Ints  # 0 until the cell is cut
    axis: Ints
    low: Floats  # each cell's box
    high: Floats


def nearest_rows(queries: Floats, points: Floats, k: int) -> Ints:
    """For each query, the positions of its k nearest points. There must be at least k."""
    rows, width = points.shape
    start, end, lower_half, axis, waiting = np.zeros((5, 2 * rows), np.int64)
    low, high = np.empty((2, 2 * rows, width))
    end[0], low[0], high[0] = rows, points.min(axis=0), points.max(axis=0)
    tree = _Tree(np.array(points, order="C"), np.arange(rows, dtype=np.int64), start, end, lower_half, axis, low, high)
    nearest, cells, bounds = np.zeros((len(queries), k + 1), np.int64), 1, np.empty(rows + 1)
    for query, best in zip(np.array(queries, order="C"), nearest, strict=True):
        cells = _search(tree, cells, query, best, np.full(k + 1, np.inf), waiting, bounds)
    return nearest[:, :k]


@kernel
def _search(tree: _Tree, cells: int, query: Floats, best: Ints, away: Floats, waiting: Ints, bounds: Floats) -> int:
    """Fills `best`, whose last place is spare, and gives the new count of cells. `bounds` are distances to boxes."""
    k, depth = len(best) - 1, 1
    waiting[0], bounds[0] = 0, 0.0
    for j in range(len(query)):
        bounds[0] += max(tree.low[0, j] - query[j], query[j] - tree.high[0, j], 0.0) ** 2
    while depth:
        depth -= 1
        cell, bound = waiting[depth], bounds[depth]
        if bound >= away[k - 1]:
            continue
        while tree.end[cell] - tree.start[cell] > 1:
            if not tree.lower_half[cell]:
                _cut(tree, cell, cells)
                cells += 2
            lower, j = tree.lower_half[cell], tree.axis[cell]
            past_cut = query[j] - tree.high[lower, j]
            outside = max(tree.low[cell, j] - query[j] if past_cut < 0 else query[j] - tree.high[cell, j], 0.0)
            cell, waiting[depth] = (lower, lower + 1) if past_cut < 0 else (lower + 1, lower)
            bounds[depth] = bound + (past_cut * past_cut - outside * outside)
            depth += 1
        _offer(tree.order[tree.start[cell]], tree.points, query, best, away)
    return cells


@inner_kernel
def _offer(row: int, points: Floats, query: Floats, best: Ints, away: Floats) -> None:
    distance, place = 0.0, len(best) - 1
    for j in range(len(query)):
        distance += (query[j] - points[row, j]) ** 2
    while place and distance < away[place - 1]:
        best[place], away[place] = best[place - 1], away[place - 1]
        place -= 1
    best[place], away[place] = row, distance


@inner_kernel
def _cut(tree: _Tree, cell: int, lower: int) -> None:
    """Cuts at the middle of the box, sliding to the nearest point if all lie on one side."""
    rows = tree.order[tree.start[cell] : tree.end[cell]]
    axis, least, most = _widest_long_side(tree, cell, rows)
    middle = (tree.low[cell, axis] + tree.high[cell, axis]) / 2
    cut = min(max(middle, least), most)
    below = _partition(tree.points, rows, 0, axis, cut)
    up_to = _partition(tree.points, rows, below, axis, np.nextafter(cut, np.inf))
    size = 1 if middle < least else len(rows) - 1 if middle > most else min(max(len(rows) // 2, below), up_to)
    tree.lower_half[cell], tree.axis[cell] = lower, axis
    tree.start[lower], tree.end[lower + 1] = tree.start[cell], tree.end[cell]
    tree.end[lower] = tree.start[lower + 1] = tree.start[cell] + size
    for j in range(tree.points.shape[1]):
        tree.low[lower, j] = tree.low[lower + 1, j] = tree.low[cell, j]
        tree.high[lower, j] = tree.high[lower + 1, j] = tree.high[cell, j]
    tree.high[lower, axis] = tree.low[lower + 1, axis] = cut


@inner_kernel
def _widest_long_side(tree: _Tree, cell: int, rows: Ints) -> tuple[int, float, float]:
    """Of the box's longest sides, the first along which the points spread most, with their extremes."""
    longest = 0.0
    for j in range(tree.points.shape[1]):
        longest = max(longest, tree.high[cell, j] - tree.low[cell, j])
    axis, least, most = 0, 1.0, 0.0
    for j in range(tree.points.shape[1]):
        if tree.high[cell, j] - tree.low[cell, j] >= _LONG * longest:
            low, high = np.inf, -np.inf
            for row in rows:
                low, high = min(low, tree.points[row, j]), max(high, tree.points[row, j])
            if high - low > most - least:
                axis, least, most = j, low, high
    return axis, least, most


@inner_kernel
def _partition(points: Floats, rows: Ints, first: int, axis: int, cut: float) -> int:
    """Hoare's swaps, from `first` on. Gives the end of the rows below the cut."""
    last = len(rows) - 1
    while first <= last:
        if points[rows[first], axis] < cut:
            first += 1
        elif points[rows[last], axis] >= cut:
            last -= 1
        else:
            rows[first], rows[last] = rows[last], rows[first]
    return first
