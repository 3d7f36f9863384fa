"""The exact search for the best way to put an unordered factor's levels in two groups, A and B."""

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, NOWHERE, RIGHT, Sides, Work
from circumflex.trees.cart.scores import mean_of, split_impurity, start_on_side_b

# The columns of `Work.level_totals`.
_ROWS, _TOTAL, _FIRST_CLASS = 0, 1, 2


@inner_kernel
def group_for_numbers(sides: Sides, codes: Floats, outcomes: Floats, minbucket: int, work: Work) -> float:
    """Gives the largest fall in the sum of squares, and leaves each level's side in `sides`."""
    totals = work.level_totals[: len(sides)]
    clear(totals)
    mean = mean_of(outcomes)
    for i in range(len(codes)):
        totals[int(codes[i]), _ROWS] += 1
        totals[int(codes[i]), _TOTAL] += outcomes[i] - mean
    present = _rank_levels(totals, work, _TOTAL, _ROWS)
    best = sum_a = rows_a = 0.0
    crossed, side_a = 0, LEFT
    for step in range(present):
        rows_a += totals[work.level_order[step], _ROWS]
        sum_a += totals[work.level_order[step], _TOTAL]
        rows_b = len(codes) - rows_a
        if rows_a >= minbucket and rows_b >= minbucket:
            score = sum_a * sum_a / rows_a + sum_a * sum_a / rows_b
            if score > best:
                best, crossed, side_a = score, step + 1, RIGHT if sum_a > 0 else LEFT
    _start_sides(sides, totals, -side_a)
    for step in range(crossed):
        sides[work.level_order[step]] = side_a
    return best


@inner_kernel
def group_for_classes(sides: Sides, codes: Floats, outcomes: Floats, minbucket: int, work: Work) -> float:
    """Gives the largest fall in Gini impurity, and leaves each level's side in `sides`.

    With two classes the levels cross one by one. With more, a Gray code visits every grouping.
    """
    totals, weights, counts = work.level_totals[: len(sides)], work.class_weights, work.side_counts
    weight_b, undivided = start_on_side_b(outcomes, work)
    steps = _plan_crossings(totals, codes, outcomes, work)
    _start_sides(sides, totals, RIGHT)
    best, best_step, side_a = undivided, 0, LEFT
    weight_a = rows_a = 0.0
    for step in range(1, steps + 1):
        level = work.level_order[step - 1 if len(weights) == 2 else _trailing_zeros(step)]
        towards_a = 1.0 if sides[level] == RIGHT else -1.0
        sides[level] = -sides[level]
        rows_a += towards_a * totals[level, _ROWS]
        weight_a += towards_a * totals[level, _TOTAL]
        weight_b -= towards_a * totals[level, _TOTAL]
        for k in range(len(weights)):
            counts[0, k] += towards_a * totals[level, _FIRST_CLASS + k]
            counts[1, k] -= towards_a * totals[level, _FIRST_CLASS + k]
        if rows_a >= minbucket and len(codes) - rows_a >= minbucket:
            impurity, side = split_impurity(weights, counts, weight_a, weight_b)
            if impurity < best:
                best, best_step, side_a = impurity, step, side
    _start_sides(sides, totals, -side_a)
    for place in range(best_step if len(weights) == 2 else 63):
        if len(weights) == 2 or (best_step ^ (best_step >> 1)) >> place & 1:
            sides[work.level_order[place]] = side_a
    return undivided - best


@inner_kernel
def clear(totals: Floats) -> None:
    for level in range(totals.shape[0]):
        for total in range(totals.shape[1]):
            totals[level, total] = 0.0


@inner_kernel
def _plan_crossings(totals: Floats, codes: Floats, outcomes: Floats, work: Work) -> int:
    """Adds up each level's rows, and puts the levels that move in `work.level_order`. Gives the number of moves."""
    clear(totals)
    for i in range(len(codes)):
        level, k = int(codes[i]), int(outcomes[i])
        totals[level, _ROWS] += 1
        totals[level, _TOTAL] += work.class_weights[k]
        totals[level, _FIRST_CLASS + k] += 1
    if len(work.class_weights) == 2:
        return _rank_levels(totals, work, _FIRST_CLASS, _TOTAL)
    moving = 0
    for level in range(len(totals) - 1):
        if totals[level, _ROWS]:
            work.level_order[moving] = level
            moving += 1
    return (1 << moving) - 1


@inner_kernel
def _rank_levels(totals: Floats, work: Work, numerator: int, denominator: int) -> int:
    """Puts the levels present in `work.level_order`, stably, by a ratio of their totals. Counts them."""
    order, present = work.level_order, 0
    for level in range(len(totals)):
        if totals[level, _ROWS]:
            ratio, place = totals[level, numerator] / totals[level, denominator], present
            while place > 0 and totals[order[place - 1], numerator] / totals[order[place - 1], denominator] > ratio:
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
