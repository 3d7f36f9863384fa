"""Collects the distinct rules that a tree's nodes propose, with the rows that they cover."""

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import (
    NONE,
    Choice,
    Drafting,
    Notes,
    OutOfRoomError,
    Record,
    Rules,
    RuleSpace,
    Table,
    Tree,
    Walk,
)
from circumflex.trees.c50.numerics import ONE, clear, lg, lowest_bit, single, unsigned
from circumflex.trees.c50.rule_paths import condition_cost, follow_path, simplify


@inner_kernel
def _add_condition(table: Table, tree: Tree, candidates: Rules, rule: Record, test: Record, branch: int) -> None:
    """Inserts a branch's condition, keeping the rule sorted by column and threshold."""
    conditions, used, at = candidates.conditions, candidates.used[0], rule.first + rule.conditions
    levels = 0 if test.level_map == NONE else table.columns[test.column].levels
    if at == len(conditions) or used.levels + levels > len(candidates.members):
        raise OutOfRoomError
    while at > rule.first and (
        conditions[at - 1].column > test.column
        or (conditions[at - 1].column == test.column and conditions[at - 1].threshold > test.threshold)
    ):
        conditions[at] = conditions[at - 1]
        at -= 1
    condition = conditions[at]
    condition.column, condition.threshold = test.column, test.threshold
    condition.above, condition.level_set = levels == 0 and branch == 1, used.levels if levels else NONE
    for level in range(levels):
        candidates.members[used.levels + level] = tree.branch_of[test.level_map + level] == branch
    used.levels += levels
    rule.conditions += 1


@inner_kernel
def _are_same(table: Table, candidates: Rules, one: Record, other: Record) -> bool:
    if one.label != other.label or one.conditions != other.conditions:
        return False
    for place in range(one.conditions):
        a, b = candidates.conditions[one.first + place], candidates.conditions[other.first + place]
        if a.column != b.column or a.threshold != b.threshold or a.above != b.above:
            return False
        for level in range(0 if a.level_set == NONE else table.columns[a.column].levels):
            if candidates.members[a.level_set + level] != candidates.members[b.level_set + level]:
                return False
    return True


@inner_kernel
def _is_repeat(table: Table, candidates: Rules, rule: Record) -> bool:
    for earlier in range(candidates.used[0].items):
        other = candidates.rules[earlier]
        if other.cover == rule.cover and _are_same(table, candidates, rule, other):
            return True
    return False


@inner_kernel
def _note_rows(drafting: Drafting, choice: Choice, at: int) -> None:
    move = choice.moves[at]
    move.first_row = stop = choice.moves[at - 1].stop_row if at else 0
    for word in range(len(drafting.counted)):
        if stop + 64 > len(choice.covered):
            raise OutOfRoomError
        bits = ~drafting.once[word]
        while bits:
            choice.covered[unsigned(stop)] = 64 * word + lowest_bit(bits)
            bits &= bits - ONE
            stop += 1
    move.stop_row = stop


@inner_kernel
def _trim_and_measure(table: Table, candidates: Rules, drafting: Drafting, choice: Choice, at: int) -> None:
    """Keeps only the levels that the rule's rows have, and notes its length in bits."""
    rule, move, length = candidates.rules[at], choice.moves[at], 0.0
    for place in range(rule.first, rule.first + rule.conditions):
        condition = candidates.conditions[place]
        column, members = table.columns[condition.column], 1
        if condition.level_set != NONE:
            members = 0
            for level in range(column.levels):
                candidates.members[condition.level_set + level] = False
            for row in range(move.first_row, move.stop_row):
                level = condition.level_set + int(table.values[condition.column, choice.covered[row]])
                members += not candidates.members[level]
                candidates.members[level] = True
        length = single(length + condition_cost(drafting, column, drafting.prices[condition.column], members))
    move.length = single(length + lg(np.float64(rule.conditions)) - drafting.log_factorials[rule.conditions])


@inner_kernel
def _start_drafting(walk: Walk, drafting: Drafting, candidates: Rules) -> None:
    candidates.used[0].items = candidates.used[0].parts = candidates.used[0].levels = 0
    for depth in range(len(drafting.path)):
        drafting.path[depth].node = NONE
    clear(drafting.class_weights)
    for position in range(len(walk.rows)):
        row = walk.rows[position]
        drafting.class_weights[row.label] += row.weight * row.copies


@inner_kernel
def collect_candidates(
    table: Table, tree: Tree, walk: Walk, notes: Notes, count: int, space: RuleSpace, n_rows: int
) -> None:
    """Lets every listed node but the root, which comes last, propose a rule."""
    candidates, drafting, used = space.candidates, space.drafting, space.candidates.used[0]
    _start_drafting(walk, drafting, candidates)
    for place in range(count - 1):
        at = notes.listed[place]
        label = tree.nodes[at].label
        if tree.nodes[at].weight < 1:
            continue
        follow_path(table, tree, walk, drafting, at)
        kept, weight, errors = simplify(drafting, walk.rows, walk.visits[at].depth, label, n_rows)
        prior = single(drafting.class_weights[label] / n_rows)
        if kept == 0 or weight <= 0.99 or (weight - errors + 1) / ((weight + 2) * prior) < 0.95:
            continue
        rule = candidates.rules[used.items]
        rule.label, rule.cover, rule.correct = label, single(weight), single(weight - errors)
        rule.vote = int(1000 * (rule.correct + 1) / (rule.cover + 2) + 0.5)
        rule.first, rule.conditions, levels_before = used.parts, 0, used.levels
        for step in range(kept):
            child = drafting.path[drafting.kept[step]].node
            test = tree.nodes[walk.visits[child].parent]
            _add_condition(table, tree, candidates, rule, test, child - test.first)
        if _is_repeat(table, candidates, rule):
            used.levels = levels_before
        else:
            _note_rows(drafting, space.choice, used.items)
            used.items, used.parts = used.items + 1, used.parts + kept
    for at in range(used.items):
        _trim_and_measure(table, candidates, drafting, space.choice, at)
