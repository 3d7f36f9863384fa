"""Finds the columns with few distinct values, such as ratings, and gives each of their values a slot in the tallies."""

import math
from typing import Any

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import bare_kernel, inner_kernel
from circumflex.trees.cart.layout import MOST_VALUES, Records, Rows

# Each column has a hash table of its values. The cell after its last stands for a gap.
_CELLS = _GAP = 256
TABLE_WIDTH = _CELLS + 1
_SPREAD = 1_000_003.0  # odd, so that neighbouring whole numbers never share a cell


@bare_kernel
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
def _find_cell(value: float, cell: Any, column: Any, table: Floats, sorted_cells: Rows) -> int:
    """Looks on from the value's own cell, and adds the value if it is new."""
    column.has_gaps |= math.isnan(value)
    if math.isnan(value) or not column.is_tallied:
        return _GAP
    while not math.isnan(table[cell]):
        if table[cell] == value:
            return cell
        cell = (cell + 1) % _CELLS
    table[cell], rank = value, column.values
    while rank > 0 and table[sorted_cells[rank - 1]] > value:
        sorted_cells[rank] = sorted_cells[rank - 1]
        rank -= 1
    sorted_cells[rank] = cell
    column.values += 1
    column.is_tallied = column.values <= MOST_VALUES
    return cell
