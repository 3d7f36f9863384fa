"""Follows the path of solutions down a list of penalties, for numbers or for classes, and ends it where R does.

Each kernel fills `solutions`, which is [penalty, outcome, slopes then intercept], from its first entry, the model
without predictors. It returns how many entries hold.
"""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import borrowed, inner_kernel, kernel
from circumflex.solvers.elastic_net.sweeps import ACTIVE, Descent, admit, is_spent, measure_pulls, solve

_SHORTEST = 5  # the path is never ended sooner
_ALL_EXPLAINED = 0.999
_LEAST_GAIN = 1e-5
_CERTAIN = 1e-9  # a probability this near 0 or 1 counts as that
_LARGEST_SCORE = 250.0


@kernel
def descend_numbers(state: Descent, alpha: float, penalties: Floats, solutions: Floats) -> int:
    state, has_settled = borrowed(state), False
    for step in range(1, len(penalties)):
        lasso, ridge = penalties[step] * alpha, penalties[step] * (1 - alpha)
        _copy(solutions[step - 1, 0], solutions[step, 0])
        before, settles_first = state.explained[0], has_settled
        admit(state, alpha * (2 * penalties[step] - penalties[step - 1]))
        while True:
            has_settled |= solve(state, lasso, ridge, solutions[step, 0], settles_first)
            if is_spent(state):
                return step
            measure_pulls(state, True)
            if not admit(state, lasso):
                break
            settles_first = False
        explained = state.explained[0]
        if step + 1 >= _SHORTEST and (explained > _ALL_EXPLAINED or explained - before < _LEAST_GAIN * explained):
            return step + 1
    return len(penalties)


@kernel
def descend_classes(
    state: Descent,
    targets: Floats,
    weights: Floats,
    null_loss: float,
    alpha: float,
    penalties: Floats,
    solutions: Floats,
) -> int:
    """`targets` is [outcome, row]. Two classes have one outcome, whose rival keeps the odds 1."""
    state, explained = borrowed(state), 0.0
    odds, totals = np.empty(targets.shape), np.empty(len(weights))
    scratch, start = np.empty(len(weights)), np.empty(solutions.shape[2])
    for k in range(len(targets)):
        _update_odds(state, solutions[0, k], odds[k])
    _add_up(odds, totals)
    for step in range(1, len(penalties)):
        lasso, ridge, solution = penalties[step] * alpha, penalties[step] * (1 - alpha), solutions[step]
        for k in range(len(targets)):
            _copy(solutions[step - 1, k], solution[k])
        admit(state, alpha * (2 * penalties[step] - penalties[step - 1]))
        while True:
            largest = 0.0
            for k in range(len(targets)):
                if _reweigh(state, targets[k], weights, odds[k], totals) <= _CERTAIN:
                    continue
                _measure_curvatures(state, scratch)
                _copy(solution[k], start)
                solve(state, lasso, ridge, solution[k], False)
                _update_odds(state, solution[k], odds[k])
                _add_up(odds, totals)
                if len(targets) == 1:  # R then judges the intercept's change by the new weights
                    _reweigh(state, targets[k], weights, odds[k], totals)
                for j in range(len(start)):
                    largest = max(largest, state.curvatures[j] * (solution[k, j] - start[j]) ** 2)
            if is_spent(state):
                return step
            if len(targets) > 1:
                _recentre(state, alpha, solution, odds, scratch)
                _add_up(odds, totals)
            if largest < state.tolerance:
                for k in range(len(targets)):
                    _reweigh(state, targets[k], weights, odds[k], totals)
                    measure_pulls(state, k == 0)
                if not admit(state, lasso):
                    break
        before, explained = explained, 1 - _loss(targets, weights, odds, totals) / null_loss
        if step + 1 >= _SHORTEST and (explained > _ALL_EXPLAINED or explained - before < _LEAST_GAIN):
            return step + 1
    return len(penalties)


@inner_kernel
def _copy(source: Floats, target: Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@inner_kernel
def _update_odds(state: Descent, solution: Floats, odds: Floats) -> None:
    intercept = solution[-1]
    for i in range(len(odds)):
        odds[i] = intercept
    for j in state.active[: state.counts[ACTIVE]]:
        slope, column = solution[j], state.x[j]
        for i in range(len(odds) if slope else 0):
            odds[i] += slope * column[i]
    for i in range(len(odds)):
        odds[i] = math.exp(min(max(odds[i], -_LARGEST_SCORE), _LARGEST_SCORE))


@inner_kernel
def _add_up(odds: Floats, totals: Floats) -> None:
    rival = 1.0 if len(odds) == 1 else 0.0
    for i in range(len(totals)):
        totals[i] = rival
    for k in range(len(odds)):
        for i in range(len(totals)):
            totals[i] += odds[k, i]


@inner_kernel
def _reweigh(state: Descent, targets: Floats, weights: Floats, odds: Floats, totals: Floats) -> float:
    """Poses one class's Newton step as least squares. Returns the total of its row weights."""
    row_weights, residuals = state.row_weights, state.residuals
    for i in range(len(weights)):
        chance = odds[i] / totals[i]
        chance = 0.0 if chance < _CERTAIN else 1.0 if chance > 1 - _CERTAIN else chance
        row_weights[i] = weights[i] * chance * (1 - chance)
        residuals[i] = weights[i] * (targets[i] - chance)
    total: float = np.dot(state.ones, row_weights)
    state.curvatures[-1] = total
    return total


@inner_kernel
def _measure_curvatures(state: Descent, weighted: Floats) -> None:
    row_weights = state.row_weights
    for j in range(len(state.x)):
        if state.eligible[j]:
            column = state.x[j]
            for i in range(len(column)):
                weighted[i] = row_weights[i] * column[i]
            state.curvatures[j] = np.dot(weighted, column)


@inner_kernel
def _recentre(state: Descent, alpha: float, solution: Floats, odds: Floats, factors: Floats) -> None:
    """A shift of all the classes' coefficients changes no probability, so each column takes the cheapest."""
    classes, places = solution.shape
    shifts, ranked = np.zeros(places), np.empty(classes)
    for j in state.active[: state.counts[ACTIVE]]:
        shifts[j] = -_cheapest_centre(solution[:, j], alpha, ranked)
    for k in range(classes):
        shifts[-1] -= solution[k, -1] / classes
    _update_odds(state, shifts, factors)
    for k in range(classes):
        for j in range(places):
            solution[k, j] += shifts[j]
        for i in range(len(factors)):
            odds[k, i] *= factors[i]


@inner_kernel
def _cheapest_centre(slopes: Floats, alpha: float, ranked: Floats) -> float:
    """The point from which the slopes have the least penalty. It lies between their mean and their median."""
    count, mean = len(slopes), 0.0
    for k in range(count):
        mean += slopes[k] / count
        place = k
        while place and ranked[place - 1] > slopes[k]:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = slopes[k]
    if alpha == 1:
        return float((ranked[(count - 1) // 2] + ranked[count // 2]) / 2)
    centre = -math.inf
    for below in range(count + 1):
        level = mean + alpha / (1 - alpha) * (count - 2 * below) / count  # the minimum, were so many slopes below it
        centre = max(centre, min(level, ranked[below]) if below < count else level)
    return centre


@inner_kernel
def _loss(targets: Floats, weights: Floats, odds: Floats, totals: Floats) -> float:
    loss = 0.0
    for i in range(len(weights)):
        own = 1.0
        for k in range(len(targets)):
            own = odds[k, i] if targets[k, i] else own
        loss -= weights[i] * math.log(min(max(own / totals[i], _CERTAIN), 1 - _CERTAIN))
    return loss
