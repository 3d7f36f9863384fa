"""Naive Bayes: caret's "nb", and its multinomial form for words (McCallum and Nigam, 1998)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from circumflex.common.arrays import Floats, Ints, is_sparse
from circumflex.common.errors import FitError, InputError, listed
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, flag, number
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Column, Dataset, Features

_NEVER_SEEN = 0.001  # stands in for the share of a level that a class never had
_POINTS = 512  # at which a kernel density is kept
_REACH = 3  # bandwidths past the data, beyond which a kernel density stays level
_THINNEST = 1e-16  # of a kernel density, relative to its peak


class NaiveBayes(Method):
    name = "nb"
    label = "Naive Bayes"
    parameters = (
        number("fL", "Laplace Correction"),
        flag("usekernel", "Distribution Type"),
        number("adjust", "Bandwidth Adjustment", low=1e-6, high=1e6),
    )
    counterpart = Counterpart(("klaR",), tolerance=None, takes_factors=True)
    regresses = False
    takes_factors = True
    takes_words = True

    def adapted(self, data: Dataset) -> Self:
        if not data.x.has_text:
            return self
        laplace = number("fL", "Laplace Correction", above_low=True)
        return self.having(label="Multinomial Naive Bayes", parameters=(laplace,))

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        if is_sparse(data.x.values):
            return [{"fL": 1.0}]
        return [{"fL": 0.0, "usekernel": usekernel, "adjust": 1.0} for usekernel in (True, False)]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate.get("usekernel", False),)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        classes = Classes.of(data.y)
        indicators = classes.indicators(data.y)
        log_priors = np.log(indicators.mean(axis=0))
        if is_sparse(data.x.values):
            return MultinomialBayesModel(classes, log_priors, _log_word_shares(data.x, indicators, candidate["fL"]))
        members = [np.flatnonzero(column) for column in indicators.T]
        densities = (_density(data.x, position, members, candidate) for position in range(len(data.x.columns)))
        return BayesModel(classes, log_priors, tuple(densities))


def _log_word_shares(x: Features, indicators: Floats, laplace: float) -> Floats:
    from sklearn.naive_bayes import MultinomialNB

    words: Any = x.values
    if len(negative := np.unique(words.indices[words.data < 0])):
        raise InputError(
            f"With words, nb takes every column as counts, but {listed(x.columns[j].name for j in negative)} can be "
            'negative. Leave it out, or use method="svmLinear" or "glmnet".'
        )
    return MultinomialNB(alpha=laplace).fit(words, indicators.argmax(axis=1)).feature_log_prob_.T.copy()


def _density(x: Features, position: int, members: list[Ints], candidate: Candidate) -> "Density | None":
    column, by_class = x.columns[position], [x.values[rows, position] for rows in members]
    if column.kind != "numeric":
        return LevelShares.of(by_class, len(column.levels) or 2, candidate["fL"])
    if not np.ptp(x.values[:, position]):  # a constant column says nothing about the class
        return None
    if candidate["usekernel"]:
        return KernelDensities.of(by_class, candidate["adjust"])
    return NormalDensities.of(by_class, column)


@stored("LevelShares")
@dataclass(frozen=True, eq=False)
class LevelShares:
    shares: Floats  # [level, class]

    @classmethod
    def of(cls, by_class: list[Floats], levels: int, laplace: float) -> "LevelShares":
        counts = laplace + np.column_stack([np.bincount(codes.astype(int), minlength=levels) for codes in by_class])
        return cls(np.where(counts > 0, counts / counts.sum(axis=0), _NEVER_SEEN))

    def log_densities(self, values: Floats) -> Floats:
        return np.log(self.shares)[values.astype(int)]


@stored("NormalDensities")
@dataclass(frozen=True, eq=False)
class NormalDensities:
    means: Floats  # by class
    deviations: Floats

    @classmethod
    def of(cls, by_class: list[Floats], column: Column) -> "NormalDensities":
        if not all(map(np.ptp, by_class)):
            raise FitError(
                f"{listed([column.name])} is constant within a class, so it has no normal density. Make it a "
                "category and pass x and y, or set usekernel to True"
            )
        units = [Units.of(values[:, None], ddof=1) for values in by_class]
        return cls(np.concatenate([one.centres for one in units]), np.concatenate([one.spreads for one in units]))

    def log_densities(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return -np.square((values[:, None] - self.means) / self.deviations) / 2 - np.log(self.deviations)


@stored("KernelDensities")
@dataclass(frozen=True, eq=False)
class KernelDensities:
    ends: Floats  # [class, first and last point]
    heights: Floats  # [class, point], at evenly spaced points

    @classmethod
    def of(cls, by_class: list[Floats], adjust: float) -> "KernelDensities":
        curves = [_kernel_curve(values, adjust * _bandwidth(values)) for values in by_class]
        return cls(*map(np.array, zip(*curves, strict=True)))

    def log_densities(self, values: Floats) -> Floats:
        curves = zip(self.ends, self.heights, strict=True)
        return np.log(np.column_stack([np.interp(values, np.linspace(a, b, len(y)), y) for (a, b), y in curves]))


Density = LevelShares | NormalDensities | KernelDensities


def _bandwidth(values: Floats) -> float:
    """Silverman's (1986) rule of thumb, with R's stand-ins for a spread of zero."""
    if not np.ptp(values):
        return 0.9 * (abs(values[0]) or 1.0) * len(values) ** -0.2
    deviation = Units.of(values[:, None], ddof=1).spreads[0]
    low, high = np.interp([0.25, 0.75], np.linspace(0, 1, len(values)), np.sort(values))
    return 0.9 * (min(deviation, (high - low) / 1.34) or deviation) * len(values) ** -0.2


def _kernel_curve(values: Floats, bandwidth: float) -> tuple[Floats, Floats]:
    """Shares each value between its two nearest points, and smooths those."""
    ends = np.array([values.min() - _REACH * bandwidth, values.max() + _REACH * bandwidth])
    step = (ends[1] - ends[0]) / (_POINTS - 1)
    onward, point = np.modf(np.minimum((values - ends[0]) / step, _POINTS - 1 - 1e-9))
    point = point.astype(int)
    weights = np.bincount(point, 1 - onward, _POINTS) + np.bincount(point + 1, onward, _POINTS)
    bell = np.exp(-np.minimum(np.square(np.arange(1 - _POINTS, _POINTS) * step / bandwidth) / 2, 100))
    heights = np.convolve(bell, weights, "valid") / (bell.sum() * step * len(values))
    return ends, np.maximum(heights, _THINNEST * heights.max())


@stored("BayesModel")
@dataclass(frozen=True, eq=False)
class BayesModel(Model):
    """The `final_model` of "nb": the classes' shares, and each column's density within each class."""

    classes: Classes
    log_priors: Floats
    densities: tuple[Density | None, ...]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        scores = np.tile(self.log_priors, (len(x), 1))
        for density, values in zip(self.densities, x.values.T, strict=True):
            scores += 0 if density is None else density.log_densities(values)
        return self.classes.prediction(class_shares(scores), probabilities)

    def check(self) -> None:
        require_sound(is_array(self.log_priors, len(self.classes)))
        require_sound(all(isinstance(density, Density | None) for density in self.densities))

    def __str__(self) -> str:
        return f"Naive Bayes for {len(self.classes)} classes, on {len(self.densities)} columns"

    __repr__ = __str__


@stored("MultinomialBayesModel")
@dataclass(frozen=True, eq=False)
class MultinomialBayesModel(Model):
    """The `final_model` of "nb" on words."""

    classes: Classes
    log_priors: Floats
    log_shares: Floats  # [word, class]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self.classes.prediction(class_shares(x.values @ self.log_shares + self.log_priors), probabilities)

    def check(self) -> None:
        require_sound(
            is_array(self.log_priors, len(self.classes)) and is_array(self.log_shares, None, len(self.classes))
        )

    def __str__(self) -> str:
        return f"Multinomial naive Bayes for {len(self.classes)} classes, on {len(self.log_shares):,} columns"

    __repr__ = __str__
