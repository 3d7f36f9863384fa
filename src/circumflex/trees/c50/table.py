"""Prepares the training rows once for a fit: single precision, repeated rows joined, values ranked."""

from collections.abc import Sequence

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.tables.encoded import Column
from circumflex.trees.c50.layout import (
    BINARY,
    COLUMN,
    NONE,
    NUMERIC,
    ORDERED,
    UNORDERED,
    Positions,
    Records,
    Singles,
    Table,
)

_LARGEST = float(np.finfo(np.float32).max)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def level_count(column: Column) -> int:
    """A logical column is a factor of two levels. So is a factor of one, which then never splits."""
    return max(len(column.levels), 2)


def described(columns: Sequence[Column]) -> Records:
    """Each column's kind and number of levels."""
    records = np.zeros(len(columns), COLUMN)
    for position, column in enumerate(columns):
        if column.kind != "numeric":
            levels = level_count(column)
            kind = BINARY if levels == 2 else ORDERED if column.kind == "ordered" else UNORDERED
            records[position] = (kind, levels, 0, False)
    return records


def as_singles(values: Floats) -> Singles:
    return np.clip(values, -_LARGEST, _LARGEST, out=np.empty(values.shape, np.float32))


def relative_weights(weights: Floats) -> Singles:
    """Case weights over their mean. Scaling by a power of 2 brings them within single precision, and changes no bit."""
    singles = np.ldexp(weights, -np.frexp(weights.max())[1]).astype(np.float32)
    return np.array(singles / singles.mean(dtype=np.float64), np.float32)


def prepared(
    values: Floats, columns: Sequence[Column], labels: Ints, weights: Singles | None
) -> tuple[Table, Positions, Positions]:
    """The table of distinct rows, the distinct row that each given row is, and the first copy of each."""
    singles = as_singles(values)
    row_of, firsts = np.empty((2, len(labels)), np.uint32)
    buckets = np.full(2 << len(labels).bit_length(), NONE)
    cells = singles if weights is None else np.column_stack([singles, weights])
    n_distinct = _find_copies(cells.view(np.uint32), labels, buckets, row_of, firsts)
    firsts = firsts[:n_distinct]

    by_column = np.full((len(columns), -(-n_distinct // 64) * 64), np.nan, np.float32)
    by_column[:, :n_distinct] = singles[firsts].T
    shape = (len(columns), n_distinct)
    table = Table(by_column, np.empty(shape, np.uint32), np.empty(shape, np.float32).ravel(), described(columns))
    # A gap sorts as infinity, since numpy has a fast sort only for arrays without NaN.
    _rank(table, np.fmin(by_column[:, :n_distinct], np.inf).argsort(axis=1))
    return table, row_of, firsts


@inner_kernel
def _are_same(bits: Positions, labels: Ints, one: int, other: int) -> bool:
    same = labels[one] == labels[other]
    for column in range(bits.shape[1]):
        same &= bits[one, column] == bits[other, column]
    return bool(same)


@kernel
def _find_copies(bits: Positions, labels: Ints, buckets: Ints, row_of: Positions, firsts: Positions) -> int:
    n_distinct, mask = 0, len(buckets) - 1
    for row in range(len(labels)):
        code = np.uint64(labels[row])
        for column in range(bits.shape[1]):
            code = (code + bits[row, column]) * _MIXER
            code ^= code >> np.uint64(32)
        bucket = np.int64(code) & mask
        while buckets[bucket] != NONE and not _are_same(bits, labels, row, buckets[bucket]):
            bucket = (bucket + 1) & mask
        if buckets[bucket] == NONE:
            buckets[bucket] = firsts[n_distinct] = row
            row_of[row] = n_distinct
            n_distinct += 1
        else:
            row_of[row] = row_of[buckets[bucket]]
    return n_distinct


@kernel
def _rank(table: Table, rising: Ints) -> None:
    first_value = 0
    for position in range(len(table.columns)):
        column = table.columns[position]
        count, previous = 0, np.float32(np.nan)
        for place in range(rising.shape[1]):
            row = rising[position, place]
            value = table.values[position, row]
            if np.isnan(value):
                column.has_gaps = True
                table.ranks[position, row] = count
            else:
                count += value != previous
                table.distinct[first_value + count - 1] = previous = value
                table.ranks[position, row] = count - 1
        if column.kind == NUMERIC:
            column.levels, column.first_value = count, first_value
            first_value += count
