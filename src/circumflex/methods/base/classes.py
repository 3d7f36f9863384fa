"""From scores for the classes that a fit met, to a prediction over all the classes."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.model import Prediction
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
        return np.asarray(y.values[:, None] == self.met, np.float64)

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


def class_shares(scores: Floats) -> Floats:
    """The softmax of a score for each class. A single column is the second class's log odds."""
    if scores.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    with np.errstate(invalid="ignore"):
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
