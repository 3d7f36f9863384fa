"""Computes a formula's variables from encoded columns."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.arrays import Bools, Floats
from circumflex.common.errors import InputError, listed
from circumflex.tables.columns import codes_of
from circumflex.tables.encoded import Column, Features
from circumflex.tables.formulas.variables import AS_NUMBERS, Step, Variable

_MOST_DEGREES = 30
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS |= {"==": np.equal, "!=": np.not_equal}
_ELEMENTWISE = {"log2": np.log2, "log10": np.log10, "log1p": np.log1p, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_ELEMENTWISE |= {"as.numeric": np.positive, "as.double": np.positive, "as.integer": np.trunc}

Learned = tuple[Floats, ...]
"""What a variable's `factor`, `scale` and `poly` steps took from the training rows, in order."""


class Computed(NamedTuple):
    values: Floats  # one column, or several from poly()
    column: Column


def learns_from_rows(variable: Variable) -> bool:
    return any(step.operation in ("scale", "poly") for step in variable.steps)


def compute(
    variable: Variable, x: Features, positions: Mapping[str, int], learned: Learned | None, relearn: bool = False
) -> tuple[Computed, Learned]:
    """Without `learned`, learns from these rows. With `relearn`, keeps only its factor levels."""
    earlier: Iterator[Floats] = iter(learned or ())
    constants: list[Floats] = []

    def remembered(step: Step, learn: Callable[[], Floats]) -> Floats:
        known = next(earlier, None)
        constants.append(learn() if known is None or (relearn and "factor" not in step.operation) else known)
        return constants[-1]

    stack: list[Computed] = []
    with np.errstate(all="ignore"):
        for step in variable.steps:
            if step.operation == "column":
                stack.append(Computed(x.values[:, [positions[step.column]]], x.columns[positions[step.column]]))
            elif step.operation == "number":
                stack.append(Computed(np.full((len(x), 1), step.numbers[0]), Column("")))
            else:
                stack.append(_apply(step, stack, variable.name, remembered))
    values, column = stack.pop()
    return Computed(values, Column(variable.name, column.kind, column.levels)), tuple(constants)


def _apply(step: Step, stack: list[Computed], name: str, remembered: Callable[..., Floats]) -> Computed:
    operation, operand = step.operation, stack.pop()
    if "factor" in operation and operand.column.kind == "logical":
        return Computed(operand.values, Column(name, "factor", (False, True)))
    if operation == "I" or ("factor" in operation and operand.column.kind != "numeric"):
        return operand
    if operation in AS_NUMBERS and operand.column.is_factor:
        return _level_numbers(operand, name)
    x = _numbers(operand, name)
    gaps = np.isnan(x)
    if "factor" in operation:
        return _factor(x, name, remembered(step, lambda: np.unique(x[~gaps])))
    if operation == "scale":
        centre, spread = remembered(step, lambda: _centre_and_spread(x[~gaps], *step.numbers))
        values = (x - centre) / spread
    elif operation == "poly":
        values = _polynomial(x, name, step, remembered)
    elif operation == "log":
        values = np.log(x) / np.log(step.numbers[0])
    elif operation in _ELEMENTWISE:
        values = _ELEMENTWISE[operation](x)
    else:
        left = _numbers(stack.pop(), name)
        gaps |= np.isnan(left)
        values = (_ARITHMETIC | _COMPARISONS)[operation](left, x)
    _refuse_undefined(values, gaps, name)
    return Computed(np.where(gaps, np.nan, values), Column(name, "logical" if operation in _COMPARISONS else "numeric"))


def _numbers(operand: Computed, name: str) -> Floats:
    if operand.column.kind not in ("numeric", "logical") or operand.values.shape[1] > 1:
        raise InputError(f"Cannot compute {name}: {operand.column.name!r} is not one column of numbers. Convert it.")
    return operand.values


def _level_numbers(factor: Computed, name: str) -> Computed:
    """R numbers a factor's levels but reads a string's digits, and here both kinds of column are factors."""
    spelled = pd.to_numeric(
        pd.Series([level for level in factor.column.levels if isinstance(level, str)]), errors="coerce"
    )
    if len(spelled) and spelled.notna().all() and spelled.tolist() != list(range(1, len(spelled) + 1)):
        raise InputError(
            f"{name} could mean the numbers that the labels spell, such as {listed(factor.column.levels[:1])}, or "
            "their positions among the levels. Convert the column first, with pd.to_numeric or .cat.codes + 1."
        )
    return Computed(factor.values + 1, Column(name))


def _refuse_undefined(values: Floats, gaps: Bools, name: str) -> None:
    undefined = (~np.isfinite(values) & ~gaps).any(axis=1)
    if undefined.any():
        raise InputError(
            f"The formula's term {name} is infinite or undefined in {undefined.sum()} rows, first at position "
            f"{undefined.argmax()}. Correct those values, or change the term, as in log1p(x) for a column with zeros."
        )


def _factor(x: Floats, name: str, numbers: Floats) -> Computed:
    if len(numbers) > limits.FACTOR_LEVELS:
        raise InputError(
            f"{name} has {len(numbers):,} levels, and the limit is {limits.FACTOR_LEVELS:,}. Use it as a number."
        )
    column = Column(name, "factor", tuple(int(number) if number % 1 == 0 else number for number in numbers.tolist()))
    return Computed(codes_of(pd.Series(x[:, 0]), column)[:, None], column)


def _centre_and_spread(known: Floats, center: float, scale: float) -> Floats:
    centre = known.sum() / max(len(known), 1) if center == 1 else center
    spread = np.sqrt(np.sum((known - centre) ** 2) / max(len(known) - 1, 1)) if scale == 1 else scale
    return np.array([centre, spread or 1.0])


def _polynomial(x: Floats, name: str, step: Step, remembered: Callable[..., Floats]) -> Floats:
    degree, raw = step.numbers
    if degree not in range(1, _MOST_DEGREES + 1):
        raise InputError(f"The degree in {name} must be a whole number from 1 to {_MOST_DEGREES}.")
    if raw:
        return x ** np.arange(1, degree + 1)
    centres, norms = remembered(step, lambda: _recurrence(x[~np.isnan(x)], int(degree), name))
    columns = [np.zeros_like(x), np.ones_like(x)]
    for centre, norm, earlier_norm in zip(centres, norms, [0, *norms], strict=False):
        columns.append(((x - centre) * columns[-1] - earlier_norm * columns[-2]) / norm)
    return np.hstack(columns[2:]) / np.sqrt(remembered(step, lambda: np.array([np.sum(~np.isnan(x))], dtype=float)))


def _recurrence(known: Floats, degree: int, name: str) -> Floats:
    """The three-term recurrence of the polynomials that are orthogonal over these values (Forsythe, 1957)."""
    if len(np.unique(known)) <= degree:
        raise InputError(f"{name} needs more than {degree} distinct values. Lower its degree.")
    previous, current, norm = np.zeros_like(known), np.ones_like(known), 0.0
    steps = []
    for _ in range(degree):
        centre = np.mean(known * current**2)
        following = (known - centre) * current - norm * previous
        norm = np.sqrt(np.mean(following**2))
        previous, current = current, following / norm
        steps.append((centre, norm))
    return np.array(steps).T
