"""The exact search for the best cut of a numeric or ordered column, along its sorted values."""

from typing import Any

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, RIGHT, Work
from circumflex.trees.cart.scores import mean_of, split_impurity, start_on_side_b


@inner_kernel
def cut_for_numbers(column: Any, values: Floats, outcomes: Floats, minbucket: int) -> float:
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
def cut_for_classes(column: Any, values: Floats, outcomes: Floats, minbucket: int, work: Work) -> float:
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
