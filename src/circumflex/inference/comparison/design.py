"""How scores were resampled: all that a valid test must know of the rows, and of the people behind them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.resampling.rows import Splits
from circumflex.tables.encoded import Outcome

_LEAST_REPEATS = 10  # degrees of freedom


class Visits(NamedTuple):
    """A visit is one respondent in one resample that holds them out. Without groups, each row is a respondent."""

    of_prediction: Ints
    respondent: Ints
    resample: Ints
    rows: Ints


@dataclass(frozen=True, eq=False)
class Design:
    outcome: Outcome
    groups: Ints | None
    held_out: Sequence[Ints]  # each resample's rows, sorted. Predictions come in this order.
    ratio: float  # mean held-out rows over mean distinct training rows, before any class sampling
    is_testable: bool = True  # whether our tests and intervals are known to hold for its scheme

    @classmethod
    def of(cls, outcome: Outcome, groups: Ints | None, splits: Splits, is_testable: bool = True) -> "Design":
        held_out = [np.sort(splits.held_out(i)).astype(np.int64) for i in range(len(splits))]
        trained = sum(np.count_nonzero(np.bincount(splits.training(i))) for i in range(len(splits)))
        return cls(outcome, groups, held_out, float(sum(map(len, held_out)) / trained), is_testable)

    @cached_property
    def digests(self) -> list[bytes]:
        return [hashlib.sha256(rows.tobytes()).digest() for rows in self.held_out]

    @cached_property
    def fingerprint(self) -> str:
        """Equal exactly when the outcome values and the sets of held-out rows are."""
        # Classes are numbered by first appearance, so that their labels do not matter. Adding 0 turns -0.0 into 0.0.
        values = pd.factorize(self.outcome.values)[0] if self.outcome.has_classes else self.outcome.values + 0.0
        return hashlib.sha256(b"".join([values.tobytes(), *sorted(self.digests)])).hexdigest()

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.held_out)

    @cached_property
    def resample_of_prediction(self) -> Ints:
        return np.repeat(np.arange(len(self.held_out)), [len(rows) for rows in self.held_out])

    @cached_property
    def respondents(self) -> Ints:
        """Of each row, numbered from 0."""
        return np.arange(len(self.outcome)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def visits(self) -> Visits:
        n = len(self.outcome)
        keys = self.resample_of_prediction * n + self.respondents[self.rows]
        keys, of_prediction, rows = np.unique(keys, return_inverse=True, return_counts=True)
        return Visits(of_prediction, keys % n, keys // n, rows)

    @cached_property
    def is_new(self) -> Bools:
        """False for a resample that repeats an earlier one, as happens with few respondents."""
        return ~np.asarray(pd.Index(self.digests, dtype=object).duplicated())

    @cached_property
    def scored_rows(self) -> Floats:
        """How many rows are ever held out: of each class, or in all."""
        scored = self.outcome.take(np.unique(self.rows))
        return np.bincount(scored.codes).astype(float) if scored.has_classes else np.array([float(len(scored))])

    @cached_property
    def people(self) -> float:
        """Kish's (1965) effective number of the respondents who are held out. Unequal numbers of answers lower it."""
        sizes = np.bincount(self.respondents[np.unique(self.rows)])
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    @cached_property
    def worth_of_a_row(self) -> float:
        """Beside an independent, normal one. Repeated answers and heavy tails lower it.

        It compares the variance of a no-skill model's mean loss, taken by respondent, with that for such rows.
        """
        y = self.outcome
        if y.has_classes:
            shares = np.bincount(y.codes) / len(y)
            of_one_row = float(shares @ (1 - shares))
            of_mean = sum(self._variance_of_mean(1.0 * (y.codes == code)) for code in range(len(shares)))
        else:
            squares = ((y.values - y.values.mean()) / (y.values.std() or 1)) ** 2
            of_one_row, of_mean = 2 * float(squares.mean()) ** 2, self._variance_of_mean(squares)
        return of_one_row / (of_mean * len(y)) if of_mean * len(y) > of_one_row else 1.0

    def _variance_of_mean(self, values: Floats) -> float:
        who = self.respondents
        totals, sizes = np.bincount(who, values - values.mean()), np.bincount(who).astype(np.float64)
        observed = float(totals @ totals) / len(values) ** 2 * len(totals) / max(len(totals) - 1, 1)
        return max(observed, implied_variance((totals / sizes) ** 2, sizes, variance_within(values, who)))


def variance_within(values: Floats, who: Ints) -> float:
    """Among the values of one respondent. Infinite if too few have several."""
    times = np.bincount(who)
    if (df := len(values) - np.count_nonzero(times)) < _LEAST_REPEATS:
        return inf
    return float(np.sum((values - np.bincount(who, values)[who] / times[who]) ** 2) / df)


def implied_variance(squared_means: Floats, sizes: Floats, within: float) -> float:
    """Of a mean over rows, if all respondents vary alike. Those with most answers decide it, but are too few to say."""
    if within == inf:
        return 0.0
    between = max(float(np.mean(squared_means - within / sizes)), 0)
    return float(np.sum(sizes * within + sizes**2 * between) / sizes.sum() ** 2)
