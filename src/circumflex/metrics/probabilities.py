"""caret's `calibration` and `lift`: what a model's probabilities are worth."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.arguments import named_arguments, unusable, whole_number
from circumflex.common.arrays import Floats
from circumflex.common.display import Part, Printable, WholeTable
from circumflex.common.errors import InputError
from circumflex.metrics.classes import exact_interval
from circumflex.metrics.scored import Resampling, Scored, scored
from circumflex.tables.encoded import Label
from circumflex.tables.frames import Table, Values

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Printable):
    """How often the event happened, by its predicted probability.

    Attributes
    ----------
    table : DataFrame
        For each model and bin, the `Percent` of events with its exact 95% interval, and their `Count`.
    positive : label
        The event.
    """

    table: WholeTable
    positive: Label
    notes: tuple[str, ...]

    def plot(self) -> "Figure":
        """The percentage of events in each bin, against its midpoint."""
        from circumflex.plots.curves import calibration_plot

        return calibration_plot(self.table, self.positive)

    def _parts(self) -> list[Part]:
        return [(f"Calibration of the probability of {self.positive!r}", self.table), " ".join(self.notes)]


@dataclass(frozen=True, eq=False, repr=False)
class Lift(Printable):
    """How many events are found by testing the most probable rows first.

    Attributes
    ----------
    table : DataFrame
        For each model and cut, what is found among the rows whose probability reaches the cut.
    positive : label
        The event.
    percent : float
        The percentage of events among all rows.
    """

    table: WholeTable
    positive: Label
    percent: float  # of events among all rows

    def plot(self) -> "Figure":
        """The share of events found, against the share of rows tested."""
        from circumflex.plots.curves import lift_plot

        return lift_plot(self.table, self.positive, self.percent)

    def _parts(self) -> list[Part]:
        models = ", ".join(self.table["liftModelVar"].unique())
        return [[f"Lift of {models}", f"Event: {self.positive!r} ({self.percent:.1f}%)"], "See .table and .plot()."]


@named_arguments
def calibration(
    observed: Values | Resampling | str,
    data: Values | Table | None = None,
    positive: Label | None = None,
    cuts: int | Sequence[float] = 11,
    *,
    groups: Values | None = None,
) -> Calibration:
    """The observed share of events in each bin of predicted probability. caret's `calibration`.

    As in caret, `Count` counts a bin's events, not its rows, and an empty bin shows 0 percent without an interval.

    Parameters
    ----------
    observed, data
        The classes and their probabilities, with a column for each model; or a formula such as "obs ~ a + b" and its
        table; or a fit alone, for its held-out probabilities.
    positive : label, optional
        The event, which caret calls `class`. By default the class that the column is named after, or else the first.
    cuts : int or list of numbers
        The number of equal bins, or their breaks.
    groups : array-like, optional
        Each row's respondent, so that an interval counts each person once.

    Examples
    --------
    >>> calibration(["a", "a", "b", "b"], [0.9, 0.4, 0.3, 0.1], cuts=2).table["Percent"].round().tolist()
    [33.0, 100.0]
    """
    models = _probabilities("calibration", observed, data, positive, groups)
    breaks = np.unique([0, *_cuts(cuts, extra=1), 1])
    table = pd.concat([_calibration_table(model, breaks) for model in models], ignore_index=True)
    return Calibration(WholeTable(table), models[0].positive, models[0].notes)


@named_arguments
def lift(
    observed: Values | Resampling | str,
    data: Values | Table | None = None,
    positive: Label | None = None,
    cuts: int | Sequence[float] | None = None,
) -> Lift:
    """How many of the events are found by testing the most probable rows first. caret's `lift`.

    It takes its rows as `calibration` does. `cuts` is a number of even cuts, or a list; by default every distinct
    probability. With several models, caret multiplies `events` and `n` by their number. Here they are true counts.

    Examples
    --------
    >>> lift(["a", "b", "a", "b"], [0.9, 0.6, 0.4, 0.1]).table["CumEventPct"].tolist()
    [0.0, 50.0, 50.0, 100.0, 100.0, 100.0]
    """
    models = _probabilities("lift", observed, data, positive, None)
    tables = [_lift_table(model, model.scores if cuts is None else _cuts(cuts, extra=0)) for model in models]
    percent = 100 * float(models[0].is_positive.mean())
    return Lift(WholeTable(pd.concat(tables, ignore_index=True)), models[0].positive, percent)


def checked_probabilities(name: str, values: object) -> Floats:
    array = np.atleast_1d(np.asarray(values))
    if array.dtype.kind not in "iuf" or array.ndim != 1 or not len(array) or not np.all((array >= 0) & (array <= 1)):
        raise unusable(name, values, "one or more numbers from 0 to 1")
    if len(array) > limits.CURVE_CUTS:
        raise InputError(f"{name} has {len(array):,} values, past the limit of {limits.CURVE_CUTS:,}. Pass fewer.")
    return array.astype(np.float64)


def _probabilities(
    needer: str, observed: object, data: object, positive: Label | None, groups: Values | None
) -> list[Scored]:
    models = scored(needer, observed, data, positive, groups, default=0)
    for model in models:
        if not 0 <= model.scores.min() <= model.scores.max() <= 1:
            raise InputError(f"{needer} needs probabilities, but {model.name!r} lies outside 0 to 1. Rescale it.")
    return models


def _cuts(cuts: int | Sequence[float], extra: int) -> Floats:
    if np.ndim(cuts):
        return checked_probabilities("cuts", cuts)
    steps = whole_number("cuts", cuts, 2 - extra, limits.CURVE_CUTS) + extra - 1
    return np.arange(steps + 1) / steps


def _calibration_table(model: Scored, breaks: Floats) -> pd.DataFrame:
    count = len(breaks) - 1
    bins = np.maximum(np.searchsorted(breaks, model.scores) - 1, 0)
    rows, events = np.bincount(bins, minlength=count), np.bincount(bins[model.is_positive], minlength=count)
    # Kish's effective size counts each person once, however many of their predictions fall in a bin.
    cells, entries = np.unique(np.column_stack([bins, model.people]), axis=0, return_counts=True)
    people = rows**2 / np.maximum(np.bincount(cells[:, 0], entries**2.0, count), 1)
    shares = events / np.maximum(rows, 1)
    bounds = np.array([exact_interval(share * size, size) for share, size in zip(shares, people, strict=True)])
    names = [f"{'(' if low else '['}{low:.3g},{high:.3g}]" for low, high in itertools.pairwise(breaks)]
    return pd.DataFrame(
        {
            "calibModelVar": model.name,
            "bin": names,
            "Percent": 100 * shares,
            "Lower": 100 * bounds[:, 0],
            "Upper": 100 * bounds[:, 1],
            "Count": events,
            "midpoint": 50 * (breaks[:-1] + breaks[1:]),
        }
    )


def _lift_table(model: Scored, given: Floats) -> pd.DataFrame:
    cuts, is_positive = np.unique([0, *given, 1])[::-1], model.is_positive
    n, events = (len(some) - np.searchsorted(np.sort(some), cuts) for some in (model.scores, model.scores[is_positive]))
    shares = events / np.maximum(n, 1)
    return pd.DataFrame(
        {
            "liftModelVar": model.name,
            "cuts": cuts,
            "events": events,
            "n": n,
            "Sn": events / events[-1],
            "Sp": 1 - (n - events) / (n[-1] - events[-1]),
            "EventPct": 100 * shares,
            "CumEventPct": 100 * events / events[-1],
            "lift": np.where(n > 0, shares / shares[-1], np.nan),
            "CumTestedPct": 100 * n / n[-1],
        }
    )
