"""Finishes a rule set: its default class, its verdict on the training rows, and its order."""

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import NONE, OutOfRoomError, Record, Records, Rules, RuleSpace, Table
from circumflex.trees.c50.numerics import clear, signed, unsigned

UNCOVERED_CONFIDENCE = 0.5
_UNSELECTED = 2**62


@inner_kernel
def default_class(space: RuleSpace, rows: Records, uncovered: Floats) -> int:
    """The class for rows that no rule covers. `uncovered` is scratch space."""
    clear(uncovered)
    total = 0.0
    for at in range(len(rows)):
        votes = 0
        for k in range(len(uncovered)):
            votes += space.choice.votes[at, k]
        if votes == 0:
            uncovered[rows[at].label] += rows[at].weight * rows[at].copies
            total += rows[at].weight * rows[at].copies
    best, best_claim = 0, -np.inf
    for k in range(len(uncovered)):
        claim = (uncovered[k] + 1) / (total + 2.001) + space.drafting.class_weights[k] / len(space.copies.row_of)
        if claim > best_claim:
            best, best_claim = k, claim
    return best


@inner_kernel
def is_more_specific(rule: Record, other: Record) -> bool:
    return bool(rule.cover < other.cover or (rule.cover == other.cover and rule.vote > other.vote))


@inner_kernel
def judge_training_rows(space: RuleSpace, rows: Records, default: int) -> None:
    """Notes each row's guess. Its confidence is that of the most specific rule behind the guess."""
    choice, rules = space.choice, space.candidates.rules
    for at in range(len(rows)):
        guess, specific = default, NONE
        for k in range(choice.votes.shape[1]):
            guess = k if choice.votes[at, k] > choice.votes[at, guess] else guess
        for place in range(choice.standings[at].first_link, choice.standings[at].stop_link):
            rule = signed(choice.links[unsigned(place)].rule)
            backs_guess = choice.moves[rule].selected & (rules[rule].label == guess)
            if backs_guess and (specific == NONE or is_more_specific(rules[rule], rules[specific])):
                specific = rule
        rows[at].guess = guess
        rows[at].confidence = UNCOVERED_CONFIDENCE if specific == NONE else rules[specific].vote / 1000


@inner_kernel
def _append(table: Table, candidates: Rules, at: int, finished: Rules) -> None:
    source, used = candidates.rules[at], finished.used[0]
    if used.items == len(finished.rules) or used.parts + source.conditions > len(finished.conditions):
        raise OutOfRoomError
    finished.rules[used.items] = source
    finished.rules[used.items].first = used.parts
    used.items += 1
    for place in range(source.first, source.first + source.conditions):
        condition = candidates.conditions[place]
        finished.conditions[used.parts] = condition
        if condition.level_set != NONE:
            levels = table.columns[condition.column].levels
            if used.levels + levels > len(finished.members):
                raise OutOfRoomError
            for level in range(levels):
                finished.members[used.levels + level] = candidates.members[condition.level_set + level]
            finished.conditions[used.parts].level_set = used.levels
            used.levels += levels
        used.parts += 1


@inner_kernel
def keep_rule_set(table: Table, space: RuleSpace) -> None:
    """Appends the selected rules by class and falling vote. A selection sort puts equal votes in R's order."""
    order, rules, count = space.choice.ranking, space.candidates.rules, space.candidates.used[0].items
    for rule in range(count):
        is_selected = space.choice.moves[rule].selected
        order[rule] = (
            ((1024 * rules[rule].label + 1023 - rules[rule].vote) << 32) + rule if is_selected else _UNSELECTED
        )
    for front in range(count):
        best = front
        for place in range(front + 1, count):
            best = place if order[place] >> 32 < order[best] >> 32 else best
        if order[best] == _UNSELECTED:
            return
        _append(table, space.candidates, order[best] & 0xFFFFFFFF, space.finished)
        order[best] = order[front]
