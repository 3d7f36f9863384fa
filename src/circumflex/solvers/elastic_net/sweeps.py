"""Penalised least squares, one coefficient at a time.

R stops well short of the optimum, so its numbers depend on the order of these steps and on when they end.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import inner_kernel

ACTIVE, SWEEPS = range(2)  # the places in `Descent.counts`


class Descent(NamedTuple):
    """The state of one path. A solution, which is not part of it, holds the slopes and then the intercept."""

    x: Floats  # [column, row], centred
    products: Floats  # [column, column], weighted. If it has rows, the sweeps update `pulls` and leave `residuals`
    row_weights: Floats
    residuals: Floats  # times the row weights
    ones: Floats
    pulls: Floats  # each column's product with the residuals
    curvatures: Floats  # each column's weighted sum of squares, and last the intercept's, or 0 to hold it still
    eligible: Bools  # the columns that the strong rule (Tibshirani and others, 2012) has let in
    is_active: Bools  # those that have ever moved
    active: Ints  # the same, in the order in which they first did
    counts: Ints
    explained: Floats  # one number: the fall in the weighted sum of squares
    tolerance: float
    most_sweeps: int


@inner_kernel
def is_spent(state: Descent) -> bool:
    return bool(state.counts[SWEEPS] > state.most_sweeps)


@inner_kernel
def solve(state: Descent, lasso: float, ridge: float, solution: Floats, only_active: bool) -> bool:
    """Alternates between settling the active columns and one sweep of the eligible ones, until that sweep is quiet.

    `only_active` says which comes first. Returns whether it had to settle.
    """
    has_settled = only_active
    while not is_spent(state):
        is_quiet = _sweep(state, lasso, ridge, solution, only_active) < state.tolerance
        if is_quiet and not only_active:
            break
        only_active = not is_quiet
        has_settled = True
    return has_settled


@inner_kernel
def _sweep(state: Descent, lasso: float, ridge: float, solution: Floats, only_active: bool) -> float:
    """Returns the largest change: its square, times the curvature."""
    residuals, row_weights, pulls = state.residuals, state.row_weights, state.pulls
    width, by_products, largest = len(state.x), len(state.products) > 0, 0.0
    state.counts[SWEEPS] += 1
    for place in range(state.counts[ACTIVE] if only_active else width):
        j = state.active[place] if only_active else place
        if not state.eligible[j]:
            continue
        pull, curvature = pulls[j] if by_products else np.dot(state.x[j], residuals), state.curvatures[j]
        aim = pull + curvature * solution[j]
        slope = math.copysign(abs(aim) - lasso, aim) / (curvature + ridge) if abs(aim) > lasso else 0.0
        if slope == solution[j]:
            continue
        change, solution[j] = slope - solution[j], slope
        largest = max(largest, curvature * change * change)
        state.explained[0] += change * (2 * pull - change * curvature)
        if not state.is_active[j]:
            state.is_active[j], state.active[state.counts[ACTIVE]] = True, j
            state.counts[ACTIVE] += 1
        if by_products:
            products = state.products[j]
            for other in range(width):
                pulls[other] -= change * products[other]
        else:
            column = state.x[j]
            for i in range(len(residuals)):
                residuals[i] -= change * row_weights[i] * column[i]
    if state.curvatures[width] > 0:
        change = np.dot(state.ones, residuals) / state.curvatures[width]
        solution[width] += change
        largest = max(largest, state.curvatures[width] * change * change)
        for i in range(len(residuals)):
            residuals[i] -= change * row_weights[i]
    return largest


@inner_kernel
def measure_pulls(state: Descent, afresh: bool) -> None:
    """The size of the pull on each column that is not yet eligible: the largest over classes, taken in turn."""
    for j in range(len(state.x)):
        if not state.eligible[j]:
            state.pulls[j] = max(abs(np.dot(state.x[j], state.residuals)), 0.0 if afresh else state.pulls[j])


@inner_kernel
def admit(state: Descent, bar: float) -> bool:
    """Makes the columns with a pull above the bar eligible. Returns whether there were any."""
    found = False
    for j in range(len(state.x)):
        if not state.eligible[j] and state.pulls[j] > bar:
            state.eligible[j] = found = True
    return found
