"""A fit's scores against its tuning parameters."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.common.arguments import one_of
from circumflex.common.errors import InputError
from circumflex.diagnostics.elimination.result import Elimination
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy
from circumflex.training.fit import Fit

_MOST_PANELS = 25  # three crossed parameters within the limit on candidates give at most 21
_MOST_TICKS = 12  # on the colour bar
_RING: dict[str, Any] = {"color": "black", "marker": "o", "fillstyle": "none", "markersize": 11, "linestyle": "none"}


class _Curves(NamedTuple):
    """A row for each candidate."""

    settings: pd.DataFrame
    scores: pd.Series
    chosen: pd.Series
    labels: dict[str, str]

    @property
    def texts(self) -> pd.DataFrame:
        return self.settings.map(lambda value: f"{value:.4g}" if isinstance(value, float) else str(value))

    def along(self, name: str) -> pd.Series:
        return self.settings[name] if self.settings[name].dtype.kind in "if" else self.texts[name].map(plain)

    def groups(self, names: list[str], rows: pd.Index) -> dict[str, pd.Index]:
        """The rows that share each combination of values, under a title."""
        titles = [", ".join(map("{} = {}".format, names, row)) for row in self.texts.loc[rows, names].to_numpy()]
        return dict(pd.Series(rows, rows).groupby(np.array(titles), sort=False).groups)


def tuning_plot(fit: Fit, metric: str) -> Figure:
    results, best = fit.results, fit.best_tune
    if results.empty:
        raise InputError('A fit with method="none" has no scores to plot. Resample it, as with method="cv".')
    settings = pd.DataFrame(results[list(best)])
    chosen = (settings.map(repr) == pd.Series(best, dtype=object).map(repr)).all(axis="columns")
    scores = results[one_of("metric", metric, fit.tuning.metrics)]
    return _plot(_Curves(settings, scores, chosen, fit.record.parameter_labels), fit.control.label)


def elimination_plot(found: Elimination, metric: str) -> Figure:
    sizes, scores = found.results[["Variables"]], found.results[one_of("metric", metric, found.results.columns[1:])]
    curves = _Curves(sizes, scores, sizes["Variables"] == found.opt_size, {"Variables": "Variables"})
    return _plot(curves, found.control.resampling.label)


def _plot(curves: _Curves, title: str) -> Figure:
    """The parameter with most values lies along x, the next gives the lines, and the rest give the panels."""
    counts, is_number = curves.texts.nunique(), curves.settings.dtypes.map(lambda dtype: dtype.kind in "if")
    # Among equals the last goes along x, since caret lists a penalty or a cost last.
    along, *others = sorted(counts.index, key=lambda name: (counts[name], is_number[name]))[::-1]
    others = [name for name in others if counts[name] > 1]
    rows = curves.settings.index
    # A random search gives each candidate values of its own, which lines and panels cannot group.
    if others and (
        2 * len(curves.groups(others, rows)) > len(rows) or len(curves.groups(others[1:], rows)) > _MOST_PANELS
    ):
        figure = _scatters(curves, [along, *others])
    else:
        figure = _lines(curves, along, others[:1], others[1:])
    figure.suptitle(title, fontsize=10)
    figure.supylabel(plain(curves.scores.name), fontsize=10)
    return figure


def _lines(curves: _Curves, along: str, lines: list[str], panels: list[str]) -> Figure:
    x, rows = curves.along(along), curves.settings.index
    names, by_panel = list(curves.groups(lines, rows)), curves.groups(panels, rows)
    has_legend = len(names) <= len(PALETTE)
    colours = dict(
        zip(names, PALETTE if has_legend else colormaps["viridis"](np.linspace(0, 0.9, len(names))), strict=False)
    )
    figure = _panelled(len(by_panel), shares_x=True)
    for axes, (title, own) in zip(figure.axes, by_panel.items(), strict=True):
        for name, line in curves.groups(lines, own).items():
            label = plain(name) if has_legend else None
            axes.plot(x[line], curves.scores[line], "o-", color=colours[name], markersize=3 + has_legend, label=label)
        _finish(axes, curves, x, own)
        axes.set_title(plain(title), fontsize=10)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.supxlabel(plain(curves.labels.get(along, "No tuning parameter"), 60), fontsize=10)
    if not has_legend:
        _colour_bar(figure, list(colours.values()), list(curves.texts[lines[0]].unique()), curves.labels[lines[0]])
    return figure


def _scatters(curves: _Curves, names: list[str]) -> Figure:
    figure = _panelled(len(names), shares_x=False)
    for axes, name in zip(figure.axes, names, strict=True):
        x = curves.along(name)
        axes.plot(x, curves.scores, "o", color=PALETTE[0], markersize=4, alpha=0.8)
        _finish(axes, curves, x, x.index)
        axes.set_xlabel(plain(curves.labels[name]))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _finish(axes: Axes, curves: _Curves, x: pd.Series, rows: pd.Index) -> None:
    chosen = rows[curves.chosen[rows]]
    axes.plot(x[chosen], curves.scores[chosen], label="chosen", **_RING)
    tidy(axes)
    if x.dtype.kind in "if" and 0 < 100 * x.min() <= x.max():
        axes.set_xscale("log")
    elif x.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True, min_n_ticks=1))


def _colour_bar(figure: Figure, colours: list[Any], values: list[str], label: str) -> None:
    """A band for each line, where a legend would be too long."""
    bands = ScalarMappable(Normalize(-0.5, len(values) - 0.5), ListedColormap(colours))
    ticks = range(0, len(values), math.ceil(len(values) / _MOST_TICKS))
    bar = figure.colorbar(bands, ax=figure.axes, label=plain(label), aspect=30)
    bar.set_ticks(ticks, labels=[plain(values[tick], 20, 1) for tick in ticks])


def _panelled(count: int, shares_x: bool) -> Figure:
    columns = min(count, 3) if count != 4 else 2
    columns = max(columns, math.isqrt(count))
    rows = math.ceil(count / columns)
    figure = new_figure(4.0 + 3.0 * columns, 1.2 + (3.0 if rows < 3 else 2.2) * rows)
    first = figure.add_subplot(rows, columns, 1)
    for place in range(2, count + 1):
        figure.add_subplot(rows, columns, place, sharex=first if shares_x else None, sharey=first)
    return figure
