"""rpart's `parms`: the classes' priors, the loss of each error, and the measure of impurity."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from circumflex.common import extended
from circumflex.common.arguments import one_of, unusable
from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.encoded import Outcome

_PRIOR = "a list of shares above 0 that sum to 1"
_LOSS = "a square list of lists, with 0 on the diagonal, no negative cost, and some cost in every row"


class Parms(NamedTuple):
    """Classes are in the order of the outcome's levels. A loss has a row for each true class."""

    prior: list[float] | None = None
    loss: list[list[float]] | None = None
    split: str = "gini"

    def check_outcome(self, y: Outcome) -> None:
        if self != DEFAULT_PARMS and not y.has_classes:
            raise InputError("parms is for classes, but the outcome holds numbers. Drop it, or make them a category.")
        for name, given in (("prior", self.prior), ("loss", self.loss)):
            if given is not None and len(given) != len(y.levels):
                raise InputError(
                    f"The {name} in parms is for {len(given)} classes, but the outcome has {len(y.levels)}. "
                    f"Give it for {listed(y.levels)}, in that order."
                )

    def priors(self, y: Outcome) -> tuple[Floats, Floats]:
        """Each class's prior, and that over its weight, which turns a node's weights into probabilities."""
        weights = np.ones(len(y)) if y.weights is None else y.weights
        totals = np.array([extended.total(weights[y.values == k]) for k in range(len(y.levels))])
        priors = totals / extended.total(totals) if self.prior is None else np.array(self.prior)
        return priors, priors / np.where(totals > 0, totals, 1)


DEFAULT_PARMS = Parms()


def checked_parms(given: object) -> Parms:
    if given is None:
        return DEFAULT_PARMS
    if not isinstance(given, Mapping):
        raise unusable("parms", given, 'a dict with "prior", "loss" or "split"')
    if strange := [name for name in given if name not in Parms._fields]:
        raise unknown("entry of parms:", strange[0], Parms._fields)
    parms = Parms(split=one_of("split", given.get("split", "gini"), ("gini", "information")))
    if given.get("prior") is not None:
        prior = _numbers("prior", given["prior"], 1, _PRIOR)
        if (prior <= 0).any() or abs(prior.sum() - 1) > 1e-9:
            raise unusable("prior", prior.tolist(), _PRIOR)
        parms = parms._replace(prior=prior.tolist())
    if given.get("loss") is not None:
        loss = _numbers("loss", given["loss"], 2, _LOSS)
        if loss.shape != loss.T.shape or loss.diagonal().any() or (loss < 0).any() or not loss.any(axis=1).all():
            raise unusable("loss", loss.tolist(), _LOSS)
        parms = parms._replace(loss=loss.tolist())
    return parms


def _numbers(name: str, given: object, dimensions: int, expected: str) -> Floats:
    """A Series or a table is refused, since its labels would be ignored."""
    try:
        numbers = np.array(given if isinstance(given, list | tuple | np.ndarray) else None, np.float64)
    except (TypeError, ValueError):
        raise unusable(name, given, expected) from None
    if numbers.ndim != dimensions or not np.isfinite(numbers).all():
        raise unusable(name, given, expected)
    return numbers
