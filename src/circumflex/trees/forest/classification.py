"""Grows trees for classes, and holds the out-of-bag votes after each."""

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.forest.class_splits import find_class_split
from circumflex.trees.forest.descent import descend, has_level
from circumflex.trees.forest.draws import draw_sample, vote
from circumflex.trees.forest.layout import (
    COPY,
    END,
    IS_SEARCHED,
    NO_SPLIT,
    NONE,
    ONE_CLASS,
    START,
    Descent,
    Lists,
    Nodes,
    OutOfBag,
    Plan,
    Rows,
    Table,
    Work,
    borrow,
    integer,
    truth,
)
from circumflex.trees.forest.lists import divide_lists, divide_rows, list_sample

_MOST_SAMPLES = 31  # in a row with only one class


@kernel
def grow_class_trees(
    words: Ints,
    table: Table,
    plan: Plan,
    lists: Lists,
    work: Work,
    descent: Descent,
    found: OutOfBag,
    nodes: Nodes,
    first_tree: int,
    sizes: Ints,
    level_totals: Floats | None,
) -> int:
    """Grows trees from `first_tree` on, while `nodes` has room. Gives the next tree's number, ONE_CLASS or NO_SPLIT.

    `level_totals` is room for [level, class]. Without factors it is None, and their search is not compiled.
    """
    words, table, lists, work, nodes = borrow(words, table, lists, work, nodes)
    tree, root = first_tree, integer(0)
    one_class_samples, discards = 0, 0
    while tree < len(sizes) and root + plan.most_nodes <= len(nodes.steps):
        draw_sample(words, plan, work.pool, work.sample)
        is_mixed = _weigh(work.sample, table.classes, plan.class_weights, work.weights, work.totals[0])
        one_class_samples = 0 if is_mixed or len(plan.sizes) > 1 else one_class_samples + 1
        if one_class_samples == _MOST_SAMPLES:
            return ONE_CLASS
        if one_class_samples:
            continue
        in_bag = list_sample(lists, work, descent.rows)

        node, size = integer(0), integer(1)
        while node < size:
            at = root + node
            nodes.steps[at] = 0
            if work.stretches[node, IS_SEARCHED] and size + 2 <= plan.most_nodes:
                column, middle, fall = find_class_split(
                    words, table, lists, work, node, plan.mtry, level_totals, nodes.left_levels[at]
                )
                if column != NONE:
                    found.impurity[column] += fall
                    nodes.steps[at], nodes.columns[at] = size - node, column
                    _split(table, plan.nodesize, lists, work, nodes, at, node, middle)
                    size += 2
            node += 1
        _label_leaves(words, work.totals[:size], nodes, root)
        discards = discards + 1 if size == 1 else 0
        if discards > plan.most_discards:
            return NO_SPLIT
        if discards:
            continue

        descend(nodes, root, table.x, table.levels, descent, len(table.y) - in_bag)
        _add_votes(descent.rows[: len(table.y) - in_bag], descent.leaves, nodes.values, plan.cutoffs, found)
        _hold_votes(words, table.classes, found, found.errors[tree])
        sizes[tree] = size
        tree, root = tree + 1, root + size
    return tree


@inner_kernel
def _weigh(sample: Rows, classes: Rows, class_weights: Floats, weights: Floats, totals: Floats) -> bool:
    """Adds up the weights of the rows and of the classes. Tells whether there are several classes."""
    for row in range(len(weights)):
        weights[row] = 0.0
    for label in range(len(totals)):
        totals[label] = 0.0
    is_mixed = False
    for drawn in sample:
        weights[drawn] += class_weights[classes[drawn]]
        totals[classes[drawn]] += class_weights[classes[drawn]]
        is_mixed |= classes[drawn] != classes[sample[0]]
    return is_mixed


@inner_kernel
def _split(
    table: Table, nodesize: int, lists: Lists, work: Work, nodes: Nodes, at: int, node: int, middle: int
) -> None:
    """Completes the node's rule and makes its children. A numeric split leaves their rows in its predictor's order."""
    stretches, totals, goes_right, column = work.stretches, work.totals, lists.goes_right, nodes.columns[at]
    copy, start, end = stretches[node, COPY], stretches[node, START], stretches[node, END]
    x, fill, left_levels = table.x[column], table.fills[column], nodes.left_levels[at]
    is_factor = table.levels[column] > 0
    rows = lists.rows[copy, -1 if is_factor else column, start:end]
    below = 0 if is_factor else middle - start
    for place in range(len(rows)):
        goes_left = has_level(left_levels, int(x[rows[place]])) if is_factor else place < below
        goes_right[rows[place]] = not goes_left
        below += goes_left & is_factor
    cut = 0.0 if is_factor else x[rows[below - 1]] / 2 + x[rows[below]] / 2
    nodes.values[at], nodes.gaps_go_left[at] = cut, has_level(left_levels, int(fill)) if is_factor else fill <= cut
    divided, left = lists.rows[1 - copy, -1, start:end], node + nodes.steps[at]
    divide_rows(rows, goes_right, below, divided)

    for child, first, last in ((left, 0, below), (left + 1, below, len(divided))):
        for label in range(totals.shape[1]):
            totals[child, label] = 0.0
        for row in divided[first:last]:
            totals[child, table.classes[row]] += work.weights[row]
        weight, heaviest = 0.0, 0.0
        for label in range(totals.shape[1]):
            weight, heaviest = weight + totals[child, label], max(heaviest, totals[child, label])
        stretches[child, COPY], stretches[child, START], stretches[child, END] = 1 - copy, start + first, start + last
        stretches[child, IS_SEARCHED] = (last - first > nodesize) & (heaviest != weight)
    if stretches[left, IS_SEARCHED] or stretches[left + 1, IS_SEARCHED]:
        divide_lists(lists, copy, start, below, end)


@inner_kernel
def _label_leaves(words: Ints, totals: Floats, nodes: Nodes, root: int) -> None:
    for node in range(len(totals)):
        if nodes.steps[root + node] == 0:
            nodes.values[root + node] = vote(words, totals[node], truth(True))


@inner_kernel
def _add_votes(left_out: Rows, leaves: Rows, labels: Floats, cutoffs: Floats, found: OutOfBag) -> None:
    for row in left_out:
        found.times[row] += 1
        # An empty leaf may have no label. R then counts in the cell before the row's first, and later draws follow.
        label = int(labels[leaves[row]])
        counted = row - (label == NONE)
        if counted >= 0:
            found.totals[counted, label] += 1
        for scored in range(max(counted, 0), row + 1):
            for label in range(len(cutoffs)):
                found.scores[scored, label] = found.totals[scored, label] / found.times[scored] / cutoffs[label]


@inner_kernel
def _hold_votes(words: Ints, classes: Rows, found: OutOfBag, errors: Floats) -> None:
    """Every row that was ever left out votes again after every tree. `errors` starts as zeros."""
    voters = found.counts[0]
    for label in range(len(voters)):
        voters[label] = 0.0
    for row in range(len(classes)):
        if found.times[row] > 0:
            found.voted[row] = vote(words, found.scores[row], truth(False))
            voters[classes[row]] += 1
            errors[classes[row]] += found.voted[row] != classes[row]
    for label in range(len(errors) - 1):
        voters[-1] += voters[label]
        errors[-1] += errors[label]
    for label in range(len(errors)):
        errors[label] /= voters[label]
