"""Puts a node's values in order without sorting: entries drop into one cell per rank, and bits mark the cells."""

import numpy as np
from numpy import uint64

from circumflex.common.kernels import inner_kernel
from circumflex.trees.ranger.layout import Cells, Node, Rows

COPIES, AMOUNT = 0, 1

# Multiplying by a single bit shifts this word, and its top six bits then tell by how much.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_SHIFTS = np.argsort([(_DE_BRUIJN << shift) % 2**64 >> 58 for shift in range(64)]).astype(np.uint8)


@inner_kernel
def _lowest_bit(word: uint64) -> uint64:
    return uint64(_SHIFTS[((word & (uint64(0) - word)) * uint64(_DE_BRUIJN)) >> uint64(58)])


@inner_kernel
def _bit(position: uint64) -> uint64:
    return uint64(1) << (position & uint64(63))


@inner_kernel
def add_to_cells(ranks: Rows, column: int, node: Node, entries: int, cells: Cells) -> None:
    """Sums the copies and amounts of each rank, in the order of the entries."""
    for i in range(entries):
        rank = uint64(ranks[uint64(column), node.rows[i]])
        cells.sums[rank, COPIES] += node.copies[i]
        cells.sums[rank, AMOUNT] += node.amounts[i]
        cells.marks[rank >> uint64(6)] |= _bit(rank)
        cells.marked_words[rank >> uint64(12)] |= _bit(rank >> uint64(6))


@inner_kernel
def chain_in_cells(ranks: Rows, column: int, node: Node, entries: int, cells: Cells) -> None:
    """Links the entries of each rank. A count for each class in each cell would grow with the number of classes."""
    for i in range(entries):
        rank = uint64(ranks[uint64(column), node.rows[i]])
        cells.earlier_entry[i] = cells.last_entry[rank]
        cells.last_entry[rank] = i + 1
        cells.marks[rank >> uint64(6)] |= _bit(rank)
        cells.marked_words[rank >> uint64(12)] |= _bit(rank >> uint64(6))


@inner_kernel
def list_rising(cells: Cells, distinct_count: int) -> int:
    """Lists the ranks in use, clears their marks, and returns their number."""
    count = uint64(0)
    for block in range((distinct_count + 64**2 - 1) >> 12):
        words = uint64(cells.marked_words[block])
        cells.marked_words[block] = 0
        while words:
            position = uint64(64 * block) + _lowest_bit(words)
            words &= words - uint64(1)
            marks = uint64(cells.marks[position])
            cells.marks[position] = 0
            while marks:
                cells.rising[count] = uint64(64) * position + _lowest_bit(marks)
                marks &= marks - uint64(1)
                count += uint64(1)
    return int(np.int64(count))


@inner_kernel
def take_cell(cells: Cells, rank: int) -> tuple[float, float]:
    """Empties a cell, and returns its copies and amount."""
    copies, amount = cells.sums[rank, COPIES], cells.sums[rank, AMOUNT]
    cells.sums[rank, COPIES] = 0
    cells.sums[rank, AMOUNT] = 0
    return copies, amount


@inner_kernel
def cut_between(low: float, high: float) -> float:
    middle = (low + high) / 2
    return middle if low <= middle < high else low
