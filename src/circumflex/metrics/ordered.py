"""Scores for classes in order, in which a near miss is better than a far one."""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.metrics.influence import Predictions


def weighted_kappa(table: Floats) -> float:
    """Cohen's (1968), from the confusion table. A miss weighs the square of the number of classes that it is off."""
    positions = np.arange(len(table))
    weights = np.square(positions[:, None] - positions)
    by_chance = float(table.sum(axis=1) @ weights @ table.sum(axis=0))
    return 1 - float((weights * table).sum() * table.sum()) / by_chance if by_chance else math.nan


def near_hits(made: Predictions) -> Floats:
    """1 for a prediction of the observed class or of a neighbour."""
    return (np.abs(made.values - made.observed.values) <= 1).astype(np.float64)


def ordered_scores(made: Predictions) -> dict[str, float]:
    return {"WeightedKappa": weighted_kappa(made.confusion()), "WithinOne": float(near_hits(made).mean())}
