"""Learning curves, side by side."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from circumflex.diagnostics.learning import LearningCurve
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy


def learning_plot(curves: Sequence[LearningCurve]) -> Figure:
    """A panel for each curve, with bands of one standard error."""
    columns = min(len(curves), 3)
    rows = math.ceil(len(curves) / columns)
    figure = new_figure(2.8 + 3.6 * columns, 1.0 + 3.2 * rows)
    for place, curve in enumerate(curves, start=1):
        _draw(figure.add_subplot(rows, columns, place, sharey=figure.axes[0] if figure.axes else None), curve)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("Training rows", fontsize=10)
    figure.supylabel(plain(curves[0].metric) + " ± one standard error", fontsize=10)
    return figure


def _draw(axes: Axes, curve: LearningCurve) -> None:
    table = curve.table
    for name, marker, colour in zip(("training", "validation"), "so", PALETTE, strict=False):
        means, errors = table[name], table[f"{name}_se"]
        axes.fill_between(table["size"], means - errors, means + errors, color=colour, alpha=0.18, linewidth=0)
        axes.plot(table["size"], means, marker=marker, markersize=4, color=colour, label=name.capitalize())
    axes.plot(table["size"], table["baseline"], "--", color=PALETTE[-1], label="Constant guess")
    problem = f"\n({curve.diagnosis.problem})" if curve.diagnosis.problem else ""
    axes.set_title(plain(curve.label, lines=2) + problem, fontsize=10)
    axes.set_xlim(left=0)
    tidy(axes)
