"""Predictions against what was observed: a scatter for numbers, and a confusion matrix for classes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from circumflex.common.arrays import Floats, Ints
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_SHADES = LinearSegmentedColormap.from_list("counts", ["#f6f8fa", PALETTE[0]])
_MOST_VECTOR_POINTS = 2_000


def observed_predicted_plot(observed: Floats, predicted: Floats, name: str) -> Figure:
    """A point for each row, around the line of perfect prediction."""
    figure = new_figure(4.2, 3.9)
    axes = figure.add_subplot()
    low, high = min(observed.min(), predicted.min()), max(observed.max(), predicted.max())
    margin = 0.05 * (high - low) or 1.0
    ends = (low - margin, high + margin)
    axes.plot(ends, ends, color="#555555", linewidth=0.8, linestyle="--")
    many = len(observed) > _MOST_VECTOR_POINTS
    axes.plot(observed, predicted, "o", color=PALETTE[0], alpha=0.5, markeredgewidth=0, rasterized=many)
    axes.set(xlim=ends, ylim=ends, xlabel=plain(f"Observed {name}", width=34, lines=2), ylabel="Predicted")
    axes.locator_params(nbins=5)
    tidy(axes)
    return figure


def confusion_plot(counts: Ints | Floats, labels: Sequence[object]) -> Figure:
    """Predicted classes in rows and observed ones in columns, as caret prints them."""
    size = len(labels)
    names = [plain(label, width=20, lines=2) for label in labels]
    longest = max(len(line) for name in names for line in name.split("\n"))
    side = 0.6 + 0.075 * longest + max(2.4, 0.45 * size)
    figure = new_figure(side, side)
    axes = figure.add_subplot()
    edges = np.arange(size + 1) - 0.5
    axes.pcolormesh(edges, edges, counts, cmap=_SHADES, vmin=0, edgecolors="white", linewidth=1.5)
    for row, column in np.argwhere((counts > 0) | np.eye(size, dtype=bool)):
        count = counts[row, column]
        axes.text(
            column,
            row,
            f"{count:.1f}" if isinstance(count, float) else str(count),
            ha="center",
            va="center",
            fontsize=9,
            color="white" if count > 0.7 * counts.max() else "black",
            fontweight="bold" if row == column else "normal",
            in_layout=False,
        )
    slant = 90 if any("\n" in name for name in names) else 45
    axes.set_xticks(range(size), names, rotation=slant, ha="right", va="center", rotation_mode="anchor")
    axes.set_yticks(range(size), names)
    axes.set(xlabel="Observed", ylabel="Predicted", ylim=(size - 0.5, -0.5))
    axes.tick_params(length=0, pad=5, labelsize=9)
    axes.spines[:].set_visible(False)
    return figure
