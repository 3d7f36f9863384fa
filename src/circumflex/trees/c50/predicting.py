"""Predicts from finished trees and rule sets. Each trial gives a verdict on each row, and the trials then vote."""

import math

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import bare_kernel, inner_kernel
from circumflex.trees.c50.classifying import score_row
from circumflex.trees.c50.layout import NONE, Positions, Record, Records, Rules, Singles, Tree, Verdicts
from circumflex.trees.c50.numerics import clear, heaviest, signed, single, unsigned
from circumflex.trees.c50.references import by_reference
from circumflex.trees.c50.rule_sets import UNCOVERED_CONFIDENCE, is_more_specific

LEAST_FRACTION = 1e-6
_POWERS_OF_TEN = np.array([float(10**power) for power in range(64)])


@bare_kernel
def round_as_text(numbers: Floats, digits: int) -> None:
    """R predicts from a model that it has printed to so many significant digits and read back."""
    for at in range(len(numbers)):
        if numbers[at] != 0:
            places = digits - 1 - math.floor(math.log10(abs(numbers[at])))
            scale = _POWERS_OF_TEN[abs(places)]
            rounded = np.rint(numbers[at] * scale) / scale if places >= 0 else np.rint(numbers[at] / scale) * scale
            numbers[at] = single(rounded)


@bare_kernel
def judge_by_trees(
    forest: Tree, roots: Ints, values: Singles, least: float, pending: Records, scores: Floats, verdicts: Verdicts
) -> None:
    """A verdict's confidence is the class's share in the leaves, drawn a little towards its share in the root."""
    trees = by_reference(forest)
    for trial in range(len(verdicts.labels)):
        root = roots[trial]
        priors, total = forest.class_weights[root], forest.nodes[root].weight
        for row in range(verdicts.labels.shape[1]):
            reached = score_row(trees, root, values, row, least, pending, scores, verdicts.used[row])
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


@bare_kernel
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


@bare_kernel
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
