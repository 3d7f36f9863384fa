"""caret's `featurePlot`: each predictor against the outcome."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from circumflex.common.arguments import named_arguments, one_of
from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy
from circumflex.tables.encoded import Features, Outcome
from circumflex.tables.frames import Table, Values, aligned, as_frame
from circumflex.tables.schema import Schema, encode_outcome

_BY_CLASS = ("box", "density", "strip")
_PANELS_IN_A_ROW = 4
_MOST_PANELS = 100
_MOST_PAIRED = 12
_LINES = ("-", "--", ":")
_MARKERS = ("o", "^", "s")
_MOST_CLASSES = len(PALETTE) * len(_LINES)


@named_arguments
def feature_plot(x: Table, y: Values, plot: str | None = None) -> Figure:
    """Draws each numeric predictor against the outcome, as caret's `featurePlot` does.

    Unlike caret's, each panel has its own scale. Missing values are left out of a panel, and counted in its title.

    Parameters
    ----------
    x : table of numbers
    y : classes or numbers
    plot : {"box", "density", "strip", "scatter", "pairs"}, optional
        The first three need classes, and "scatter" needs numbers. By default "strip" or "scatter".

    Examples
    --------
    >>> import circumflex as cx
    >>> ratings = cx.workload.simulate()
    >>> len(cx.feature_plot(ratings[["mental", "effort"]], ratings["band"], plot="box").axes)
    2
    """
    if isinstance(plot, str) and plot == "ellipse":
        raise InputError('circumflex has no "ellipse" plot. The nearest is "pairs".')
    kind = None if plot is None else one_of("plot", plot, (*_BY_CLASS, "scatter", "pairs"))
    features, outcome = _checked(x, y, kind)
    kind = kind or ("strip" if outcome.has_classes else "scatter")
    figure = _pairs(features, outcome) if kind == "pairs" else _panels(features, outcome, kind)
    if outcome.has_classes and kind in ("density", "pairs"):
        _add_legend(figure, outcome, kind)
    if unlabelled := np.isnan(outcome.values).sum():
        figure.supxlabel(f"Rows with no outcome: {unlabelled:,}.", fontsize="small", color="#555555")
    return figure


def _checked(x: Table, y: Values, kind: str | None) -> tuple[Features, Outcome]:
    frame, most = as_frame(x, "x"), _MOST_PAIRED if kind == "pairs" else _MOST_PANELS
    if not len(frame) or not 0 < frame.shape[1] <= most:
        raise InputError(f"x has {len(frame)} rows and {frame.shape[1]} columns. Pass rows of 1 to {most} columns.")
    schema, features = Schema.learn(frame, "allow")
    if others := [column.name for column in schema.columns if column.kind not in ("numeric", "logical")]:
        raise InputError(f"feature_plot() draws numbers, but {listed(others)} holds labels. Leave it out of x.")
    series = aligned(x if hasattr(x, "iloc") else range(len(frame)), y)
    outcome = encode_outcome(series)
    if kind in _BY_CLASS and not outcome.has_classes:
        if np.any(outcome.values % 1 > 0) or series.isna().all():
            raise InputError(f'plot={kind!r} needs classes, but {outcome.name!r} holds numbers. Use plot="scatter".')
        outcome = encode_outcome(series, classes=True)
    if kind == "scatter" and outcome.has_classes:
        raise InputError(f'plot="scatter" needs numbers, but {outcome.name!r} holds classes. Use "box" or "pairs".')
    if len(outcome.levels) > _MOST_CLASSES:
        raise InputError(f"A plot holds at most {_MOST_CLASSES} classes, not {len(outcome.levels)}. Merge some.")
    return features, outcome


def _panels(x: Features, y: Outcome, kind: str) -> Figure:
    rows = -(-len(x.columns) // _PANELS_IN_A_ROW)
    columns = -(-len(x.columns) // rows)
    labels = [plain(level, width=22, lines=2) for level in y.levels] if kind in ("box", "strip") else []
    height = max(2.4, 0.8 + 0.36 * len(labels))
    figure = new_figure(max(6.4, 1.6 + 2.4 * columns), 0.4 + rows * height)
    for position, (name, values) in enumerate(zip(x.names, x.values.T, strict=True)):
        axes, is_first = figure.add_subplot(rows, columns, position + 1), position % columns == 0
        _DRAW[kind](axes, values, y)
        gaps = np.isnan(values).sum()
        axes.set_title(plain(name, width=24, lines=2) + (f"\n({gaps:,} missing)" if gaps else ""), fontsize="medium")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if labels:
            axes.set_yticks(range(len(labels)), labels if is_first else [""] * len(labels))
            axes.set_ylim(len(labels) - 0.5, -0.5)
        elif is_first:
            axes.set_ylabel("Density" if kind == "density" else plain(y.name, width=24))
        tidy(axes, grid="x" if labels else "both")
    return figure


def _pairs(x: Features, y: Outcome) -> Figure:
    """A numeric outcome joins the columns; classes colour the points."""
    columns = list(zip(x.names, x.values.T, strict=True)) + [(y.name, y.values)] * (not y.has_classes)
    side = max(5.0, 1.0 + 1.6 * len(columns))
    figure = new_figure(side + 1.8 * y.has_classes, side)
    grid = figure.subplots(len(columns), len(columns), sharex="col", sharey="row", squeeze=False)
    for (row, column), axes in np.ndenumerate(grid):
        (name, across), (_, up) = columns[column], columns[row]
        if row == column:
            gaps = np.isnan(across).sum()
            label = plain(name, width=16) + (f"\n({gaps:,} missing)" if gaps else "")
            axes.text(0.5, 0.5, label, ha="center", va="center", transform=axes.transAxes)
        else:
            for code, rows in enumerate([y.values == code for code in range(len(y.levels))] or [np.s_[:]]):
                _points(axes, across[rows], up[rows], code, len(y))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_locator(MaxNLocator(3))
    return figure


def _box(axes: Axes, values: Floats, y: Outcome) -> None:
    for code, group in enumerate(_groups(values, y)):
        axes.boxplot(
            group,
            positions=[code],
            widths=0.6,
            orientation="horizontal",
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": (_colour(code), 0.25), "edgecolor": _colour(code)},
            medianprops={"color": _colour(code), "linewidth": 2},
            flierprops={"markersize": 4, "markeredgecolor": _colour(code)},
        )


def _strip(axes: Axes, values: Floats, y: Outcome) -> None:
    for code, group in enumerate(_groups(values, y)):
        jitter = (np.arange(len(group)) * (5**0.5 - 1) / 2 + 0.5) % 1 - 0.5  # even, and the same every time
        _points(axes, group, code + 0.6 * jitter, code, len(y))


def _density(axes: Axes, values: Floats, y: Outcome) -> None:
    from scipy.stats import gaussian_kde

    for code, group in enumerate(_groups(values, y)):
        style: dict[str, Any] = {"color": _colour(code), "linestyle": _LINES[code // len(PALETTE)]}
        if len(group) and np.ptp(group) == 0:
            axes.plot([group[0]] * 2, [0, 1], transform=axes.get_xaxis_transform(), scaley=False, **style)
        elif len(group):
            density = gaussian_kde(group)
            reach = 3 * density.factor * group.std(ddof=1)
            across = np.linspace(group.min() - reach, group.max() + reach, 200)
            axes.plot(across, density(across), **style)
    axes.set_ylim(bottom=0)


def _scatter(axes: Axes, values: Floats, y: Outcome) -> None:
    _points(axes, values, y.values, 0, len(y))


def _points(axes: Axes, across: Floats, up: Floats, code: int, rows: int) -> None:
    opacity, marker = float(np.clip(10 / rows**0.5, 0.1, 0.8)), _MARKERS[code // len(PALETTE)]
    axes.plot(across, up, marker, color=_colour(code), alpha=opacity, markersize=4, markeredgewidth=0)


def _add_legend(figure: Figure, y: Outcome, kind: str) -> None:
    handles = []
    for code in range(len(y.levels)):
        line, marker = _LINES[code // len(PALETTE)], _MARKERS[code // len(PALETTE)]
        style: dict[str, Any] = {"linestyle": line} if kind == "density" else {"linestyle": "", "marker": marker}
        handles.append(Line2D([], [], color=_colour(code), **style))
    labels = [plain(level, width=18, lines=2) for level in y.levels]
    figure.set_figheight(max(figure.get_figheight(), 0.8 + 0.38 * len(labels)))
    figure.legend(handles, labels, title=plain(y.name, width=18, lines=2), loc="outside right upper", frameon=False)


def _groups(values: Floats, y: Outcome) -> list[Floats]:
    return [values[(y.values == code) & ~np.isnan(values)] for code in range(len(y.levels))]


def _colour(code: int) -> str:
    return PALETTE[code % len(PALETTE)]


_DRAW: dict[str, Callable[[Axes, Floats, Outcome], None]] = {
    "box": _box,
    "strip": _strip,
    "density": _density,
    "scatter": _scatter,
}
