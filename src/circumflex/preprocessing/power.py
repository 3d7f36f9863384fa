"""The power transformations of Box and Cox (1964) and of Yeo and Johnson (2000), with caret's choice of power."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.stored import stored

_FEWEST_DISTINCT = 3
_BOX_COX_GRID = -2 + np.arange(41) * 0.1  # rounded as R's seq() rounds, which decides the ends of the bands below
_BAND = 0.2  # a Box-Cox power this near 0 counts as 0, and this near 1 as no change
_YEO_JOHNSON_BOUND = 3.0
_NEAR = 0.001


@stored("BoxCox")
@dataclass(frozen=True, eq=False)
class BoxCox:
    powers: Floats  # NaN for a column that was skipped

    @classmethod
    def learn(cls, values: Floats) -> "BoxCox":
        return cls(np.array([_box_cox_power(column[column == column]) for column in values.T]))

    def apply(self, values: Floats) -> Floats:
        """A value outside the transformation's domain becomes a gap."""
        values = values.copy()
        for position in np.flatnonzero(np.abs(self.powers - 1) >= _BAND):
            power, column = self.powers[position], values[:, position]
            with np.errstate(all="ignore"):
                changed = np.log(column) if abs(power) < _BAND else (column**power - 1) / power
            values[:, position] = np.where(np.isfinite(changed) & (column >= 0), changed, np.nan)
        return values


@stored("YeoJohnson")
@dataclass(frozen=True, eq=False)
class YeoJohnson:
    powers: Floats  # NaN for a column that was skipped

    @classmethod
    def learn(cls, values: Floats) -> "YeoJohnson":
        return cls(np.array([_yeo_johnson_power(column[column == column]) for column in values.T]))

    def apply(self, values: Floats) -> Floats:
        values = values.copy()
        for position in np.flatnonzero(~np.isnan(self.powers)):
            changed = _yeo_johnson(values[:, position], self.powers[position])
            values[:, position] = np.where(np.isfinite(changed), changed + 0.0, np.nan)  # never -0.0
        return values


def _box_cox_power(column: Floats) -> float:
    """In units of the geometric mean, the most likely power is the one that leaves the least variance."""
    if len(np.unique(column)) < _FEWEST_DISTINCT or column.min() <= 0:
        return np.nan
    logs = np.log(column)
    logs -= logs.mean()
    with np.errstate(over="ignore", invalid="ignore"):
        variances = [np.var(np.expm1(power * logs) / power if power else logs) for power in _BOX_COX_GRID]
    return float(_BOX_COX_GRID[np.nanargmin(variances)])


def _yeo_johnson_power(column: Floats) -> float:
    from scipy.optimize import minimize_scalar

    if len(np.unique(column)) < _FEWEST_DISTINCT:
        return np.nan
    jacobian = np.sum(np.sign(column) * np.log1p(np.abs(column)))

    def misfit(power: float) -> float:
        variance = np.var(_yeo_johnson(column, power))
        # A power that rounds every value to one number would otherwise look infinitely likely.
        return len(column) / 2 * np.log(variance) - (power - 1) * jacobian if variance > 0 else np.inf

    bound = _YEO_JOHNSON_BOUND
    with np.errstate(all="ignore"):
        best = minimize_scalar(misfit, bounds=(-bound, bound), method="bounded", options={"xatol": 1e-4})
    return best.x if bound - abs(best.x) > _NEAR and np.isfinite(best.fun) else np.nan


def _yeo_johnson(column: Floats, power: float) -> Floats:
    changed, negative = np.empty(len(column)), column < 0
    for rows, sign, exponent in ((~negative, 1, power), (negative, -1, 2 - power)):
        base = sign * column[rows] + 1
        with np.errstate(over="ignore"):
            changed[rows] = sign * (np.log(base) if abs(exponent) < _NEAR else (base**exponent - 1) / exponent)
    return changed
