"""Fits C5.0: prepare the rows, winnow, boost, and keep what prediction needs.

In winnowing, a tree on half of the rows shows which columns are worth keeping.
"""

from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.kernels import borrowed, kernel
from circumflex.tables.encoded import Dataset
from circumflex.trees.c50.forest import C50Trees
from circumflex.trees.c50.layout import PENDING, Positions, Records, Singles, Tree
from circumflex.trees.c50.numerics import heaviest
from circumflex.trees.c50.predicting import LEAST_TRAINING_FRACTION, score_row
from circumflex.trees.c50.rule_book import C50Rules
from circumflex.trees.c50.trials import Booster, Run

MOST_TRIALS = 100  # as in R
CONTROL_SEEDS = 4096  # R's `C5.0Control()` draws one of so many seeds, for a sampling of rows that is off by default


class Fitted(NamedTuple):
    committee: C50Trees | C50Rules
    usage: Floats  # for each column, the percentage of training rows whose prediction uses it


def fit_c50(
    data: Dataset, trials: int, rules: bool, winnow: bool, min_cases: int = 2, cf: float = 0.25, with_usage: bool = True
) -> Fitted:
    if data.weights is not None:
        data = data.take(np.flatnonzero(data.weights))  # R would give these rows the mean weight
        if not len(data):
            raise FitError("No row has any weight, so there is nothing to grow a tree from.")
    booster = Booster(data, min_cases, cf)
    offered = _winnowed(booster) if winnow else np.arange(len(data.x.columns))
    run = booster.run(booster.copies, offered, trials, rules)
    committee = _kept(data, run)
    return Fitted(committee.as_printed(), _usage(committee, booster, run) if with_usage else np.empty(0))


def _kept(data: Dataset, run: Run) -> C50Trees | C50Rules:
    """Two trials cannot outvote each other, so only the first of them is kept."""
    built = run.ensemble.plan[0]["built"]
    kept = 1 if built == 2 else built
    ends = run.ensemble.ends[: kept + 1]
    if run.rules is None:
        return C50Trees.of(data.x.columns, data.y.levels, ends, run.forest)
    return C50Rules.of(data.x.columns, data.y.levels, ends, run.ensemble.defaults[:kept], run.rules)


def _usage(committee: C50Trees | C50Rules, booster: Booster, run: Run) -> Floats:
    values = np.ascontiguousarray(booster.table.values[:, : len(run.rows)])
    if isinstance(committee, C50Trees):
        used = committee.verdicts(values, committee.trials, LEAST_TRAINING_FRACTION).used
    else:
        used = committee.verdicts(values, committee.trials).used
    counted = booster.row_of.copy()
    if run.ensemble.plan[0]["stopped"]:
        # After an early stop, R counts a stand-in for each row that boosting dropped.
        for stand_in, dropped in enumerate(np.flatnonzero(run.rows["weight"][counted] == 0)):
            counted[dropped] = counted[stand_in]
    percentages = (100 * used[counted].sum(axis=0) / len(counted)).astype(np.float32)
    return np.array([round(percentage, 2) for percentage in percentages.tolist()])


def _winnowed(booster: Booster) -> Ints:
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


@kernel
def _take_alternate_rows(row_of: Positions, labels: Ints, is_next_skipped: Bools, building: Ints) -> None:
    wanted = len(row_of) // 2
    for original in range(len(row_of)):
        row = row_of[original]
        if wanted and not is_next_skipped[labels[row]]:
            building[row] += 1
            wanted -= 1
        is_next_skipped[labels[row]] ^= True


@kernel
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
    tree, values, pending, scores, used = borrowed((tree, values, pending, scores, used))
    errors = 0
    for row in range(len(labels)):
        if checking[row] == 0:
            continue
        for column in range(len(values)):
            used[0, column] = False
        score_row(tree, 0, values, row, LEAST_TRAINING_FRACTION, pending, scores, used[0])
        wrong = int(heaviest(scores, 0) != labels[row])
        errors += wrong * checking[row]
        for column in range(len(values)):
            if used[0, column]:
                value, values[column, row] = values[column, row], np.nan
                score_row(tree, 0, values, row, LEAST_TRAINING_FRACTION, pending, scores, used[1])
                values[column, row] = value
                changes[column] += (int(heaviest(scores, 0) != labels[row]) - wrong) * checking[row]
    return errors
