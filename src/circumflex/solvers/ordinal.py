"""Cumulative link models by maximum likelihood, through statsmodels' `OrderedModel`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_fprime

from circumflex.common.arrays import Floats, Ints
from circumflex.solvers.least_squares import least_squares
from circumflex.solvers.units import Units

_REACH = 100.0  # R takes the outermost classes to end here, which only the Cauchy's tails notice
_LEAST_CHANCE = 1e-20


class Link(NamedTuple):
    """A distribution, without the overhead of scipy's, which would outweigh a fit."""

    cdf: Callable[[Floats], Floats]
    pdf: Callable[[Floats], Floats]
    ppf: Callable[[Floats], Floats]


def _exp(z: Floats) -> Floats:
    return np.exp(np.minimum(z, _REACH))


LINKS = {
    "logistic": Link(special.expit, lambda z: special.expit(z) * special.expit(-z), special.logit),
    "probit": Link(special.ndtr, lambda z: np.exp(-z * z / 2) / math.sqrt(2 * math.pi), special.ndtri),
    "loglog": Link(lambda z: np.exp(-_exp(-z)), lambda z: np.exp(-z - _exp(-z)), lambda p: -np.log(-np.log(p))),
    "cloglog": Link(lambda z: -np.expm1(-_exp(z)), lambda z: np.exp(z - _exp(z)), lambda p: np.log(-np.log1p(-p))),
    "cauchit": Link(
        lambda z: 0.5 + np.arctan(z) / math.pi,
        lambda z: 1 / (math.pi * (1 + z * z)),
        lambda p: np.tan(math.pi * (p - 0.5)),
    ),
}


class Solution(NamedTuple):
    slopes: Floats  # NaN for an aliased column
    cuts: Floats
    errors: Floats  # of the slopes


class _Likelihood(OrderedModel):  # type: ignore[misc]
    """It adds case weights, and an exact gradient where statsmodels takes differences."""

    weights: Floats

    def loglikeobs(self, params: Floats) -> Floats:
        return self.weights * np.log(self._chances(*self._ends(params)))

    def score(self, params: Floats) -> Floats:
        low, high = self._ends(params)
        factors = self.weights / self._chances(low, high)
        at_low, at_high = (factors * self.distr.pdf(end) * (np.abs(end) < _REACH) for end in (low, high))
        classes, slopes = self.k_levels, self.exog.shape[1]
        by_cut = np.bincount(self.endog, at_high, classes)[:-1] - np.bincount(self.endog, at_low, classes)[1:]
        # The parameters are the first cut, and then the logarithms of the steps between cuts.
        by_step = np.cumsum(by_cut[::-1])[::-1] * np.append(1, np.exp(params[slopes + 1 :]))
        return np.concatenate([(at_low - at_high) @ self.exog, by_step])

    def _ends(self, params: Floats) -> tuple[Floats, Floats]:
        cuts, scores = self.transform_threshold_params(params), self.exog @ params[: self.exog.shape[1]]
        return np.clip(cuts[self.endog] - scores, -_REACH, _REACH), np.clip(
            cuts[self.endog + 1] - scores, -_REACH, _REACH
        )

    def _chances(self, low: Floats, high: Floats) -> Floats:
        return np.asarray(self.distr.cdf(high) - self.distr.cdf(low) + _LEAST_CHANCE)


@np.errstate(over="ignore", invalid="ignore")  # the line search may try wild steps
def fit_ordinal(x: Floats, ranks: Ints, weights: Floats | None, link: str, with_errors: bool) -> Solution:
    """`ranks` count from 0, and none is absent."""
    kept = ~np.isnan(least_squares(x, ranks.astype(np.float64), intercept=True).coefficients[1:])
    slopes, errors = np.full((2, x.shape[1]), np.nan)
    weights = np.ones(len(x)) if weights is None else weights
    start = LINKS[link].ppf(np.cumsum(np.bincount(ranks, weights))[:-1] / weights.sum())
    if not kept.any():
        return Solution(slopes, start, errors)
    units = Units.of(x[:, kept], ddof=0)
    model = _Likelihood(ranks, units.standard(x[:, kept]), hasconst=False)
    model.distr, model.weights = LINKS[link], weights / weights.mean()
    guess = np.concatenate([np.zeros(kept.sum()), start[:1], np.log(np.diff(start))])
    found = model.fit(
        guess, "bfgs", maxiter=200, gtol=1e-7, disp=False, skip_hessian=True, warn_convergence=False
    ).params
    slopes[kept] = found[: kept.sum()] / units.spreads
    if with_errors:
        variances = np.diag(np.linalg.pinv(-approx_fprime(found, model.score, centered=True))) / weights.mean()
        errors[kept] = np.sqrt(variances[: kept.sum()]) / units.spreads
    return Solution(slopes, model.transform_threshold_params(found)[1:-1] + units.centres @ slopes[kept], errors)
