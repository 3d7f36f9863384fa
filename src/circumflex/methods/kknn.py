"""Weighted nearest neighbours (Hechenbichler and Schliep, 2004; Samworth, 2012): caret's "kknn"."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from circumflex.common import extended
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.stored import require_sound, stored
from circumflex.methods.base.counterpart import Counterpart, Difference
from circumflex.methods.base.method import Context, Grid, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, choice, number, whole
from circumflex.methods.knn import default_sizes, random_sizes
from circumflex.solvers.slot_search import nearest_rows
from circumflex.stream import Stream
from circumflex.tables.encoded import Column, Dataset, Features, Outcome

_SMALL = 1e-6


def _hump(v: Floats) -> Floats:
    """(1 - v²) / 4. Rounded this way, distances that differ in their last bit weigh the same, as they do in R."""
    middle = (v + 1) / 2
    return middle * (1 - middle)


def _gaussian(v: Floats) -> Floats:
    reach = NormalDist().inv_cdf(1 / (2 * v.shape[1] + 2))
    return np.exp(-np.square(v * reach) / 2) / math.sqrt(2 * math.pi)


# From [row, neighbour]: distances, as shares of the next neighbour's. Random search draws from these, in this order.
_BY_DISTANCE: dict[str, Callable[[Floats], Floats]] = {
    "rectangular": np.ones_like,
    "triangular": lambda v: 1 - v,
    "epanechnikov": lambda v: 0.75 * (1 - v**2),
    "biweight": lambda v: 30 * _hump(v) ** 2,
    "triweight": lambda v: 140 * _hump(v) ** 3,
    "cos": lambda v: np.cos(v * np.pi / 2),
    "inv": lambda v: 1 / v,
    "gaussian": _gaussian,
}
_KERNELS = (*_BY_DISTANCE, "optimal")

_DIFFERENCES = (
    Difference(
        "ordered outcome",
        "For ordered classes R's kknn predicts a weighted median. circumflex takes the class of most weight. To use "
        "the order, fit polr.",
        lambda usage: usage.data.y.ordered,
    ),
    Difference(
        "equal scores",
        "Of candidates with equal scores, caret goes by the grid's first column. circumflex takes the largest kmax. "
        "Putting kmax first avoids this.",
    ),
    Difference(
        "ordered predictor",
        "R's kknn fails on an ordered factor unless library(kknn) was called first, as the script of to_r() does. "
        "circumflex codes it as R then does.",
        stops_r=True,
    ),
)


class Kknn(Method):
    name = "kknn"
    label = "k-Nearest Neighbors"
    parameters = (
        whole("kmax", "Max. #Neighbors"),
        number("distance", "Distance", above_low=True),
        choice("kernel", "Kernel", *_KERNELS),
    )
    takes_factors = True
    counterpart = Counterpart(
        ("kknn",),
        takes_factors=True,
        needs_two_levels=True,
        differences=_DIFFERENCES,
        attached=("kknn",),  # R looks for its contrasts by name
    )

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"kmax": size, "distance": 2.0, "kernel": "optimal"} for size in default_sizes(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        sizes, powers = random_sizes(data, length, stream), stream.runif(length, 0, 3).tolist()
        drawn = zip(sizes, powers, stream.sample(list(_BY_DISTANCE), length, replace=True).tolist(), strict=True)
        return [{"kmax": size, "distance": power, "kernel": kernel} for size, power, kernel in drawn]

    def simplest_first(self, grid: Grid) -> list[int]:
        kernels = list(grid.level_orders.get("kernel", sorted(_KERNELS)))
        keys = [(-row["kmax"], row["distance"], kernels.index(row["kernel"])) for row in grid]
        return sorted(range(len(grid)), key=keys.__getitem__)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        """Chooses the k, up to kmax, that best predicts each training row from the others."""
        if len(data) < 2:
            raise FitError("kknn needs two rows or more")
        if Kknn not in context.shared:
            context.shared[Kknn] = _Space.of(data.x)
        space, y = context.shared[Kknn], data.y
        rows, distances = space.nearest(data.x, candidate["distance"], min(candidate["kmax"] + 2, len(data)))
        if not np.isfinite(distances).all():
            raise FitError(f"distance={candidate['distance']:g} makes the distances overflow. Bring it nearer to 2")
        outcomes, distances, losses = y.values[rows[:, 1:]], distances[:, 1:], []
        for k in range(1, min(candidate["kmax"], len(data) - 1) + 1):
            weights = _weights(candidate["kernel"], distances, k, len(data.x.columns))
            errors = _weighed(outcomes[:, :k], weights, y).values - y.values
            losses.append(np.count_nonzero(errors) if y.has_classes else extended.total(errors**2) / len(y))
        k = 1 + int(np.array(losses).argmin())
        return WeightedNeighboursModel(data, space, k, candidate["distance"], candidate["kernel"])


class _Coded(NamedTuple):
    values: Floats  # [row, column]
    groups: Ints  # the predictor that each column stands for


def _coded(x: Features) -> _Coded:
    parts = [_columns_for(column, values[:, None]) for column, values in zip(x.columns, x.values.T, strict=True)]
    return _Coded(np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts]))


def _columns_for(column: Column, values: Floats) -> Floats:
    if column.kind == "ordered":
        return np.where(values <= np.arange(len(column.levels) - 1), 0.5, -0.5)
    return np.asarray(values == np.arange(len(column.levels)), np.float64) if column.is_factor else values


@stored("NeighbourSpace")
@dataclass(frozen=True, eq=False)
class _Space:
    """The coded columns in which distances are taken. Each predictor counts alike, however many columns it has."""

    kept: Ints  # in the order of R's sum, whose last bit decides ties
    spreads: Floats
    weights: Floats
    reference: Floats  # the training rows

    @classmethod
    def of(cls, x: Features) -> "_Space":
        values, groups = _coded(x)
        variances = np.array([extended.variance(column) for column in np.array(values.T, order="C")])
        spreads = np.sqrt([extended.mean(variances[groups == group]) for group in range(len(x.columns))])[groups]
        kept = np.flatnonzero(spreads > 0)
        weights, scaled = 1 / np.bincount(groups)[groups[kept]], values[:, kept] / spreads[kept]
        deviations = np.sqrt([extended.variance(column) for column in np.array(scaled.T, order="C")])
        order = np.argsort(-weights * deviations, kind="stable")
        return cls(kept[order], spreads[kept[order]], weights[order], scaled[:, order])

    def nearest(self, x: Features, power: float, count: int) -> tuple[Ints, Floats]:
        return nearest_rows(_coded(x).values[:, self.kept] / self.spreads, self.reference, self.weights, power, count)


def _weights(kernel: str, distances: Floats, k: int, predictors: int) -> Floats:
    """[row, neighbour], for the k nearest."""
    if kernel == "optimal":
        steps = np.diff(np.arange(k + 1.0) ** (1 + 2 / predictors))
        by_rank: Floats = 1 / k * (1 + predictors / 2 - predictors / (2 * k ** (2 / predictors)) * steps)
        return np.tile(by_rank, (len(distances), 1))
    beyond = np.maximum(distances[:, min(k, distances.shape[1] - 1), None], _SMALL)
    with np.errstate(invalid="ignore"):
        return _BY_DISTANCE[kernel](np.clip(distances[:, :k] / beyond, _SMALL, 1 - _SMALL))


def _weighed(outcomes: Floats, weights: Floats, y: Outcome) -> Prediction:
    """From [row, neighbour]. Of tied classes it takes the first."""
    if not y.has_classes:
        return Prediction(extended.row_totals(weights * outcomes) / np.maximum(extended.row_totals(weights), _SMALL))
    totals = np.column_stack([extended.row_totals(weights * (outcomes == code)) for code in range(len(y.levels))])
    shares = totals / extended.row_totals(totals)[:, None]
    return Prediction(np.where(np.isnan(shares[:, 0]), np.nan, shares.argmax(axis=1)), shares)


@stored("WeightedNeighboursModel")
@dataclass(frozen=True, eq=False)
class WeightedNeighboursModel(Model):
    """The `final_model` of `train(method="kknn")`. `k` is the number of neighbours that the fit chose."""

    data: Dataset
    space: _Space
    k: int
    distance: float
    kernel: str

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        rows, distances = self.space.nearest(x, self.distance, self.k + 1)
        outcomes = self.data.y.values[rows[:, : self.k]]
        values, shares = _weighed(outcomes, _weights(self.kernel, distances, self.k, len(x.columns)), self.data.y)
        if shares is not None and self.kernel == "rectangular":
            # Of tied classes, R takes the one whose last member is nearest.
            lasts = [np.max((outcomes == code) * np.arange(self.k), axis=1) for code in range(shares.shape[1])]
            is_leading = shares == shares.max(axis=1, keepdims=True)
            values = np.where(is_leading, np.column_stack(lasts), self.k).argmin(axis=1).astype(np.float64)
        values[~np.isfinite(distances[:, -1])] = np.nan
        return Prediction(values, shares if probabilities else None)

    def check(self) -> None:
        require_sound(type(self.k) is int and 0 < self.k < len(self.data) == len(self.space.reference))
        require_sound(self.kernel in _KERNELS and self.distance > 0)

    def __str__(self) -> str:
        kind = "classification" if self.data.y.has_classes else "regression"
        return (
            f"Weighted {self.k}-nearest neighbor {kind} of {self.data.y.name}, with the {self.kernel} kernel and "
            f"Minkowski distance {self.distance:g}, on {len(self.data)} training rows"
        )

    __repr__ = __str__
