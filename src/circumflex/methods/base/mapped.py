"""What the methods that follow caret's settings, but not its numbers, have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.common import limits
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, InputError
from circumflex.common.stored import stored
from circumflex.methods.base.method import Prediction
from circumflex.tables.encoded import Outcome


@stored("Classes")
@dataclass(frozen=True, eq=False)
class Classes:
    """The classes that a fit met, among all the outcome's levels. A numeric outcome has none."""

    met: Ints
    levels: int

    @classmethod
    def of(cls, y: Outcome) -> "Classes":
        met = np.unique(y.codes) if y.has_classes else np.empty(0, np.int64)
        if len(met) == 1:
            raise FitError(f"these rows hold only the class {y.levels[met[0]]!r}")
        return cls(met, len(y.levels))

    def __len__(self) -> int:
        return len(self.met)

    def indicators(self, y: Outcome) -> Floats:
        """[row, class met]: 1 for the row's own class."""
        return (y.values[:, None] == self.met).astype(np.float64)

    def prediction(self, shares: Floats, probabilities: bool, votes: Floats | None = None) -> Prediction:
        """From a column for each class met. The most votes win, or else the largest share; on a tie, the first."""
        values = self.met[(shares if votes is None else votes).argmax(axis=1)].astype(np.float64)
        values[np.isnan(shares).any(axis=1)] = np.nan
        if not probabilities:
            return Prediction(values)
        every_level = np.zeros((len(shares), self.levels))
        every_level[:, self.met] = shares
        return Prediction(values, every_level)

    def check(self) -> None:
        require_sound(is_array(self.met, None, dtype=np.int64) and np.all((self.met >= 0) & (self.met < self.levels)))


@stored("Units")
@dataclass(frozen=True, eq=False)
class Units:
    """A centre and a spread for each column."""

    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, columns: Floats, ddof: int) -> "Units":
        """Means and standard deviations. A constant column becomes 0, whatever its mean rounds to."""
        varies = (columns != columns[0]).any(axis=0)
        centres = np.where(varies, columns.mean(axis=0), columns[0])
        largest = np.where(varies, np.abs(columns - centres).max(axis=0), 1.0)  # in these units no square overflows
        squares = np.square((columns - centres) / largest).sum(axis=0)
        return cls(centres, np.where(varies, largest * np.sqrt(squares / max(len(columns) - ddof, 1)), 1.0))

    def standard(self, columns: Floats) -> Floats:
        return (columns - self.centres) / self.spreads

    def original(self, columns: Floats) -> Floats:
        return columns * self.spreads + self.centres

    def check(self) -> None:
        require_sound(is_array(self.centres, None) and is_array(self.spreads, len(self.centres)))


def class_shares(scores: Floats) -> Floats:
    """The softmax of a score for each class. A single column is the second class's log odds."""
    if scores.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    with np.errstate(invalid="ignore"):
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def refuse_family(options: Mapping[str, Any], option: str, y: Outcome, for_two: str) -> None:
    """The outcome decides the loss. An R script may name it too, but must then agree."""
    suited = {0: ("gaussian",), 2: (for_two, "multinomial")}.get(len(y.levels), ("multinomial",))
    if options.get(option, suited[0]) not in suited:
        raise InputError(
            f"{option}={options[option]!r} does not suit the outcome {y.name!r}, which calls for {suited[0]!r}. "
            f"Leave {option} out. If the outcome's numbers are classes, make it a category."
        )


def refuse_crossed_length(length: int) -> None:
    """For a default grid that crosses two parameters, before it is built."""
    if length**2 > limits.GRID_CANDIDATES:
        raise InputError(
            f"tune_length={length} makes {length**2:,} candidates, past the limit of {limits.GRID_CANDIDATES:,}. "
            "Lower it."
        )


def is_sparse(matrix: Any) -> bool:
    return not isinstance(matrix, np.ndarray)


def is_array(value: Any, *shape: int | None, dtype: type = np.float64) -> bool:
    """None in the shape allows any length."""
    if not isinstance(value, np.ndarray) or value.dtype != dtype or value.ndim != len(shape):
        return False
    return all(wanted in (None, length) for wanted, length in zip(shape, value.shape, strict=True))


def require_sound(is_sound: Any) -> None:
    if not is_sound:
        raise InputError("The model in this file is damaged. Train it and save it again.")
