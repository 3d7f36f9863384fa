"""Delimited text. The csv module splits it, since pandas pads short rows without a word."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.cells import is_number, tidy
from circumflex.tables.readers.grid import Row, are_row_names, as_table, header_position, trimmed

_SEPARATORS = "\t;,|"
_ROWS_SAMPLED = 200
_WRITE_TABLE = re.compile(r'"[^"\n]*"(?: "[^"\n]*")++\n|"[^"\n]*"\n"1" [^\t;,|]')
_SEP_LINE = re.compile(r'"?sep=(.)"?[ \t;,]*(?=\n)', re.IGNORECASE)

# Left to itself the detector reads a file with one "Müller" as Urdu, so the usual encodings come first.
_USUAL_ENCODINGS = ["utf_8", "utf_32", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_OTHER_ENCODINGS = ["cp1250", "cp1251", "cp1253"]


def read_delimited(
    file: Path, sep: str | None = None, decimal: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n'):
        raise InputError(f"sep={sep!r} is not usable: it must be one character, such as ';'.")
    text = _decoded(file.read_bytes(), encoding).lstrip("\ufeff").removesuffix("\x1a").replace("\0", "")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text)
    if declared := _SEP_LINE.match(text):
        sep, text = sep or declared[1], text[declared.end() :]
    sep = sep or _separator(text)
    rows = list(_rows(text, sep))
    if _lacks_name_for_row_names(rows, text, sep):
        rows[0].cells.insert(0, "")
    else:
        rows = rows[header_position(rows) :]
    return as_table(rows, decimal, sep)


def _decoded(data: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    if encoding is not None:
        try:
            return data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"encoding={encoding!r} does not fit ({error}). Name another, or none.") from None
    matches = from_bytes(
        data, cp_isolation=_USUAL_ENCODINGS + _OTHER_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    usual = [match for name in _USUAL_ENCODINGS for match in matches if name in match.could_be_from_charset]
    for match in [*usual, *matches]:
        if _is_legible(str(match), match.encoding):
            return str(match)
    raise InputError("This is not text in a known encoding. Save it as CSV in UTF-8, or give it its true extension.")


def _is_legible(text: str, encoding: str) -> bool:
    """Most bytes decode in several encodings. The wrong ones give NULs, no lines, or words of accents alone."""
    if 10 * text.count("\0") > len(text):
        return False
    if encoding.startswith("cp"):
        return not re.search("[À-ÿ]{5}", text)
    return encoding == "utf_8" or "\n" in text or "\r" in text


def _separator(text: str) -> str:
    """The separator that gives the most rows of one width. Titles and decimal commas defeat csv.Sniffer."""
    if _WRITE_TABLE.match(text):
        return " "
    agreeing = {sep: _agreeing_rows(text, sep) for sep in _SEPARATORS + " "}
    best = max(_SEPARATORS, key=agreeing.__getitem__)
    if agreeing[" "] > 2 * agreeing[best]:
        return " "
    if agreeing[best]:
        return best
    # Either one column, or a table with no header, which is then refused with its first row shown.
    first_line = text.lstrip().partition("\n")[0]
    return next((sep for sep in _SEPARATORS if sep in first_line), "\t")


def _agreeing_rows(text: str, sep: str) -> int:
    records = csv.reader(io.StringIO(text[:1_000_000]), delimiter=sep, skipinitialspace=True)
    sample = []
    try:
        for record in islice((record for record in records if any(record)), _ROWS_SAMPLED):
            sample.append(record)
    except csv.Error:  # an unclosed quote, which is reported once the separator is known
        pass
    if sep == " " and not _has_spaced_numbers(sample):
        return 0
    split = [record for record in sample if len(record) > 1]
    if not split or all(is_number(tidy(cell)) for cell in split[0]):
        return 0
    most = Counter(map(len, split)).most_common(1)[0][1]
    return most if 4 * len(split) > len(sample) else 0


def _has_spaced_numbers(sample: list[list[str]]) -> bool:
    """Spaces may part columns of numbers, but not the words of a sentence."""
    lower_half = sample[len(sample) // 2 :]
    return len(sample) > 1 and all(len(record) > 1 and any(map(is_number, record)) for record in lower_half)


def _rows(text: str, sep: str) -> Iterator[Row]:
    text = _plainly_quoted(text, sep)
    lines = text.split("\n")
    records = csv.reader((line + "\n" for line in lines), delimiter=sep, strict=True, skipinitialspace=sep == " ")
    number = start = 0
    try:
        for number, record in enumerate(records, 1):
            spanned = lines[start : records.line_num]
            if _are_whole_rows(spanned, sep, len(record)):
                raise _unclosed_quote(number, lines[start], sep)
            fields = len(record)
            if cells := trimmed([tidy(cell) for cell in record]):
                yield Row(number, cells, fields, 0 < lines[start].count(sep + " ") == len(cells) - 1)
            start = records.line_num
    except csv.Error:
        raise _unclosed_quote(number + 1, lines[start], sep) from None


def _plainly_quoted(text: str, sep: str) -> str:
    """Takes spaces from around quoted cells, and turns write.table's \\" into the usual doubled quote."""
    if '"' not in text:
        return text
    edge, pad = re.escape(sep) + r"\n", "" if sep == " " else r"[ \xa0]*+"
    cell = (
        rf'(?<![^{edge}]){pad}"(?:(?P<doubled>(?:[^"]++|"")*+)|(?P<escaped>(?:[^"\\\n]++|\\"?)*+))"{pad}(?![^{edge}])'
    )
    return re.sub(
        cell, lambda found: '"' + (found["doubled"] or (found["escaped"] or "").replace('\\"', '""')) + '"', text
    )


def _are_whole_rows(lines: list[str], sep: str, width: int) -> bool:
    """Whether two stray quotes have joined several rows into what looks like one with a line break."""
    return (len(lines) - 1) * (width - 1) >= 4 and all(line.count(sep) == width - 1 for line in lines)


def _unclosed_quote(number: int, line: str, sep: str) -> InputError:
    edge = re.escape(sep)
    whole_cell = rf'(?:"(?:[^"]++|"")*+"|(?!")[^{edge}]*+){edge}'
    before = re.match(f"(?:{whole_cell})*+", line)
    end = before.end() if before else 0
    return InputError(
        f"Row {number}, column {len(re.findall(whole_cell, line[:end])) + 1} opens a quote that does not close at "
        f"the end of the cell, or the cell is over {csv.field_size_limit():,} characters long: {listed([line[end:]])}. "
        'Close the quote, and double ("") any quote inside the cell.'
    )


def _lacks_name_for_row_names(rows: list[Row], text: str, sep: str) -> bool:
    """R's write.table starts each row with its name, and gives that column no place in the header."""
    if len(rows) < 2 or any(row.fields != len(rows[0].cells) + 1 for row in rows[1:]):
        return False
    if all(len(row.cells) <= len(rows[0].cells) for row in rows[1:]):
        return False  # trailing separators
    names = [row.cells[0] for row in rows[1:]]
    counted = names == [str(number) for number in range(1, len(rows))]
    quoted = bool(re.match(r'\s*"[^\n]*"\n"', text)) and len(rows[0].cells) > 1
    # Unquoted, a counter before commas may as well be an identifier before a decimal comma.
    return (quoted and are_row_names(names)) or (counted and (sep != "," or '\n"1",' in text))
