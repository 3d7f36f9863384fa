"""Splits a factor's levels into two groups, for classes. A group wins only by beating the best score so far."""

import math

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel
from circumflex.stream import uniform
from circumflex.trees.forest.descent import set_level
from circumflex.trees.forest.layout import MEAN, Bytes, Rows, Work
from circumflex.trees.forest.sorting import quicksort

MOST_LEVELS_IN_R = 53
LIGHT = 1e-5  # a side must weigh more
_LIGHT_GROUP = 1e-8
_MOST_ENUMERATED_LEVELS = 10
_DRAWN_GROUPS = 512


@inner_kernel
def tally_levels(x: Floats, classes: Rows, weights: Floats, rows: Rows, level_totals: Floats) -> int:
    """Fills `level_totals[level, class]`, and gives the number of levels present."""
    for level in range(len(level_totals)):
        for label in range(level_totals.shape[1]):
            level_totals[level, label] = 0.0
    for row in rows:
        level_totals[int(x[row]), classes[row]] += weights[row]
    present = 0
    for level in range(len(level_totals)):
        present += _weight_of(level_totals, level) > 0
    return present


@inner_kernel
def is_ordered(level_totals: Floats) -> bool:
    """Whether the levels are put in order and cut. That is also the way for more levels than R takes."""
    return len(level_totals) > (_MOST_ENUMERATED_LEVELS if level_totals.shape[1] == 2 else MOST_LEVELS_IN_R)


@inner_kernel
def try_groups(
    words: Ints, level_totals: Floats, totals: Floats, weight: float, best: float, left_levels: Bytes
) -> float:
    """Tries every group of a few levels, or random groups of many. Gives the best score so far."""
    levels, free, groups, group = len(level_totals), 0, 0, 0
    for level in range(levels - 1):  # the last stays on side B, and an absent one adds nothing to a group
        if _weight_of(level_totals, level) > 0:
            free, groups = free | 1 << level, 2 * groups + 1
    for _ in range(groups if levels <= _MOST_ENUMERATED_LEVELS else _DRAWN_GROUPS):
        if levels <= _MOST_ENUMERATED_LEVELS:
            group = (group - free) & free  # the next larger subset
        else:
            group = 0
            for level in range(levels):
                group |= (uniform(words) > 0.5) << level
        weight_a, squares_a, squares_b = 0.0, 0.0, 0.0
        for label in range(len(totals)):
            total_a = 0.0
            for level in range(levels):
                total_a += level_totals[level, label] * (group >> level & 1)
            total_b = totals[label] - total_a
            weight_a, squares_a, squares_b = weight_a + total_a, squares_a + total_a**2, squares_b + total_b**2
        score = squares_a / weight_a + squares_b / (weight - weight_a)
        if score > best and weight_a > _LIGHT_GROUP and weight - weight_a > LIGHT:
            best = score
            for level in range(levels):
                set_level(left_levels, level, group >> level & 1 == 1)
    return best


@inner_kernel
def cut_ordered_levels(
    work: Work, level_totals: Floats, totals: Floats, weight: float, best: float, left_levels: Bytes
) -> float:
    """Orders the levels by their share of the first of two classes, or of the commonest of more."""
    levels, leading, sides, shares = len(level_totals), 0, work.sides, work.by_level[MEAN]
    keys, order = work.keys, work.order
    for label in range(len(totals)):
        sides[0, label], sides[1, label] = 0.0, totals[label]
        if len(totals) > 2 and totals[label] > totals[leading]:
            leading = label
    for level in range(levels):
        level_weight = _weight_of(level_totals, level)
        shares[level] = level_totals[level, leading] / (level_weight if level_weight > 0 else 1.0)
        keys[level], order[level] = shares[level], level
    quicksort(keys, order, levels, work.ranges)

    weight_a, weight_b, cut = 0.0, weight, math.nan
    for place in range(levels - 1):
        level_weight, squares_a, squares_b = 0.0, 0.0, 0.0
        for label in range(len(totals)):
            crossing = level_totals[order[place], label]
            total_a, total_b = sides[0, label] + crossing, sides[1, label] - crossing
            sides[0, label], sides[1, label] = total_a, total_b
            level_weight, squares_a, squares_b = level_weight + crossing, squares_a + total_a**2, squares_b + total_b**2
        weight_a, weight_b = weight_a + level_weight, weight_b - level_weight
        score = squares_a / weight_a + squares_b / weight_b
        if keys[place] < keys[place + 1] and min(weight_a, weight_b) > LIGHT and score > best:
            best, cut = score, (keys[place] + keys[place + 1]) / 2
    if not math.isnan(cut):
        for level in range(levels):
            set_level(left_levels, level, shares[level] < cut)
    return best


@inner_kernel
def _weight_of(level_totals: Floats, level: int) -> float:
    weight = 0.0
    for label in range(level_totals.shape[1]):
        weight += level_totals[level, label]
    return weight
