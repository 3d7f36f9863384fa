"""Permutation importance: how much worse a tree does on its left-out rows once a predictor is shuffled among them."""

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.stream import uniform
from circumflex.trees.forest.descent import descend
from circumflex.trees.forest.layout import Descent, Nodes, OutOfBag, Table, integer


@kernel
def add_losses(
    words: Ints, table: Table, descent: Descent, found: OutOfBag, nodes: Nodes, left_out: int, used: Ints, rounds: int
) -> None:
    """Adds one tree's losses, for the columns that it uses."""
    rows, (sizes, before, after) = descent.rows[:left_out], (found.counts[0], found.counts[1], found.counts[2])
    for group in range(len(sizes)):
        sizes[group], before[group] = 0.0, 0.0
    for row in rows:
        sizes[table.classes[row]] += 1
    sizes[-1] = left_out
    _add_errors(table, descent, nodes, left_out, before)

    for column in used:
        x = table.x[column]
        for row in rows:
            found.kept[row] = x[row]
        for group in range(len(sizes)):
            after[group] = 0.0
        for _ in range(rounds):
            for place in range(left_out - 1, -1, -1):
                one, other = rows[place], rows[int((place + 1) * uniform(words))]
                x[one], x[other] = x[other], x[one]
            _add_errors(table, descent, nodes, left_out, after)
        for row in rows:
            x[row] = found.kept[row]
        for group in range(len(sizes)):
            if sizes[group] > 0:
                loss = (after[group] / rounds - before[group]) / sizes[group]
                found.losses[0, column, group] += loss
                found.losses[1, column, group] += loss * loss


@inner_kernel
def _add_errors(table: Table, descent: Descent, nodes: Nodes, left_out: int, errors: Floats) -> None:
    """The misses by class and then in all; or the squared error."""
    descend(nodes, integer(0), table.x, table.levels, descent, left_out)
    for row in descent.rows[:left_out]:
        error = nodes.values[descent.leaves[row]] - table.y[row]
        if len(errors) == 1:
            errors[0] += error * error
        else:
            errors[table.classes[row]] += error != 0
            errors[-1] += error != 0
