"""SPSS files, through pyreadstat, and the value labels that R's haven also keeps in RDS files."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.readers.cells import plain_numbers, plain_text, tidy
from circumflex.tables.readers.columns import note_rows
from circumflex.tables.readers.gaps import GAPS, Codes, codes_of, without_codes
from circumflex.tables.readers.packed import allowed_bytes, check_unpacked

Labels = Mapping[Any, str]
Ranges = Collection[Any]  # of user-missing values, each {"lo": ..., "hi": ...}

_DURATION = re.compile(r"[DM]?TIME")
_DATE = re.compile(r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR")
_LONG_TEXT = 40
_FIRST_DAY = np.datetime64("1582-10-14", "us")  # from which SPSS counts seconds
_LAST_SECOND = 265_621_680_000  # the end of the year 9999


def read_spss(
    file: Path, codes: Codes, categories: Collection[str] | None = None, encoding: str | None = None
) -> pd.DataFrame:
    _, about = _read(file, encoding, metadataonly=True, user_missing=True)
    row_bytes, allowed = max(8, sum(about.variable_storage_width.values())), allowed_bytes(file.stat().st_size)
    check_unpacked((about.number_rows or 0) * row_bytes, allowed)
    # A file need not state its length. pyreadstat's own times would wrap at 24 hours.
    row_limit = 0 if about.number_rows else allowed // row_bytes + 1
    read, _ = _read(file, encoding, disable_datetime_conversion=True, row_limit=row_limit)
    check_unpacked(len(read) * row_bytes, allowed)
    if read.empty:
        raise InputError("The file holds no rows.")
    if encoding is None and about.file_encoding == "UTF-8":
        _check_last_letters(file, [name for name in read if read[name].dtype.kind == "O"], row_limit)
    missing = about.missing_ranges
    labels = {name: valid_labels(each, missing.get(name, ())) for name, each in about.variable_value_labels.items()}
    columns = {
        name: without_missing(column, missing.get(name, ()), {"", *GAPS.difference(labels.get(name, ()))})
        for name, column in read.items()
    }
    ratings = [name for name, measure in about.variable_measure.items() if measure in ("scale", "ordinal")]
    times = {name: form for name, form in about.original_variable_types.items() if _is_time(form or "")}
    table = with_categories(pd.DataFrame(columns), labels, codes, categories, [*ratings, *times])
    for name, form in times.items():
        table[name] = _times(name, table[name], form)
    note_rows(table, range(1, len(table) + 1))
    return table


def _read(file: Path, encoding: str | None, **options: Any) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    try:
        return pyreadstat.read_sav(file, encoding=encoding, **options)
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if not isinstance(error, UnicodeError) and not re.search("encoding|character set", str(error)):
            raise
        raise _wrong_encoding(encoding) from None


def _check_last_letters(file: Path, texts: list[str], row_limit: int) -> None:
    """pyreadstat drops a last byte that is not UTF-8, as in "café", since SPSS cuts long text inside a letter."""
    raw, about = _read(
        file, "ISO-8859-1", metadataonly=not texts, disable_datetime_conversion=True, row_limit=row_limit
    )
    labels = (label for each in about.variable_value_labels.values() for label in each.values())
    for text in {*labels, *(text for name in texts for text in raw[name].dropna())}:
        if len(text) < _LONG_TEXT and text[:-1].isascii() and not text.isascii():
            raise _wrong_encoding(None)


def _wrong_encoding(encoding: str | None) -> InputError:
    return InputError(
        f"Its text cannot be read in {encoding or 'the encoding that it declares'}. Name the true encoding: "
        'encoding="cp1252" for Western text.'
    )


def _is_time(form: str) -> bool:
    return bool(_DURATION.match(form) or _DATE.match(form))


def _times(name: str, seconds: pd.Series, form: str) -> pd.Series:
    if (absurd := seconds.abs() >= _LAST_SECOND).any():
        raise InputError(
            f"Row {absurd.argmax() + 1}, column {listed([name])} holds {seconds[absurd].iloc[0]:.15g} seconds, which "
            "is no possible date or time. Correct it in SPSS, or list it in na_values."
        )
    durations = pd.Series((seconds.to_numpy(float) * 1e6).round().astype("timedelta64[us]"))
    return durations if _DURATION.match(form) else durations + _FIRST_DAY


def without_missing(column: pd.Series, ranges: Ranges, gaps: Collection[str] = GAPS) -> pd.Series:
    """The column in its plain type, with gaps for the values that the user declared missing."""
    for span in ranges:
        column = column.mask(column.between(span["lo"], span["hi"]))
    return plain_numbers(column.astype(np.float64)) if column.dtype.kind in "iuf" else plain_text(column, gaps)


def valid_labels(labels: Labels, ranges: Ranges) -> Labels:
    return {
        code: tidy(labels[code])
        for code in sorted(code for code in labels if pd.notna(code))
        if not any(span["lo"] <= code <= span["hi"] for span in ranges)
    }


def with_categories(
    table: pd.DataFrame,
    labels: Mapping[str, Labels],
    codes: Codes,
    chosen: Collection[str] | None,
    ratings: Collection[str] = (),
) -> pd.DataFrame:
    """Replaces codes by their labels in the chosen columns, or else in those that are plainly categories."""
    labels = dict(labels)
    for name in table:
        if gaps := codes_of(codes, name):
            gaps |= {code for code, label in labels.get(name, {}).items() if label in gaps}
            table[name] = without_codes(table[name], gaps)
            if name in labels:
                labels[name] = {code: label for code, label in labels[name].items() if code not in gaps}
    if chosen is None:
        uses = Counter(tuple(each.items()) for each in labels.values())
        chosen = [
            name
            for name, each in labels.items()
            if name not in ratings and not _is_scale(each, uses[tuple(each.items())]) and _covers(each, table[name])
        ]
    for name in [chosen] if isinstance(chosen, str) else chosen:
        if name not in labels:
            raise unknown("labelled column", name, labels)
        if not _covers(labels[name], table[name]):
            raise InputError(f"Column {listed([name])} needs a label of its own for each value to be a category.")
        table[name] = pd.Categorical(table[name].map(labels[name]), categories=list(labels[name].values()))
    return table


def _covers(labels: Labels, column: pd.Series) -> bool:
    distinct = len(set(labels.values())) == len(labels) > 0
    return distinct and bool(column.dropna().isin(list(labels)).all())


def _is_scale(labels: Labels, uses: int) -> bool:
    """SPSS calls most rating items nominal. But their labels repeat their numbers, or serve several items."""
    if len(labels) < 3 or any(isinstance(code, str) for code in labels):
        return False
    numbered = all(label.partition(" ")[0].rstrip(".:=)") == f"{code:g}" for code, label in labels.items())
    return numbered or (uses > 1 and len(labels) > 3 and bool((np.diff(list(labels)) == 1).all()))
