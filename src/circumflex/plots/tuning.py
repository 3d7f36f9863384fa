"""The tuning curve of a fit."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.common.arguments import one_of
from circumflex.common.errors import InputError
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy
from circumflex.training.fit import Fit
from circumflex.training.printing import scheme_text, value_text

_MOST_PANELS = 12
_RING: dict[str, Any] = {"color": "black", "marker": "o", "fillstyle": "none", "markersize": 11, "linestyle": "none"}


class _Layout(NamedTuple):
    along: str
    lines: list[str]
    panels: list[str]
    joined: bool


def tuning_plot(fit: Fit, metric: str) -> Figure:
    results = fit.results
    if results.empty:
        raise InputError('A fit with method="none" has no scores to plot. Resample it, as with method="cv".')
    scores = results[one_of("metric", metric, fit.tuning.metrics)]
    texts = results[list(fit.best_tune)].map(value_text)
    layout = _layout(results, texts)
    x = results[layout.along] if results[layout.along].dtype.kind in "if" else texts[layout.along].map(plain)
    chosen = (texts == [value_text(value) for value in fit.best_tune.values()]).all(axis="columns")
    colours = dict(zip(_groups(texts, layout.lines), PALETTE, strict=False))

    panels = _groups(texts, layout.panels)
    figure = _panelled(len(panels))
    for axes, (title, rows) in zip(figure.axes, panels.items(), strict=True):
        for name, line in _groups(texts.loc[rows], layout.lines).items():
            style = "o-" if layout.joined else "o"
            axes.plot(x[line], scores[line], style, color=colours[name], markersize=4, label=plain(name))
        axes.plot(x[rows[chosen[rows]]], scores[rows[chosen[rows]]], label="chosen", **_RING)
        axes.set_title(plain(title), fontsize=10)
        tidy(axes)
    _scale(figure.axes[0], x)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(scheme_text(fit), fontsize=10)
    figure.supxlabel(plain(fit.record.parameter_labels.get(layout.along, "No tuning parameter"), 60), fontsize=10)
    figure.supylabel(plain(metric), fontsize=10)
    return figure


def _layout(results: pd.DataFrame, texts: pd.DataFrame) -> _Layout:
    """The parameter with most values lies along x, the next gives the lines, and the rest give the panels."""
    along, *others = sorted(texts, key=lambda name: (-texts[name].nunique(), results[name].dtype.kind not in "if"))
    others = [name for name in others if texts[name].nunique() > 1]
    lines, panels = len(_groups(texts, others[:1])), len(_groups(texts, others[1:]))
    # A random search gives each candidate values of its own, which lines and panels cannot group.
    if lines > len(PALETTE) or panels > _MOST_PANELS or (others and lines == len(texts)):
        return _Layout(along, [], [], joined=False)
    return _Layout(along, others[:1], others[1:], joined=True)


def _groups(texts: pd.DataFrame, names: list[str]) -> dict[str, pd.Index]:
    """The rows that share each combination of values, under a title."""
    titles = np.array([", ".join(f"{name} = {row[name]}" for name in names) for _, row in texts.iterrows()])
    return {title: texts.index[titles == title] for title in dict.fromkeys(titles.tolist())}


def _panelled(count: int) -> Figure:
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    figure = new_figure(4.0 + 3.0 * columns, 1.0 + 3.0 * rows)
    first = figure.add_subplot(rows, columns, 1)
    for place in range(2, count + 1):
        figure.add_subplot(rows, columns, place, sharex=first, sharey=first)
    return figure


def _scale(axes: Axes, x: pd.Series) -> None:
    if x.dtype.kind in "if" and 0 < 100 * x.min() <= x.max():
        axes.set_xscale("log")
    elif x.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
