"""What a method knows of its counterpart in caret. The R script, the cross-check and the manual all read it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.methods.base.parameters import Candidate
from circumflex.resampling.rows import Splits
from circumflex.tables.encoded import Dataset, Features

ROUNDING = 1e-8  # of a value or of its unit, whichever is larger: far above rounding, and far below a changed split


class Usage(NamedTuple):
    """How a fit used its method. It holds the table and the call, and never the scores."""

    data: Dataset  # the table's own columns
    prepared: Features  # the same rows, as the final model sees them
    by_formula: bool
    splits: Splits
    grid: Sequence[Candidate]
    options: Mapping[str, object]
    class_probs: bool
    out_of_bag: bool  # whether candidates are scored so
    failures: Sequence[str]  # the cause of each fit that failed
    is_sampled: bool = False  # whether class sampling evens out each fit's classes

    def fitted_rows(self) -> Iterator[Ints]:
        """The rows of the final fit, and then of each resample's."""
        yield np.arange(len(self.data))
        yield from map(self.splits.training, range(len(self.splits)))

    def lacks_a_class(self) -> bool:
        y = self.data.y
        return any(len(np.unique(y.values[rows])) < len(y.levels) for rows in self.fitted_rows())

    def lacks_an_early_class(self) -> bool:
        """Whether some fit lacks a class and holds a later one."""
        y = self.data.y
        return y.has_classes and any(0 in np.bincount(y.codes[rows]) for rows in self.fitted_rows())

    def smallest_class(self) -> float:
        """The fewest rows that a class has in any fit."""
        if not (y := self.data.y).has_classes:
            return np.inf
        return min(int(np.bincount(y.codes[rows], minlength=len(y.levels)).min()) for rows in self.fitted_rows())


def undetected(usage: Usage) -> bool:
    """Stands for the rule of a difference that a fit's table and call do not show."""
    return False


class Difference(NamedTuple):
    """A case in which circumflex departs from R on purpose.

    The manual's list is written from these records: after a change, run `python docs/from_records.py`.
    """

    name: str
    sentence: str  # what R does, and what circumflex does
    applies: Callable[[Usage], bool] = undetected
    stops_r: bool = False  # R gives an error where circumflex gives a result


class RCall(NamedTuple):
    """An option that R takes as a call, such as `rpart.control(minsplit = 5)`."""

    function: str
    arguments: Mapping[str, object]


@dataclass(frozen=True)
class Counterpart:
    packages: tuple[str, ...] = ()  # those that caret needs for it
    tolerance: float | None = ROUNDING  # None if the numbers are not R's
    caveat: str = ""  # why the tolerance is wider than rounding, or absent
    differences: tuple[Difference, ...] = ()
    attached: tuple[str, ...] = ()  # those of the packages that work only after library()
    takes_factors: bool = False  # whether R's function does, given x and y
    ranks_strings: bool = False  # given x and y, it takes a column of strings for their ranks, not for a factor
    needs_two_levels: bool = False  # R fails on logical and one-level columns, so they become factors of two levels
    needs_plain_labels: bool = False  # R fails on punctuation in a level or a class
    needs_class_probs: bool = False  # without it, R's model has no probabilities
    reserved_names: tuple[str, ...] = ()  # that no predictor may have
    parameter_units: Mapping[str, float] = field(default_factory=dict)  # for values that are differences of sums


ONE_PREDICTOR = Difference(
    "one predictor",
    "R's function cannot fit a single predictor. circumflex can.",
    lambda usage: len(usage.prepared.columns) == 1,
    stops_r=True,
)
GAPS = Difference(
    "missing values",
    "R's function refuses missing values in the predictors. circumflex takes them.",
    lambda usage: bool(usage.prepared.gaps().any()),
    stops_r=True,
)
ABSENT_CLASS = Difference(
    "absent class",
    "Some resample's training rows lack a class, and R loses that resample or that class. circumflex scores it, and "
    "gives the class a probability of 0. With down-sampling or class probabilities, this holds for every method.",
    Usage.lacks_a_class,
)
ORDERED_CONTRASTS = Difference(
    "ordered contrasts",
    "A formula codes an ordered factor as polynomials. In R their equal values differ by rounding, and a tree may "
    "split between them; in circumflex they are equal. Passing x and y avoids this.",
    # Up to two levels have no equal contrast values for rounding to part.
    lambda usage: usage.by_formula and any(c.kind == "ordered" and len(c.levels) > 2 for c in usage.data.x.columns),
)
SHIFTED_CLASSES = Difference(
    "class names after an absent class",
    "Some model's training rows lack a class, and R predicts the later classes under the wrong names. circumflex "
    "keeps their names.",
    Usage.lacks_an_early_class,
)
TIES = Difference(
    "tied classes in predict",
    "R's predict draws among classes that tie, or nearly tie in lda and qda. So that a prediction repeats, circumflex "
    "takes the first of the best. Inside resampling, or given seed=, it draws as R does.",
)
NO_SPLITS = Difference(
    "importance without splits",
    "R fails on the importance of a tree without splits or rules. circumflex gives zeros.",
    stops_r=True,
)
LOGICAL_COLUMN = Difference(
    "logical column",
    "R's function refuses a logical column, and C5.0 also a factor of one level. circumflex takes them as factors.",
    stops_r=True,
)
