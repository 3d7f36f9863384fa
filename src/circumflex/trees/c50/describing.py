"""Fitted trees and rule sets in words."""

import numpy as np

from circumflex.common.arguments import whole_number
from circumflex.common.arrays import Bools
from circumflex.common.errors import InputError
from circumflex.tables.encoded import Column
from circumflex.tables.levels import label_text
from circumflex.trees.c50.forest import C50Trees
from circumflex.trees.c50.layout import NONE
from circumflex.trees.c50.rule_book import C50Rules
from circumflex.trees.c50.table import level_count
from circumflex.trees.outline import Branch, levels_text, outline_text, rows_text, threshold_text


def outline(trees: C50Trees | C50Rules, trial: int) -> list[Branch]:
    if isinstance(trees, C50Rules):
        raise InputError("This model holds rules, which form no tree. print() lists them. To draw it, fit a tree.")
    branches: list[Branch] = []
    classes = [label_text(level) for level in trees.classes]
    waiting = [(int(trees.ends[_checked(trees, trial)]), NONE, "")]
    while waiting:
        node, parent, condition = waiting.pop()
        for branch in reversed(range(trees.branches[node])):
            waiting.append((trees.first[node] + branch, len(branches), _branch_text(trees, node, branch)))
        weight, of_classes = float(trees.weight[node]), zip(classes, trees.class_weights[node].tolist(), strict=True)
        branches.append(
            Branch(
                parent=parent,
                depth=0 if parent == NONE else branches[parent].depth + 1,
                condition=condition,
                prediction=classes[trees.label[node]],
                rows=weight,
                is_leaf=not trees.branches[node],
                shares={name: part / weight for name, part in of_classes if weight},
            )
        )
    return branches


def rule_sentences(rules: C50Rules, trial: int) -> list[str]:
    """A sentence for each rule, and a last one for the default class."""
    trial = _checked(rules, trial)
    firsts, votes, sentences = rules.first_conditions, rules.votes, []
    for rule in range(rules.ends[trial], rules.ends[trial + 1]):
        conditions = [_condition_text(rules, firsts[rule] + place) for place in range(rules.conditions[rule])]
        sentences.append(
            f"If {' and '.join(conditions)}, then {label_text(rules.classes[rules.label[rule]])} "
            f"(covers {rows_text(rules.cover[rule])}, confidence {votes[rule] / 1000:.3f})."
        )
    default = label_text(rules.classes[rules.defaults[trial]])
    return [*sentences, f"If no rule applies, then {default}." if sentences else f"Always {default}."]


def text(committee: C50Trees | C50Rules, trial: int = 0) -> str:
    size = committee.sizes()[_checked(committee, trial)]
    if isinstance(committee, C50Trees):
        kind, parts = "tree", f"{size} {'leaf' if size == 1 else 'leaves'} (*)"
    else:
        kind, parts = "rule set", f"{size} {'rule' if size == 1 else 'rules'}"
    heading = f"C5.0 {kind} with {parts}"
    if committee.trials > 1:
        heading = f"C5.0 with {committee.trials} boosted {kind}s, which vote. Trial {trial} has {parts}"
    if isinstance(committee, C50Trees):
        return outline_text(heading, outline(committee, trial))
    return "\n".join([heading, "", *rule_sentences(committee, trial)])


def _checked(committee: C50Trees | C50Rules, trial: int) -> int:
    return whole_number("trial", trial, 0, committee.trials - 1)


def _branch_text(trees: C50Trees, node: int, branch: int) -> str:
    column, start = trees.columns[trees.column[node]], trees.level_map[node]
    if start == NONE:
        return _threshold_text(column, trees.threshold[node], branch == 1)
    return _levels_text(column, trees.branch_of[start : start + level_count(column)] == branch)


def _condition_text(rules: C50Rules, at: int) -> str:
    column, start = rules.columns[rules.column[at]], rules.level_set[at]
    if start == NONE:
        return _threshold_text(column, rules.threshold[at], rules.above[at])
    return _levels_text(column, rules.members[start : start + level_count(column)])


def _threshold_text(column: Column, threshold: np.float32, above: bool) -> str:
    # The shortest digits that name the single, so that 0.1 does not print as 0.100000001.
    return f"{column.name} {'>' if above else '<='} {threshold_text(float(str(threshold)))}"


def _levels_text(column: Column, taken: Bools) -> str:
    if column.kind == "logical":
        return f"{column.name} is {bool(taken[1])}"
    return levels_text(column, taken.tolist())
