"""What `resamples` takes from a fit, from nested resampling, or from a record of either."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.resampling.rows import Splits
from circumflex.resampling.schemes import Scheme
from circumflex.tables.encoded import Outcome


@stored("HeldOut")
@dataclass(frozen=True, eq=False)
class HeldOut:
    """What each resample's held-out rows showed of a candidate that was chosen without them."""

    scores: Floats  # by resample and metric
    class_counts: Ints | None
    values: Floats  # the predictions, resample after resample; NaN where the fit failed
    probabilities: Floats | None

    def check(self) -> None:
        require_sound(is_array(self.scores, None, None) and is_array(self.values, None))
        require_sound(self.probabilities is None or is_array(self.probabilities, len(self.values), None))
        counts = self.class_counts
        require_sound(counts is None or is_array(counts, len(self.scores), 3, None, dtype=int))


@dataclass(frozen=True, eq=False)
class Resampled:
    """One model's scores on each resample. The fields with defaults make tests more exact, where they are known."""

    outcome: Outcome
    splits: Splits
    scheme: type[Scheme]
    scores: pd.DataFrame | None  # as caret reports them: a row for each split, in order, and a column for each metric
    metric: str
    maximize: bool
    is_tuned: bool  # these scores chose among several candidates, which flatters them
    has_own_summary: bool = False
    groups: Ints | None = None
    class_counts: Ints | None = None
    held_out: HeldOut | None = None


@runtime_checkable
class HasResamples(Protocol):
    def resampled(self) -> Resampled: ...
