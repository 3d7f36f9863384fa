"""The main tables as one Word document, ruled as journals ask: above, under the headings and below."""

import io
import zipfile
from collections.abc import Sequence

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENTATION
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.section import Section
from docx.shared import Pt
from docx.table import _Cell

from circumflex.common.display import visible
from circumflex.study.report.tables import Column, Table

# Lengths are in points.
_UPRIGHT, _SIDEWAYS, _MARGIN = (595, 842), (842, 595), 57  # A4
_PADDING = 3  # on each side of a cell
_LARGEST_TYPE, _SMALLEST_UPRIGHT = 10.0, 7.0
_CHARACTER = 0.66  # in the type's size: enough for the wide fonts that stand in for a missing one
_WRAPPED = 16  # characters, to which a long text may be wrapped


def word_document(title: str, tables: Sequence[Table]) -> bytes:
    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = visible(title)[:255], "", ""
    _set_page(document.sections[0], page := _UPRIGHT)
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size = "Times New Roman", Pt(_LARGEST_TYPE)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(2)
    normal.paragraph_format.line_spacing = 1
    for number, table in enumerate(tables, 1):
        if (wanted := _SIDEWAYS if _type_size(table.columns, _UPRIGHT) < _SMALLEST_UPRIGHT else _UPRIGHT) != page:
            _set_page(document.add_section(), page := wanted)
        caption = document.add_paragraph()
        caption.paragraph_format.space_before, caption.paragraph_format.keep_with_next = Pt(20), True
        caption.add_run(f"Table {number}. ").bold = True
        caption.add_run(visible(table.caption)).italic = True
        _add_table(document, table.columns, page)
        if table.note:
            note = document.add_paragraph()
            note.add_run("Note. ").italic = True
            note.add_run(visible(table.note))
    return _undated(document)


def _set_page(section: Section, page: tuple[int, int]) -> None:
    section.page_width, section.page_height = map(Pt, page)
    section.orientation = WD_ORIENTATION.PORTRAIT if page == _UPRIGHT else WD_ORIENTATION.LANDSCAPE
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(_MARGIN)


def _add_table(document: Document, columns: Sequence[Column], page: tuple[int, int]) -> None:
    table, points = document.add_table(0, len(columns)), _type_size(columns, page)
    table.autofit = False
    for grid_column, width in zip(table.columns, _widths(columns, page), strict=True):
        grid_column.width = Pt(width)
    lines = list(zip(*([column.heading, *column.cells] for column in columns), strict=True))
    for position, texts in enumerate(lines):
        row = table.add_row()
        edges = ["top", "bottom"] if position == 0 else ["bottom"] if position == len(lines) - 1 else []
        for cell, text, column in zip(row.cells, texts, columns, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(text).font.size = Pt(points)
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if column.style == "number" else WD_ALIGN_PARAGRAPH.LEFT
            paragraph.paragraph_format.keep_with_next = True
            _frame(cell, edges)
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeats it on a new page


def _type_size(columns: Sequence[Column], page: tuple[int, int]) -> float:
    """A wide table gets smaller type, so that no number breaks."""
    fitting = _room(columns, page) / (_CHARACTER * sum(map(_least_characters, columns)))
    return min(max(int(2 * fitting) / 2, 1), _LARGEST_TYPE)


def _widths(columns: Sequence[Column], page: tuple[int, int]) -> list[float]:
    """What is to spare goes mostly to the columns that would wrap."""
    least = [_least_characters(column) for column in columns]
    wants = [max(max(map(len, column.cells)) - own, 0) + 2 for column, own in zip(columns, least, strict=True)]
    character = _CHARACTER * _type_size(columns, page)
    spare = (_room(columns, page) - character * sum(least)) / sum(wants)
    return [character * own + spare * want + 2 * _PADDING for own, want in zip(least, wants, strict=True)]


def _room(columns: Sequence[Column], page: tuple[int, int]) -> float:
    return page[0] - 2 * _MARGIN - 2 * _PADDING * len(columns)


def _least_characters(column: Column) -> float:
    longest = max(map(len, column.cells))
    words = [len(word) + 0.5 * word.isupper() for word in column.heading.split()]
    return max([longest if column.style == "number" else min(longest, _WRAPPED), *words])


def _frame(cell: _Cell, edges: Sequence[str]) -> None:
    """Its rules and padding, for which python-docx has no words."""
    borders, margins = OxmlElement("w:tcBorders"), OxmlElement("w:tcMar")
    borders.extend(OxmlElement(f"w:{edge}", {qn("w:val"): "single", qn("w:sz"): "6"}) for edge in edges)
    padding = {qn("w:w"): str(Pt(_PADDING).twips), qn("w:type"): "dxa"}
    margins.extend(OxmlElement(f"w:{side}", padding) for side in ("left", "right"))
    cell._tc.get_or_add_tcPr().extend([borders, margins])
    cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM if "top" in edges else WD_CELL_VERTICAL_ALIGNMENT.TOP


def _undated(document: Document) -> bytes:
    """The same tables give the same bytes, whenever they are written."""
    dated, undated = io.BytesIO(), io.BytesIO()
    document.save(dated)
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as copy:
        for name in source.namelist():
            copy.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
