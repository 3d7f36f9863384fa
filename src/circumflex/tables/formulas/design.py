"""Design matrices: the numeric columns that a formula, or a table with factors, stands for."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.errors import InputError
from circumflex.common.stored import stored
from circumflex.tables.columns import refuse_huge
from circumflex.tables.encoded import Column, Features
from circumflex.tables.formulas.computing import Computed, Learned, compute, learns_from_rows
from circumflex.tables.formulas.contrasts import contrast_values, suffixes
from circumflex.tables.formulas.formula import Formula
from circumflex.tables.formulas.variables import Variable
from circumflex.tables.schema import Schema

Part = tuple[Computed, bool]
"""One variable of a term, and whether a factor keeps all its levels there."""


@stored("Design")
@dataclass(frozen=True, eq=False)
class Design:
    """A formula with what it learned from training rows, so that new rows are coded alike."""

    formula: Formula
    learned: tuple[Learned, ...]

    @classmethod
    def learn(cls, formula: Formula, x: Features) -> "Design":
        _refuse_size(len(x), len(formula.variables))
        positions = _positions(x)
        learned, largest = [], []
        for variable in formula.variables:
            (values, column), constants = compute(variable, x, positions, None)
            learned.append(constants)
            largest.append(float(np.nanmax(np.abs(values), initial=0)) if column.kind == "numeric" else 1.0)
        for term in formula.terms:
            name = ":".join(formula.variables[position].name for position in term)
            refuse_huge(math.prod(largest[position] for position in term), f"The term {name}")
        return cls(formula, tuple(learned))

    @property
    def learns_from_rows(self) -> bool:
        """Whether it uses scale() or poly(), which must not see a resample's held-out rows."""
        return any(learns_from_rows(variable) for variable in self.formula.variables)

    def relearned(self, x: Features) -> "Design":
        positions = _positions(x)
        pairs = zip(self.formula.variables, self.learned, strict=True)
        return Design(self.formula, tuple(compute(v, x, positions, learned, relearn=True)[1] for v, learned in pairs))

    def parts(self, x: Features, every_level: bool = False) -> list[list[Part]]:
        positions = _positions(x)
        pairs = zip(self.formula.variables, self.learned, strict=True)
        variables = [compute(variable, x, positions, learned)[0] for variable, learned in pairs]
        return _parts(variables, self.formula.terms, self.formula.intercept, every_level)

    def apply(self, x: Features) -> Features:
        """The model matrix, without an intercept column."""
        return model_matrix(self.parts(x), len(x))


def dummy_coded(x: Features, intercept: bool = True) -> Features:
    """Factors as contrasts. Without an intercept, the first factor keeps all its levels."""
    if all(column.kind in ("numeric", "text") for column in x.columns):
        return x
    variables = [Computed(x.values[:, [position]], column) for position, column in enumerate(x.columns)]
    return model_matrix(_parts(variables, [(position,) for position in range(len(variables))], intercept), len(x))


def response_of(response: Variable, frame: pd.DataFrame) -> tuple[pd.Series, Features | None]:
    """The formula's left side as a column and, if it is computed, the columns that it comes from."""
    operations = [step.operation for step in response.steps]
    if operations == ["column"]:
        return frame[response.name], None
    sources = frame[list(dict.fromkeys(response.columns))]
    _, x = Schema.learn(sources)
    (values, column), _ = compute(response, x, _positions(x), None)
    if values.shape[1] > 1:
        raise InputError(f"The outcome {response.name} has several columns. Choose one.")
    return Features(values, (column,)).to_frame()[column.name].set_axis(frame.index), x


def model_matrix(terms: Sequence[Sequence[Part]], rows: int) -> Features:
    """Multiplies out each term, with its first variable varying fastest."""
    labels = [[_labels(*part) for part in term] for term in terms]
    widths = [math.prod(map(len, term)) for term in labels]
    _refuse_size(rows, sum(widths))
    values = np.empty((rows, sum(widths)))
    for term, width, end in zip(terms, widths, itertools.accumulate(widths), strict=True):
        block = np.ones((rows, 1))
        for (numbers, column), every_level in term if width else ():
            coded = contrast_values(numbers[:, 0], column, every_level) if _is_coded(column) else numbers
            with np.errstate(over="ignore"):
                block = (coded[:, :, None] * block[:, None, :]).reshape(rows, coded.shape[1] * block.shape[1])
        values[:, end - width : end] = block
    columns = _named(terms, labels)
    if np.isinf(values).any():
        raise InputError(f"The term {columns[np.isinf(values).any(axis=0).argmax()].name} overflows. Rescale it.")
    return Features(values, columns)


def _parts(
    variables: Sequence[Computed], terms: Iterable[tuple[int, ...]], intercept: bool, every_level: bool = False
) -> list[list[Part]]:
    """A factor drops a level only where an earlier term, or the intercept, already spans it."""
    earlier: defaultdict[int, list[set[int]]] = defaultdict(list)
    spanned = intercept
    parts = []
    for term in terms:
        keeps_all = []
        for position in term:
            others = set(term) - {position}
            if not _is_coded(variables[position].column):
                keeps_all.append(False)
            elif others and not any(others <= members for members in earlier[min(others)]):
                keeps_all.append(True)
            else:
                keeps_all.append(not spanned or (every_level and variables[position].column.kind != "ordered"))
                spanned = True
        parts.append([(variables[position], keeps) for position, keeps in zip(term, keeps_all, strict=True)])
        for position in term:
            earlier[position].append(set(term))
    return parts


def _is_coded(column: Column) -> bool:
    return column.is_factor or column.kind == "logical"


def _labels(variable: Computed, every_level: bool) -> list[str]:
    name, width = variable.column.name, variable.values.shape[1]
    if _is_coded(variable.column):
        return [name + suffix for suffix in suffixes(variable.column, every_level)]
    return [name] if width == 1 else [f"{name}{degree + 1}" for degree in range(width)]


def _named(terms: Sequence[Sequence[Part]], labels: list[list[list[str]]]) -> tuple[Column, ...]:
    columns: dict[str, Column] = {}
    for term, term_labels in zip(terms, labels, strict=True):
        texts = [variable.column for variable, _ in term if variable.column.kind == "text"]
        if texts and len(term) > 1:
            raise InputError(f"The text column {texts[0].name!r} cannot be part of an interaction. Remove that term.")
        for combination in itertools.product(*reversed(term_labels)):
            name = ":".join(reversed(combination))
            while name in columns:  # the column "a" with the level "b" meets a column "ab"
                name += "_"
            columns[name] = Column(name, "text", texts[0].levels) if texts else Column(name)
    return tuple(columns.values())


def _positions(x: Features) -> dict[str, int]:
    return {name: position for position, name in enumerate(x.names)}


def _refuse_size(rows: int, columns: int) -> None:
    if columns > limits.DESIGN_COLUMNS or rows * columns > limits.DESIGN_CELLS:
        raise InputError(
            f"The design matrix would have {rows:,} rows and {columns:,} columns. The limits are "
            f"{limits.DESIGN_COLUMNS:,} columns and {limits.DESIGN_CELLS:,} cells. Use fewer interactions or levels."
        )
