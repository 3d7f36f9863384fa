"""A screened target's distribution, beside the columns most strongly associated with it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.common.arrays import Floats
from circumflex.common.display import p_clause
from circumflex.inference.hypothesis.result import ALPHA, present
from circumflex.inference.hypothesis.screening import Screening
from circumflex.plots.canvas import PALETTE, new_figure, plain, tidy

_MOST_ROWS = 25
_MOST_BINS = 40
_BLUE, _ORANGE = PALETTE[:2]


def screening_plot(screening: Screening) -> Figure:
    classes = len(screening.target.levels)
    rows = min(max(len(screening.associations), classes), _MOST_ROWS)
    figure = new_figure(10, max(3.6, 1.5 + 0.22 * rows))
    left, right = figure.subplots(1, 2)
    (_class_sizes if classes else _histogram)(left, screening)
    _effects(right, screening)
    return figure


def _histogram(axes: Axes, screening: Screening) -> None:
    from scipy import stats

    assert screening.normality is not None
    values = present(screening.target.values)
    edges = _bin_edges(values)
    axes.hist(values, list(edges), color=_BLUE, alpha=0.6, edgecolor="white")
    x = np.linspace(edges[0], edges[-1], 200)
    normal = stats.norm.pdf(x, values.mean(), values.std(ddof=1)) * len(values) * (edges[1] - edges[0])
    axes.plot(x, normal, color=_ORANGE)
    test = screening.normality.shapiro_wilk
    found = f"\nShapiro-Wilk W = {test.statistic:.3f}, {p_clause(test.p_value)}" if test.is_defined else ""
    axes.set_title(f"The target and a normal curve{found}", fontsize="medium")
    axes.set(xlabel=plain(screening.target.name), ylabel="Rows")
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    tidy(axes, grid="y")


def _bin_edges(values: Floats) -> Floats:
    bins = min(int(np.ceil(2 * len(values) ** (1 / 3))), _MOST_BINS)
    if np.any(values % 1):
        return np.linspace(values.min(), values.max(), bins + 1)
    # Bins that held unequal numbers of possible ratings would show false peaks.
    width = max(round((np.ptp(values) + 1) / bins), 1)
    return float(values.min()) - 0.5 + width * np.arange(np.ptp(values) // width + 2, dtype=np.float64)


def _class_sizes(axes: Axes, screening: Screening) -> None:
    assert screening.balance is not None
    sizes = screening.balance["rows"]
    shown = sizes if len(sizes) <= _MOST_ROWS else sizes.nlargest(_MOST_ROWS)
    axes.bar_label(axes.barh(range(len(shown)), shown, color=_BLUE, alpha=0.6), padding=2)
    axes.set_yticks(range(len(shown)), [plain(level, width=26, lines=1) for level in shown.index])
    which = "Classes" if len(shown) == len(sizes) else f"The {len(shown)} largest of {len(sizes)} classes"
    axes.set_title(f"{which} of {plain(screening.target.name, width=20, lines=1)}", fontsize="medium")
    axes.set(xlabel="Rows", xlim=(0, 1.15 * sizes.max()))
    axes.invert_yaxis()
    tidy(axes, grid="x")


def _effects(axes: Axes, screening: Screening) -> None:
    tested = screening.associations.dropna(subset="p_value")
    table = tested.sort_values("p_value", kind="stable").head(_MOST_ROWS)
    rows, clear = np.arange(len(table)), table["p_holm"] < ALPHA
    axes.axvline(0, color="#555555", linewidth=0.8)
    axes.hlines(rows, 0, table["effect_size"], color=_BLUE, linewidth=1)
    axes.scatter(table["effect_size"], rows, facecolors=np.where(clear, _BLUE, "white"), edgecolors=_BLUE, zorder=3)
    measures = table["effect_name"]
    mixed = measures.nunique() > 1
    labels = [plain(name, width=26, lines=1) + (f" ({measure})" if mixed else "") for name, measure in measures.items()]
    axes.set_yticks(rows, labels)
    label = "Effect size" if mixed or table.empty else f"Effect size ({measures.iloc[0]})"
    axes.set(xlabel=label, ylim=(max(len(table), 1) - 0.4, -0.6))
    cut = f" ({len(table)} of {len(tested)})" if len(table) < len(tested) else ""
    axes.set_title(f"Associations, smallest p first{cut}\nFilled where Holm's p < {ALPHA}", fontsize="medium")
    tidy(axes, grid="x")
