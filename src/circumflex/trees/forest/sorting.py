"""Singleton's (1969) quicksort, as R has it. Its order of equal values decides how sums round, and so the draws."""

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.forest.layout import Rows, integer

_SHORT = 11


@kernel
def sort_columns(x: Floats, sorted_rows: Rows, keys: Floats, waiting: Ints) -> None:
    for column in range(len(x)):
        _sort_column(x[column], sorted_rows[column], keys, waiting)


@inner_kernel
def _sort_column(x: Floats, rows: Rows, keys: Floats, waiting: Ints) -> None:
    for row in range(len(x)):
        keys[row], rows[row] = x[row], row
    quicksort(keys, rows, len(x), waiting)


@inner_kernel
def quicksort(keys: Floats, order: Rows, size: int, waiting: Ints) -> None:
    """Sorts the first `size` keys, and `order` along with them."""
    first, last, depth, fraction = integer(0), size - 1, 0, 48
    while True:
        length = last - first + 1
        if length > _SHORT or (first == 0 and length > 1):
            if length <= _SHORT or length == size:
                fraction += 5 if fraction <= 75 else -28
            upper, lower = _divide(keys, order, first, last, first + (last - first) * fraction // 128)
            if upper - first <= last - lower:
                waiting[depth, 0], waiting[depth, 1], last = lower, last, upper
            else:
                waiting[depth, 0], waiting[depth, 1], first = first, upper, lower
            depth += 1
            continue
        for source in range(first + 1, last + 1):
            key, item, place = keys[source], order[source], source
            while keys[place - 1] > key:  # no key to the left of the range is greater
                keys[place], order[place] = keys[place - 1], order[place - 1]
                place -= 1
            keys[place], order[place] = key, item
        if depth == 0:
            return
        depth -= 1
        first, last = waiting[depth, 0], waiting[depth, 1]


@inner_kernel
def _divide(keys: Floats, order: Rows, first: int, last: int, middle: int) -> tuple[int, int]:
    """Gives the end of the lower part and the start of the upper."""
    if keys[first] > keys[middle]:
        _exchange(keys, order, first, middle)
    if keys[last] < keys[middle]:
        _exchange(keys, order, last, middle)
        if keys[first] > keys[middle]:
            _exchange(keys, order, first, middle)
    pivot, lower, upper = keys[middle], first, last
    while True:
        upper -= 1
        while keys[upper] > pivot:
            upper -= 1
        lower += 1
        while keys[lower] < pivot:
            lower += 1
        if lower > upper:
            return upper, lower
        _exchange(keys, order, lower, upper)


@inner_kernel
def _exchange(keys: Floats, order: Rows, one: int, other: int) -> None:
    keys[one], keys[other] = keys[other], keys[one]
    order[one], order[other] = order[other], order[one]
