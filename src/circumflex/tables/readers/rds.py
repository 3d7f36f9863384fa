"""R's saved data frames, from `saveRDS` or `save`."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import pandas as pd

from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.readers.cells import plain_numbers, plain_text, tidy
from circumflex.tables.readers.columns import note_rows
from circumflex.tables.readers.gaps import Codes
from circumflex.tables.readers.grid import row_index
from circumflex.tables.readers.header import check_names
from circumflex.tables.readers.r_bytes import damaged
from circumflex.tables.readers.r_objects import RObject, Undecoded, row_names, series_of
from circumflex.tables.readers.serialized import read_serialized
from circumflex.tables.readers.spss import Labels, Ranges, valid_labels, with_categories, without_missing


def read_rds(
    file: Path,
    codes: Codes,
    categories: Collection[str] | None = None,
    name: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    frames = {key: one for key, one in read_serialized(file, encoding).objects.items() if one.is_a("data.frame")}
    if not frames:
        raise InputError("It holds no data frame. In R, save one with saveRDS(as.data.frame(x), file).")
    frame = frames[chosen_name(frames, name, "data frame")]
    if odd := next((text for text in _texts(frame) if isinstance(text, Undecoded)), None):
        raise InputError(
            f"The text {listed([odd])} is in another encoding than {encoding or 'the file states'}. Name the true "
            'one: encoding="cp1252" for Western text.'
        )
    names = [tidy(key) for key, _ in frame.items()]
    if "" in names:
        raise InputError(f"Column {names.index('') + 1} has no name. Name it in R.")
    check_names(names)
    columns = {key: column for key, (_, column) in zip(names, frame.items(), strict=True)}
    plain = {key: _plain(key, column) for key, column in columns.items()}
    rows = row_names(frame)
    if len({len(column) for column in (*plain.values(), rows) if column is not None}) > 1:
        raise damaged("its columns differ in length")
    if (table := pd.DataFrame(plain)).empty:
        raise InputError("The data frame is empty.")
    labels = {key: _labels(column) for key, column in columns.items() if column.is_a("haven_labelled")}
    table = with_categories(table, labels, codes, categories)
    if rows is not None:
        table.index = row_index(pd.Series(rows.tolist()))
    note_rows(table, range(1, len(table) + 1))
    return table


def chosen_name(found: Mapping[str, object], name: str | None, what: str) -> str:
    """Which of a file's objects is meant."""
    if name is None and len(found) > 1:
        raise InputError(f"It holds {len(found)} {what}s: {listed(found, 50)}. Choose one with name=.")
    if name is not None and list(found) == [""]:
        raise InputError(f"It holds one {what}, which has no name. Leave name out.")
    if name is not None and name not in list(found):
        raise unknown(what, name, found)
    return next(iter(found)) if name is None else name


def _texts(frame: RObject) -> Iterator[str | None]:
    yield from frame.names
    yield from frame.attribute("row.names").texts
    for _, column in frame.items():
        yield from (*column.texts, *column.attribute("levels").texts, *column.attribute("labels").names)


def _plain(name: str, column: RObject) -> pd.Series:
    series = series_of(name, column)
    if column.is_a("haven_labelled"):
        return without_missing(series, _missing(column), ("",))
    return plain_text(series, gaps=("",)) if column.kind == "character" else plain_numbers(series)


def _missing(column: RObject) -> Ranges:
    """What SPSS declared missing, as haven keeps it."""
    ranges = [{"lo": value, "hi": value} for value in _values(column.attribute("na_values"))]
    if span := _values(column.attribute("na_range")):
        ranges.append({"lo": span[0], "hi": span[-1]})
    return ranges


def _labels(column: RObject) -> Labels:
    codes = column.attribute("labels")  # labelled text stays as it is
    return valid_labels(dict(zip(codes.numbers.tolist(), codes.names, strict=False)), _missing(column))


def _values(vector: RObject) -> list[object]:
    return [*vector.texts, *vector.numbers.tolist()]
