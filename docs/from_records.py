"""Writes the manual's tables of agreement with R and of differences from it, from the records in the source.

Run it after changing a `Counterpart` or a `Difference`: python docs/from_records.py
"""

import re
from collections import defaultdict
from pathlib import Path

from circumflex.methods.base.counterpart import ROUNDING, undetected
from circumflex.methods.base.registry import METHODS, find_method
from circumflex.r.differences import RULES, UNDETECTED

DOCS = Path(__file__).parent
START, END = "<!-- Written by from_records.py -->", "<!-- End -->"
COUNTERPARTS = {name: counterpart for name in METHODS if (counterpart := find_method(name).counterpart)}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join([START, "", *(f"| {' | '.join(cells)} |" for cells in lines), "", END])


def method_names(names):
    return ", ".join(f"`{name}`" for name in names)


def agreement():
    """Methods with the same record share a row."""
    sharing = defaultdict(list)
    for name, counterpart in COUNTERPARTS.items():
        tolerance = counterpart.tolerance
        closeness = "no" if tolerance is None else "to rounding" if tolerance == ROUNDING else f"within {tolerance:g}"
        sharing[closeness, counterpart.caveat].append(name)
    rows = [(method_names(names), *cells) for cells, names in sharing.items()]
    return table(("Method", "Equals R", "Why not closer"), rows)


def described(difference, is_detected):
    return difference.name + ("" if is_detected else " †"), difference.sentence


def differences(stops_r):
    """Each stands once: first those of every method, then those that several share, then each method's own."""
    sharing = defaultdict(list)
    for name, counterpart in COUNTERPARTS.items():
        for one in counterpart.differences:
            if one.stops_r == stops_r:
                sharing[described(one, one.applies is not undetected)].append(name)
    rows = [("any", *described(one, one in RULES)) for one in (*RULES, *UNDETECTED) if one.stops_r == stops_r]
    for cells, names in sorted(sharing.items(), key=lambda pair: len(pair[1]) == 1):
        rows.append((method_names(names), *cells))
    return table(("Method", "Case", "What happens"), rows)


def rewritten(page, tables):
    """The page's text, with these tables in its marked places."""
    between = re.split(f"{START}.*?{END}", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    return "".join(text + written for text, written in zip(between, [*tables, ""], strict=True))


def pages():
    tables = {
        DOCS / "methods.md": [agreement()],
        DOCS / "differences-from-r.md": [differences(stops_r=False), differences(stops_r=True)],
    }
    return {page: rewritten(page, its_tables) for page, its_tables in tables.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8", newline="\n")
