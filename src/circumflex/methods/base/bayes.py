"""What "nb" and "naive_bayes" share: each column's density within each class, and the model that multiplies them."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import ABSENT_CLASS, Difference, Usage
from circumflex.methods.base.method import Context, Grid, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, flag, number
from circumflex.solvers import kernel_density
from circumflex.stream import Stream
from circumflex.tables.encoded import Column, Dataset, Features

TOLERANCE = 1e-6
CAVEAT = (
    "R smooths its kernel densities by Fourier transform. Its rounding shows where they are thin, and picks between "
    "classes that tie."
)
KERNEL_PARAMETERS = (
    flag("usekernel", "Distribution Type"),
    number("adjust", "Bandwidth Adjustment", low=1e-6, high=1e6),
)
_NEVER_SEEN = 0.001  # stands in for the share of a level that a class never had
_UNDERFLOW = 38.56  # standard deviations, from which a normal density is 0
_NOISY = 1e-10  # of a kernel density's peak


@stored("LevelShares")
@dataclass(frozen=True, eq=False)
class LevelShares:
    shares: Floats  # [level, class]

    @classmethod
    def of(cls, by_class: list[Floats], levels: int, laplace: float) -> "LevelShares":
        counts = laplace + np.column_stack([np.bincount(codes.astype(int), minlength=levels) for codes in by_class])
        return cls(np.divide(counts, counts.sum(axis=0), out=np.full(counts.shape, _NEVER_SEEN), where=counts > 0))

    def log_densities(self, values: Floats) -> Floats:
        return np.log(self.shares).take(values.astype(int), axis=0)


@stored("NormalDensities")
@dataclass(frozen=True, eq=False)
class NormalDensities:
    means: Floats  # by class
    deviations: Floats
    levels: tuple[float, ...] = ()  # the values of a column that has only two, such as a dummy

    def log_densities(self, values: Floats) -> Floats:
        """Less a constant. A level that a class never had gets the share that a factor's would."""
        with np.errstate(over="ignore"):
            logs: Floats = -np.square((values[:, None] - self.means) / self.deviations) / 2 - np.log(self.deviations)
        if self.levels:
            logs[self.underflows(values) & self.is_level(values)] = math.log(_NEVER_SEEN * math.sqrt(2 * math.pi))
        return logs

    def underflows(self, values: Floats) -> Bools:
        return np.asarray(np.abs(values[:, None] - self.means) > _UNDERFLOW * self.deviations)

    def is_level(self, values: Floats) -> Bools:
        return np.isin(values, self.levels)[:, None]


@stored("KernelDensities")
@dataclass(frozen=True, eq=False)
class KernelDensities:
    ends: Floats  # [class, first and last point]
    heights: Floats  # [class, point], at evenly spaced points
    reads_nearest: bool = False  # or else between the two nearest points

    @classmethod
    def of(cls, by_class: list[Floats], adjust: float, reads_nearest: bool) -> "KernelDensities":
        curves = [kernel_density.curve(values, adjust * kernel_density.bandwidth(values)) for values in by_class]
        return cls(np.array([ends for ends, _ in curves]), np.array([heights for _, heights in curves]), reads_nearest)

    def log_densities(self, values: Floats) -> Floats:
        read = np.empty((len(values), len(self.ends)))
        for k, ((first, last), heights) in enumerate(zip(self.ends, self.heights, strict=True)):
            points = np.linspace(first, last, len(heights))
            read[:, k] = heights[_nearest(points, values)] if self.reads_nearest else np.interp(values, points, heights)
        return np.log(read)


def _nearest(points: Floats, values: Floats) -> Ints:
    """The first of two that are equally near."""
    below = np.searchsorted(points[1:-1], values)
    return np.asarray(below + (points[below + 1] - values < values - points[below]))


Density = LevelShares | NormalDensities | KernelDensities


@stored("BayesModel")
@dataclass(frozen=True, eq=False)
class BayesModel(Model):
    """The `final_model` of "nb" and "naive_bayes": the classes' shares, and each column's density within each class."""

    classes: Classes
    log_priors: Floats
    densities: tuple[Density | None, ...]  # None for a column that is ignored

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self.classes.prediction(class_shares(self.log_scores(x)), probabilities)

    def log_scores(self, x: Features) -> Floats:
        """A gap says nothing about the class."""
        scores = np.tile(self.log_priors, (len(x), 1))
        for density, values, gaps in zip(self.densities, x.values.T, x.gaps().T, strict=True):
            if density is not None:
                known = ~gaps if gaps.any() else slice(None)
                scores[known] += density.log_densities(values[known])
        return scores

    def check(self) -> None:
        require_sound(is_array(self.log_priors, len(self.classes)))
        require_sound(all(isinstance(density, Density | None) for density in self.densities))

    def __str__(self) -> str:
        return f"Naive Bayes for {len(self.classes)} classes, on {len(self.densities)} columns"

    __repr__ = __str__


class Bayes(Method):
    """Its first parameter is the count that is added to each level of a factor."""

    label = "Naive Bayes"
    regresses = False
    takes_factors = True
    reads_nearest: ClassVar[bool]
    least_deviation: ClassVar[float | None]  # stands in for a standard deviation of 0. None fails the fit

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"usekernel": usekernel, self.parameters[0].name: 0.0, "adjust": 1.0} for usekernel in (True, False)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return self.default_grid(data, length, stream)

    def checked_grid(self, grid: Sequence[Candidate]) -> list[Candidate]:
        """The columns keep their order, which decides ties."""
        return [{name: row[name] for name in grid[0]} for row in super().checked_grid(grid)]

    def simplest_first(self, grid: Grid) -> list[int]:
        return sorted(range(len(grid)), key=lambda position: tuple(grid[position].values()))

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        return self.of_columns(data, candidate)

    def of_columns(self, data: Dataset, candidate: Candidate) -> BayesModel:
        classes = Classes.of(data.y)
        members = [data.x.values[data.y.values == code].T for code in classes.met]
        densities = (
            self._density(column, [values[~np.isnan(values)] for values in by_class], candidate)
            for column, *by_class in zip(data.x.columns, *members, strict=True)
        )
        return BayesModel(classes, np.log(classes.indicators(data.y).mean(axis=0)), tuple(densities))

    def _density(self, column: Column, by_class: list[Floats], candidate: Candidate) -> Density:
        if column.kind != "numeric":
            return LevelShares.of(by_class, len(column.levels) or 2, candidate[self.parameters[0].name])
        if min(map(len, by_class)) < 2:
            raise FitError(f"a class has under two values of {column.name!r}, too few for a density")
        if candidate["usekernel"]:
            return KernelDensities.of(by_class, candidate["adjust"], self.reads_nearest)
        means, deviations = np.array([_moments(values) for values in by_class]).T.copy()
        if deviations.all():
            return NormalDensities(means, deviations)
        if self.least_deviation is None:
            raise FitError(
                f"{column.name!r} is constant within a class, so it has no normal density. Leave it out, make it a "
                "category and pass x and y, or set usekernel to True"
            )
        distinct = np.unique(np.concatenate(by_class)).tolist()
        levels = tuple(distinct) if len(distinct) == 2 else ()
        return NormalDensities(means, np.where(deviations > 0, deviations, self.least_deviation), levels)


def _moments(values: Floats) -> tuple[float, float]:
    """Measured from the first value, a constant has a deviation of exactly 0."""
    shifted = values - values[0]
    mean = float(shifted.sum()) / len(values)
    shifted -= mean
    return values[0] + mean, math.sqrt(shifted @ shifted / (len(values) - 1))


def refitted(method: Bayes, usage: Usage, usekernel: bool) -> Iterator[BayesModel]:
    """A fit's models of one kind, near enough to tell where R's arithmetic fails them."""
    data = Dataset(usage.prepared, usage.data.y)
    for candidate in (candidate for candidate in usage.grid if candidate["usekernel"] == usekernel):
        for rows in usage.fitted_rows():
            with contextlib.suppress(FitError):
                yield method.of_columns(data.take(rows), candidate)


def bayes_differences(method: Callable[[], Bayes]) -> tuple[Difference, ...]:
    def has_far_row(usage: Usage) -> bool:
        return any(
            isinstance(density, NormalDensities) and (density.underflows(values) & ~density.is_level(values)).any()
            for model in refitted(method(), usage, usekernel=False)
            for density, values in zip(model.densities, usage.prepared.values.T, strict=True)
        )

    def has_row_in_a_void(usage: Usage) -> bool:
        return any(
            isinstance(density, KernelDensities)
            and (density.log_densities(values[~np.isnan(values)]) < np.log(_NOISY * density.heights.max(axis=1))).any()
            for model in refitted(method(), usage, usekernel=True)
            for density, values in zip(model.densities, usage.prepared.values.T, strict=True)
        )

    far_row = Difference(
        "normal density that underflows",
        "Outside the dummy columns, some row lies over 38 standard deviations from a class. R rounds its density to 0 "
        "and then puts 0.001, so the farthest class can win. circumflex keeps the density, as a logarithm.",
        has_far_row,
    )
    void = Difference(
        "kernel density in a void",
        "Some row lies in a wide space between a class's values. There R's density is rounding noise, or by chance 0 "
        "and then 0.001. circumflex computes it down to 1e-16 of the peak, the size of that noise.",
        has_row_in_a_void,
    )
    return ABSENT_CLASS, far_row, void
