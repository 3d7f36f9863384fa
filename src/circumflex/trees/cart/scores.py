"""The pieces of a split's score, with every operation in rpart's order."""

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.cart.layout import LEFT, RIGHT, Work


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
