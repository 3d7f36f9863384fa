"""`circumflex predict`: a copy of a file of new answers, with a saved fit's predictions beside them."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.atomic import replacing
from circumflex.common.errors import InputError, UntrustedError, listed, unknown
from circumflex.diagnostics.elimination.result import Elimination
from circumflex.saving.files import load
from circumflex.study.files import csv_bytes, without_controls
from circumflex.study.missing import codes_as_gaps, far_code, far_code_words, numbers_in, text_codes
from circumflex.tables.encoded import Column
from circumflex.tables.levels import label_text
from circumflex.tables.readers.columns import folded, match_column, row_name
from circumflex.tables.readers.files import read_table
from circumflex.tables.readers.gaps import Code, checked_codes
from circumflex.tables.readers.written import as_written
from circumflex.training.fit import Fit

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)  # one that a spreadsheet would show as it is written
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits


class Reading(NamedTuple):
    """How to read the new answers."""

    missing: Sequence[str] = ()  # each CODE or COLUMN=CODE
    no_other_codes: bool = False
    sheet: str | None = None
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None


def predict_file(saved: Path, data: Path, out: Path, reading: Reading, trusted: Sequence[str] = ()) -> str:
    """Writes `out`, and says what it holds."""
    saved, data, out = (Path(os.path.expanduser(path)) for path in (saved, data, out))  # noqa: PTH111
    _check_out(out, [saved, data])
    try:
        model = load(saved, trusted)
    except UntrustedError as error:
        raise InputError(f"{error} Here, say {' '.join(f'--trusted {name}' for name in error.names)}.") from None
    final = model if isinstance(model, Fit) else model.final  # `rfe` takes the table's own columns if by formula
    inputs = model.inputs if model.inputs.design else final.inputs
    codes = _codes(getattr(model, "missing", {}), reading.missing, inputs.schema.columns)
    words = text_codes({None: frozenset().union(*codes.values())})
    table = read_table(
        data, sheet=reading.sheet, sep=reading.sep, decimal=reading.decimal, encoding=reading.encoding, na_values=words
    )
    copy = as_written(data, table, checked_codes("missing", words), reading.sheet, reading.sep, reading.encoding)
    answers: dict[str, object] = {}
    for column, known in zip(inputs.schema.columns, inputs.data.x.values.T, strict=True):
        try:
            name = match_column(table, column.name)
        except InputError as error:
            raise InputError(f"The fit needs a column that {data.name} does not give: {error}") from None
        if column.kind == "numeric":
            answers[column.name] = _numbers(table, name, codes[column.name], None if reading.no_other_codes else known)
        elif column.is_factor:
            answers[column.name] = _labels(table, copy[name], codes[column.name], column)
        else:
            answers[column.name] = codes_as_gaps(table[name], codes[column.name]).to_numpy()
    predicted = _write(model, pd.DataFrame(answers), copy, out)
    summary = f"Predicted {predicted.count():,} of {len(predicted):,} rows: {out}"
    if not predicted.isna().any():
        return summary
    first = row_name(table, int(predicted.isna().argmax()))
    return f"{summary}. The others, such as {first}, have missing values that this fit cannot take, and get NA."


def _check_out(out: Path, inputs: Sequence[Path]) -> None:
    with suppress(OSError):  # what is absent is reported when it is needed
        if source := next((source for source in inputs if out.samefile(source)), None):
            raise InputError(f"--out would replace the input {str(source)!r}. Choose another file.")
    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"Cannot write {out.name!r}: --out must end in .csv or .xlsx.")


def _codes(
    remembered: Mapping[str, Sequence[Code]], given: Sequence[str], columns: Sequence[Column]
) -> dict[str, frozenset[Code]]:
    """Each column's missing codes: those of the fit's study, and those of the command."""
    codes = {column.name: list(remembered.get(column.name, ())) for column in columns}
    for option in given:
        name, _, code = option.rpartition("=")
        fitting = [column for column in codes if not name or folded(column) == folded(name)]
        if not fitting:
            raise unknown("column in --missing:", name, codes)
        for column in fitting:
            codes[column].append(code)
    return {name: checked_codes("--missing", own)[None] for name, own in codes.items()}


def _numbers(table: pd.DataFrame, name: str, codes: frozenset[Code], known: Floats | None) -> Floats:
    """`known` holds the training answers, beside which a code shows even in a single row."""
    answers = numbers_in(table, name, {name: codes})
    if known is not None and (code := far_code(answers.dropna().to_numpy(), known[~np.isnan(known)])) is not None:
        raise InputError(
            f"{far_code_words(table, answers, code)} If it is one, say --missing {code}, or --missing "
            f'"{name}={code}" for this column alone. If it is a true answer, say --no-other-codes.'
        )
    return np.asarray(answers)


def _labels(table: pd.DataFrame, written: pd.Series, codes: frozenset[Code], column: Column) -> list[object]:
    """Each answer as one of the fit's levels, despite letter case. As written, "01" fits where 1 would not."""
    spellings = pd.Series(column.levels, [folded(label_text(level)) for level in column.levels], dtype=object)
    levels = spellings[~spellings.index.duplicated(keep=False)].to_dict()
    levels |= {label_text(level): level for level in column.levels}
    labels: list[object] = []
    for row, (cell, read) in enumerate(zip(written, codes_as_gaps(table[written.name], codes), strict=True)):
        texts = [label_text(cell), *([] if pd.isna(read) else [label_text(read), folded(label_text(read))])]
        found = next((text for text in texts if text in levels), None)
        if found is None and not pd.isna(read):
            raise InputError(
                f"{listed([written.name])} is {listed([cell])} in {row_name(table, row)}, which the training data did "
                f"not have. Recode it as one of {listed(column.levels)}, or name it in --missing if it marks a "
                "missing value."
            )
        labels.append(None if found is None or found in codes else levels[found])
    return labels


def _write(model: Fit | Elimination, answers: pd.DataFrame, copy: pd.DataFrame, out: Path) -> pd.Series:
    predicted = model.predict(answers)
    added = {"predicted": predicted}
    with suppress(InputError):  # it predicts numbers, or has no probabilities
        added |= {f"probability of {level}": shares for level, shares in model.predict_proba(answers).items()}
    taken = set(map(folded, copy.columns))
    # A file that was scored before keeps those predictions too.
    endings = (f" {number}" if number > 1 else "" for number in count(1))
    ending = next(ending for ending in endings if taken.isdisjoint(folded(name + ending) for name in added))
    scored = pd.concat([copy.reset_index(drop=True), pd.DataFrame(added).add_suffix(ending)], axis="columns")
    content = _workbook_bytes(scored) if out.suffix.lower() == ".xlsx" else csv_bytes(scored, keeps_lines=True)
    with replacing(out) as file:
        file.write(content)
    return predicted


def _workbook_bytes(frame: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    longest = frame.map(lambda value: len(value) if isinstance(value, str) else 0).to_numpy().max()
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS or longest > _CELL_CHARACTERS:
        raise InputError("The table, or one of its cells, is too large for a workbook. Let --out end in .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: object) -> object:
        if pd.isna(value) or value == "":
            return None
        if isinstance(value, float | bool) or (isinstance(value, date | timedelta) and not getattr(value, "tz", None)):
            return value
        if _NUMBER.fullmatch(str(value)):
            return float(str(value))
        text = WriteOnlyCell(sheet, without_controls(str(value)))
        text.data_type = "s"  # or openpyxl would take "=1+1" for a formula
        return text

    for row in [frame.columns, *frame.itertuples(index=False)]:
        sheet.append(list(map(cell, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()
