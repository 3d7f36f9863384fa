"""SPSS files, through pyreadstat, and the value labels that R's haven also keeps in RDS files."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.readers.cells import plain_numbers, plain_text, tidy
from circumflex.tables.readers.columns import note_rows
from circumflex.tables.readers.packed import allowed_bytes, check_unpacked

Labels = Mapping[Any, str]
Ranges = Collection[Any]  # of user-missing values, each {"lo": ..., "hi": ...}


def read_spss(file: Path, categories: Collection[str] | None = None) -> pd.DataFrame:
    import pyreadstat

    _, about = pyreadstat.read_sav(file, metadataonly=True, user_missing=True)
    row_bytes, allowed = max(8, sum(about.variable_storage_width.values())), allowed_bytes(file.stat().st_size)
    check_unpacked((about.number_rows or 0) * row_bytes, allowed)
    # A file need not state its length.
    row_limit = 0 if about.number_rows else allowed // row_bytes + 1
    read, _ = pyreadstat.read_sav(file, dates_as_pandas_datetime=True, row_limit=row_limit)
    check_unpacked(len(read) * row_bytes, allowed)
    if read.empty:
        raise InputError("The file holds no rows.")
    columns = {name: without_missing(column, about.missing_ranges.get(name, ())) for name, column in read.items()}
    labels = {
        name: valid_labels(labels, about.missing_ranges.get(name, ()))
        for name, labels in about.variable_value_labels.items()
    }
    ratings = [name for name, measure in about.variable_measure.items() if measure in ("scale", "ordinal")]
    table = with_categories(pd.DataFrame(columns), labels, categories, ratings)
    note_rows(table, range(1, len(table) + 1))
    return table


def without_missing(column: pd.Series, ranges: Ranges) -> Any:
    """The column in its plain type, with gaps for the values that the user declared missing."""
    for span in ranges if column.dtype.kind != "M" else ():
        column = column.mask(column.between(span["lo"], span["hi"]))
    if column.dtype.kind in "iuf":
        return plain_numbers(column.to_numpy(np.float64))
    if pd.api.types.infer_dtype(column) in ("string", "empty"):
        return plain_text(column.astype(object).where(column.notna(), None).tolist())
    return column


def valid_labels(labels: Labels, ranges: Ranges) -> Labels:
    return {
        code: tidy(labels[code])
        for code in sorted(code for code in labels if pd.notna(code))
        if not any(span["lo"] <= code <= span["hi"] for span in ranges)
    }


def with_categories(
    table: pd.DataFrame, labels: Mapping[str, Labels], chosen: Collection[str] | None, ratings: Collection[str] = ()
) -> pd.DataFrame:
    """Replaces codes by their labels in the chosen columns, or else in those that are plainly categories."""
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
