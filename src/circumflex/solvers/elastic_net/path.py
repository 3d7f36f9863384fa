"""R's path of elastic nets on dense columns, and the models between its points."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError
from circumflex.solvers.elastic_net.descents import descend_classes, descend_numbers
from circumflex.solvers.elastic_net.sweeps import SWEEPS, Descent
from circumflex.solvers.units import Units

_WIDE = 500  # from this many columns on, R screens them for a numeric outcome too


class Rules(NamedTuple):
    """R's arguments that shape a path."""

    nlambda: int = 100
    lambda_min_ratio: float | None = None
    thresh: float = 1e-7
    maxit: int = 100_000


class Path(NamedTuple):
    penalties: Floats  # falling
    solutions: Floats  # [penalty, outcome, slopes then intercept]
    converged: bool = True  # if not, the path ends before the penalty at which the sweeps ran out

    def at(self, penalty: float) -> Floats:
        """Linear between the path's points, and level beyond its ends."""
        after = int(np.sum(self.penalties > penalty))
        if not 0 < after < len(self.penalties):
            return np.array(self.solutions[max(after - 1, 0)])
        share = (penalty - self.penalties[after]) / (self.penalties[after - 1] - self.penalties[after])
        return np.array(share * self.solutions[after - 1] + (1 - share) * self.solutions[after])


def smallest_ratio(rows: int, columns: int) -> float:
    """Of the last penalty to the first."""
    return 0.01 if rows < columns else 1e-4


def weighted_units(columns: Floats, weights: Floats) -> Units:
    """Means and standard deviations under positive weights that sum to 1."""
    plain = Units.of(columns, ddof=0)
    if not np.ptp(weights):
        return plain
    standard = plain.standard(columns)
    means = weights @ standard
    spreads = np.sqrt(weights @ np.square(standard - means))
    return Units(plain.original(means), plain.spreads * np.where(spreads > 0, spreads, 1))


@dataclass(frozen=True, eq=False)
class DenseProblem:
    """What the paths of every alpha share."""

    x: Floats  # [column, row], centred
    targets: Floats  # [outcome, row]: standardised numbers, or 1 for a row's own class
    weights: Floats  # they sum to 1
    logistic: bool
    ratio: float

    def path(self, alpha: float, rules: Rules, lowest: float = 0.0) -> Path:
        """It goes no further than the penalty `lowest` needs."""
        means = self.targets @ self.weights
        residuals = (self.targets - means[:, None]) * self.weights
        pulls = np.abs(self.x @ residuals.T).max(axis=1)
        steps = np.arange(rules.nlambda) / (rules.nlambda - 1)
        penalties = pulls.max(initial=0) / max(alpha, 0.001) * (rules.lambda_min_ratio or self.ratio) ** steps
        penalties = penalties[: np.sum(penalties > lowest) + 1]
        solutions = np.zeros((len(penalties), len(means), len(self.x) + 1))
        if self.logistic:
            shares = self._class_shares
            logs = np.log(shares)
            solutions[0, :, -1] = logs - logs.mean() if len(means) > 1 else logs[1] - logs[0]
            null_loss = float(-shares @ logs)
            state = self._start(residuals[0], pulls, rules.thresh * null_loss, rules.maxit)
            count = descend_classes(state, self.targets, self.weights, null_loss, alpha, penalties, solutions)
        else:
            state = self._start(residuals[0], pulls, rules.thresh, rules.maxit)
            count = descend_numbers(state, alpha, penalties, solutions)
        if not np.isfinite(solutions[:count]).all():
            raise FitError("the elastic net ran away; a larger lambda would help it")
        return Path(penalties[:count], solutions[:count], bool(state.counts[SWEEPS] <= rules.maxit))

    @cached_property
    def _class_shares(self) -> Floats:
        """Summed exactly, so that classes of one size tie."""
        members = self.targets if len(self.targets) > 1 else np.vstack([1 - self.targets, self.targets])
        return np.array([math.fsum(self.weights[own > 0].tolist()) for own in members])

    @cached_property
    def _products(self) -> Floats:
        if self.logistic or len(self.x) >= _WIDE:
            return np.empty((0, 0))
        rooted = self.x * np.sqrt(self.weights)
        return rooted @ rooted.T

    def _start(self, residuals: Floats, pulls: Floats, tolerance: float, most_sweeps: int) -> Descent:
        (width, rows), by_products = self.x.shape, len(self._products) > 0
        return Descent(
            self.x,
            self._products,
            row_weights=self.weights.copy(),
            residuals=residuals,
            ones=np.ones(rows),
            pulls=self.x @ residuals if by_products else pulls,
            curvatures=np.append(np.einsum("ji,ji,i->j", self.x, self.x, self.weights), 0.0),
            eligible=np.full(width, by_products),
            is_active=np.zeros(width, bool),
            active=np.zeros(width, np.int64),
            counts=np.array([0, len(self.targets)]),  # R spends a sweep for each outcome on the first model
            explained=np.zeros(1),
            tolerance=tolerance,
            most_sweeps=most_sweeps,
        )
