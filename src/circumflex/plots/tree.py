"""A fitted tree as boxes and lines, from its root on the left to its leaves on the right."""

import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from circumflex.common.arguments import whole_number
from circumflex.plots.canvas import PALETTE, new_figure, plain
from circumflex.trees.outline import Branch, rows_text

_MOST_ENDS, _DEEPEST = 200, 30
_MOST_CLASSES = 20  # more colours cannot be told apart
# In inches.
_WIDTH, _HEIGHT, _COLUMN, _ROW, _MARGIN = 1.5, 0.56, 1.68, 0.68, 0.04
_ROOT_WIDTH, _BAR, _KEY_LINE = 0.8, 0.07, 0.2
_FONT = 8.0
_LINE = 26  # characters
_CONDITION = re.compile(r"(.+) ((?:[<>]=?|=|in|is) .+)", re.DOTALL)


def tree_plot(outline: Sequence[Branch], leaves: int = 12) -> Figure:
    """As many levels as have at most so many ends; by default what fits on a page.

    A bar under each box shows its class shares. A dashed box stands for the leaves below it, and counts them.
    """
    depth = _depth_that_fits(outline, whole_number("leaves", leaves, 2, _MOST_ENDS))
    shown = [node for node, branch in enumerate(outline) if branch.depth <= depth]
    rows = _rows(outline, shown, depth)
    indent = _WIDTH - _ROOT_WIDTH if depth else 0.0  # the root has little to say, unless it is the only leaf
    left, right, height = indent - _MARGIN, depth * _COLUMN + _WIDTH + _MARGIN, (max(rows.values()) + 1) * _ROW + _BAR
    classes = list(outline[0].shares) if len(outline[0].shares) <= _MOST_CLASSES else []
    colours = list(PALETTE if len(classes) <= len(PALETTE) else map(colormaps["tab20"], range(len(classes))))
    key_columns = max(int((right - left) / (0.6 + 0.07 * min(max(map(len, classes), default=0), _LINE))), 1)
    key_height = (math.ceil(len(classes) / key_columns) + 0.5) * _KEY_LINE if classes else 0.0
    figure = new_figure(right - left, height + key_height)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(height - _ROW / 2, -_ROW / 2 - key_height))
    axes.set_axis_off()
    if classes:
        patches = [Rectangle((0, 0), 1, 1, color=colour) for colour in colours[: len(classes)]]
        axes.legend(patches, map(_line, classes), loc="upper left", ncols=key_columns, fontsize=_FONT, frameon=False)
    below = _leaves_below(outline)
    for node in shown:
        branch = outline[node]
        x, y = branch.depth * _COLUMN, rows[node] * _ROW
        hidden = below[node] if branch.depth == depth and not branch.is_leaf else 0
        corner, width = (x, _WIDTH) if node else (indent, _WIDTH - indent)
        _box(axes, corner, y, width, branch, hidden)
        if classes and branch.shares:
            widths = width * np.array(list(branch.shares.values()))
            parts = list(zip(corner + widths.cumsum() - widths, widths, strict=True))
            axes.broken_barh(parts, (y + _HEIGHT / 2, _BAR), facecolors=colours, linewidth=0)
        if node:
            start, bend, above = x - _COLUMN + _WIDTH, x - (_COLUMN - _WIDTH) / 2, rows[branch.parent] * _ROW
            axes.plot([start, bend, bend, x], [above, above, y, y], color="#777777", linewidth=0.8)
    return figure


def _depth_that_fits(outline: Sequence[Branch], ends: int) -> int:
    deepest = min(max(branch.depth for branch in outline), max(ends // 2 - 1, 5), _DEEPEST)
    for depth in range(deepest, 1, -1):
        if sum(branch.depth == depth or (branch.is_leaf and branch.depth < depth) for branch in outline) <= ends:
            return depth
    return min(deepest, 1)


def _rows(outline: Sequence[Branch], shown: Sequence[int], depth: int) -> dict[int, float]:
    """Each end has a row of its own, and a parent stands midway between its children."""
    ends = [node for node in shown if outline[node].is_leaf or outline[node].depth == depth]
    rows = {node: float(row) for row, node in enumerate(ends)}
    children: dict[int, list[float]] = {}
    for node in reversed(shown):
        if node in children:
            rows[node] = (min(children[node]) + max(children[node])) / 2
        children.setdefault(outline[node].parent, []).append(rows[node])
    return rows


def _leaves_below(outline: Sequence[Branch]) -> list[int]:
    leaves = [int(branch.is_leaf) for branch in outline]
    for node in range(len(outline) - 1, 0, -1):
        leaves[outline[node].parent] += leaves[node]
    return leaves


def _box(axes: Axes, x: float, y: float, width: float, branch: Branch, hidden: int) -> None:
    fill, edge = ("#eeeeee", "#333333") if branch.is_leaf else ("white", "#777777")
    corner, style = (x, y - _HEIGHT / 2), "--" if hidden else "-"
    axes.add_patch(Rectangle(corner, width, _HEIGHT, facecolor=fill, edgecolor=edge, linewidth=0.8, linestyle=style))
    lines = [_line(part) for part in _wrapped(branch.condition or "all rows")]
    if hidden:
        lines.append(f"{hidden} leaves below")
    elif branch.is_leaf:
        share = f" ({branch.shares[branch.prediction]:.0%})" if branch.shares else ""
        lines.append(_line(f"→ {branch.prediction}{share}"))
    lines.append(rows_text(branch.rows))
    label = axes.text(x + width / 2, y, "\n".join(lines), ha="center", va="center", fontsize=_FONT, linespacing=1.1)
    inches = label.get_window_extent().transformed(axes.figure.dpi_scale_trans.inverted())
    label.set_fontsize(_FONT * min(1, 0.95 * width / inches.width, 0.88 * _HEIGHT / inches.height))


def _wrapped(condition: str) -> Sequence[str]:
    """A long one breaks after the column's name, so that its threshold is never cut. Levels get two lines."""
    parts = _CONDITION.fullmatch(condition)
    if not parts or len(condition) <= _LINE:
        return [condition]
    first, *rest = textwrap.wrap(parts[2], _LINE, break_on_hyphens=False)
    return [parts[1], first, " ".join(rest)] if rest else [parts[1], first]


def _line(text: str) -> str:
    """Long names often differ only at their ends, so the middle gives way."""
    half = _LINE // 2
    return plain(text if len(text) <= _LINE else f"{text[:half]}…{text[1 - half :]}", _LINE)
