"""Fitted trees and rule sets in words."""

import numpy as np

from circumflex.common.arguments import whole_number
from circumflex.common.arrays import Bools
from circumflex.tables.encoded import Column
from circumflex.tables.levels import label_text
from circumflex.trees.c50.forest import C50Trees
from circumflex.trees.c50.layout import NONE
from circumflex.trees.c50.rule_book import C50Rules
from circumflex.trees.c50.table import level_count
from circumflex.trees.outline import Branch, outline_text


def outline(trees: C50Trees, trial: int) -> list[Branch]:
    branches: list[Branch] = []
    waiting = [(int(trees.ends[_checked(trees, trial)]), NONE, "")]
    while waiting:
        node, parent, condition = waiting.pop()
        for branch in reversed(range(trees.branches[node])):
            waiting.append((trees.first[node] + branch, len(branches), _branch_text(trees, node, branch)))
        branches.append(
            Branch(
                parent=parent,
                depth=0 if parent == NONE else branches[parent].depth + 1,
                condition=condition,
                prediction=label_text(trees.classes[trees.label[node]]),
                rows=float(trees.weight[node]),
                is_leaf=not trees.branches[node],
            )
        )
    return branches


def rule_sentences(rules: C50Rules, trial: int) -> list[str]:
    """A sentence for each rule, and a last one for the default class."""
    trial = _checked(rules, trial)
    firsts, votes, sentences = rules.first_conditions, rules.votes, []
    for rule in range(rules.ends[trial], rules.ends[trial + 1]):
        conditions = [_condition_text(rules, firsts[rule] + place) for place in range(rules.conditions[rule])]
        cover = f"{round(rules.cover[rule], 1):.10g}"
        sentences.append(
            f"If {' and '.join(conditions)}, then {label_text(rules.classes[rules.label[rule]])} "
            f"(covers {cover} {'row' if cover == '1' else 'rows'}, confidence {votes[rule] / 1000:.3f})."
        )
    default = label_text(rules.classes[rules.defaults[trial]])
    return [*sentences, f"If no rule applies, then {default}." if sentences else f"Always {default}."]


def text(committee: C50Trees | C50Rules, trial: int = 0) -> str:
    size = committee.sizes()[_checked(committee, trial)]
    if isinstance(committee, C50Trees):
        kind, parts = "tree", f"{size} {'leaf' if size == 1 else 'leaves'} (*)"
        body = outline_text(outline(committee, trial))
    else:
        kind, parts = "rule set", f"{size} {'rule' if size == 1 else 'rules'}"
        body = "\n".join(rule_sentences(committee, trial))
    if committee.trials == 1:
        return f"C5.0 {kind} with {parts}\n\n{body}"
    return f"C5.0 with {committee.trials} boosted {kind}s, which vote. Trial {trial} has {parts}\n\n{body}"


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
    return f"{column.name} {'>' if above else '<='} {float(str(threshold)):.12g}"


def _levels_text(column: Column, taken: Bools) -> str:
    if column.kind == "logical":
        return f"{column.name} is {bool(taken[1])}"
    labels = [label_text(level) for level, is_taken in zip(column.levels, taken, strict=False) if is_taken]
    return f"{column.name} = {labels[0]}" if len(labels) == 1 else f"{column.name} in {{{', '.join(labels)}}}"
