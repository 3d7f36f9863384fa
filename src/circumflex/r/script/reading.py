"""A fit's training table as a CSV file, and the R code that reads it back with its types."""

import csv
import io
import re
from collections.abc import Iterable

import numpy as np

from circumflex.common.errors import InputError
from circumflex.r.script.formula import variable_code
from circumflex.r.script.names import Naming, outcome_column
from circumflex.r.script.quoting import call, literal, number, string, symbol, vector
from circumflex.tables.encoded import Column, Features, Label
from circumflex.tables.formulas.variables import Variable
from circumflex.tables.levels import label_text
from circumflex.training.fit import Fit

DATA_FILE = "training.csv"
_FORMULA_START = r"'*[-=+@\t\r\n]"  # a spreadsheet would run such a cell
_READ = f"""cells <- read.csv("{DATA_FILE}", header = FALSE, colClasses = "character",
                  na.strings = character(), encoding = "UTF-8")"""
_UNESCAPE = rf"""# to_r(folder) puts an apostrophe before text that a spreadsheet would run.
cells[] <- lapply(cells, sub, pattern = "^'({_FORMULA_START})", replacement = "\\1")"""


def file_table(fit: Fit) -> Features:
    """The columns that the script reads: the predictors, and the outcome or those that it is computed from."""
    x, sources = fit.data.x, fit.inputs.outcome_sources
    if sources is None:
        name = fit.data.y.name
        while name in x.names:
            name += "_outcome"
        column = outcome_column(fit)
        sources = Features(fit.data.y.values[:, None], (Column(name, column.kind, column.levels),))
    extra = [position for position, name in enumerate(sources.names) if name not in x.names]
    return Features(np.hstack([x.values, sources.values[:, extra]]), (*x.columns, *(sources.columns[j] for j in extra)))


def csv_text(table: Features) -> str:
    cells = [_cells(column, values) for column, values in zip(table.columns, table.values.T, strict=True)]
    text = io.StringIO()
    csv.writer(text).writerows([map(_inert, table.names), *zip(*cells, strict=True)])
    return text.getvalue()


def reading_code(fit: Fit, naming: Naming) -> str:
    """Ends with the data frame `training`, or stops if the file does not hold the rows of the fit."""
    table = file_table(fit)
    _refuse_empty_label_beside_gaps(table)
    lines = [_READ]
    if any(_inert(text) != text for text in _texts(table)):
        lines.append(_UNESCAPE)
    lines.append("column <- function(name) cells[-1, match(name, cells[1, ])]\n")

    predictors = zip(fit.data.x.columns, naming.predictors, strict=True)
    columns = {theirs.name: _typed(_read(ours.name), ours, theirs) for ours, theirs in predictors}
    columns[naming.outcome.name] = _outcome(fit, table, naming.outcome)
    lines.append(f"training <- {call('data.frame', named=columns)}")
    if fit.omitted:
        lines.append("training <- na.omit(training)")
    lines.append(f"stopifnot(nrow(training) == {len(table)}, sum(is.na(training)) == {fit.data.x.gaps().sum()})")
    return "\n".join(lines)


def _outcome(fit: Fit, table: Features, theirs: Column) -> str:
    design, sources = fit.inputs.design, fit.inputs.outcome_sources
    if design is None or sources is None:
        return _typed(_read(table.names[-1]), outcome_column(fit), theirs)
    assert design.formula.response is not None
    return _typed(_computed(design.formula.response, sources.columns), outcome_column(fit), theirs)


def _computed(response: Variable, sources: Iterable[Column]) -> str:
    codes = {column.name: _typed(_read(column.name), column, column) for column in sources}
    return f"as.vector({variable_code(response, codes)})"


def _read(name: str) -> str:
    return f"column({string(_as_read(name))})"


def _typed(cells: str, ours: Column, theirs: Column) -> str:
    if not theirs.is_factor:
        return f"as.{symbol(ours.kind)}({cells})"
    levels: list[Label] = list(ours.levels or (False, True))
    if all(isinstance(level, bool) for level in levels):
        cells = f"as.logical({cells})"
    elif not any(isinstance(level, str | bool) for level in levels):
        cells = f"as.numeric({cells})"  # so that 1 and 1.0 are one level
    else:
        levels = [_as_read(str(level)) for level in levels]
    levels += theirs.levels[len(levels) :]
    named = {"levels": vector(levels)}
    if [label_text(level) if isinstance(level, str | bool) else literal(level) for level in levels] != [*theirs.levels]:
        named["labels"] = vector(theirs.levels)
    return call(theirs.kind, cells, named=named)


def _as_read(text: str) -> str:
    """R reads every kind of line break as one."""
    return re.sub("\r\n?", "\n", text)


def _cells(column: Column, values: np.ndarray) -> list[str]:
    labels = [_inert(level) if isinstance(level, str) else str(level) for level in column.levels or (False, True)]
    return [
        "" if value != value else number(value) if column.kind == "numeric" else labels[int(value)]
        for value in values.tolist()
    ]


def _inert(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA_START, text) else text


def _texts(table: Features) -> list[str]:
    return [*table.names, *(level for column in table.columns for level in column.levels if isinstance(level, str))]


def _refuse_empty_label_beside_gaps(table: Features) -> None:
    for column, gaps in zip(table.columns, table.gaps().T, strict=True):
        if gaps.any() and "" in column.levels:
            raise InputError(
                f"Column {column.name!r} has both missing values and an empty label, which a CSV file cannot tell "
                "apart. Rename that level, or use cross_check(), which needs no file."
            )
