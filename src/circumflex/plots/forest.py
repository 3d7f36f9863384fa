"""A forest's out-of-bag error as its trees are added."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from circumflex.common.errors import InputError
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_CLASS_COLOURS = PALETTE[:6]  # black is for all rows
_DASHES = ("-", "--", ":")


def error_plot(errors: pd.DataFrame, has_classes: bool) -> Figure:
    """The first column is the error over all rows. Each class has a line too, if they can be told apart."""
    if errors.iloc[:, 0].isna().all():
        raise InputError("No row was left out of a bag, so there is no error to plot. Lower sampsize.")
    figure = new_figure(7.2 if has_classes else 6.4)
    axes = figure.add_subplot()
    marker = "o" if len(errors) == 1 else ""
    lines = axes.plot(errors.iloc[:, 0], color="black", marker=marker, zorder=3)
    styles = [(dash, colour) for dash in _DASHES for colour in _CLASS_COLOURS]
    if has_classes and errors.shape[1] - 1 <= len(styles):
        for (_, rates), (dash, colour) in zip(errors.iloc[:, 1:].items(), styles, strict=False):
            lines += axes.plot(rates, color=colour, linestyle=dash, marker=marker, linewidth=1)
        labels = ["All rows", *(plain(label, 20, 1) for label in errors.columns[1:])]
        figure.legend(lines, labels, loc="outside right upper", frameon=False)
    if has_classes:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Trees", ylabel=f"Out-of-bag {'error rate' if has_classes else 'mean squared error'}")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    tidy(axes)
    return figure
