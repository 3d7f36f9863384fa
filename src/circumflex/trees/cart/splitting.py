"""The exact search of one column, with every operation in rpart's order.

It puts the rows on two sides, A and B: by a cut along sorted values, or by grouping an unordered factor's levels.
"""

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, NOWHERE, RIGHT, Record, Sides, Work

# The columns of `Work.level_totals`.
_ROWS, _TOTAL, _FIRST_CLASS = 0, 1, 2


@inner_kernel
def cut_for_numbers(column: Record, values: Floats, outcomes: Floats, minbucket: int) -> float:
    """Gives the largest fall in the sum of squares, and leaves its cut in `column`."""
    rows = len(values)
    mean = mean_of(outcomes)
    best = sum_a = 0.0
    for last in range(rows - minbucket):
        sum_a += outcomes[last] - mean
        if last + 1 >= minbucket and values[last] != values[last + 1]:
            score = sum_a * sum_a / (last + 1) + sum_a * sum_a / (rows - last - 1)
            if score > best:
                best = score
                column.cut = (values[last] + values[last + 1]) / 2
                column.below = LEFT if sum_a < 0 else RIGHT
    return best


@inner_kernel
def cut_for_classes(column: Record, values: Floats, outcomes: Floats, minbucket: int, work: Work) -> float:
    """Gives the largest fall in Gini impurity, and leaves its cut in `column`."""
    rows, weights, counts = len(values), work.class_weights, work.side_counts
    weight_b, undivided = start_on_side_b(outcomes, work)
    best, weight_a = undivided, 0.0
    for last in range(rows - minbucket):
        k = int(outcomes[last])
        counts[0, k] += 1
        counts[1, k] -= 1
        weight_a += weights[k]
        weight_b -= weights[k]
        if last + 1 >= minbucket and values[last] != values[last + 1]:
            impurity, below = split_impurity(weights, counts, weight_a, weight_b)
            if impurity < best:
                best = impurity
                column.cut = (values[last] + values[last + 1]) / 2
                column.below = below
    return undivided - best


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


@inner_kernel
def weigh_classes(root_counts: Floats, rows: int, weights: Floats) -> bool:
    """rpart's weights for its default priors and losses. They are 1 but for rounding, which decides ties.

    Says whether they are equal for all classes present.
    """
    total = 0.0
    for k in range(len(weights)):
        weights[k] = 0.0
        for _ in range(len(weights) - 1):
            weights[k] += root_counts[k] / rows
            total += root_counts[k] / rows
    are_equal = len(weights) > 0
    for k in range(len(weights) - 1, -1, -1):
        if root_counts[k] > 0:
            weights[k] /= total * (root_counts[k] / rows)
            are_equal &= weights[k] == weights[-1]
    return are_equal


@inner_kernel
def start_on_side_b(outcomes: Floats, work: Work) -> tuple[float, float]:
    """Counts all rows on side B. Gives their weight and their impurity."""
    for k in range(len(work.class_weights)):
        work.side_counts[0, k] = work.side_counts[1, k] = 0.0
    weight = impurity = 0.0
    for i in range(len(outcomes)):
        work.side_counts[1, int(outcomes[i])] += 1
        weight += work.class_weights[int(outcomes[i])]
    for k in range(len(work.class_weights)):
        share = work.class_weights[k] * work.side_counts[1, k] / weight
        impurity += weight * (share * (1 - share))
    return weight, impurity


@inner_kernel
def split_impurity(weights: Floats, counts: Floats, weight_a: float, weight_b: float) -> tuple[float, int]:
    """The impurity of both sides together, and where side A goes: the side with the lower classes is the left."""
    impurity = mean_a = mean_b = 0.0
    for k in range(len(weights)):
        share_a = weights[k] * counts[0, k] / weight_a
        share_b = weights[k] * counts[1, k] / weight_b
        impurity += weight_a * (share_a * (1 - share_a))
        impurity += weight_b * (share_b * (1 - share_b))
        mean_a += share_a * k
        mean_b += share_b * k
    return impurity, LEFT if mean_a < mean_b else RIGHT


@inner_kernel
def mean_of(outcomes: Floats) -> float:
    total = 0.0
    for i in range(len(outcomes)):
        total += outcomes[i]
    return total / len(outcomes)
