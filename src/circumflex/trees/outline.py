"""A fitted tree in words: the one description that both its text and its drawing come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from circumflex.tables.encoded import Column
from circumflex.tables.levels import label_text

DRAWN_LEAVES = 24


@dataclass(frozen=True)
class Branch:
    """One node. An outline lists them depth first, so a parent precedes its children."""

    parent: int  # position in the outline, or -1 for the root
    depth: int
    condition: str  # such as "effort < 12.5"; empty for the root
    prediction: str
    rows: float
    is_leaf: bool
    shares: Mapping[str, float] = field(default_factory=dict)  # of each class; none for numbers, or without rows


def outline_text(heading: str, outline: Sequence[Branch]) -> str:
    """One line per node, indented by depth. A star marks a leaf."""
    key = [f"Each node shows its rows, then the shares of {', '.join(outline[0].shares)}."] if outline[0].shares else []
    return "\n".join([heading, *key, "", *map(_line, outline)])


def _line(branch: Branch) -> str:
    shares = " ".join(f"{share:.3f}" for share in branch.shares.values())
    facts = f"{rows_text(branch.rows)}; {shares}" if shares else rows_text(branch.rows)
    line = f"{'  ' * branch.depth}{branch.condition or 'all rows'}: {branch.prediction} ({facts})"
    return f"{line} *" if branch.is_leaf else line


def rows_text(rows: float) -> str:
    count = f"{round(rows, 1):,.12g}"
    return f"{count} {'row' if count == '1' else 'rows'}"


def threshold_text(threshold: float) -> str:
    """Seven digits, as in R, but never so few that a threshold between two whole numbers is lost."""
    return f"{threshold:.{min(max(len(f'{abs(threshold):.0f}') + 1, 7), 15)}g}"


def levels_text(column: Column, taken: Sequence[bool]) -> str:
    labels = [label_text(level) for level, is_taken in zip(column.levels, taken, strict=False) if is_taken]
    return f"{column.name} = {labels[0]}" if len(labels) == 1 else f"{column.name} in {{{', '.join(labels)}}}"
