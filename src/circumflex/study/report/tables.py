"""A table of the report: its file at full precision, and its cells as the page, Word and LaTeX show them."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.display import p_text, visible
from circumflex.study.files import csv_bytes

NO_VALUE = "–"
_FIGURES = re.compile(rf"(< )?-?[\d,]+(\.\d+)?(e[-+]\d+|%)?|{NO_VALUE}|")
_LONGEST_TEXT = 26  # a longer one may break anywhere, so that its table fits the page
_HEADINGS = {
    **{name: name for name in ("df", "n", "t", "z")},
    "p_value": "p",
    "p_holm": "Holm's p",
    "df_residual": "Residual df",
    "sd": "SD",
    "se": "SE",
    "std_error": "SE",
    "low": "95% low",
    "high": "95% high",
}


class Column(NamedTuple):
    heading: str
    cells: list[str]
    style: str  # "number", "text" or "long"


@dataclass(frozen=True, eq=False)
class Table:
    kind: ClassVar[str] = "table"
    name: str
    caption: str
    frame: pd.DataFrame  # for the CSV file
    shown: pd.DataFrame | None = None  # for the reader, under its own headings
    note: str = ""
    alike: Collection[str] = ()  # the headings of columns in one unit, which share their decimals
    is_main: bool = False  # also written for Word and LaTeX
    is_shaded: bool = False  # it holds correlations
    faint_rows: Sequence[int] = ()

    @property
    def path(self) -> str:
        return f"tables/{self.name}.csv"

    @property
    def files(self) -> dict[str, bytes]:
        return {self.path: csv_bytes(self.frame)}

    @cached_property
    def columns(self) -> list[Column]:
        """Without those that would be empty."""
        shown = headed(self.frame) if self.shown is None else self.shown
        shared = shown.loc[:, shown.columns.isin(self.alike)].to_numpy(dtype=float)
        columns = []
        for heading, values in shown.items():
            cells = _cells(values, shared if heading in self.alike else None)
            if set(cells) - {"", NO_VALUE}:
                columns.append(Column(visible(str(heading)), cells, _style(cells)))
        return columns

    @property
    def rows(self) -> list[list[tuple[str, str]]]:
        """Each cell with its column's style."""
        styled = [[(cell, column.style) for cell in column.cells] for column in self.columns]
        return [list(row) for row in zip(*styled, strict=True)]


def headed(frame: pd.DataFrame) -> pd.DataFrame:
    """One of our own tables, with headings in words and with p-values as a paper prints them."""
    texts = {name: p_cells(values) for name, values in frame.items() if name.startswith("p_")}
    return frame.assign(**texts).rename(columns=_heading)


def p_cells(p_values: pd.Series) -> list[str]:
    return [NO_VALUE if pd.isna(value) else p_text(value) for value in p_values]


def fixed(value: float, decimals: int) -> str:
    if math.isnan(value):
        return NO_VALUE
    return f"{value:z,.{decimals}f}" if decimals < 10 and abs(value) < 1e15 else f"{value:.2e}"


def decimals_for(values: Floats) -> int:
    """Enough to give the largest four digits, or three below 1. Whole numbers get none."""
    known = np.abs(values[np.isfinite(values)])
    if not (known % 1).any():
        return 0
    power = math.floor(math.log10(known.max()))
    return max(3 - power, 0) if power >= 0 else max(3, 1 - power)


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name[:1].upper() + name[1:].replace("_", " "))


def _cells(values: pd.Series, shared: Floats | None) -> list[str]:
    if values.dtype.kind == "b":
        return ["yes" if value else "no" for value in values]
    if values.dtype.kind not in "fiu":
        return ["" if pd.isna(value) else visible(str(value)) for value in values]
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    decimals = decimals_for(numbers if shared is None else shared)
    return [fixed(number, decimals) for number in numbers]


def _style(cells: Sequence[str]) -> str:
    if all(map(_FIGURES.fullmatch, cells)):
        return "number"
    return "long" if max(map(len, cells)) > _LONGEST_TEXT else "text"
