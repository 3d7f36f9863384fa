"""The tuning curve of a fit."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.arguments import one_of
from circumflex.errors import InputError
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy
from circumflex.training.fit import Fit
from circumflex.training.printing import scheme_text, value_text

_MOST_PANELS = 12


def tuning_plot(fit: Fit, metric: str) -> Figure:
    """The parameter with most values lies along x, the next gives the lines, and the rest give the panels."""
    if fit.results.empty:
        raise InputError('A fit with method="none" has no scores to plot. Resample it, as with method="cv".')
    results, labels = fit.results, fit.record.parameter_labels
    one_of("metric", metric, fit.tuning.metrics)
    texts = results[list(fit.best_tune)].map(value_text)
    along, *others = sorted(texts, key=lambda name: (-texts[name].nunique(), results[name].dtype.kind not in "if"))
    others = [name for name in others if texts[name].nunique() > 1]
    # A random search gives each candidate values of its own, which lines and panels cannot group.
    lines = others[:1] if others and texts[others[0]].nunique() <= len(PALETTE) else []
    panels = _groups(texts, others[1:])
    if len(panels) > _MOST_PANELS or lines != others[:1]:
        panels = _groups(texts, [])
    joined = lines == others[:1] and (len(panels) > 1 or len(others) < 2)

    columns = min(len(panels), 3)
    figure = new_figure(3.2 + 3.2 * columns, 1.0 + 3.0 * math.ceil(len(panels) / columns))
    positions = results[along] if results[along].dtype.kind in "if" else texts[along].map(plain)
    chosen = (texts == pd.Series(fit.best_tune, dtype=object).map(value_text)).all(axis="columns")
    colours = dict(zip(_groups(texts, lines), PALETTE, strict=False))
    for place, (title, rows) in enumerate(panels.items(), start=1):
        first = figure.axes[0] if figure.axes else None
        axes = figure.add_subplot(math.ceil(len(panels) / columns), columns, place, sharex=first, sharey=first)
        for name, line in _groups(texts.loc[rows], lines).items():
            style = "o-" if joined else "o"
            axes.plot(
                positions[line], results[metric][line], style, color=colours[name], markersize=4, label=plain(name)
            )
        ring = rows[chosen[rows]]
        axes.plot(
            positions[ring], results[metric][ring], "o", color="black", fillstyle="none", markersize=11, label="chosen"
        )
        axes.set_title(plain(title), fontsize=10)
        tidy(axes)
    _scale(figure.axes[0], positions)
    entries = dict(zip(*reversed(figure.axes[0].get_legend_handles_labels()), strict=True))
    figure.legend(
        entries.values(),
        entries.keys(),
        loc="outside upper center",
        ncols=min(len(entries), 2 + columns),
        frameon=False,
    )
    figure.supxlabel(plain(labels.get(along, "No tuning parameter"), 60), fontsize=10)
    figure.supylabel(plain(f"{metric}, {scheme_text(fit)}", 45), fontsize=10)
    return figure


def _groups(texts: pd.DataFrame, names: list[str]) -> dict[str, pd.Index]:
    """The rows that share each combination of values, under a title."""
    titles = [", ".join(f"{name} = {row[name]}" for name in names) for _, row in texts.iterrows()]
    return {title: texts.index[np.array(titles) == title] for title in dict.fromkeys(titles)}


def _scale(axes: Axes, positions: pd.Series) -> None:
    if positions.dtype.kind in "if" and 0 < 100 * positions.min() <= positions.max():
        axes.set_xscale("log")
    elif positions.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
