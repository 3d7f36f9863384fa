"""Finds the columns with few distinct values, such as ratings, and adds up a node's rows by those values."""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.cart.layout import MOST_VALUES, Counts, Lists, Record, Records, Rows, Tallies

# Each column has a hash table of its values. The cell after its last stands for a gap.
_CELLS = _GAP = 256
TABLE_WIDTH = _CELLS + 1
_SPREAD = 1_000_003.0  # odd, so that neighbouring whole numbers never share a cell


@kernel
def assign_slots(
    x: Floats, columns: Records, tables: Floats, room: Rows, slots: Rows, slot_values: Floats
) -> tuple[int, int]:
    """Fills `Tallies.slots` and `.values`, and notes gaps. Gives the numbers of tallied columns and of slots.

    `tables` starts as NaN.
    """
    sorted_cells, slot_of_cell = room[0], room[1]
    for row in range(x.shape[0]):
        for j in range(x.shape[1]):
            spread = x[row, j] * _SPREAD
            cell = np.uint8(np.int64(spread if abs(spread) < 1e18 else 0.0))
            if tables[j, cell] == x[row, j]:
                slots[row, j] = cell
            else:
                slots[row, j] = _find_cell(x[row, j], np.int64(cell), columns[j], tables[j], sorted_cells[j])
    tallied_columns, tallied, used = room[2, :, 0], 0, 0
    for j in range(len(columns)):
        column = columns[j]
        if column.is_tallied:
            column.first_slot, column.gap_slot = used, used + column.values
            for rank in range(column.values):
                slot_of_cell[j, sorted_cells[j, rank]] = used + rank
                slot_values[used + rank] = tables[j, sorted_cells[j, rank]]
            slot_of_cell[j, _GAP] = column.gap_slot
            tallied_columns[tallied] = j
            tallied, used = tallied + 1, column.gap_slot + 1
    for row in range(len(slots)):
        for place in range(tallied):
            slots[row, place] = slot_of_cell[tallied_columns[place], slots[row, tallied_columns[place]]]
    return tallied, used


@inner_kernel
def _find_cell(value: float, cell: np.int64, column: Record, table: Floats, sorted_cells: Rows) -> int:
    """Looks on from the value's own cell, and adds the value if it is new."""
    column.has_gaps |= math.isnan(value)
    if math.isnan(value) or not column.is_tallied:
        return _GAP
    while not math.isnan(table[cell]):
        if table[cell] == value:
            return int(cell)
        cell = (cell + 1) % _CELLS
    table[cell], rank = value, column.values
    while rank > 0 and table[sorted_cells[rank - 1]] > value:
        sorted_cells[rank] = sorted_cells[rank - 1]
        rank -= 1
    sorted_cells[rank] = cell
    column.values += 1
    column.is_tallied = column.values <= MOST_VALUES
    return int(cell)


@inner_kernel
def tally_numbers(lists: Lists, tallies: Tallies, node: Record, columns: int) -> None:
    counts, sums = tallies.counts[node.depth, 0], tallies.sums
    for slot in range(len(sums)):
        counts[slot], sums[slot] = 0, 0.0
    for place in range(node.start, node.end):
        slots, deviation = tallies.slots[lists.rows[place]], lists.y[lists.rows[place]] - node.value
        for j in range(columns):
            counts[slots[j]] += 1
            sums[slots[j]] += deviation


@inner_kernel
def tally_classes(lists: Lists, tallies: Tallies, nodes: Records, here: int, columns: int) -> None:
    """Counts the node's rows, or takes its sibling's counts from its parent's if that is less work."""
    node, counts = nodes[here], tallies.counts[nodes[here].depth]
    start, end, subtracts = node.start, node.end, False
    if here:
        parent, is_left = nodes[node.parent], here == node.parent + 1
        left = nodes[node.parent + 1]
        if left.end + parent.right_rows == parent.end:  # every row went to a child
            if not is_left and left.is_tallied:
                _subtract_from(tallies.counts[parent.depth], counts)
                return
            subtracts = 2 * (end - start) > parent.end - parent.start
        if subtracts:
            start, end = (end, parent.end) if is_left else (parent.start, start)
    for k in range(counts.shape[0]):
        for slot in range(counts.shape[1]):
            counts[k, slot] = 0
    for place in range(start, end):
        slots, class_counts = tallies.slots[lists.rows[place]], counts[np.uint32(lists.y[lists.rows[place]])]
        for j in range(columns):
            class_counts[slots[j]] += 1
    if subtracts:
        _subtract_from(tallies.counts[node.depth - 1], counts)
    node.is_tallied = True


@inner_kernel
def gather_tallied(lists: Lists, tallies: Tallies, column: Record, depth: int) -> int:
    """Like `lists.gather` for classes, but with equal values in order of class, which needs no sorting."""
    present = 0
    for slot in range(column.first_slot, column.gap_slot):
        for k in range(tallies.counts.shape[1]):
            for _ in range(tallies.counts[depth, k, slot]):
                lists.gathered[0, present], lists.gathered[1, present] = tallies.values[slot], k
                lists.gathered[2, present] = 1.0
                present += 1
    return present


@inner_kernel
def _subtract_from(whole: Counts, part: Counts) -> None:
    for k in range(part.shape[0]):
        for slot in range(part.shape[1]):
            part[k, slot] = whole[k, slot] - part[k, slot]
