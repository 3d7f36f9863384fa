"""The best test on a factor: one branch for each of two levels, a cut in ordered levels, or groups of levels."""

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import (
    EPSILON,
    NONE,
    UNORDERED,
    Grouping,
    Record,
    Singles,
    Walk,
)
from circumflex.trees.c50.numerics import clear, information, lg, signed, single, x_lg_x

_KNOWN, _BELOW, _ABOVE = range(3)  # rows of Grouping.sums

Weights = tuple[float, float, float, float]
"""A node's weight, the parts of it that lack and have the value, and its information per unit of weight."""


@inner_kernel
def _tally_levels(grouping: Grouping, walk: Walk, visit: Record, values: Singles, levels: int, base: float) -> Weights:
    for level in range(levels):
        clear(grouping.class_weights[level])
        grouping.blocks[level].weight = 0.0
    missing = 0.0
    for place in range(visit.start, visit.stop):
        row, value = walk.rows[walk.order[place]], values[walk.order[place]]
        if np.isnan(value):
            missing += row.weight * row.copies
        else:
            grouping.class_weights[int(value), row.label] += row.weight * row.copies
            grouping.blocks[int(value)].weight += row.weight * row.copies
    known = single(visit.weight - missing)
    if missing != 0:
        for k in range(len(walk.tally)):
            total = 0.0
            for level in range(levels):
                total = single(total + grouping.class_weights[level, k])
            grouping.sums[_KNOWN, k] = total
        base = information(grouping.sums[_KNOWN]) / known
    return visit.weight, missing, known, base


@inner_kernel
def _gain(weights: Weights, impurity: float) -> float:
    total, missing, known, base = weights
    return single(1 - single(missing / total)) * (base - impurity / known)


@inner_kernel
def _offer_cut(grouping: Grouping, column: int, levels: int, weights: Weights, offer: Record) -> None:
    """Tries a cut below each level present. Two levels have one cut, which therefore costs nothing."""
    total, missing, _, _ = weights
    below, above = grouping.sums[_BELOW], grouping.sums[_ABOVE]
    clear(below)
    clear(above)
    lower = upper = 0.0
    for level in range(levels):
        upper += grouping.blocks[level].weight
        for k in range(len(above)):
            above[k] += grouping.class_weights[level, k]
    tries, best_gain, cut = 0, -np.inf, 0
    for level in range(levels):
        weight = grouping.blocks[level].weight
        if weight > 0 and lower >= grouping.min_cases and upper >= grouping.min_cases:
            tries += 1
            gain = _gain(weights, information(below) + information(above))
            if gain > best_gain:
                best_gain, cut = gain, level
                a, b, c = single(missing), single(lower), single(upper)
                offer.split_information = single((x_lg_x(a + b + c) - (x_lg_x(a) + x_lg_x(b) + x_lg_x(c))) / total)
        lower, upper = lower + weight, upper - weight
        for k in range(len(above)):
            below[k] += grouping.class_weights[level, k]
            above[k] -= grouping.class_weights[level, k]
    if tries:
        offer.gain = single(best_gain - lg(np.float64(tries)) / total)
    for level in range(levels):
        grouping.offered_maps[column, level] = level >= cut


@inner_kernel
def _start_blocks(grouping: Grouping, levels: int) -> tuple[int, int]:
    """Makes a block of each level present. Counts them, and those that are large enough for a branch."""
    count = large = 0
    for level in range(levels):
        grouping.position[level] = NONE
        if grouping.blocks[level].weight > EPSILON:
            grouping.standing[count], grouping.position[level] = level, count
            count += 1
            large += grouping.blocks[level].weight >= grouping.min_cases
    return count, large


@inner_kernel
def _measure_blocks(grouping: Grouping, count: int, weights: Weights) -> tuple[float, float]:
    """The gain and the split information of the blocks as they stand."""
    impurity, whole = 0.0, single(weights[1])
    parts = x_lg_x(whole)
    for position in range(count):
        block = grouping.blocks[grouping.standing[position]]
        block.information = information(grouping.class_weights[grouping.standing[position]])
        impurity += block.information
        whole += single(block.weight)
        parts += x_lg_x(single(block.weight))
    return _gain(weights, impurity), (x_lg_x(whole) - parts) / weights[0]


@inner_kernel
def _merge(grouping: Grouping, levels: int, count: int, early: int, late: int) -> int:
    """Merges the blocks at two positions, and gives the change in the number of large blocks."""
    kept, gone = grouping.standing[early], grouping.standing[late]
    one, other = grouping.blocks[kept].weight, grouping.blocks[gone].weight
    grouping.blocks[kept].weight = one + other
    for k in range(grouping.class_weights.shape[1]):
        grouping.class_weights[kept, k] += grouping.class_weights[gone, k]
    for position in range(late, count - 1):
        grouping.standing[position] = grouping.standing[position + 1]
    for level in range(levels):
        position = grouping.position[level]
        grouping.position[level] = early if position == late else position - (position > late)
    least = grouping.min_cases - EPSILON
    return int(one + other >= least) - int(one >= least) - int(other >= least)


@inner_kernel
def _are_alike(grouping: Grouping, one: int, other: int) -> bool:
    for k in range(grouping.class_weights.shape[1]):
        share = grouping.class_weights[one, k] / grouping.blocks[one].weight
        if abs(share - grouping.class_weights[other, k] / grouping.blocks[other].weight) > 0.001:
            return False
    return True


@inner_kernel
def _merge_alike(grouping: Grouping, levels: int, count: int, large: int) -> tuple[int, int]:
    early = 0
    while early < count:
        late = early + 1
        while late < count:
            if _are_alike(grouping, grouping.standing[early], grouping.standing[late]):
                large += _merge(grouping, levels, count, early, late)
                count -= 1
            else:
                late += 1
        early += 1
    return count, large


@inner_kernel
def _joint_information(grouping: Grouping, one: int, other: int, with_other: bool) -> float:
    """Unlike `information`, this rounds its running total."""
    total = parts = 0.0
    for k in range(grouping.class_weights.shape[1]):
        weight = grouping.class_weights[one, k]
        if with_other:
            weight = single(weight + grouping.class_weights[other, k])
        total = single(total + weight)
        parts += x_lg_x(weight)
    return x_lg_x(total) - parts


@inner_kernel
def _best_pair(
    grouping: Grouping, count: int, large: int, gain: float, scale: float, changed: int
) -> tuple[int, int, float]:
    """The two positions whose merger keeps most gain, and that gain. Only block `changed` is new, or all if NONE."""
    best_early, best_late, best_gain = NONE, NONE, -EPSILON
    for early in range(count - 1):
        one = grouping.standing[early]
        for late in range(early + 1, count):
            other = grouping.standing[late]
            if changed == NONE or changed == one or changed == other:  # noqa: SIM109
                grouping.merged[one, other] = _joint_information(grouping, one, other, True)
            first, second = grouping.blocks[one], grouping.blocks[other]
            if large == 2 and min(first.weight, second.weight) >= grouping.min_cases - EPSILON:
                continue
            left = gain - scale * (grouping.merged[one, other] - (first.information + second.information))
            if left > best_gain + EPSILON:
                best_early, best_late, best_gain = early, late, left
    return best_early, best_late, best_gain


@inner_kernel
def _fill_stirling(grouping: Grouping, count: int) -> None:
    """The number of ways to put `count` levels into each number of groups."""
    ways = grouping.stirling
    for n in range(1, count + 1):
        ways[n] = 1.0
        for groups in range(n - 1, 1, -1):
            ways[groups] = ways[groups - 1] + groups * ways[groups]


@inner_kernel
def _record_groups(grouping: Grouping, column: int, levels: int, count: int, offer: Record) -> None:
    """Offers the blocks as branches. Levels in no block share an extra one."""
    offer.branches = count
    for level in range(levels):
        position = grouping.position[level]
        grouping.offered_maps[column, level] = count if position == NONE else position
        if position == NONE:
            offer.branches = count + 1


@inner_kernel
def _spread(weight: float, total: float) -> float:
    return -weight * lg(weight / total)


@inner_kernel
def _offer_groups(grouping: Grouping, column: int, levels: int, weights: Weights, offer: Record) -> None:
    """Merges levels greedily, and offers the grouping with the best gain ratio net of the cost of choosing it."""
    total, missing, known, _ = weights
    present, large = _start_blocks(grouping, levels)
    if large == 0 or present < 2:
        return
    gain, split = _measure_blocks(grouping, present, weights)
    best_score, offer.gain, offer.split_information = gain / split, single(gain), single(split)
    _record_groups(grouping, column, levels, present, offer)
    _fill_stirling(grouping, present)

    count, large = _merge_alike(grouping, levels, present, large)
    if count < present:
        split = _measure_blocks(grouping, count, weights)[1]
    is_new, changed = 2 <= count < present and large >= 2, NONE
    while True:
        penalty = lg(grouping.stirling[count])
        if is_new and (gain - penalty / total) / split >= best_score:
            best_score = (gain - penalty / total) / split
            offer.gain, offer.split_information = single(gain - penalty / known), single(split)
            _record_groups(grouping, column, levels, count, offer)
        if count <= 2:
            return
        early, late, gain = _best_pair(grouping, count, large, gain, (1 - missing / total) / known, changed)
        if early == NONE:
            return
        is_new, changed = True, grouping.standing[early]
        one, other = grouping.blocks[changed].weight, grouping.blocks[grouping.standing[late]].weight
        split += (_spread(single(one + other), total) - (_spread(one, total) + _spread(other, total))) / total
        large += _merge(grouping, levels, count, early, late)
        count -= 1
        grouping.blocks[changed].information = _joint_information(grouping, changed, changed, False)


@inner_kernel
def offer_levels(
    grouping: Grouping, walk: Walk, visit: Record, values: Singles, at: int, column: Record, base: float, offer: Record
) -> None:
    """Offers the best test on the factor in column `at`."""
    weights = _tally_levels(grouping, walk, visit, values, signed(column.levels), base)
    if column.kind == UNORDERED:
        _offer_groups(grouping, at, signed(column.levels), weights, offer)
    else:
        _offer_cut(grouping, at, signed(column.levels), weights, offer)
