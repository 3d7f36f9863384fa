"""The exact search of one column, with every operation in rpart's order.

It puts the rows on two sides, A and B: by a cut along sorted values, or by grouping an unordered factor's levels.
"""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import IN_RISK, IN_SEARCH, LEFT, NOWHERE, RIGHT, Record, Sides, Work

# The columns of `Work.level_totals`.
_ROWS, _WEIGHT, _TOTAL, _FIRST_CLASS = range(4)

Gathered = tuple[Floats, Floats, Floats]
"""The values, outcomes and weights along one list."""


@inner_kernel
def cut_for_numbers(column: Record, rows: Gathered, minbucket: int) -> float:
    """Gives the largest fall in the sum of squares, and leaves its cut in `column`."""
    values, outcomes, weights = rows
    mean, weight_b = _mean_and_weight(outcomes, weights)
    best = sum_a = weight_a = 0.0
    for last in range(len(values) - minbucket):
        sum_a += (outcomes[last] - mean) * weights[last]
        weight_a += weights[last]
        weight_b -= weights[last]
        if last + 1 >= minbucket and values[last] != values[last + 1]:
            score = sum_a * sum_a / weight_a + sum_a * sum_a / weight_b
            if score > best:
                best = score
                column.cut = (values[last] + values[last + 1]) / 2
                column.below = LEFT if sum_a < 0 else RIGHT
    return best


@inner_kernel
def cut_for_classes(column: Record, rows: Gathered, minbucket: int, work: Work) -> float:
    """Gives the largest fall in impurity, and leaves its cut in `column`."""
    values, outcomes, weights = rows
    class_weights, counts = work.class_weights[IN_SEARCH], work.side_counts
    weight_b, undivided = _start_on_side_b(outcomes, weights, work)
    best, weight_a = undivided, 0.0
    for last in range(len(values) - minbucket):
        k, weight = np.uint32(outcomes[last]), weights[last]
        counts[0, k] += weight
        counts[1, k] -= weight
        weight_a += class_weights[k] * weight
        weight_b -= class_weights[k] * weight
        if last + 1 >= minbucket and values[last] != values[last + 1]:
            impurity = _split_impurity(work, weight_a, weight_b)
            if impurity < best:
                best = impurity
                column.cut = (values[last] + values[last + 1]) / 2
                column.below = _side_of_a(work, weight_a, weight_b)
    return undivided - best


@inner_kernel
def group_for_numbers(sides: Sides, rows: Gathered, minbucket: int, work: Work) -> float:
    """Gives the largest fall in the sum of squares, and leaves each level's side in `sides`."""
    (codes, outcomes, weights), totals = rows, work.level_totals[: len(sides)]
    clear(totals)
    mean, weight_b = _mean_and_weight(outcomes, weights)
    for i in range(len(codes)):
        totals[int(codes[i]), _ROWS] += 1
        totals[int(codes[i]), _WEIGHT] += weights[i]
        totals[int(codes[i]), _TOTAL] += (outcomes[i] - mean) * weights[i]
    present = _rank_levels(totals, work, _TOTAL)
    best = sum_a = rows_a = weight_a = 0.0
    crossed, side_a = 0, LEFT
    for step in range(present):
        rows_a += totals[work.level_order[step], _ROWS]
        sum_a += totals[work.level_order[step], _TOTAL]
        weight_a += totals[work.level_order[step], _WEIGHT]
        weight_b -= totals[work.level_order[step], _WEIGHT]
        if rows_a >= minbucket and len(codes) - rows_a >= minbucket:
            score = sum_a * sum_a / weight_a + sum_a * sum_a / weight_b
            if score > best:
                best, crossed, side_a = score, step + 1, RIGHT if sum_a > 0 else LEFT
    _start_sides(sides, totals, -side_a)
    for step in range(crossed):
        sides[work.level_order[step]] = side_a
    return best


@inner_kernel
def group_for_classes(sides: Sides, rows: Gathered, minbucket: int, work: Work) -> float:
    """Gives the largest fall in impurity, and leaves each level's side in `sides`.

    With two classes the levels cross one by one. With more, a Gray code visits every grouping.
    """
    codes, outcomes, weights = rows
    totals, counts, classes = work.level_totals[: len(sides)], work.side_counts, work.side_counts.shape[1]
    weight_b, undivided = _start_on_side_b(outcomes, weights, work)
    steps = _plan_crossings(totals, rows, work)
    _start_sides(sides, totals, RIGHT)
    best, best_step, side_a = undivided, 0, LEFT
    weight_a = rows_a = 0.0
    for step in range(1, steps + 1):
        level = work.level_order[step - 1 if classes == 2 else _trailing_zeros(step)]
        towards_a = 1.0 if sides[level] == RIGHT else -1.0
        sides[level] = -sides[level]
        rows_a += towards_a * totals[level, _ROWS]
        weight_a += towards_a * totals[level, _WEIGHT]
        weight_b -= towards_a * totals[level, _WEIGHT]
        for k in range(classes):
            counts[0, k] += towards_a * totals[level, _FIRST_CLASS + k]
            counts[1, k] -= towards_a * totals[level, _FIRST_CLASS + k]
        if rows_a >= minbucket and len(codes) - rows_a >= minbucket:
            impurity = _split_impurity(work, weight_a, weight_b)
            if impurity < best:
                best, best_step, side_a = impurity, step, _side_of_a(work, weight_a, weight_b)
    _start_sides(sides, totals, -side_a)
    for place in range(best_step if classes == 2 else 63):
        if classes == 2 or (best_step ^ (best_step >> 1)) >> place & 1:
            sides[work.level_order[place]] = side_a
    return undivided - best


@inner_kernel
def clear(totals: Floats) -> None:
    for level in range(totals.shape[0]):
        for total in range(totals.shape[1]):
            totals[level, total] = 0.0


@inner_kernel
def _plan_crossings(totals: Floats, rows: Gathered, work: Work) -> int:
    """Adds up each level's rows, and puts the levels that move in `work.level_order`. Gives the number of moves."""
    codes, outcomes, weights = rows
    clear(totals)
    for i in range(len(codes)):
        level, k = int(codes[i]), int(outcomes[i])
        totals[level, _ROWS] += 1
        totals[level, _WEIGHT] += work.class_weights[IN_SEARCH, k] * weights[i]
        totals[level, _FIRST_CLASS + k] += weights[i]
    if work.side_counts.shape[1] == 2:
        return _rank_levels(totals, work, _FIRST_CLASS)
    moving = 0
    for level in range(len(totals) - 1):
        if totals[level, _ROWS]:
            work.level_order[moving] = level
            moving += 1
    return (1 << moving) - 1


@inner_kernel
def _rank_levels(totals: Floats, work: Work, total: int) -> int:
    """Puts the levels present in `work.level_order`, stably, by one of their totals over their weight. Counts them."""
    order, present = work.level_order, 0
    for level in range(len(totals)):
        if totals[level, _ROWS]:
            ratio, place = totals[level, total] / totals[level, _WEIGHT], present
            while place > 0 and totals[order[place - 1], total] / totals[order[place - 1], _WEIGHT] > ratio:
                order[place] = order[place - 1]
                place -= 1
            order[place] = level
            present += 1
    return present


@inner_kernel
def _start_sides(sides: Sides, totals: Floats, side: int) -> None:
    for level in range(len(sides)):
        sides[level] = side if totals[level, _ROWS] else NOWHERE


@inner_kernel
def _trailing_zeros(step: int) -> int:
    zeros = 0
    while not step >> zeros & 1:
        zeros += 1
    return zeros


@inner_kernel
def weigh_classes(y: Floats, weights: Floats, work: Work) -> bool:
    """Fills `work.class_weights`. By default they are 1 but for rounding, which decides ties.

    Says whether all the classes present weigh the same in a search.
    """
    in_search, shares = work.class_weights[IN_SEARCH], work.class_weights[IN_RISK]
    whole = total = 0.0
    for k in range(len(shares)):
        in_search[k] = shares[k] = 0.0
    for row in range(len(y)):
        shares[np.uint32(y[row])] += weights[row]
        whole += weights[row]
    for k in range(len(shares)):
        shares[k] /= whole
        for j in range(len(shares)):
            term = loss_of(work, k, j) * (work.priors[k] if len(work.priors) else shares[k])
            in_search[k], total = in_search[k] + term, total + term
    are_equal = True
    for k in range(len(shares) - 1, -1, -1):
        if shares[k] > 0:
            in_search[k] /= total * shares[k]
            are_equal &= in_search[k] == in_search[-1]
            work.class_weights[IN_RISK, k] = work.priors[k] / shares[k] if len(work.priors) else 1.0
    return are_equal


@inner_kernel
def loss_of(work: Work, truth: int, predicted: int) -> float:
    return float(work.losses[truth, predicted]) if len(work.losses) else 0.0 if truth == predicted else 1.0


@inner_kernel
def _start_on_side_b(outcomes: Floats, weights: Floats, work: Work) -> tuple[float, float]:
    """Counts all rows on side B. Gives their weight and their impurity."""
    class_weights, counts = work.class_weights[IN_SEARCH], work.side_counts
    clear(counts)
    weight = impurity = 0.0
    for i in range(len(outcomes)):
        counts[1, np.uint32(outcomes[i])] += weights[i]
        weight += class_weights[np.uint32(outcomes[i])] * weights[i]
    for k in range(len(class_weights)):
        impurity += weight * _impurity(class_weights[k] * counts[1, k] / weight, work.by_information)
    return weight, impurity


@inner_kernel
def _impurity(share: float, by_information: bool) -> float:
    if by_information:
        return -share * math.log(share) if share else 0.0
    return share * (1 - share)


@inner_kernel
def _split_impurity(work: Work, weight_a: float, weight_b: float) -> float:
    class_weights, counts, impurity = work.class_weights[IN_SEARCH], work.side_counts, 0.0
    for k in range(len(class_weights)):
        impurity += weight_a * _impurity(class_weights[k] * counts[0, k] / weight_a, work.by_information)
        impurity += weight_b * _impurity(class_weights[k] * counts[1, k] / weight_b, work.by_information)
    return impurity


@inner_kernel
def _side_of_a(work: Work, weight_a: float, weight_b: float) -> int:
    """The side with the lower classes is the left."""
    class_weights, counts = work.class_weights[IN_SEARCH], work.side_counts
    mean_a = mean_b = 0.0
    for k in range(len(class_weights)):
        mean_a += class_weights[k] * counts[0, k] / weight_a * k
        mean_b += class_weights[k] * counts[1, k] / weight_b * k
    return LEFT if mean_a < mean_b else RIGHT


@inner_kernel
def _mean_and_weight(outcomes: Floats, weights: Floats) -> tuple[float, float]:
    total = weight = 0.0
    for i in range(len(outcomes)):
        total += outcomes[i] * weights[i]
        weight += weights[i]
    return total / weight, weight
