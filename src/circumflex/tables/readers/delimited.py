"""Delimited text, through pandas. Rows and quotes are checked first, since pandas pads and joins rows in silence."""

import csv
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.cells import Cell, Written, is_number, shown_marks, tidy
from circumflex.tables.readers.gaps import GAPS, Codes
from circumflex.tables.readers.grid import as_cells, as_table, unnamed
from circumflex.tables.readers.header import ROWS_IN_VIEW, Row, header_and_body, trimmed

_SEPARATORS = "\t;,|"
_WRITE_TABLE = re.compile(r'"[^"\n]*"(?: "[^"\n]*")++\n|"[^"\n]*"\n"1" [^\t;,|]')
_SEP_LINE = re.compile(r'"?sep=(.)"?[ \t;,]*(?=\n)', re.IGNORECASE)
_CELLS_IN_VIEW = 2_000
_NO_MARK = "\x01"  # a decimal mark that no number has, so that pandas reads only whole numbers
_AS_WRITTEN = {
    "header": None,
    "na_values": GAPS,
    "keep_default_na": False,
    "skip_blank_lines": False,
    "lineterminator": "\n",
    # Before 3.1, pandas may get the last digit of a number wrong without this.
    **({"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}),
}


class _Layout(NamedTuple):
    sep: str
    header: Row
    sample: Sequence[Row]  # the first rows of data
    data: bytes
    start: int  # where the rows of data begin
    numbers: Sequence[int]  # their lines in the file


def read_delimited(
    file: Path, codes: Codes, sep: str | None = None, decimal: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    sep, header, sample, data, start, numbers = _layout(file, codes, sep, encoding)
    # The first rows tell which decimal mark pandas may use. What it leaves as text is typed later.
    cells = as_cells(sample[: _CELLS_IN_VIEW // len(header.cells) + 5], len(header.cells))
    columns = {at: Written(str(name), cells[at], codes) for at, name in enumerate(header.cells)}
    shown = shown_marks(columns.values())
    mark = decimal or (min(shown) if len(shown) == 1 else _NO_MARK)
    ticks = [at for at, column in columns.items() if column.may_be_ticks]
    body = _parsed(data, start, sep, mark, ticks)
    body.index = pd.Index(numbers)
    return as_table(header, body, codes, decimal, sep, shown)


def written_rows(file: Path, codes: Codes, sep: str | None, encoding: str | None) -> tuple[Row, list[Row]]:
    """The header and the rows that `read_delimited` reads, with every cell as text."""
    sep, header, _, data, start, numbers = _layout(file, codes, sep, encoding)
    lines = zip(numbers, data[start:].decode().split("\n"), strict=False)
    return header, [Row(number, _cells(line, number, sep)) for number, line in lines]


def _layout(file: Path, codes: Codes, sep: str | None, encoding: str | None) -> _Layout:
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0'):
        raise InputError(f"sep={sep!r} is not usable: it must be one character of ASCII, such as ';'.")
    text = _text(file, encoding)
    if declared := _SEP_LINE.match(text):
        sep, text = sep or declared[1], text[declared.end() :]
    sep = sep or _separator(text)
    data, outline = _one_row_a_line(text, sep)
    del text  # a large file's memory
    top = _top_rows(data, sep)
    if _lacks_name_for_row_names(top, data, sep):
        top[0].cells.insert(0, "")
    header, sample = header_and_body(top, codes)
    return _Layout(sep, header, sample, *_data_rows(data, outline, header, sample[0].number, sep))


def _text(file: Path, encoding: str | None) -> str:
    data = file.read_bytes()
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except (LookupError, TypeError):
        raise InputError(f'encoding={encoding!r} is not known. Name one such as "cp1252".') from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"Line {len((error.object[: error.start] + b'.').splitlines())} is not text in {encoding or 'UTF-8'}. "
            "Save the file as CSV in UTF-8, or name its encoding, in read_table or beside a spec's data: "
            'encoding="cp1252" for a Western Excel. If the other lines are UTF-8, retype that one.'
        ) from None
    if "\0" in text and 10 * text.count("\0") > len(text):
        raise InputError("This is not text in that encoding. Save it as CSV in UTF-8, or give it its true extension.")
    for odd, plain in (("\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n"), ("\0", ""), ("\xa0", " ")):  # CR CR LF occurs too
        if odd[0] in text:  # far quicker than a replace that finds nothing
            text = text.replace(odd, plain)
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _top_rows(data: bytes, sep: str) -> list[Row]:
    rows: list[Row] = []
    for number, line in enumerate(map(bytes.decode, io.BytesIO(data)), 1):
        if cells := trimmed(_cells(line, number, sep)):
            rows.append(Row(number, cells, 0 < line.count(sep + " ") == len(cells) - 1))
        if len(rows) == 2 * ROWS_IN_VIEW:
            break
    return rows


def _cells(line: str, number: int, sep: str) -> list[Cell]:
    try:
        record = next(csv.reader([line], delimiter=sep, skipinitialspace=True))
    except csv.Error:
        raise InputError(f"Row {number} has a cell past the limit of {csv.field_size_limit():,} characters.") from None
    return [tidy(cell).replace("\r", "\n") for cell in record]


def _separator(text: str) -> str:
    """The separator that gives the most rows of one width. Titles and decimal commas defeat csv.Sniffer."""
    if _WRITE_TABLE.match(text):
        return " "
    lines = text[:1_000_000].split("\n")
    agreeing = {sep: _agreeing_rows(lines, sep) for sep in _SEPARATORS + " "}
    best = max(_SEPARATORS, key=agreeing.__getitem__)
    if agreeing[" "] > 2 * agreeing[best]:
        return " "
    if agreeing[best]:
        return best
    # Either one column, or a table with no header, which is then refused with its first row shown.
    first_line = next(filter(str.strip, lines), "")
    return next((sep for sep in _SEPARATORS if sep in first_line), "\t")


def _agreeing_rows(lines: Sequence[str], sep: str) -> int:
    sample: list[list[str]] = []
    with suppress(csv.Error):  # an unclosed quote, which is reported once the separator is known
        records = filter(any, csv.reader(lines, delimiter=sep, skipinitialspace=True))
        sample.extend(islice(records, 2 * ROWS_IN_VIEW))
    # Spaces may part columns of numbers, but not the words of a sentence.
    has_numbers = (len(record) > 1 and any(map(is_number, record)) for record in sample[len(sample) // 2 :])
    if sep == " " and not (len(sample) > 1 and all(has_numbers)):
        return 0
    split = [record for record in sample if len(record) > 1]
    if not split or all(is_number(tidy(cell)) for cell in split[0]):
        return 0
    return max(Counter(map(len, split)).values()) if 4 * len(split) > len(sample) else 0


def _one_row_a_line(text: str, sep: str) -> tuple[bytes, bytes]:
    """The text with CR for line breaks inside cells; and its outline, in which no cell holds a separator."""
    edge, pad = re.escape(sep) + r"\n", "" if sep == " " else " *+"
    parts = [text]
    if '"' in text:
        # A pattern that starts with the quote itself is found many times faster.
        opening = rf'(?<![^{edge}]){pad}"' if ' "' in text else rf'"(?<![^{edge}]")'
        simple = rf'[^"{edge}]*+(?<! )"(?![^{edge}])'
        # R's write.table puts a backslash before a quote, where others double it.
        parts = re.split(rf'{opening}(?!{simple})(?:((?:[^"]++|"")*+|(?:[^"\\\n]++|\\"?)*+)"{pad}(?![^{edge}]))?', text)
    if sep == " ":
        parts[::2] = [re.sub(r"(?<=[ \n]) +", "", part) for part in parts[::2]]
        parts[0] = parts[0].lstrip(" ")
    outline = parts.copy()
    for at in range(1, len(parts), 2):
        cell = parts[at]
        if cell is None or ("\n" in cell and _joins_rows(parts[at - 1], cell, parts[at + 1], sep)):
            *above, start = "".join(outline[:at]).split("\n")
            raise InputError(
                f"Row {len(above) + 1}, column {start.count(sep) + 1} opens a quote that does not close at the end of "
                'the cell. Close the quote, and double ("") any quote inside the cell.'
            )
        doubled = cell.replace('\\"', '""') if '"' in cell.replace('""', "") else cell
        parts[at], outline[at] = '"' + doubled.strip().replace("\n", "\r") + '"', "x" if cell.strip() else '""'
    data = "".join(parts).encode()
    return data, data if len(parts) == 1 else "".join(outline).encode()


def _joins_rows(before: str, cell: str, after: str, sep: str) -> bool:
    """Whether two stray quotes have made several whole rows look like one with line breaks."""
    start, end = before.rpartition("\n")[2], after.partition("\n")[0]
    rows, separators = (start + cell + end).split("\n"), (start + end).count(sep)
    return (len(rows) - 1) * separators >= 4 and all(row.count(sep) == separators for row in rows)


def _data_rows(data: bytes, outline: bytes, header: Row, first: int, sep: str) -> tuple[bytes, int, Sequence[int]]:
    """Text in which every row from some position on is as wide as the header; that position; the rows' numbers."""
    width, between = len(header.cells), sep.encode()
    blank = b' \t"' + between
    separators = outline.translate(None, bytes(range(256)).translate(None, between + b"\n")).split(b"\n")
    numbers = range(first, len(separators) + 1 - outline.endswith(b"\n"))
    empty_row = re.compile(rb"\n(?!\Z)[%b]*+(?![^\n])" % re.escape(blank))
    is_regular = set(separators[first - 1 : numbers[-1]]) == {between * (width - 1)}
    if is_regular and not empty_row.search(outline, _start_of(first, outline)):
        return data, _start_of(first, data), numbers
    lines, outlines, kept = data.split(b"\n"), outline.split(b"\n"), {}
    for number in (number for number in numbers if outlines[number - 1].strip(blank)):
        line, fields = lines[number - 1], len(separators[number - 1]) + 1
        if fields < width:
            raise InputError(
                f"Row {number} has {fields} of {width} cells, and ends before column "
                f"{listed([header.cells[fields]])}. Add the missing cells, or delete the row if it is a note."
            )
        if fields > width and outlines[number - 1].split(between, width)[-1].strip(blank):
            cells = _cells(line.decode(), number, sep)
            stray = next((at for at in range(width, len(cells)) if cells[at] != ""), width)
            raise unnamed(number, stray, str(cells[stray]), header, sep)
        kept[number] = line.rsplit(between, fields - width)[0]
    return b"\n".join(kept.values()), 0, list(kept)


def _start_of(row: int, data: bytes) -> int:
    return sum(map(len, islice(io.BytesIO(data), row - 1)))


def _lacks_name_for_row_names(rows: Sequence[Row], data: bytes, sep: str) -> bool:
    """R's write.table starts each row with its name, and gives that column no place in the header."""
    if len(rows) < 2 or max(len(row.cells) for row in rows[1:]) != len(rows[0].cells) + 1:
        return False
    names = [row.cells[0] for row in rows[1:]]
    counted = names == [str(number) for number in range(1, len(rows))]
    quoted = bool(re.match(rb'\s*"[^\n]*"\n"', data)) and len(rows[0].cells) > 1
    # Unquoted, a counter before commas may as well be an identifier before a decimal comma.
    return (quoted and len(set(names)) == len(names)) or (counted and (sep != "," or b'\n"1",' in data))


def _parsed(data: bytes, start: int, sep: str, mark: str, texts: Sequence[int]) -> pd.DataFrame:
    """Columns of plain numbers as numbers, and all others as text."""
    stream = io.BytesIO(data)
    stream.seek(start)
    has_spaces = data.find(b" ", start) >= 0  # skipping them slows the parser
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        body = pd.read_csv(
            stream,
            sep=sep,
            decimal=mark,
            dtype=dict.fromkeys(texts, object),
            skipinitialspace=has_spaces,
            **_AS_WRITTEN,
        )
    if again := [at for at, column in body.items() if at not in texts and _needs_text(column)]:
        return _parsed(data, start, sep, mark, [*texts, *again])
    for at, column in body.items() if b"\r" in data else ():
        if pd.api.types.infer_dtype(column) == "string":
            body[at] = column.str.replace("\r", "\n")
    return body


def _needs_text(column: pd.Series) -> bool:
    """pandas may round long identifiers, and mixes types where words begin far down a column."""
    if column.dtype.kind == "O":
        return bool(pd.api.types.infer_dtype(column) != "string")
    return column.dtype.kind in "uf" and bool((np.abs(column.to_numpy()) >= 1e15).any())
