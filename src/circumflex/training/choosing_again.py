"""Chooses a candidate again for each resample, on the rows that it does not hold out.

The winner of a large grid owes part of its score to luck on the very rows that chose it. Choosing on other rows takes
most of that away, and needs no new fit, only every candidate's held-out predictions.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.methods.base.model import Prediction
from circumflex.metrics.influence import Predictions
from circumflex.metrics.metric import Metric
from circumflex.resampling.rows import Splits
from circumflex.tables.encoded import Dataset

_BYTES_IN_MEMORY = 16 * 1024**2
_POOLED_AT_LEAST = 2_000


class Ledger:
    """Every candidate's held-out predictions, written resample by resample. A large grid's go to a temporary file."""

    def __init__(self, file: IO[bytes], data: Dataset, splits: Splits, candidates: int, class_probs: bool) -> None:
        self.data, self.candidates = data, candidates
        self.held_out = [splits.held_out(resample) for resample in range(len(splits))]
        self._file, self._width = file, 1 + class_probs * len(data.y.levels)
        self._starts: list[int] = []

    @classmethod
    @contextmanager
    def opened(cls, data: Dataset, splits: Splits, candidates: int, class_probs: bool) -> Iterator["Ledger"]:
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
            yield cls(file, data, splits, candidates, class_probs)

    def write(self, predictions: Sequence[Prediction | None]) -> None:
        """The next resample's, by candidate. A fit that failed has none."""
        shape = len(self.held_out[len(self._starts)]), self._width
        self._starts.append(self._file.tell())
        for made in predictions:
            block = np.full(shape, np.nan) if made is None else made.values
            if made is not None and made.probabilities is not None and self._width > 1:
                block = np.column_stack([made.values, made.probabilities])
            self._file.write(np.asarray(block, np.float64).tobytes())

    def read(self, choices: Sequence[int]) -> Predictions:
        """All resamples' predictions, each by its own choice of candidate."""
        blocks = []
        for start, rows, candidate in zip(self._starts, self.held_out, choices, strict=True):
            size = 8 * self._width * len(rows)
            self._file.seek(start + candidate * size)
            blocks.append(self._file.read(size))
        table = np.frombuffer(b"".join(blocks)).reshape(-1, self._width)
        probabilities = table[:, 1:].copy() if self._width > 1 else None
        return Predictions(self.data.y.take(self.rows), table[:, 0].copy(), probabilities)

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.held_out)


@dataclass(frozen=True, eq=False)
class OtherRows:
    """Scores by resample and candidate, from the predictions for the respondents that a resample does not hold out."""

    ledger: Ledger

    def mean_scores(self, metric: Metric) -> Floats:
        """For a metric that is a mean over rows, each resample's own rows are simply taken off the total."""
        assert metric.of_row is not None
        columns = []
        for made in self._by_candidate():
            losses, is_made = metric.of_row(made), ~np.isnan(made.values)
            total, count = self._of_others(np.where(is_made, losses, 0.0)), self._of_others(1.0 * is_made)
            columns.append(np.maximum(total, 0) / np.where(count > 0, count, np.nan))
        return np.column_stack(columns) ** (0.5 if metric.is_root else 1)

    def scores(self, score_of: Callable[[Predictions], float]) -> Floats:
        """For any metric. Each resample pools those after it, up to about one prediction a row, to bound the time."""
        most = max(len(self.ledger.data), _POOLED_AT_LEAST)
        ends = np.cumsum([len(rows) for rows in self.ledger.held_out])
        scores = np.full((len(ends), self.ledger.candidates), np.nan)
        for candidate, made in enumerate(self._by_candidate()):
            for resample, end in enumerate(ends):
                is_other = np.ones(len(self.ledger.data), dtype=bool)
                is_other[self._own_units[resample]] = False
                pool = np.arange(end, end + min(most, ends[-1])) % ends[-1]
                if len(pool := pool[is_other[self._units[pool]] & ~np.isnan(made.values[pool])]):
                    scores[resample, candidate] = score_of(made.take(pool))
        return scores

    def _by_candidate(self) -> Iterator[Predictions]:
        return (self.ledger.read([one] * len(self.ledger.held_out)) for one in range(self.ledger.candidates))

    def _of_others(self, values: Floats) -> Floats:
        by_unit = np.bincount(self._units, values)
        units, resamples = self._joined_own_units
        return np.asarray(by_unit.sum() - np.bincount(resamples, by_unit[units], len(self._own_units)))

    @cached_property
    def _units(self) -> Ints:
        """The respondent of each prediction."""
        groups = self.ledger.data.groups
        return self.ledger.rows if groups is None else groups[self.ledger.rows]

    @cached_property
    def _own_units(self) -> list[Ints]:
        groups = self.ledger.data.groups
        return self.ledger.held_out if groups is None else [np.unique(groups[rows]) for rows in self.ledger.held_out]

    @cached_property
    def _joined_own_units(self) -> tuple[Ints, Ints]:
        sizes = [len(units) for units in self._own_units]
        return np.concatenate(self._own_units), np.repeat(np.arange(len(sizes)), sizes)
