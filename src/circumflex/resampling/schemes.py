"""The resampling schemes. A scheme's fields are the settings of `TrainControl` that it reads, here and in R."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from circumflex.common.arguments import one_of
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.metrics.exact import exact_deviation, exact_mean
from circumflex.resampling import draws
from circumflex.resampling.rows import NamedRows, Splits, numbered, refuse_too_many, repeated_folds
from circumflex.resampling.strata import fold_strata, partition_strata
from circumflex.resampling.time_slices import time_slices
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset


@dataclass(frozen=True)
class Scheme(ABC):
    name: ClassVar[str]
    default_number: ClassVar[int] = 25
    least_number: ClassVar[int] = 1
    tunes: ClassVar[bool] = True  # whether it scores the candidates at all
    has_resamples: ClassVar[bool] = True
    pools: ClassVar[bool] = False  # the predictions of all resamples are scored once, together
    fits_all_rows: ClassVar[bool] = False  # before the resamples, each candidate is fitted and scored on all rows
    scores_out_of_bag: ClassVar[bool] = False  # and that score is from its out-of-bag predictions
    suits_corrected_test: ClassVar[bool] = False

    @property
    @abstractmethod
    def label(self) -> str:
        """As caret prints it."""

    @property
    def scores_each_resample(self) -> bool:
        return self.has_resamples and not self.pools

    @abstractmethod
    def draw(self, data: Dataset, stream: Stream) -> Splits: ...

    def fitted(self, splits: Splits) -> Splits:
        """All that the loop fits."""
        if not self.fits_all_rows:
            return splits
        every_row, resamples = np.arange(splits.n_rows), range(len(splits))
        sides = ((every_row, *map(rows_of, resamples)) for rows_of in (splits.training, splits.held_out))
        return Splits(("AllData", *splits.names), splits.n_rows, *sides)

    def columns(self, metrics: Sequence[str], scores: Floats) -> dict[str, Floats]:
        """From scores by metric, candidate and fit, to the columns of `results`."""
        return {
            name + suffix: values
            for suffix, by_metric in self.estimates(scores).items()
            for name, values in zip(metrics, by_metric, strict=True)
        }

    def estimates(self, scores: Floats) -> dict[str, Floats]:
        """Statistics over the last axis, by the suffix that they add to a metric's name."""
        means = {"": _over_resamples(scores, exact_mean)}
        return means | {"SD": _over_resamples(scores, exact_deviation)} if self.scores_each_resample else means


@dataclass(frozen=True)
class Bootstrap(Scheme):
    name, suits_corrected_test = "boot", True
    number: int

    @property
    def label(self) -> str:
        return f"Bootstrapped ({self.number} reps)"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        if (groups := data.groups) is None:
            return _samples(self.number, len(data), lambda: draws.draw_bootstrap(len(data), stream))
        return _samples(self.number, len(data), lambda: draws.draw_grouped_bootstrap(groups, stream))


@dataclass(frozen=True)
class Bootstrap632(Bootstrap):
    """Efron's (1983) blend of the bootstrap's score, which is too gloomy, with the score on the training rows."""

    name, fits_all_rows, suits_corrected_test = "boot632", True, False

    def estimates(self, scores: Floats) -> dict[str, Floats]:
        apparent, plain, share = scores[..., 0], super().estimates(scores[..., 1:]), 1 - math.exp(-1)
        return plain | {"": share * plain[""] + (1 - share) * apparent, "Apparent": apparent}


@dataclass(frozen=True)
class Partitions(Scheme):
    name, suits_corrected_test = "LGOCV", True
    number: int
    p: float

    @property
    def label(self) -> str:
        return f"Repeated Train/Test Splits Estimated ({self.number} reps, {self.p:.0%})"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        n, strata = len(data), partition_strata(data.y)
        if (groups := data.groups) is None:
            splits = _samples(self.number, n, lambda: draws.draw_partition(strata, self.p, stream))
        else:
            splits = _samples(self.number, n, lambda: draws.draw_grouped_partition(strata, groups, self.p, stream))
        if len(splits.training(0)) == n:
            raise InputError(
                f"With p={self.p}, all {n} rows train and none is held out: every class is too small to split. "
                'Lower p, add rows, or use method="LOOCV".'
            )
        return splits


@dataclass(frozen=True)
class Folds(Scheme):
    name, default_number, least_number, suits_corrected_test = "cv", 10, 2, True
    number: int

    @property
    def label(self) -> str:
        return f"Cross-Validated ({self.number} fold)"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        folds = _folds(data, self.number, 1, stream)
        return Splits(tuple(numbered("Fold", len(folds))), len(data), held_out_rows=tuple(folds))


@dataclass(frozen=True)
class RepeatedFolds(Folds):
    name = "repeatedcv"
    repeats: int

    @property
    def label(self) -> str:
        return f"Cross-Validated ({self.number} fold, repeated {self.repeats} times)"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        folds = _folds(data, self.number, self.repeats, stream)
        return Splits(tuple(folds.names), len(data), held_out_rows=tuple(folds))


@dataclass(frozen=True)
class LeaveOneOut(Scheme):
    name, pools = "LOOCV", True
    label = "Leave-One-Out Cross-Validation"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        return Folds(len(data) if data.groups is None else max(int(data.groups.max()) + 1, 2)).draw(data, stream)


@dataclass(frozen=True)
class TimeSlices(Scheme):
    name = "timeslice"
    initial_window: int | None
    horizon: int
    fixed_window: bool
    skip: int

    def __post_init__(self) -> None:
        if self.initial_window is None:
            raise InputError("Time slices need initial_window, the number of rows in the first training window.")

    @property
    def label(self) -> str:
        window = "with a fixed window" if self.fixed_window else "with no fixed window"
        return f"Rolling Forecasting Origin Resampling ({self.horizon} held-out {window})"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        if data.groups is not None:
            raise InputError("Time slices go by the order of the rows, so they cannot keep groups whole. Drop groups=.")
        training, held_out = time_slices(len(data), self.initial_window, self.horizon, self.fixed_window, self.skip)
        return Splits(tuple(training.names), len(data), tuple(training), tuple(held_out))


@dataclass(frozen=True)
class OutOfBag(Scheme):
    name, has_resamples, fits_all_rows, scores_out_of_bag = "oob", False, True, True
    label = "Out of Bag Resampling"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        return Splits((), len(data), ())


@dataclass(frozen=True)
class NoResampling(Scheme):
    name, tunes, has_resamples = "none", False, False
    label = "None"

    def draw(self, data: Dataset, stream: Stream) -> Splits:
        return Splits((), len(data), ())


SCHEMES: dict[str, type[Scheme]] = {
    scheme.name: scheme
    for scheme in (
        Bootstrap,
        Bootstrap632,
        Folds,
        RepeatedFolds,
        Partitions,
        LeaveOneOut,
        TimeSlices,
        OutOfBag,
        NoResampling,
    )
}
# caret's schemes that circumflex lacks, with the nearest that it has.
_NEAREST = {
    **dict.fromkeys(("optimism_boot", "boot_all"), 'method="boot632"'),
    "adaptive_boot": 'method="boot"',
    "adaptive_cv": 'method="repeatedcv"',
    "adaptive_LGOCV": 'method="LGOCV"',
}


def scheme_named(name: object) -> type[Scheme]:
    """As in caret, letter case does not matter."""
    if isinstance(name, str) and name in _NEAREST:
        raise InputError(f"circumflex has no {name!r} scheme. The nearest is {_NEAREST[name]}.")
    spelled = {known.casefold(): known for known in SCHEMES}.get(str(name).casefold()) if name is not None else None
    return SCHEMES[one_of("resampling method", spelled or name, SCHEMES)]


def _samples(number: int, n: int, draw: Callable[[], Ints]) -> Splits:
    refuse_too_many(number, n)
    return Splits(tuple(numbered("Resample", number)), n, tuple(draw() for _ in range(number)))


def _folds(data: Dataset, k: int, repeats: int, stream: Stream) -> NamedRows:
    n, groups = len(data), data.groups
    refuse_too_many(min(k, n) * repeats, -(-n // k))
    strata = fold_strata(data.y, k)
    drawn = [
        draws.draw_folds(strata, k, stream) if groups is None else draws.draw_grouped_folds(strata, groups, k, stream)
        for _ in range(repeats)
    ]
    if any(len(folds) < 2 for folds in drawn):
        raise InputError(f'All {n} rows fell into one fold: the classes are too small to split. Use method="LOOCV".')
    return repeated_folds(drawn)


def _over_resamples(scores: Floats, statistic: Callable[[Floats], float]) -> Floats:
    rows = np.ascontiguousarray(scores).reshape(-1, scores.shape[-1])
    return np.array([statistic(row) for row in rows]).reshape(scores.shape[:-1])
