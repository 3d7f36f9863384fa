"""A quick upper bound on what each numeric column could gain, so that few need the exact search."""

import math

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel
from circumflex.trees.boosting.layout import Record, Rows, Scratch


@inner_kernel
def screen(
    lists: Rows, screened: Ints, residuals: Floats, inverse_roots: Floats, node: Record, least: int, scratch: Scratch
) -> None:
    """Bounds the square root of each screened column's improvement, up to rounding.

    If the centred residuals on the left sum to C, that root is |C| √(N / (N_left N_right)). Cuts between equal
    values are not ruled out, which can only raise the bound.
    """
    centred, scales, bounds = scratch.centred, scratch.scales, scratch.bounds
    count, mean = node.count, node.total / node.count
    for row in lists[-1, node.start : node.start + count]:
        centred[row] = residuals[row] - mean
    root = math.sqrt(count)
    for left in range(1, count - least + 1):
        scales[left - 1] = root * inverse_roots[left] * inverse_roots[count - left] if left >= least else 0.0

    # Four at a time, since each running sum must wait for its own last addition.
    start, end, last = node.start, node.start + count - least, len(screened) - 1
    for a in range(0, len(screened), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        rows_a, rows_b = lists[a, start:end], lists[b, start:end]
        rows_c, rows_d = lists[c, start:end], lists[d, start:end]
        sum_a = sum_b = sum_c = sum_d = top_a = top_b = top_c = top_d = 0.0
        for place in range(len(rows_a)):
            sum_a += centred[rows_a[place]]
            sum_b += centred[rows_b[place]]
            sum_c += centred[rows_c[place]]
            sum_d += centred[rows_d[place]]
            top_a = _larger(top_a, abs(sum_a) * scales[place])
            top_b = _larger(top_b, abs(sum_b) * scales[place])
            top_c = _larger(top_c, abs(sum_c) * scales[place])
            top_d = _larger(top_d, abs(sum_d) * scales[place])
        bounds[screened[a]], bounds[screened[b]] = top_a, top_b
        bounds[screened[c]], bounds[screened[d]] = top_c, top_d


@inner_kernel
def rounding_margin(magnitude: float, bag: int) -> float:
    """More than rounding can put between a bound and the exact root, given the bag's sum of absolute residuals."""
    underflow = 1e-150
    return (1e-9 + 1e-15 * bag) * magnitude + underflow


@inner_kernel
def _larger(a: float, b: float) -> float:
    """One instruction, where `max` also looks for NaN."""
    return a if a > b else b
