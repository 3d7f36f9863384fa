"""Checked input as plain arrays: the one form in which data travels inside circumflex."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import InputError
from circumflex.common.stored import is_array, require_sound, stored

Label = str | int | float | bool
Kind = Literal["numeric", "logical", "factor", "ordered", "text"]


@stored("Column")
@dataclass(frozen=True)
class Column:
    """What one column of `Features` holds. Factor, ordered and text columns hold positions in `levels`."""

    name: str
    kind: Kind = "numeric"
    levels: tuple[Label, ...] = ()

    @property
    def is_factor(self) -> bool:
        return self.kind in ("factor", "ordered")


@stored("Features")
@dataclass(frozen=True, eq=False)
class Features:
    """Predictors as one C-ordered matrix of doubles, with NaN for a gap. After "tfidf" the matrix is sparse."""

    values: Floats
    columns: tuple[Column, ...]

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def has_text(self) -> bool:
        return any(column.kind == "text" for column in self.columns)

    def take(self, rows: Ints) -> "Features":
        if isinstance(self.values, np.ndarray) and rows.dtype != bool:
            return Features(self.values.take(rows, axis=0), self.columns)  # thrice as fast as indexing
        return Features(self.values[rows], self.columns)

    def select(self, columns: Sequence[int]) -> "Features":
        return Features(self.values.take(columns, axis=1), tuple(self.columns[position] for position in columns))

    def gaps(self) -> Bools:
        """Which cells are missing. A sparse matrix answers with one column, for its whole rows."""
        if isinstance(self.values, np.ndarray):
            return np.isnan(self.values)
        return np.isnan(self.values @ np.ones((len(self.columns), 1)))

    def check(self) -> None:
        values = self.values
        if values.dtype != np.float64 or values.shape[1:] != (len(self.columns),) or np.isinf(values).any():
            raise InputError("its training data has the wrong shape")
        for codes, column in zip(values.T, self.columns, strict=True):
            if column.kind != "numeric":
                _check_codes(codes, len(column.levels) or 2)

    def to_frame(self) -> pd.DataFrame:
        """The table that these numbers stand for."""
        decoded = [_decoded(self.values[:, position], column) for position, column in enumerate(self.columns)]
        return pd.DataFrame(dict(enumerate(decoded)), index=range(len(self))).set_axis(self.names, axis="columns")


@stored("Outcome")
@dataclass(frozen=True, eq=False)
class Outcome:
    """What is predicted: numbers, or positions in `levels` for classes. NaN is a gap."""

    values: Floats
    levels: tuple[Label, ...] = ()
    ordered: bool = False
    name: str = "y"
    weights: Floats | None = None  # case weights, which thus follow their rows everywhere

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_classes(self) -> bool:
        return bool(self.levels)

    @property
    def codes(self) -> Ints:
        """Each row's class as a position in `levels`. There must be no gaps."""
        return self.values.astype(np.int64)

    def take(self, rows: Ints) -> "Outcome":
        weights = None if self.weights is None else self.weights[rows]
        return Outcome(self.values[rows], self.levels, self.ordered, self.name, weights)

    def check(self) -> None:
        if self.values.dtype != np.float64 or self.values.ndim != 1:
            raise InputError("its outcome has the wrong shape")
        if self.levels:
            _check_codes(self.values, len(self.levels))
        if (weights := self.weights) is not None:
            require_sound(is_array(weights, len(self)) and np.isfinite(weights).all() and np.all(weights >= 0))

    def holding(self, values: Floats) -> "Outcome":
        """Other values of the same kind, such as predictions."""
        return replace(self, values=values, weights=None)

    def to_series(self) -> pd.Series:
        kind: Kind = "numeric" if not self.has_classes else "ordered" if self.ordered else "factor"
        return _decoded(self.values, Column(self.name, kind, self.levels)).rename(self.name)


@stored("Dataset")
@dataclass(frozen=True, eq=False)
class Dataset:
    """Predictors and their outcome, row for row. Change one with `replace`, so that nothing else is lost."""

    x: Features
    y: Outcome
    groups: Ints | None = None  # each row's respondent, if some answered more than once
    is_synthetic: bool = False  # a sampler may have made up some rows

    def __len__(self) -> int:
        return len(self.y)

    @property
    def weights(self) -> Floats | None:
        return self.y.weights

    def take(self, rows: Ints) -> "Dataset":
        groups = None if self.groups is None else self.groups[rows]
        return Dataset(self.x.take(rows), self.y.take(rows), groups, self.is_synthetic)


def _check_codes(codes: Floats, count: int) -> None:
    if not np.isin(codes[~np.isnan(codes)], range(count)).all():
        raise InputError("its training data holds levels that do not exist")


def _decoded(values: Floats, column: Column) -> pd.Series:
    if column.kind == "numeric":
        return pd.Series(values)
    if column.kind == "logical":
        return pd.Series(values).astype("boolean" if np.isnan(values).any() else bool)
    codes = np.nan_to_num(values, nan=-1).astype(np.int64)
    labels = pd.Series(pd.Categorical.from_codes(codes, list(column.levels), ordered=column.kind == "ordered"))
    return labels.astype(object) if column.kind == "text" else labels
