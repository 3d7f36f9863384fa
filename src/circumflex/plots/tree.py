"""A fitted tree as boxes and lines, from its root on the left to its leaves on the right."""

import re
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from circumflex.plots.canvas import PALETTE, new_figure, plain
from circumflex.trees.outline import Branch

_DEEPEST = 5
_MOST_ENDS = 12
# In inches.
_WIDTH, _HEIGHT, _COLUMN, _ROW, _MARGIN = 1.5, 0.56, 1.68, 0.63, 0.04
_ROOT_WIDTH = 0.8
_FONT = 8.0
_LINE = 26  # characters
_CONDITION = re.compile(r"(.+) ((?:[<>]=?|=|in|is) .+)", re.DOTALL)


def tree_plot(outline: Sequence[Branch]) -> Figure:
    """As many levels as fit on a page. A dashed box stands for the leaves below it, and counts them."""
    depth = _depth_that_fits(outline)
    shown = [node for node, branch in enumerate(outline) if branch.depth <= depth]
    rows = _rows(outline, shown, depth)
    indent = _WIDTH - _ROOT_WIDTH if depth else 0.0  # the root has little to say, unless it is the only leaf
    left, right, height = indent - _MARGIN, depth * _COLUMN + _WIDTH + _MARGIN, (max(rows.values()) + 1) * _ROW
    figure = new_figure(right - left, height)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(height - _ROW / 2, -_ROW / 2))
    axes.set_axis_off()
    leaves = _leaves_below(outline)
    for node in shown:
        branch = outline[node]
        x, y = branch.depth * _COLUMN, rows[node] * _ROW
        hidden = leaves[node] if branch.depth == depth and not branch.is_leaf else 0
        _box(axes, x if node else indent, y, _WIDTH if node else _WIDTH - indent, branch, hidden)
        if node:
            start, bend, above = x - _COLUMN + _WIDTH, x - (_COLUMN - _WIDTH) / 2, rows[branch.parent] * _ROW
            axes.plot([start, bend, bend, x], [above, above, y, y], color="#777777", linewidth=0.8)
    return figure


def _depth_that_fits(outline: Sequence[Branch]) -> int:
    deepest = min(max(branch.depth for branch in outline), _DEEPEST)
    for depth in range(deepest, 1, -1):
        if sum(branch.depth == depth or (branch.is_leaf and branch.depth < depth) for branch in outline) <= _MOST_ENDS:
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
    fill, edge = ("#dcebf5", PALETTE[0]) if branch.is_leaf else ("white", "#777777")
    corner, style = (x, y - _HEIGHT / 2), "--" if hidden else "-"
    axes.add_patch(Rectangle(corner, width, _HEIGHT, facecolor=fill, edgecolor=edge, linewidth=0.8, linestyle=style))
    lines = [_line(part) for part in _wrapped(branch.condition or "all rows")]
    if hidden:
        lines.append(f"{hidden} leaves below")
    elif branch.is_leaf:
        lines.append(_line(f"→ {branch.prediction}"))
    lines.append(f"{round(branch.rows, 1):,g} rows")
    label = axes.text(x + width / 2, y, "\n".join(lines), ha="center", va="center", fontsize=_FONT, linespacing=1.1)
    inches = label.get_window_extent().transformed(axes.figure.dpi_scale_trans.inverted())
    label.set_fontsize(_FONT * min(1, 0.95 * width / inches.width, 0.88 * _HEIGHT / inches.height))


def _wrapped(condition: str) -> Sequence[str]:
    """A long condition breaks after the column's name, so that its threshold is never cut."""
    parts = _CONDITION.fullmatch(condition)
    return parts.groups() if parts and len(condition) > _LINE else [condition]


def _line(text: str) -> str:
    """Long names often differ only at their ends, so the middle gives way."""
    half = _LINE // 2
    return plain(text if len(text) <= _LINE else f"{text[:half]}…{text[1 - half :]}", _LINE)
