"""Fits C5.0: prepare the rows, winnow, boost, and keep what prediction needs."""

from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.tables.encoded import Dataset
from circumflex.trees.c50.classifying import LEAST_TRAINING_FRACTION
from circumflex.trees.c50.forest import C50Trees
from circumflex.trees.c50.rule_book import C50Rules
from circumflex.trees.c50.trials import Booster, Run
from circumflex.trees.c50.winnowing import winnowed

MOST_TRIALS = 100  # as in R


class Fitted(NamedTuple):
    committee: C50Trees | C50Rules
    usage: Floats  # for each column, the percentage of training rows whose prediction uses it


def fit_c50(data: Dataset, trials: int, rules: bool, winnow: bool, with_usage: bool = True) -> Fitted:
    booster = Booster(data)
    offered = winnowed(booster) if winnow else np.arange(len(data.x.columns))
    run = booster.run(booster.copies, offered, trials, rules)
    committee = _kept(data, run)
    return Fitted(committee.as_printed(), _usage(committee, booster, run) if with_usage else np.empty(0))


def _kept(data: Dataset, run: Run) -> C50Trees | C50Rules:
    """Two trials cannot outvote each other, so only the first of them is kept."""
    built = run.ensemble.plan["built"]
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
    if run.ensemble.plan["stopped"]:
        # After an early stop, R counts a stand-in for each row that boosting dropped.
        for stand_in, dropped in enumerate(np.flatnonzero(run.rows["weight"][counted] == 0)):
            counted[dropped] = counted[stand_in]
    percentages = (100 * used[counted].sum(axis=0) / len(counted)).astype(np.float32)
    return np.array([round(percentage, 2) for percentage in percentages.tolist()])
