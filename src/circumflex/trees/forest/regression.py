"""Grows regression trees, and updates the out-of-bag predictions after each."""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.forest.descent import descend, set_level
from circumflex.trees.forest.draws import draw_sample
from circumflex.trees.forest.layout import (
    COPY,
    END,
    FIRST,
    IS_SEARCHED,
    LAST,
    MEAN,
    NONE,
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
)
from circumflex.trees.forest.lists import divide_lists, divide_rows, list_sample
from circumflex.trees.forest.regression_splits import (
    find_level_means,
    find_regression_split,
    running_mean,
    sort_entries,
)


@kernel
def grow_regression_trees(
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
) -> int:
    """Grows trees from `first_tree` on, while `nodes` has room. Gives the next tree's number."""
    words, table, lists, work, nodes = borrow(words, table, lists, work, nodes)
    tree, root = first_tree, integer(0)
    while tree < len(sizes) and root + plan.most_nodes <= len(nodes.steps):
        draw_sample(words, plan, work.pool, work.sample)
        for row in range(len(work.weights)):
            work.weights[row] = 0.0
        for place in range(len(work.sample)):
            work.entries[0, place] = work.sample[place]
            work.weights[work.sample[place]] += 1
        in_bag = list_sample(lists, work, descent.rows)

        node, size = integer(0), integer(1)
        while node < size:
            column, at, stretch = NONE, root + node, work.stretches[node]
            if stretch[IS_SEARCHED] and size + 2 <= plan.most_nodes:
                column, cut, gain, last_drawn = find_regression_split(
                    words, table, lists, work, node, plan.mtry, plan.is_reported
                )
            if column == NONE:
                nodes.steps[at] = 0
                nodes.values[at] = running_mean(work.entries[stretch[COPY], stretch[FIRST] : stretch[LAST]], table.y)
            else:
                found.impurity[column] += gain
                nodes.steps[at], nodes.columns[at], nodes.values[at] = size - node, column, cut
                _split(table, plan.nodesize, lists, work, nodes, at, node, last_drawn)
                size += 2
            node += 1

        if plan.is_reported:
            descend(nodes, root, table.x, table.levels, descent, len(table.y) - in_bag)
            left_out = descent.rows[: len(table.y) - in_bag]
            found.errors[tree, 0] = _update_predictions(left_out, descent.leaves, nodes.values, table.y, found)
        sizes[tree] = size
        tree, root = tree + 1, root + size
    return tree


@inner_kernel
def _split(
    table: Table, nodesize: int, lists: Lists, work: Work, nodes: Nodes, at: int, node: int, last_drawn: int
) -> None:
    """Completes the node's rule and makes its children."""
    stretches, goes_right, weights, means = work.stretches, lists.goes_right, work.weights, work.by_level[MEAN]
    copy, start, end = stretches[node, COPY], stretches[node, START], stretches[node, END]
    first, last = stretches[node, FIRST], stretches[node, LAST]
    rows = lists.rows[copy, -1, start:end]
    entries, divided = work.entries[copy, first:last], work.entries[1 - copy, first:last]
    column, cut, child = nodes.columns[at], nodes.values[at], node + nodes.steps[at]
    x, levels, fill = table.x[column], table.levels[column], table.fills[column]

    find_level_means(entries, x, table.y, levels, work.by_level)
    for level in range(levels):
        set_level(nodes.left_levels[at], level, means[level] < cut)
    nodes.gaps_go_left[at] = means[int(fill)] < cut if levels else fill <= cut
    rows_left, entries_left = 0, 0
    for row in rows:
        goes_left = (means[np.uint32(x[row])] if levels else x[row]) <= cut
        goes_right[row] = not goes_left
        rows_left, entries_left = rows_left + goes_left, entries_left + int(weights[row]) * goes_left

    # If one side is empty the split still stands. The last entry leaves the other side, to make a leaf of one.
    all_left, all_right, taken = entries_left == len(entries), entries_left == 0, entries[-1]
    entries_left += all_right - all_left
    weights[taken] -= all_left | all_right
    if weights[taken] == 0:
        goes_right[taken] = all_left
        rows_left += all_right - all_left
    divide_rows(entries[: len(entries) - (all_left | all_right)], goes_right, entries_left, divided)
    if all_left:
        divided[-1] = taken
    if all_right:  # R loses that entry, and takes a stray one from the root's list
        sort_entries(table, work, entries, last_drawn)
        divided[0] = work.sample[first + work.order[0]]

    middle, between = start + rows_left, first + entries_left
    _place(stretches[child], 1 - copy, start, middle, first, between, nodesize)
    _place(stretches[child + 1], 1 - copy, middle, end, between, last, nodesize)
    if stretches[child, IS_SEARCHED] or stretches[child + 1, IS_SEARCHED]:
        divide_rows(rows, goes_right, rows_left, lists.rows[1 - copy, -1, start:end])
        divide_lists(lists, copy, start, rows_left, end)


@inner_kernel
def _place(stretch: Ints, copy: int, start: int, end: int, first: int, last: int, nodesize: int) -> None:
    stretch[COPY], stretch[START], stretch[END], stretch[FIRST], stretch[LAST] = copy, start, end, first, last
    stretch[IS_SEARCHED] = last - first > nodesize


@inner_kernel
def _update_predictions(left_out: Rows, leaves: Rows, values: Floats, y: Floats, found: OutOfBag) -> float:
    """Gives the mean squared error of the rows that were ever left out."""
    times, predictions = found.times, found.totals
    for row in left_out:
        predictions[row, 0] = (times[row] * predictions[row, 0] + values[leaves[row]]) / (times[row] + 1)
        times[row] += 1
    squares, predicted = 0.0, 0
    for place in range(len(y)):
        if times[place] > 0:
            squares, predicted = squares + (y[place] - predictions[place, 0]) ** 2, predicted + 1
    return squares / predicted
