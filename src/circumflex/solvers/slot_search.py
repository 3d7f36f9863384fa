"""The nearest rows by a weighted Minkowski distance, with equal distances settled as R's kknn settles them."""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel


def nearest_rows(queries: Floats, reference: Floats, weights: Floats, power: float, count: int) -> tuple[Ints, Floats]:
    """[query, place]: the `count` nearest reference rows, nearest first, and their distances."""
    if not (queries.shape[1] == reference.shape[1] == len(weights) and 0 < count <= len(reference)):
        raise ValueError("queries and reference rows must have the same columns, and the rows must suffice")
    nearest, sums = np.empty((len(queries), count), np.int64), np.empty((len(queries), count))
    slots = min(2 * max(10, count), len(reference))
    _search(np.array(queries, order="C"), np.array(reference.T, order="C"), weights, power, slots, nearest, sums)
    with np.errstate(over="ignore"):
        return nearest, np.sqrt(sums) if power == 2 else sums ** (1 / power)


@kernel
def _search(
    queries: Floats, columns: Floats, weights: Floats, power: float, slots: int, nearest: Ints, sums: Floats
) -> None:
    """Rows nearer than a limit fill the slots. Each time they are full, they are sorted and the limit tightens."""
    away, count = np.empty(columns.shape[1]), nearest.shape[1]
    held, rows = np.empty(slots + 1), np.zeros(slots + 1, np.int64)
    for query in range(len(queries)):
        _fill_sums(queries[query], columns, weights, power, away)
        for slot in range(len(held)):
            held[slot] = np.inf
        limit, slot = np.inf, 0
        for row in range(len(away)):
            if away[row] < limit:
                held[slot], rows[slot] = away[row], row
                slot += 1
                if slot == slots - 1:
                    _shell_sort(held, rows, slots)
                    limit, slot = held[count - 1], count - 1
        _shell_sort(held, rows, slots + (power == 2))
        for slot in range(count):
            nearest[query, slot], sums[query, slot] = rows[slot], held[slot]


@inner_kernel
def _fill_sums(query: Floats, columns: Floats, weights: Floats, power: float, away: Floats) -> None:
    for i in range(len(away)):
        away[i] = 0.0
    for j in range(len(columns)):
        value, column, weight = query[j], columns[j], weights[j]
        if power == 2:
            for i in range(len(away)):
                away[i] += (value - column[i]) * (value - column[i]) * weight
        elif power == 1:
            for i in range(len(away)):
                away[i] += abs(value - column[i]) * weight
        else:
            for i in range(len(away)):
                away[i] += abs(value - column[i]) ** power * weight


@inner_kernel
def _shell_sort(keys: Floats, rows: Ints, length: int) -> None:
    """It is not stable, and the order that it leaves among equals is part of R's result."""
    gap = 1
    while gap <= length // 9:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, length):
            key, row, place = keys[start], rows[start], start
            while place >= gap and keys[place - gap] > key:
                keys[place], rows[place] = keys[place - gap], rows[place - gap]
                place -= gap
            keys[place], rows[place] = key, row
        gap //= 3
