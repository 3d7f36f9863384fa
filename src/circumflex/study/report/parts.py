"""What a report is made of. Each table and figure is shown in the page and also written as a file."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from circumflex.common.display import formatted
from circumflex.study.files import csv_bytes

_FIGURES = re.compile(r"[\d .,<%+\-e]*|undefined|not paired")
_MOST_LINES = 300
_LONGEST_WORD = 24  # a longer one may break anywhere, so that its table fits the page
_HEADINGS = {"p_holm": "Holm's p", "df_residual": "residual df"}


@dataclass(frozen=True, eq=False)
class Table:
    kind: ClassVar[str] = "table"
    name: str
    caption: str
    frame: pd.DataFrame
    shown: pd.DataFrame | None = None  # for the page, where that differs from the file
    bars: str | None = None  # a column from 0 to 100, drawn as bars
    faint_rows: Sequence[int] = ()

    @property
    def path(self) -> str:
        return f"tables/{self.name}.csv"

    @property
    def content(self) -> bytes:
        return csv_bytes(self.frame)

    @property
    def columns(self) -> list[dict[str, object]]:
        """Each column's heading and cells, as text."""
        cells = formatted(self.frame if self.shown is None else self.shown)
        return [
            {
                "heading": _HEADINGS.get(str(name), "p" if str(name).startswith("p_") else str(name).replace("_", " ")),
                "cells": list(column),
                "style": "bar" if name == self.bars else _style(column),
            }
            for name, column in cells.items()
        ]


@dataclass(frozen=True)
class Picture:
    kind: ClassVar[str] = "picture"
    name: str
    caption: str
    content: bytes

    @classmethod
    def of(cls, name: str, caption: str, plot: Callable[..., Figure], *arguments: object) -> "Picture":
        svg = io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "circumflex"}), warnings.catch_warnings():
            # Text stays text, so the browser supplies the glyphs that matplotlib's font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            plot(*arguments).savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        return cls(name, caption, svg.getvalue())

    @property
    def path(self) -> str:
        return f"figures/{self.name}.svg"

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.content).decode()


@dataclass(frozen=True)
class Listing:
    """A model in words: any rules in the page, and its whole text in a file and, folded away, in the page."""

    kind: ClassVar[str] = "listing"
    name: str
    caption: str
    items: Sequence[str]
    text: str

    @property
    def path(self) -> str:
        return f"models/{self.name}.txt"

    @property
    def opening(self) -> str:
        lines = self.text.split("\n")
        rest = [f"… and {len(lines) - _MOST_LINES:,} more lines in {self.path}"] if len(lines) > _MOST_LINES else []
        return "\n".join(lines[:_MOST_LINES] + rest)

    @property
    def content(self) -> bytes:
        return self.text.encode(errors="replace") + b"\n"


@dataclass(frozen=True)
class Pair:
    """A table and a picture, side by side."""

    kind: ClassVar[str] = "pair"
    parts: tuple[Table, Picture]


@dataclass(frozen=True)
class Verdict:
    kind: ClassVar[str] = "verdict"
    answer: str
    details: Sequence[str]
    method: str


@dataclass(frozen=True)
class Section:
    kind: ClassVar[str] = "section"
    title: str
    parts: Sequence["Block"]


Block = str | Table | Picture | Listing | Pair | Verdict | Section


def _style(cells: pd.Series) -> str:
    if all(_FIGURES.fullmatch(cell.partition("\n")[0]) for cell in cells):
        return "number"
    return "long" if any(len(word) > _LONGEST_WORD for cell in cells for word in cell.split()) else "text"


def files_of(blocks: Sequence[Block]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for block in blocks:
        if isinstance(block, Section | Pair):
            files |= files_of(block.parts)
        elif not isinstance(block, str | Verdict):
            files[block.path] = block.content
    return files
