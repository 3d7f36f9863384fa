"""The rule "extratrees" (Geurts, Ernst and Wehenkel, 2006): each predictor offers one split, drawn at random."""

from numpy import uint64

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.ranger.best_cuts import squares
from circumflex.trees.ranger.descent import is_marked
from circumflex.trees.ranger.layout import NONE, Node, Rows, Rules, Split, Table, Totals, Words, intp
from circumflex.trees.ranger.twister import integer_below, real


@inner_kernel
def best_random_cut(table: Table, rules: Rules, node: Node, totals: Totals, drawn: Rows, generator: Words) -> Split:
    best_column, best_value, best = NONE, 0.0, -1.0
    for turn in range(rules.mtry):
        column = intp(drawn[turn])
        levels = table.level_counts[column]
        if levels:
            value = _random_group(table.x, column, levels, node, totals.entries, generator)
        else:
            low, high = _range(table.x, column, node, totals.entries)
            if low == high:
                continue
            value = real(generator) * (high - low) + low
        if rules.classes > 2:
            score = _score_classes(table, column, value, node, totals)
        else:
            score = _score_sums(table, column, value, node, totals, rules.classes == 2)
        if score > best:  # never with an empty side, which scores -1 or NaN
            best_column, best_value, best = column, value, score
    return Split(best_column, best_value, best, False)


@inner_kernel
def _range(x: Floats, column: int, node: Node, entries: int) -> tuple[float, float]:
    low = high = x[uint64(column), node.rows[0]]
    for i in range(entries):
        value = x[uint64(column), node.rows[i]]
        low = low if low < value else value
        high = high if high > value else value
    return low, high


@inner_kernel
def _random_group(x: Floats, column: int, levels: int, node: Node, entries: int, generator: Words) -> float:
    """The levels that go right, as bits. Those in the node and those outside it are drawn apart."""
    present = 0
    for i in range(entries):
        present |= 1 << int(x[uint64(column), node.rows[i]])
    inside = 0
    for level in range(levels):
        inside += (present >> level) & 1
    outside = levels - inside
    inside_bits = 1 + integer_below(generator, (1 << inside) - 2) if inside > 1 else 0
    outside_bits = integer_below(generator, 1 << outside) if outside > 1 else 0
    marked = 0
    for level in range(levels):
        if (present >> level) & 1:
            marked |= (inside_bits & 1) << level
            inside_bits >>= 1
        else:
            marked |= (outside_bits & 1) << level
            outside_bits >>= 1
    return float(marked)


@inner_kernel
def _score_sums(table: Table, column: int, value: float, node: Node, totals: Totals, two_classes: bool) -> float:
    is_grouped = table.level_counts[column] > 0
    right_size = right_amount = 0.0
    for i in range(totals.entries):
        x = table.x[uint64(column), node.rows[i]]
        goes_right = is_marked(x, value) if is_grouped else x > value
        # Multiplying spares a branch that no processor could foresee.
        right_size += goes_right * node.copies[i]
        right_amount += goes_right * node.amounts[i]
    left_size = totals.size - right_size
    if not left_size or not right_size:
        return -1.0
    left = squares(two_classes, left_size, totals.amount - right_amount)
    return left / left_size + squares(two_classes, right_size, right_amount) / right_size


@inner_kernel
def _score_classes(table: Table, column: int, value: float, node: Node, totals: Totals) -> float:
    is_grouped = table.level_counts[column] > 0
    for k in range(len(node.class_counts)):
        node.side_counts[k] = 0
    for i in range(totals.entries):
        x = table.x[uint64(column), node.rows[i]]
        goes_right = is_marked(x, value) if is_grouped else x > value
        node.side_counts[uint64(int(table.y[node.rows[i]]))] += goes_right * node.copies[i]
    left = right = right_size = 0.0
    for k in range(len(node.class_counts)):
        on_right = node.side_counts[k]
        on_left = node.class_counts[k] - on_right
        left += on_left * on_left
        right += on_right * on_right
        right_size += on_right
    return left / (totals.size - right_size) + right / right_size
