"""The names and labels that R sees, since caret and C5.0 fail, or silently go wrong, on many."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from circumflex.r.counterparts import (
    counterpart_of,
    needs_dummies,
)
from circumflex.tables.encoded import Column, Label
from circumflex.tables.formulas.contrasts import suffixes
from circumflex.tables.levels import collated, label_text
from circumflex.training.fit import Fit

_KEYWORDS = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL", "Inf"),
    *("NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"),
}
_DATA_FRAME_ARGUMENTS = {"row.names", "check.rows", "check.names", "fix.empty.names", "stringsAsFactors"}
_PREDICTION_COLUMNS = {"pred", "obs", "rowIndex", "Resample", "weights", "parameter"}
_SYNTACTIC = re.compile(r"[A-Za-z][A-Za-z0-9._]{0,99}")
_PLAIN_LABEL = re.compile(r"-?[A-Za-z0-9]+([ ._-][A-Za-z0-9]+)*")


@dataclass(frozen=True)
class Naming:
    """The fit's predictors and outcome under R's names, with their levels in the same order."""

    predictors: tuple[Column, ...]
    outcome: Column

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.predictors, self.outcome)


def outcome_column(fit: Fit) -> Column:
    y = fit.data.y
    return Column(y.name, "numeric" if not y.has_classes else "ordered" if y.ordered else "factor", y.levels)


def coded_naming(fit: Fit) -> Naming:
    """Nothing of the user's text: x1, x2 and so on, with numbered levels."""
    predictors = [
        Column(f"x{position + 1}", column.kind, tuple(f"_{code + 1}" for code in range(len(column.levels))))
        for position, column in enumerate(_typed_for_r(fit))
    ]
    return Naming(tuple(predictors), Column("target", outcome_column(fit).kind, _ranked(fit.levels, lambda _: "")))


def readable_naming(fit: Fit) -> Naming:
    """The user's names and labels, except those that would break this fit in R."""
    counterpart = counterpart_of(fit)
    hazards = {"y", "Class"} if fit.control.sampling is not None else set()
    hazards |= set(counterpart.reserved_names)
    columns = _typed_for_r(fit)
    names = _usable([column.name for column in columns], _is_name, hazards)
    by_formula = fit.inputs.design is not None or needs_dummies(fit)
    is_level = _is_plain if counterpart.needs_plain_labels or by_formula else bool
    predictors = [
        Column(name, column.kind, _usable([label_text(level) for level in column.levels], is_level))
        for name, column in zip(names, columns, strict=True)
    ]
    # A factor's dummy columns are named by joining its name and its levels.
    dummies = [
        re.sub(r"\W", ".", column.name + suffix)
        for column in predictors
        for suffix in {"", *(suffixes(column, every_level=True) if column.kind != "numeric" else ())}
    ]
    if by_formula and len({*dummies, *hazards}) < len(dummies) + len(hazards):
        predictors = list(coded_naming(fit).predictors)
    (name,) = _usable([fit.data.y.name], _is_name, {column.name for column in predictors})
    return Naming(tuple(predictors), Column(name, outcome_column(fit).kind, _class_labels(fit)))


def _typed_for_r(fit: Fit) -> list[Column]:
    """Some of R's functions fail on logical and one-level columns, which we take as factors of two levels."""

    def two_levels(column: Column) -> Column:
        if column.kind == "logical":
            return Column(column.name, "factor", (False, True))
        if column.is_factor and len(column.levels) == 1:
            return Column(column.name, column.kind, (*column.levels, f"not {column.levels[0]}"))
        return column

    is_needed = counterpart_of(fit).needs_two_levels and fit.inputs.design is None
    return [two_levels(column) if is_needed else column for column in fit.data.x.columns]


def _class_labels(fit: Fit) -> tuple[str, ...]:
    labels = [label_text(level) for level in fit.levels]
    if fit.control.class_probs:
        usable = _usable(labels, _is_name, {*_PREDICTION_COLUMNS, *fit.tuning.best})
    else:
        usable = _usable(labels, _is_plain if counterpart_of(fit).needs_plain_labels else _is_label)
    return usable if _ranks(usable) == _ranks(labels) else _ranked(labels, lambda label: "_" + _syntactic(label))


def _ranked(levels: Sequence[Label], suffix: Callable[[str], str]) -> tuple[str, ...]:
    """caret deals folds to the classes in the collation order of their labels, which the numbers keep."""
    labels = [label_text(level) for level in levels]
    width = len(str(len(labels)))
    return tuple(f"c{rank + 1:0{width}}{suffix(label)}" for rank, label in zip(_ranks(labels), labels, strict=True))


def _ranks(labels: Sequence[str]) -> list[int]:
    rank = {label: position for position, label in enumerate(collated(labels))}
    return [rank[label] for label in labels]


def _usable(words: Sequence[str], is_usable: Callable[[str], bool], taken: Collection[str] = ()) -> tuple[str, ...]:
    """Keeps the words that are usable, and respells the others so that all stay distinct."""
    kept = {word for word in words if is_usable(word) and word not in taken}
    used, spelled = {*kept, *taken}, []
    for word in words:
        if word not in kept:
            stem, copy = _syntactic(word), 1
            word = stem
            while word in used or not is_usable(word):
                word, copy = f"{stem}.{copy}", copy + 1
            used.add(word)
        spelled.append(word)
    return tuple(spelled)


def _syntactic(word: str) -> str:
    dotted = ".".join(re.findall(r"[A-Za-z0-9]+", word))[:80].rstrip(".")
    return dotted if dotted[:1].isalpha() else "X" + dotted


def _is_name(word: str) -> bool:
    return bool(_SYNTACTIC.fullmatch(word)) and word not in _KEYWORDS and word not in _DATA_FRAME_ARGUMENTS


def _is_label(word: str) -> bool:
    return word not in ("", "NA")


def _is_plain(word: str) -> bool:
    return bool(_PLAIN_LABEL.fullmatch(word)) and _is_label(word) and len(word) <= 100
