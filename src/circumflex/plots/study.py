"""The figures that only a study's report draws: all models beside the baseline, and the items' importance."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from circumflex.inference.comparison.scores import Scores
from circumflex.metrics.metric import metric_named
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_GREY, _FONT = "#555555", 8.5
_PANELS_IN_A_ROW = 5


class Panel(NamedTuple):
    """One metric of some models. `beats` says which beat their baseline, if the test was on this metric."""

    models: Sequence[Scores]
    baselines: Sequence[float]
    beats: Sequence[bool] | None


class Band(NamedTuple):
    """Models that can be compared: for each its name, and a number that picks its colour."""

    names: Sequence[str]
    colours: Sequence[int]
    panels: Mapping[str, Panel]


def overview_plot(bands: Sequence[Band]) -> Figure:
    """A row for each model, with its mean score and interval."""
    lines = max(label.count("\n") + 1 for band in bands for label in _labels(band.names))
    heights = [(0.1 + 0.13 * lines) * (len(band.names) + 0.4) for band in bands]
    figure = new_figure(5.7, sum(heights) + 0.7 * len(bands) + 0.35)
    grid = figure.add_gridspec(len(bands), 2, height_ratios=heights, hspace=0.08)
    for row, band in enumerate(bands):
        colours = [PALETTE[colour % len(PALETTE)] for colour in band.colours]
        for column, (metric, panel) in enumerate(band.panels.items()):
            axes = figure.add_subplot(grid[row, column] if len(band.panels) > 1 else grid[row, :])
            _intervals(axes, metric, panel, colours)
            _name_rows(axes, band.names, is_first=column == 0)
    keys = {
        "baseline": Line2D([], [], color=_GREY, linestyle=":"),
        "beats it on this score": Line2D([], [], color=_GREY, linestyle="", marker="o"),
        "not shown to": Line2D([], [], color=_GREY, linestyle="", marker="o", markerfacecolor="white"),
    }
    figure.legend(keys.values(), keys, loc="outside lower right", ncols=3, frameon=False, fontsize=_FONT)
    return figure


def _intervals(axes: Axes, metric: str, panel: Panel, colours: Sequence[str]) -> None:
    rows, means = np.arange(len(panel.models)), [model.mean for model in panel.models]
    known = metric_named(metric)
    low, high = np.clip([model.interval for model in panel.models], *known.bounds).T
    axes.plot(np.repeat(panel.baselines, 2), np.add.outer(rows, [-0.5, 0.5]).ravel(), ":", color=_GREY)
    axes.hlines(rows, low, high, colors=colours, linewidth=1.5)
    if panel.beats is None:
        axes.scatter(means, rows, s=55, color=colours, marker="|", linewidths=2)
    else:
        fills = [colour if beats else "white" for colour, beats in zip(colours, panel.beats, strict=True)]
        axes.scatter(means, rows, s=30, facecolors=fills, edgecolors=colours, linewidths=1.3, zorder=3)
    axes.set_xlabel(f"{metric}\n({'higher' if known.maximize else 'lower'} is better)", fontsize=_FONT)
    axes.locator_params("x", nbins=5)


def spread_plot(importance: Mapping[str, pd.DataFrame], items: Sequence[str]) -> Figure:
    """A panel for each model, whose table has each item's `mean`, `lowest` and `highest` importance."""
    rows = -(-len(importance) // _PANELS_IN_A_ROW)
    columns = -(-len(importance) // rows)
    lines = max((label.count("\n") + 1 for label in _labels(items)), default=1)
    figure = new_figure(2 + 1.4 * columns, rows * (0.85 + (0.06 + 0.13 * lines) * len(items)) + 0.2)
    for position, (name, table) in enumerate(importance.items()):
        axes, shown = figure.add_subplot(rows, columns, position + 1), table.reindex(items)
        axes.hlines(range(len(items)), shown["lowest"], shown["highest"], color="#a9cde6", linewidth=3)
        axes.plot(shown["mean"].to_numpy(), range(len(items)), "o", color=PALETTE[0], markersize=4.5)
        axes.set(xlim=(-6, 106), xticks=[0, 50, 100])
        axes.set_title(plain(name, width=18), fontsize=_FONT)
        _name_rows(axes, items, is_first=position % columns == 0)
    figure.supxlabel("Importance", fontsize=_FONT)
    return figure


def _labels(names: Sequence[str]) -> list[str]:
    return [plain(name, width=40) for name in names]


def _name_rows(axes: Axes, names: Sequence[str], is_first: bool) -> None:
    labels = _labels(names) if is_first else []
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(labelsize=_FONT, left=False)
    tidy(axes, grid="x")
    axes.spines["left"].set_visible(False)
