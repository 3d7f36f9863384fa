"""What every figure shares. Figures stand alone: they touch no global pyplot state."""

import io
import textwrap

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")


class NotebookFigure(Figure):
    """A Figure that a notebook shows even when pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(width: float = 6.4, height: float = 4.0) -> Figure:
    figure = NotebookFigure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def plain(text: object, width: int = 40, lines: int = 3) -> str:
    """A user's text as a label: wrapped, and with no dollar sign left to start mathematics."""
    printable = "".join(character if character.isprintable() else " " for character in str(text))
    rows = textwrap.wrap(printable[: 2 * width * lines], width)
    if len(rows) > lines:
        rows[lines - 1 :] = [rows[lines - 1][: width - 1] + "…"]
    return "\n".join(rows).replace("$", r"\$")


def tidy(axes: Axes, grid: str = "both") -> None:
    """A light frame, with grid lines along "x", "y" or "both" axes."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if grid in (name, "both"):
            axis.grid(True, color="#e4e4e4", linewidth=0.8)
