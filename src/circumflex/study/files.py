"""How users' text goes into the files that a study writes, and into their names."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection

import pandas as pd

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the line feed
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-\d*\.?\d+([eE][-+]?\d+)?", re.ASCII)


def csv_bytes(frame: pd.DataFrame, keeps_lines: bool = False) -> bytes:
    """Numbers to the last digit, NA for a gap, and no cell that a spreadsheet would run as a formula."""
    text = io.StringIO()
    rows = [frame.columns, *frame.itertuples(index=False)]
    csv.writer(text, lineterminator="\n").writerows([_cell(value, keeps_lines) for value in row] for row in rows)
    return text.getvalue().encode(errors="replace")


def _cell(value: object, keeps_lines: bool) -> str:
    if not isinstance(value, str):
        return "NA" if pd.isna(value) else str(value)
    text = without_controls(value if keeps_lines else value.replace("\n", " ").replace("\t", " "))
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def without_controls(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def slug(position: int, name: str) -> str:
    """A part of a file name. The position keeps apart names that differ only in case or in symbols."""
    return "-".join([str(position + 1), *_words(name)])


def model_slugs(names: Collection[str]) -> dict[str, str]:
    """The models' parts of file names, with positions only where the names alone would not keep them apart."""
    plain = {name: "-".join(_words(name.replace(".", ""))) for name in names}
    if all(plain.values()) and len(set(plain.values())) == len(names):
        return plain
    return {name: slug(position, name) for position, name in enumerate(names)}


def _words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.findall(r"[a-z0-9]+", letters[:40])
