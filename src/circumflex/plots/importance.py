"""caret's plot of `varImp`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from circumflex.common.arguments import whole_number
from circumflex.common.errors import InputError
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_PANELS_IN_A_ROW = 4
_MOST_ROWS = 200
_MOST_PANELS = 40


def importance_plot(importance: pd.Series | pd.DataFrame, top: int = 20, label: str = "Importance") -> Figure:
    """A needle for each of the `top` most important predictors. A table gets a panel for each column."""
    table = pd.DataFrame(importance)
    if table.shape[1] > _MOST_PANELS:
        raise InputError(f"A plot holds at most {_MOST_PANELS} classes. Select some columns of the table first.")
    order = np.argsort(-table.max(axis=1).to_numpy(float), kind="stable")
    shown = table.iloc[order[: whole_number("top", top, 1, _MOST_ROWS)]]
    if shown.shape[1] == 2 and shown.iloc[:, 0].equals(shown.iloc[:, 1]):  # two classes share one ROC curve
        shown = shown.iloc[:, :1]
    names = [plain(name, width=30, lines=2) for name in shown.index]
    columns = min(shown.shape[1], _PANELS_IN_A_ROW)
    rows = -(-shown.shape[1] // columns)
    row_height = 0.36 if any("\n" in name for name in names) else 0.24
    figure = new_figure(max(6.4, 2.2 + 2 * columns), 0.3 + rows * (0.8 + row_height * len(names)))
    for position, (name, values) in enumerate(shown.items()):
        axes = figure.add_subplot(rows, columns, position + 1, sharex=figure.axes[0] if position else None)
        axes.hlines(range(len(names)), 0, values, color=PALETTE[0])
        axes.plot(values.to_numpy(), range(len(names)), "o", color=PALETTE[0], clip_on=False)
        axes.set_yticks(range(len(names)), names if position % columns == 0 else [""] * len(names))
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=plain(label))
        if shown.shape[1] > 1:
            axes.set_title(plain(name, width=22, lines=2), fontsize="medium")
        tidy(axes, grid="x")
    if not (shown < 0).any(axis=None):
        figure.axes[0].set_xlim(0, None if (shown > 0).any(axis=None) else 1)
    if len(shown) < len(table):
        figure.supxlabel(f"The top {len(shown)} of {len(table):,} predictors.", fontsize="small", color="#555555")
    return figure
