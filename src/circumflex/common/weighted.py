"""The two tables by which R draws items with unequal weights. Both take shares that sum to 1."""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel


@kernel
def by_ranked_list(shares: Floats, uniforms: Floats, replace: bool) -> Ints:
    """For each uniform, the item at which the running sum of the falling shares reaches it."""
    items, drawn = _ranked(shares), np.empty(len(uniforms), np.int64)
    count, total = len(items), 1.0
    for i in range(len(uniforms)):
        place, reached = 0, shares[items[0]]
        while place < count - 1 and reached < total * uniforms[i]:
            place += 1
            reached += shares[items[place]]
        drawn[i] = items[place]
        if not replace:
            total -= shares[items[place]]
            count -= 1
            for later in range(place, count):
                items[later] = items[later + 1]
    return drawn


@inner_kernel
def _ranked(shares: Floats) -> Ints:
    """The items by falling share. It must be a heapsort, whose order of equal shares decides the draws."""
    items = np.arange(len(shares))
    for place in range(len(items) // 2 - 1, -1, -1):
        _sink(items, shares, place, len(items))
    for size in range(len(items) - 1, 0, -1):
        items[0], items[size] = items[size], items[0]
        _sink(items, shares, 0, size)
    return items


@inner_kernel
def _sink(items: Ints, shares: Floats, place: int, size: int) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and shares[items[child + 1]] < shares[items[child]]:
            child += 1
        if shares[items[child]] >= shares[items[place]]:
            return
        items[place], items[child] = items[child], items[place]
        place = child


def alias_table(shares: Floats) -> tuple[Floats, Ints]:
    """Walker's (1977) table: item i is kept below its bound, which lies from i to i + 1, and else gives its alias."""
    heights = shares * len(shares)
    short = np.flatnonzero(heights < 1)
    queue, donor = [*short.tolist(), *np.flatnonzero(heights >= 1)[::-1].tolist()], len(short)
    aliases = np.arange(len(shares))
    for item in queue[:-1] if donor else ():
        if donor == len(queue):
            break
        aliases[item] = queue[donor]
        heights[queue[donor]] += heights[item] - 1
        donor += bool(heights[queue[donor]] < 1)
    return heights + np.arange(len(shares)), aliases
