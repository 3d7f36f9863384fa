"""Resampled scores by model: caret's bwplot, densityplot and dotplot."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.common.errors import unknown
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.hypothesis.result import ALPHA, is_constant
from circumflex.metrics.metric import metric_named
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_PANELS_IN_A_ROW = 3
_BLUE, _ORANGE = PALETTE[:2]
_PALE, _GREY = "#c6dff0", "#555555"


def score_plot(by_metric: Mapping[str, Mapping[str, Scores]], kind: str = "box") -> Figure:
    """A panel for each metric, and in it a row for each model, in the order given.

    "box" and "density" show the scores. "interval" shows each mean with its corrected 95% interval, and within
    that the naive one.
    """
    if not isinstance(kind, str) or kind not in _DRAW:
        raise unknown("kind of plot", kind, _DRAW)
    labels = [plain(name, width=28) for name in next(iter(by_metric.values()))]
    columns = min(len(by_metric), _PANELS_IN_A_ROW)
    rows = -(-len(by_metric) // columns)
    row_height = 0.2 + 0.17 * max(label.count("\n") + 1 for label in labels)
    figure = new_figure(max(6.4, 2.2 + 2.6 * columns), rows * (0.9 + row_height * len(labels)) + 0.3)
    for position, (metric, scores) in enumerate(by_metric.items()):
        axes = figure.add_subplot(rows, columns, position + 1)
        for row, model in enumerate(scores.values()):
            _draw_row(axes, row, model, kind)
        axes.set_yticks(range(len(labels)), labels if position % columns == 0 else [""] * len(labels))
        axes.set(ylim=(len(labels) - 0.4, -0.7), xlabel=plain(metric, width=28))
        axes.xaxis.set_major_locator(MaxNLocator(7 if columns == 1 else 4, steps=[1, 2, 5, 10]))
        tidy(axes, grid="x")
    figure.supxlabel(_CAPTIONS[kind], fontsize="small", color=_GREY)
    return figure


def difference_plot(pairs: pd.DataFrame, metric: str, maximize: bool, margin: float | None) -> Figure:
    """A row for each pair of a comparison: its difference, with the interval on which the verdict rests."""
    labels = [f"{plain(pair.a, 28, lines=1)} − {plain(pair.b, 28, lines=1)}" for pair in pairs.itertuples()]
    figure = new_figure(max(6.4, 4.4 + 0.075 * max(map(len, labels))), 1.4 + min(0.3 * len(labels), 100))
    axes = figure.add_subplot()
    if margin is not None:
        axes.axvspan(-margin, margin, color=_PALE, alpha=0.6, linewidth=0)
    axes.axvline(0, color=_GREY, linewidth=1)
    for row, pair in enumerate(pairs.itertuples()):
        is_clear = pair.p_value < ALPHA
        colour = _BLUE if is_clear else _GREY
        axes.plot([pair.low, pair.high], [row, row], color=colour, linewidth=1.5)
        axes.plot(pair.difference, row, "o", color=colour, markerfacecolor=colour if is_clear else "white")
    untested = pairs["p_value"].isna()
    axes.set_yticks(range(len(labels)), [label + " (no test)" * no for label, no in zip(labels, untested, strict=True)])
    side = "above" if maximize else "below"
    axes.set(ylim=(len(labels) - 0.4, -0.6), xlabel=f"Difference in {plain(metric, 28)} ({side} 0 favours the first)")
    tidy(axes, grid="x")
    caption = (
        f"{'Simultaneous 95% intervals' if len(labels) > 1 else 'The 95% interval'}. A filled point differs from 0."
    )
    figure.supxlabel(caption + " The band is the margin." * (margin is not None), fontsize="small", color=_GREY)
    return figure


def _draw_row(axes: Axes, row: int, model: Scores, kind: str) -> None:
    if np.isfinite(model.known).all() and len(model.known):
        _DRAW[kind](axes, row, model)
    else:
        text = "infinite scores" if len(model.known) else "no scores"
        axes.text(0.5, row, text, transform=axes.get_yaxis_transform(), ha="center", va="center", color=_GREY)


def _box(axes: Axes, row: int, model: Scores) -> None:
    axes.boxplot(
        model.known,
        positions=[row],
        widths=0.6,
        orientation="horizontal",
        manage_ticks=False,
        patch_artist=True,
        boxprops={"facecolor": _PALE, "edgecolor": _BLUE},
        medianprops={"color": _BLUE, "linewidth": 2},
        flierprops={"markersize": 4, "markeredgecolor": _BLUE},
    )
    axes.plot(model.mean, row, "D", color=_ORANGE, markersize=4, zorder=3)


def _density(axes: Axes, row: int, model: Scores) -> None:
    from scipy import stats

    base, known = row + 0.35, model.known
    if is_constant(known):
        axes.plot([known[0]] * 2, [base, base - 0.85], color=_BLUE)
    else:
        density = stats.gaussian_kde(known)
        reach = 2.5 * density.factor * known.std(ddof=1)
        low, high = metric_named(model.metric).bounds  # a user's own metric of the same name may pass them
        first, last = np.clip([known.min() - reach, known.max() + reach], min(low, *known), max(high, *known))
        x = np.linspace(first, last, 200)
        height = density(x)
        axes.fill_between(x, base, base - 0.85 * height / height.max(), facecolor=_PALE, edgecolor=_BLUE)
    axes.plot(known, np.full(len(known), base - 0.06), "|", color=_BLUE, markersize=4)


def _interval(axes: Axes, row: int, model: Scores) -> None:
    from scipy import stats

    reach = stats.t.ppf(1 - ALPHA / 2, len(model.known) - 1) * model.naive_se
    for ends, width in ((model.interval, 1.5), ((model.mean - reach, model.mean + reach), 5)):
        axes.plot(ends, [row, row], color=_BLUE, linewidth=width, solid_capstyle="butt")
    axes.plot(model.mean, row, "D", color=_ORANGE, markersize=5)


_DRAW: dict[str, Callable[[Axes, int, Scores], None]] = {"box": _box, "density": _density, "interval": _interval}
_CAPTIONS = {
    "box": "Boxes span the quartiles; diamonds mark the means.",
    "density": "Densities are scaled to one height; ticks mark the scores.",
    "interval": "Means with 95% intervals: corrected (thin, where one is known) and caret's, too narrow (thick).",
}
KINDS = tuple(_DRAW)
