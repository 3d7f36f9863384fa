"""What fitted trees and fitted rule sets have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.tables.encoded import Column, Label
from circumflex.trees.c50.layout import Singles, Verdicts
from circumflex.trees.c50.predicting import count_votes
from circumflex.trees.c50.table import as_singles


@dataclass(frozen=True, eq=False)
class Committee:
    """The trials that boosting kept. Trial t owns the nodes or rules from `ends[t]` to `ends[t + 1]`."""

    columns: tuple[Column, ...]
    classes: tuple[Label, ...]
    ends: Ints

    @property
    def trials(self) -> int:
        return len(self.ends) - 1

    def predictions(self, values: Floats, trials: Sequence[int]) -> list[tuple[Floats, Floats]]:
        """Class positions and probabilities from the first so many trials, for each number in `trials`."""
        if values.shape[1] != len(self.columns):
            raise damaged("it does not match its columns")
        verdicts = self.verdicts(np.ascontiguousarray(as_singles(values).T), min(max(trials), self.trials))
        predictions = [(np.empty(len(values)), np.empty((len(values), len(self.classes)))) for _ in trials]
        for count, (labels, probabilities) in zip(trials, predictions, strict=True):
            count_votes(verdicts, min(count, self.trials), self._first_default(), labels, probabilities)
        return predictions

    def _blank_verdicts(self, n_rows: int, trials: int) -> Verdicts:
        return Verdicts(
            np.empty((trials, n_rows), np.uint32),
            np.empty((trials, n_rows)),
            np.empty((n_rows, len(self.classes))),
            np.zeros((n_rows, len(self.columns)), np.bool_),
        )

    @abstractmethod
    def verdicts(self, values: Singles, trials: int) -> Verdicts:
        """What the first trials make of each row. `values` is laid out by column."""

    @abstractmethod
    def _first_default(self) -> int:
        """The class that wins a tied vote."""

    def _check_header(self, n_items: int) -> None:
        require(isinstance(self.classes, tuple) and len(self.classes) > 0, "it has no classes")
        are_columns = isinstance(self.columns, tuple) and all(isinstance(column, Column) for column in self.columns)
        require(are_columns, "its columns are not described")
        require_arrays(np.int64, None, self.ends)
        ends = self.ends
        require(len(ends) > 1 and ends[0] == 0 and ends[-1] == n_items, "its trials do not add up")
        require((ends[1:] >= ends[:-1]).all(), "its trials are out of order")


def damaged(reason: str) -> InputError:
    return InputError(f"This C5.0 model is damaged: {reason}. Fit it and save it again.")


def require(holds: object, reason: str) -> None:
    if not holds:
        raise damaged(reason)


def require_arrays(dtype: type, length: int | None, *arrays: object, dimensions: int = 1) -> None:
    for array in arrays:
        if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != dimensions:
            raise damaged("an array has the wrong type or shape")
        require(length in (None, len(array)), "an array has the wrong type or shape")


def require_within(low: float, high: float | NDArray[np.number], array: NDArray[np.number]) -> None:
    """Each element must be at least `low` and below `high`."""
    require(((array >= low) & (array < high)).all(), "an array holds a value that is out of range")
