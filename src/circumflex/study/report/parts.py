"""What a report is made of, besides its tables. Each figure is shown in the page and also written as files."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import matplotlib
from matplotlib.figure import Figure

from circumflex.study.report.tables import Table

_MOST_LINES = 60


@dataclass(frozen=True)
class Picture:
    kind: ClassVar[str] = "picture"
    name: str
    caption: str
    svg: bytes
    pdf: bytes
    note: str = ""

    @classmethod
    def of(cls, name: str, caption: str, plot: Callable[..., Figure], *arguments: object, note: str = "") -> "Picture":
        svg, pdf = io.BytesIO(), io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "circumflex"}), warnings.catch_warnings():
            # Text stays text, so a browser supplies the glyphs that matplotlib's font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = plot(*arguments)
            if layout := figure.get_layout_engine():  # once: each savefig would lay it out again, and draw it twice
                layout.execute(figure)
                figure.set_layout_engine(None)
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return cls(name, caption, svg.getvalue(), pdf.getvalue(), note)

    @property
    def path(self) -> str:
        return f"figures/{self.name}.svg"

    @property
    def files(self) -> dict[str, bytes]:
        return {self.path: self.svg, f"figures/{self.name}.pdf": self.pdf}

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.svg).decode()


@dataclass(frozen=True)
class Listing:
    """A model in words. Its whole text goes into a file, and the page shows some rules, or how the text opens."""

    kind: ClassVar[str] = "listing"
    name: str
    caption: str
    text: str
    rules: Sequence[str] = ()
    shows_text: bool = False

    @property
    def path(self) -> str:
        return f"models/{self.name}.txt"

    @property
    def files(self) -> dict[str, bytes]:
        return {self.path: self.text.encode(errors="replace") + b"\n"}

    @property
    def opening(self) -> str:
        lines = self.text.split("\n")
        rest = [f"… and {len(lines) - _MOST_LINES:,} more lines"] if len(lines) > _MOST_LINES else []
        return "\n".join(lines[:_MOST_LINES] + rest)


@dataclass(frozen=True)
class Row:
    """Parts that stand side by side where there is room."""

    kind: ClassVar[str] = "row"
    parts: Sequence["Block"]


@dataclass(frozen=True)
class Section:
    kind: ClassVar[str] = "section"
    title: str
    parts: Sequence["Block"]


@dataclass(frozen=True)
class Fold:
    """A section that is folded on screen and open in print."""

    kind: ClassVar[str] = "fold"
    title: str
    parts: Sequence["Block"]
    aside: str = ""  # stands beside the title


Block = str | Table | Picture | Listing | Row | Section | Fold


def with_files(blocks: Sequence[Block]) -> Iterator[Table | Picture | Listing]:
    """In the order of the page."""
    for block in blocks:
        if isinstance(block, Row | Section | Fold):
            yield from with_files(block.parts)
        elif isinstance(block, Table | Picture | Listing):
            yield block
