"""The elastic net on words. There is no number of R's to match, so it solves for the wanted penalties alone.

scikit-learn's only solver for its logistic form, saga, takes thousands of passes where classes nearly separate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.solvers.elastic_net.path import Path

_TOLERANCE = 1e-10  # on a coordinate's gain, as a share of the outcome's variance
_ROUGH_TOLERANCE = 1e-5  # for the fits that only lead the way to a smaller penalty
_STRIDE = 4.0  # between the penalties of those fits
_MOST_LEADING_FITS = 8
_MOST_ROUNDS = 20_000
_SWEEPS = 20  # between reweightings
_LEAST_WEIGHT = 1e-5


class Columns(NamedTuple):
    """A matrix in compressed sparse column form."""

    values: Floats
    rows: Ints
    starts: Ints


@dataclass(frozen=True, eq=False)
class SparseProblem:
    x: Any  # scipy's matrix, [row, column]
    targets: Floats  # [outcome, row]: standardised numbers, or 1 for a row's own class
    weights: Floats  # they sum to 1
    logistic: bool

    def steepest_slope(self) -> float:
        """The smallest lasso penalty that keeps every coefficient at 0."""
        return float(np.abs((self._deviations() * self.weights) @ self.x).max(initial=0))

    def path(self, alpha: float, falling: Sequence[float]) -> Path:
        """Solves for each of these penalties, starting from the solution before."""
        packed = self.x.tocsc()
        columns = Columns(packed.data, packed.indices.astype(np.int64), packed.indptr.astype(np.int64))
        variance = float(np.mean(np.square(self._deviations()) @ self.weights)) or 1.0
        solution, scores = np.zeros((len(self.targets), 1 + self.x.shape[1])), np.zeros_like(self.targets)

        def solve(penalty: float, tolerance: float) -> bool:
            lasso, ridge, least_gain = penalty * alpha, penalty * (1 - alpha), tolerance * variance
            return _solve(
                columns, self.targets, self.weights, self.logistic, lasso, ridge, least_gain, solution, scores
            )

        start, solutions = self.steepest_slope() / max(alpha, 0.1), []
        leading = [start / _STRIDE**step for step in range(1, _MOST_LEADING_FITS + 1)]
        for penalty in falling:
            while leading and leading[0] > penalty:
                solve(leading.pop(0), _ROUGH_TOLERANCE)
            if not solve(penalty, _TOLERANCE):
                raise FitError("the elastic net did not converge; a larger lambda would help it")
            solutions.append(np.roll(solution, -1, axis=1))  # a path has the intercept last
        return Path(np.array(falling), np.array(solutions))

    def _deviations(self) -> Floats:
        return self.targets - (self.targets @ self.weights)[:, None]


@kernel
def _solve(
    x: Columns,
    targets: Floats,
    shares: Floats,
    logistic: bool,
    lasso: float,
    ridge: float,
    tolerance: float,
    solution: Floats,
    scores: Floats,
) -> bool:
    """Takes Newton steps, one outcome at a time, until none gains. `shares` are the rows' case weights."""
    outcomes, n = targets.shape
    weights, residuals, rivals = np.empty(n), np.empty(n), np.empty(n)
    for _ in range(_MOST_ROUNDS):
        gain = 0.0
        for k in range(outcomes):
            for i in range(n):
                rivals[i] = _rival_score(scores, k, i)
                fitted = 1 / (1 + math.exp(rivals[i] - scores[k, i])) if logistic else scores[k, i]
                weights[i] = (max(fitted * (1 - fitted), _LEAST_WEIGHT) if logistic else 1.0) * shares[i]
                residuals[i] = (targets[k, i] - fitted) * shares[i]
            moved = solution[k].copy()
            proposed_gain = _descend(x, weights, residuals, lasso, ridge, tolerance, moved)
            if _step(x, targets[k], shares, logistic, rivals, lasso, ridge, moved, solution[k], scores[k]):
                gain = max(gain, proposed_gain)
        if gain < tolerance:
            return True
    return False


@inner_kernel
def _rival_score(scores: Floats, k: int, i: int) -> float:
    """The other classes' scores as one, against which class k is a two-class problem."""
    if len(scores) == 1:
        return 0.0
    top, total = -math.inf, 0.0
    for other in range(len(scores)):
        if other != k:
            top = max(top, scores[other, i])
    for other in range(len(scores)):
        if other != k:
            total += math.exp(scores[other, i] - top)
    return top + math.log(total)


@inner_kernel
def _descend(
    x: Columns, weights: Floats, residuals: Floats, lasso: float, ridge: float, tolerance: float, solution: Floats
) -> float:
    """Penalised least squares on weighted residuals. Returns the largest gain that one coordinate made.

    The intercept moves with each coefficient, which centres the column and leaves it sparse.
    """
    total = shift = 0.0  # a row's true residual is its stored one, plus its weight times the shift
    for i in range(len(weights)):
        total += weights[i]
        shift -= residuals[i]
    shift /= total
    solution[0] -= shift
    largest = total * shift * shift
    for sweep in range(_SWEEPS):
        gain = 0.0
        for j in range(len(solution) - 1):
            old = solution[1 + j]
            if sweep and old == 0:
                continue
            slope = mass = curvature = 0.0
            for cell in range(x.starts[j], x.starts[j + 1]):
                weighted = weights[x.rows[cell]] * x.values[cell]
                slope += residuals[x.rows[cell]] * x.values[cell]
                mass += weighted
                curvature += weighted * x.values[cell]
            curvature -= mass * mass / total
            pull = slope + shift * mass + curvature * old
            new = math.copysign(max(abs(pull) - lasso, 0.0), pull) / (curvature + ridge) if curvature > 1e-14 else 0.0
            if new != old:
                for cell in range(x.starts[j], x.starts[j + 1]):
                    residuals[x.rows[cell]] -= (new - old) * weights[x.rows[cell]] * x.values[cell]
                shift += (new - old) * mass / total
                solution[0] -= (new - old) * mass / total
                solution[1 + j] = new
                gain = max(gain, curvature * (new - old) * (new - old))
        largest = max(largest, gain)
        if gain < max(tolerance, largest / 100):
            break
    return largest


@inner_kernel
def _step(
    x: Columns,
    targets: Floats,
    shares: Floats,
    logistic: bool,
    rivals: Floats,
    lasso: float,
    ridge: float,
    moved: Floats,
    solution: Floats,
    scores: Floats,
) -> bool:
    """Goes to `moved`, or for classes as far towards it as lowers the objective. Says whether it went."""
    moved_scores = np.empty(len(scores))
    before = _objective(targets, shares, rivals, lasso, ridge, solution, scores) if logistic else 0.0
    for _ in range(30):
        for i in range(len(scores)):
            moved_scores[i] = moved[0]
        for j in range(len(moved) - 1):
            for cell in range(x.starts[j], x.starts[j + 1] if moved[1 + j] else 0):
                moved_scores[x.rows[cell]] += moved[1 + j] * x.values[cell]
        if not logistic or _objective(targets, shares, rivals, lasso, ridge, moved, moved_scores) <= before:
            for j in range(len(moved)):
                solution[j] = moved[j]
            for i in range(len(scores)):
                scores[i] = moved_scores[i]
            return True
        for j in range(len(moved)):
            moved[j] = (moved[j] + solution[j]) / 2
    return False


@inner_kernel
def _objective(
    targets: Floats, shares: Floats, rivals: Floats, lasso: float, ridge: float, solution: Floats, scores: Floats
) -> float:
    total = 0.0
    for i in range(len(targets)):
        log_odds = scores[i] - rivals[i]
        total += (max(log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds))) - targets[i] * log_odds) * shares[i]
    for j in range(1, len(solution)):
        total += lasso * abs(solution[j]) + ridge * solution[j] * solution[j] / 2
    return total
