"""Grows trees breadth first, which is the order of R's draws."""

import math

from numpy import uint64

from circumflex.common.arrays import Floats
from circumflex.common.kernels import borrowed, inner_kernel, kernel
from circumflex.trees.ranger.best_cuts import best_of_all_cuts
from circumflex.trees.ranger.descent import goes_right
from circumflex.trees.ranger.layout import (
    MAXSTAT,
    NONE,
    RANDOM_CUT,
    Cells,
    Node,
    Rows,
    Rules,
    Split,
    Table,
    Totals,
    Trees,
    Words,
    Work,
    intp,
)
from circumflex.trees.ranger.maxstat import most_significant_cut
from circumflex.trees.ranger.random_cuts import best_random_cut
from circumflex.trees.ranger.twister import integer_below, real, skip, take_back

_START, _END, _DEPTH = range(3)


@kernel
def grow_trees(
    table: Table,
    rules: Rules,
    samples: Rows,
    generators: Words,
    node: Node,
    cells: Cells,
    work: Work,
    trees: Trees,
    gains: Floats,
    p_values: Floats | None,
) -> None:
    """Fills `trees`, and `gains` with the fall in impurity at each node.

    `p_values` is room for maxstat. With None, that seldom used rule is not compiled.
    """
    table, node, cells, work = borrowed(table), borrowed(node), borrowed(cells), borrowed(work)
    generators, stretches = borrowed(generators), work.stretches
    at = shares = 0
    for tree in range(len(samples)):
        generator, root = generators[tree], at
        stretches[0, _START], stretches[0, _DEPTH] = 0, 0
        stretches[0, _END] = _list_entries(samples[tree], rules.classes > 0, work)
        made = 1
        while at < root + made:
            start, end, depth = stretches[at - root, _START], stretches[at - root, _END], stretches[at - root, _DEPTH]
            totals, is_pure = _gather(table.y, work, intp(start), intp(end), node)
            is_stopped = totals.size <= rules.min_node_size or depth >= rules.max_depth
            _draw_predictors(generator, rules.mtry, work, is_stopped or is_pure)
            if is_stopped or is_pure:
                split = Split(intp(NONE), 0.0, 0.0, False)
            elif p_values is not None:
                split = most_significant_cut(table, rules, node, totals, cells, work.drawn, p_values)
            elif rules.search == RANDOM_CUT:
                split = best_random_cut(table, rules, node, totals, work.drawn, generator)
            else:
                split = best_of_all_cuts(table, rules, node, totals, cells, work.drawn)

            link, value, gain, gaps_right = NONE, split.value, 0.0, False
            if split.column != NONE:
                middle, has_gaps = _divide(table, split, node, work, intp(start), intp(end))
                stretches[made, _START], stretches[made, _END] = start, middle
                stretches[made + 1, _START], stretches[made + 1, _END] = middle, end
                stretches[made, _DEPTH] = stretches[made + 1, _DEPTH] = depth + 1
                link, gaps_right = made, split.gaps_right and has_gaps
                gain = split.score if rules.search == MAXSTAT else split.score - _unsplit_score(node, totals)
                made += 2
            elif is_pure and (rules.classes or not is_stopped):
                value = table.y[node.rows[0]]
            elif not rules.classes:
                value = totals.amount / totals.size
            elif rules.keeps_shares:
                for k in range(rules.classes):
                    trees.shares[shares, k] = node.class_counts[k] / totals.size
                link, value = shares - trees.first_share[tree], 0.0
                shares += 1
            else:
                value = _commonest(node.class_counts, generator)
            trees.column[at], trees.link[at], trees.value[at] = split.column, link, value
            trees.gaps_right[at], gains[at] = gaps_right, gain
            at += 1
        trees.first_node[tree + 1], trees.first_share[tree + 1] = at, shares


@inner_kernel
def _list_entries(sample: Rows, merges_copies: bool, work: Work) -> int:
    if not merges_copies:
        for i in range(len(sample)):
            work.entries[i] = sample[i]
            work.copies[sample[i]] = 1
        return len(sample)
    for row in range(len(work.copies)):
        work.copies[row] = 0
    for i in range(len(sample)):
        work.copies[sample[i]] += 1
    count = 0
    for row in range(len(work.copies)):
        work.entries[count] = row
        count += work.copies[row] > 0
    return count


@inner_kernel
def _gather(y: Floats, work: Work, start: int, end: int, node: Node) -> tuple[Totals, bool]:
    """Takes a node in hand. Returns its totals, and whether its outcome is constant."""
    classes = len(node.class_counts)
    for k in range(classes):
        node.class_counts[k] = 0
    first, is_pure = y[work.entries[start]], True
    size = amount = 0.0
    for i in range(end - start):
        row = work.entries[uint64(start + i)]
        outcome, copies = y[row], float(work.copies[row])
        node.rows[i], node.copies[i], node.amounts[i] = row, copies, copies * outcome
        size += copies
        amount += copies * outcome
        is_pure &= outcome == first
        if classes > 2:
            node.class_counts[uint64(int(outcome))] += copies
    if classes == 2:
        node.class_counts[0], node.class_counts[1] = size - amount, amount
    return Totals(end - start, size, amount), is_pure


@inner_kernel
def _draw_predictors(generator: Words, mtry: int, work: Work, is_leaf: bool) -> None:
    """R draws them for a leaf too."""
    drawn, columns = work.drawn, len(work.drawn)
    if mtry < columns // 10:
        count = 0
        while count < mtry:
            column = integer_below(generator, columns)
            drawn[count] = column
            count += not work.is_drawn[column]
            work.is_drawn[column] = True
        for i in range(mtry):
            work.is_drawn[drawn[i]] = False
    elif is_leaf:
        skip(generator, mtry)
    else:
        for column in range(columns):
            drawn[column] = column
        for i in range(mtry):
            partner = min(int(i + real(generator) * (columns - i)), columns - 1)
            drawn[i], drawn[partner] = drawn[partner], drawn[i]


@inner_kernel
def _divide(table: Table, split: Split, node: Node, work: Work, start: int, end: int) -> tuple[int, bool]:
    """Returns where the right child starts, and whether the split met a gap."""
    is_grouped, has_gaps = table.level_counts[split.column] > 0, False
    for i in range(end - start):
        x = table.x[uint64(split.column), node.rows[i]]
        work.goes_right[i] = goes_right(x, split.value, is_grouped, split.gaps_right)
        has_gaps |= math.isnan(x)
    # R swaps an entry bound right with the last unsettled one. This gives the same order without a branch.
    front, back, i = 0, end - start - 1, 0
    for _ in range(end - start):
        to_right, row = intp(work.goes_right[uint64(i)]), node.rows[uint64(i)]
        work.entries[uint64(start + front)] = work.entries[uint64(start + back)] = row
        i = front + 1 + to_right * (back - front - 1)
        front += 1 - to_right
        back -= to_right
    return start + front, has_gaps


@inner_kernel
def _unsplit_score(node: Node, totals: Totals) -> float:
    squares = 0.0 if len(node.class_counts) else totals.amount * totals.amount
    for k in range(len(node.class_counts)):
        squares += node.class_counts[k] * node.class_counts[k]
    return squares / totals.size


@inner_kernel
def _commonest(class_counts: Floats, generator: Words) -> float:
    most, tied = 0.0, 0
    for k in range(len(class_counts)):
        if class_counts[k] > most:
            most, tied = class_counts[k], 0
        tied += class_counts[k] == most
    passed_over = integer_below(generator, tied)
    take_back(generator)  # R draws from a copy
    k = -1
    while passed_over >= 0:
        k += 1
        passed_over -= class_counts[k] == most
    return float(k)
