"""Adds up a node's rows by the values of each tallied column."""

from typing import Any

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import Counts, Lists, Records, Tallies


@inner_kernel
def tally_numbers(lists: Lists, tallies: Tallies, node: Any, columns: int) -> None:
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
def gather_tallied(lists: Lists, tallies: Tallies, column: Any, depth: int) -> int:
    """Like `lists.gather` for classes, but with equal values in order of class, which needs no sorting."""
    present = 0
    for slot in range(column.first_slot, column.gap_slot):
        for k in range(tallies.counts.shape[1]):
            for _ in range(tallies.counts[depth, k, slot]):
                lists.gathered[0, present], lists.gathered[1, present] = tallies.values[slot], k
                present += 1
    return present


@inner_kernel
def _subtract_from(whole: Counts, part: Counts) -> None:
    for k in range(part.shape[0]):
        for slot in range(part.shape[1]):
            part[k, slot] = whole[k, slot] - part[k, slot]
