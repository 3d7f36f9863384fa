"""Predicts from trees and rule sets. Each trial gives a verdict on each row, and the trials then vote.

A row that lacks a tested value goes down every branch of a tree, in fractions.
"""

import math

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import borrowed, inner_kernel, kernel
from circumflex.trees.c50.layout import EPSILON, NONE, Positions, Record, Records, Rules, Singles, Tree, Verdicts, Walk
from circumflex.trees.c50.numerics import clear, heaviest, signed, single, unsigned
from circumflex.trees.c50.rule_sets import UNCOVERED_CONFIDENCE, is_more_specific
from circumflex.trees.c50.walking import branch_taken

LEAST_TRAINING_FRACTION = 0.01
LEAST_FRACTION = 1e-6
_POWERS_OF_TEN = np.array([float(10**power) for power in range(64)])


@inner_kernel
def _add_leaf(tree: Tree, at: int, fraction: float, scores: Floats) -> float:
    weight = tree.nodes[at].weight
    for k in range(len(scores)):
        scores[k] += single(single(fraction * tree.class_weights[at, k]) / weight)
    return single(fraction * weight)


@inner_kernel
def _queue_branches(tree: Tree, at: int, fraction: float, pending: Records, waiting: int) -> int:
    node = tree.nodes[at]
    for child in range(node.first + node.branches - 1, node.first - 1, -1):
        if tree.nodes[child].weight > EPSILON:
            pending[waiting].node = child
            pending[waiting].fraction = single(single(fraction * tree.nodes[child].weight) / node.weight)
            waiting += 1
    return waiting


@inner_kernel
def score_row(
    tree: Tree, root: int, values: Singles, row: int, least: float, pending: Records, scores: Floats, used: Bools
) -> float:
    """Fills in a score for each class, and marks the columns used. Gives the weight of the leaves reached.

    A fraction below `least` goes no further than the next numeric test.
    """
    clear(scores)
    at, parent, fraction, waiting, reached = root, root, 1.0, 0, 0.0
    while True:
        node = tree.nodes[unsigned(at)]
        if node.branches == 0:
            reached += _add_leaf(tree, at if node.weight >= EPSILON else parent, fraction, scores)
        elif np.isnan(values[unsigned(node.column), unsigned(row)]):
            waiting = _queue_branches(tree, at, fraction, pending, waiting)
        else:
            used[unsigned(node.column)] = True
            branch = branch_taken(tree, node.level_map, node.threshold, values[unsigned(node.column), unsigned(row)])
            if branch != NONE and (fraction >= least or node.level_map != NONE):
                at, parent = node.first + branch, at
                continue
        if waiting == 0:
            return reached
        waiting -= 1
        at, fraction = pending[waiting].node, pending[waiting].fraction


@inner_kernel
def classify_training_rows(tree: Tree, values: Singles, walk: Walk, pending: Records, used: Bools) -> float:
    """Notes each row's guess and confidence, and gives the weight that is guessed wrong."""
    wrong = 0.0
    for position in range(len(walk.rows)):
        row = walk.rows[position]
        if row.weight > 0:
            score_row(tree, 0, values, position, LEAST_TRAINING_FRACTION, pending, walk.tally, used)
            row.guess = heaviest(walk.tally, 0)
            row.confidence = walk.tally[row.guess]
            wrong += row.weight * row.copies * (row.guess != row.label)
    return single(wrong)


@kernel
def round_as_text(numbers: Floats, digits: int) -> None:
    """R predicts from a model that it has printed to so many significant digits and read back."""
    for at in range(len(numbers)):
        if numbers[at] != 0:
            places = digits - 1 - math.floor(math.log10(abs(numbers[at])))
            scale = _POWERS_OF_TEN[abs(places)]
            rounded = np.rint(numbers[at] * scale) / scale if places >= 0 else np.rint(numbers[at] / scale) * scale
            numbers[at] = single(rounded)


@kernel
def judge_by_trees(
    forest: Tree, roots: Ints, values: Singles, least: float, pending: Records, scores: Floats, verdicts: Verdicts
) -> None:
    """A verdict's confidence is the class's share in the leaves, drawn a little towards its share in the root."""
    forest, values, pending, scores, verdicts = borrowed((forest, values, pending, scores, verdicts))
    for trial in range(len(verdicts.labels)):
        root = roots[trial]
        priors, total = forest.class_weights[root], forest.nodes[root].weight
        for row in range(verdicts.labels.shape[1]):
            reached = score_row(forest, root, values, row, least, pending, scores, verdicts.used[row])
            label = heaviest(scores, signed(forest.nodes[root].label))
            verdicts.labels[trial, row] = label
            verdicts.confidences[trial, row] = (reached * scores[label] + single(priors[label] / total)) / (reached + 1)
            for k in range(len(scores) if trial == 0 else 0):
                verdicts.first_scores[row, k] = (reached * scores[k] + single(priors[k] / total)) / (reached + 1)


@inner_kernel
def _covered_rows(rules: Rules, rule: Record, values: Singles, rows: Positions) -> int:
    """Lists the rows that meet all of a rule's conditions. A gap meets none."""
    count = len(rows)
    for row in range(count):
        rows[row] = row
    for place in range(rule.first, rule.first + rule.conditions):
        condition, kept = rules.conditions[place], 0
        column, threshold = values[condition.column], condition.threshold
        for at in range(count):
            rows[unsigned(kept)] = row = rows[at]
            if condition.level_set == NONE:
                kept += column[row] > threshold if condition.above else column[row] <= threshold
            elif not np.isnan(column[row]):
                kept += rules.members[condition.level_set + int(column[row])]
        count = kept
    return count


@inner_kernel
def _rule_verdict(rules: Records, votes: Floats, specific: Ints, n_covering: int, default: int) -> tuple[int, float]:
    """Turns a row's votes into a score for each class, and gives the winner and its confidence."""
    label = heaviest(votes, default)
    for k in range(len(votes)):
        if n_covering == 0:
            votes[k] = UNCOVERED_CONFIDENCE
        elif specific[k] != NONE:
            best, mean = rules[specific[k]].vote / 1000, votes[k] / (1000 * n_covering)
            votes[k] = max(best, mean) if k == label else min(best, mean)
    return label, votes[label]


@kernel
def judge_by_rules(
    rules: Rules,
    ends: Ints,
    defaults: Ints,
    values: Singles,
    rows: Positions,
    specific: Ints,
    n_covering: Ints,
    verdicts: Verdicts,
) -> None:
    """The first rule set is judged last, so that its scores are the ones left in `first_scores`."""
    rules, specific, verdicts = borrowed((rules, specific, verdicts))
    votes = verdicts.first_scores
    for trial in range(len(verdicts.labels) - 1, -1, -1):
        for row in range(len(rows)):
            n_covering[row] = 0
            for k in range(votes.shape[1]):
                votes[row, k], specific[row, k] = 0.0, NONE
        for at in range(ends[trial], ends[trial + 1]):
            rule = rules.rules[at]
            for place in range(_covered_rows(rules, rule, values, rows)):
                row = rows[place]
                votes[row, rule.label] += rule.vote
                n_covering[row] += 1
                if specific[row, rule.label] == NONE or is_more_specific(rule, rules.rules[specific[row, rule.label]]):
                    specific[row, rule.label] = at
                for condition in range(rule.first, rule.first + rule.conditions):
                    verdicts.used[row, rules.conditions[condition].column] = True
        for row in range(len(rows)):
            verdict = _rule_verdict(rules.rules, votes[row], specific[row], n_covering[row], defaults[trial])
            verdicts.labels[trial, row], verdicts.confidences[trial, row] = verdict


@kernel
def count_votes(verdicts: Verdicts, trials: int, preferred: int, labels: Floats, probabilities: Floats) -> None:
    """Predicts from the first trials. One trial alone gives its own scores."""
    for row in range(len(labels)):
        scores = probabilities[row]
        if trials == 1:
            labels[row] = verdicts.labels[0, row]
            for k in range(len(scores)):
                scores[k] = verdicts.first_scores[row, k]
        else:
            clear(scores)
            for trial in range(trials):
                label = verdicts.labels[trial, row]
                scores[label] = single(scores[label] + verdicts.confidences[trial, row])
            labels[row] = heaviest(scores, preferred)
        total = 0.0
        for k in range(len(scores)):
            total += scores[k]
        for k in range(len(scores)):
            scores[k] /= total
