"""Winnowing: a tree on half of the rows shows which columns are worth keeping."""

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import bare_kernel
from circumflex.trees.c50.classifying import LEAST_TRAINING_FRACTION, score_row
from circumflex.trees.c50.layout import PENDING, Positions, Records, Singles, Tree
from circumflex.trees.c50.numerics import heaviest
from circumflex.trees.c50.references import by_reference
from circumflex.trees.c50.trials import Booster


def winnowed(booster: Booster) -> Ints:
    """The columns that the trial tree was grown on, less those that do harm on the other half of the rows."""
    building = np.zeros(len(booster.copies), np.int64)
    _take_alternate_rows(booster.row_of, booster.labels, np.zeros(booster.n_classes, np.bool_), building)
    checking = booster.copies - building

    first = booster.run(building, np.arange(len(booster.table.columns)), 1, winnowing=True)
    errors, changes = _errors(booster, first.forest, checking)
    kept = first.ensemble.grown_on
    if (harmful := changes < 0).any():
        second = booster.run(building, np.flatnonzero(~harmful), 1, winnowing=True)
        if _errors(booster, second.forest, checking)[0] <= errors:
            kept = kept & ~harmful
    return np.flatnonzero(kept)


def _errors(booster: Booster, tree: Tree, checking: Ints) -> tuple[int, Ints]:
    """The errors on the checking rows, and how they change when each column in turn is hidden."""
    values = booster.table.values
    changes, used = np.zeros(len(values), np.int64), np.empty((2, len(values)), np.bool_)
    pending, scores = np.empty(len(tree.nodes), PENDING), np.empty(booster.n_classes)
    return _count_errors(tree, values, booster.labels, checking, pending, scores, used, changes), changes


@bare_kernel
def _take_alternate_rows(row_of: Positions, labels: Ints, is_next_skipped: Bools, building: Ints) -> None:
    wanted = len(row_of) // 2
    for original in range(len(row_of)):
        row = row_of[original]
        if wanted and not is_next_skipped[labels[row]]:
            building[row] += 1
            wanted -= 1
        is_next_skipped[labels[row]] ^= True


@bare_kernel
def _count_errors(
    tree: Tree,
    values: Singles,
    labels: Ints,
    checking: Ints,
    pending: Records,
    scores: Floats,
    used: Bools,
    changes: Ints,
) -> int:
    errors, trial_tree = 0, by_reference(tree)
    for row in range(len(labels)):
        if checking[row] == 0:
            continue
        for column in range(len(values)):
            used[0, column] = False
        score_row(trial_tree, 0, values, row, LEAST_TRAINING_FRACTION, pending, scores, used[0])
        wrong = int(heaviest(scores, 0) != labels[row])
        errors += wrong * checking[row]
        for column in range(len(values)):
            if used[0, column]:
                value, values[column, row] = values[column, row], np.nan
                score_row(trial_tree, 0, values, row, LEAST_TRAINING_FRACTION, pending, scores, used[1])
                values[column, row] = value
                changes[column] += (int(heaviest(scores, 0) != labels[row]) - wrong) * checking[row]
    return errors
