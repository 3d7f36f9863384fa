"""Writes the table of agreement with R in methods.md from the methods' own records: python docs/agreement.py"""

import re
from pathlib import Path

from circumflex.methods.base.counterpart import ROUNDING
from circumflex.methods.base.registry import METHODS, find_method

PAGE = Path(__file__).with_name("methods.md")
BLOCK = re.compile(r"(?<=<!-- Written by agreement.py -->\n).*?(?=<!-- End -->)", re.DOTALL)


def table():
    """Methods with the same record share a row."""
    names_by_cells = {}
    for name in METHODS:
        if counterpart := find_method(name).counterpart:
            tolerance = counterpart.tolerance
            closeness = (
                "no" if tolerance is None else "to rounding" if tolerance == ROUNDING else f"within {tolerance:g}"
            )
            cases = "; ".join(difference.name for difference in counterpart.differences if not difference.stops_r)
            names_by_cells.setdefault((closeness, counterpart.caveat, cases), []).append(f"`{name}`")
    rows = [f"| {', '.join(names)} | {' | '.join(cells)} |\n" for cells, names in names_by_cells.items()]
    return "".join(["| Method | Equals R | Why not closer | Differs on purpose with |\n|---|---|---|---|\n", *rows])


def rewritten():
    return BLOCK.sub(lambda _: table(), PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(rewritten(), encoding="utf-8")
