"""A fitted tree in words: the one description that both its text and its drawing come from."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Branch:
    """One node. An outline lists them depth first, so a parent precedes its children."""

    parent: int  # position in the outline, or -1 for the root
    depth: int
    condition: str  # such as "effort < 12.5"; empty for the root
    prediction: str
    rows: float
    is_leaf: bool


def outline_text(outline: Sequence[Branch]) -> str:
    """One line per node, indented by depth. A star marks a leaf."""
    return "\n".join(
        f"{'  ' * branch.depth}{branch.condition or 'all rows'}: {branch.prediction} ({round(branch.rows, 1):g} rows)"
        + (" *" if branch.is_leaf else "")
        for branch in outline
    )
