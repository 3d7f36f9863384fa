"""ROC, calibration, lift and threshold curves."""

from collections.abc import Iterator, Sequence
from itertools import cycle, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from circumflex.metrics.roc import RocCurve
from circumflex.metrics.thresholds import THRESHOLD
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_GUIDE = "#888888"
_DASHES = ("-", "--", ":", "-.")


def roc_plot(curves: Sequence[RocCurve], labels: Sequence[str]) -> Figure:
    figure, axes = _square(1, "1 − specificity", "Sensitivity", len(curves))
    for curve, label, (dashes, colour) in zip(curves, labels, _styles(), strict=False):
        table, (low, high) = curve.table, curve.interval
        area = f"AUC {curve.auc:.3f}" + (f" ({low:.3f} to {high:.3f})" if low == low else "")
        name = f"{plain(label, 30, 1)}: {area}"
        axes.plot(1 - table["specificity"], table["sensitivity"], dashes, color=colour, label=name)
    return _with_legend(figure)


def calibration_plot(table: pd.DataFrame, positive: object) -> Figure:
    """Empty bins are left out, where caret draws them at 0."""
    models, event = table.groupby("calibModelVar", sort=False), plain(positive, 24, 1)
    figure, axes = _square(100, f"Predicted chance of {event} (%)", f"Observed share of {event} (%)", len(models))
    shifts = 1.2 * (np.arange(len(models)) - (len(models) - 1) / 2)  # so that the intervals do not cover one another
    for (name, bins), shift, (dashes, colour) in zip(models, shifts, _styles(), strict=False):
        bins = bins.dropna()
        axes.vlines(bins["midpoint"] + shift, bins["Lower"], bins["Upper"], color=colour, alpha=0.45)
        axes.plot(
            bins["midpoint"] + shift, bins["Percent"], f"o{dashes}", color=colour, markersize=4, label=plain(name)
        )
    return _with_legend(figure)


def lift_plot(table: pd.DataFrame, positive: object, percent: float) -> Figure:
    models = table.groupby("liftModelVar", sort=False)
    figure, axes = _square(100, "Rows tested (%)", f"Rows of {plain(positive, 24, 1)} found (%)", len(models))
    axes.fill([0, percent, 100], [0, 100, 100], color="#ececec", zorder=0)  # between chance and a perfect model
    for (name, cuts), (dashes, colour) in zip(models, _styles(), strict=False):
        axes.plot(cuts["CumTestedPct"], cuts["CumEventPct"], dashes, color=colour, label=plain(name))
    return _with_legend(figure)


def threshold_plot(table: pd.DataFrame, statistics: Sequence[str]) -> Figure:
    """A line for each statistic, and for each candidate if there are several."""
    figure = new_figure(6.8, 4.0)
    axes, settings = figure.add_subplot(), list(table.columns[: table.columns.get_loc(THRESHOLD)])
    candidates = [rows for _, rows in table.groupby(settings, sort=False)] if settings else [table]
    for (rows, name), (dashes, colour) in zip(product(candidates, statistics), _styles(), strict=False):
        which = "".join(f", {key} = {rows[key].iloc[0]}" for key in settings) if len(candidates) > 1 else ""
        axes.plot(rows[THRESHOLD], rows[name], f".{dashes}", color=colour, label=plain(name + which))
    axes.set(xlabel="Threshold for the probability of the first class", ylabel="Mean over the resamples")
    tidy(axes)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _styles() -> Iterator[tuple[str, str]]:
    return cycle(product(_DASHES, PALETTE))


def _square(end: float, across: str, up: str, lines: int) -> tuple[Figure, Axes]:
    figure = new_figure(4.8, 4.6 + 0.22 * lines)
    axes, ends = figure.add_subplot(), (-0.02 * end, 1.02 * end)
    axes.plot([0, end], [0, end], "--", color=_GUIDE, linewidth=0.8)
    axes.set(xlim=ends, ylim=ends, xlabel=across, ylabel=up)
    tidy(axes)
    return figure, axes


def _with_legend(figure: Figure) -> Figure:
    lines = figure.axes[0].lines[1:]  # given outright, since matplotlib drops a label that starts with an underscore
    figure.legend(lines, [str(line.get_label()) for line in lines], loc="outside lower center", frameon=False)
    return figure
