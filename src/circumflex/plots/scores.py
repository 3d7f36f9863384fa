"""Resampled scores by model: caret's bwplot, densityplot and dotplot."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.common.errors import unknown
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.hypothesis.result import ALPHA, is_constant
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_PANELS_IN_A_ROW = 3
_BLUE, _ORANGE = PALETTE[:2]
_PALE = "#c6dff0"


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
    figure.supxlabel(_CAPTIONS[kind], fontsize="small", color="#555555")
    return figure


def _draw_row(axes: Axes, row: int, model: Scores, kind: str) -> None:
    if np.isfinite(model.known).all() and len(model.known):
        _DRAW[kind](axes, row, model)
    else:
        text = "infinite scores" if len(model.known) else "no scores"
        axes.text(0.5, row, text, transform=axes.get_yaxis_transform(), ha="center", va="center", color="#555555")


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
        x = np.linspace(known.min() - reach, known.max() + reach, 200)
        height = density(x)
        axes.fill_between(x, base, base - 0.85 * height / height.max(), facecolor=_PALE, edgecolor=_BLUE)
    axes.plot(known, np.full(len(known), base - 0.06), "|", color=_BLUE, markersize=4)


def _interval(axes: Axes, row: int, model: Scores) -> None:
    from scipy import stats

    quantile = stats.t.ppf(1 - ALPHA / 2, len(model.known) - 1)
    for se, width in ((model.corrected_se, 1.5), (model.naive_se, 5)):
        ends = [model.mean - quantile * se, model.mean + quantile * se]
        axes.plot(ends, [row, row], color=_BLUE, linewidth=width, solid_capstyle="butt")
    axes.plot(model.mean, row, "D", color=_ORANGE, markersize=5)


_DRAW: dict[str, Callable[[Axes, int, Scores], None]] = {"box": _box, "density": _density, "interval": _interval}
_CAPTIONS = {
    "box": "Boxes span the quartiles; diamonds mark the means.",
    "density": "Densities are scaled to one height; ticks mark the scores.",
    "interval": "Means with 95% intervals: corrected (thin) and naive (thick).",
}
