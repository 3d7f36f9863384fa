"""Tuning parameters and options: their usual kinds, and checks on them that several methods share."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from circumflex.common import limits
from circumflex.common.arguments import unusable
from circumflex.common.errors import InputError, listed
from circumflex.tables.encoded import Outcome

Setting: TypeAlias = Any
"""The value of a tuning parameter or an option. Only the method that declares it knows its type."""
Candidate: TypeAlias = dict[str, Setting]
"""One row of a tuning grid: a value for each parameter, under caret's names."""


@dataclass(frozen=True)
class Parameter:
    """A tuning parameter, or a fixed option, and the values that it may take. By default it takes any.

    Attributes
    ----------
    name : str
    label : str
        For the tuning plot. By default it is the name.
    expected : str
        Completes "it must be ..." in the error for a value that is refused.
    accepts : function
        Whether a value is allowed.
    cast : function
        Turns an allowed value into the one that the method gets.
    """

    name: str
    label: str = ""
    expected: str = ""
    accepts: Callable[[Setting], bool] = lambda value: True
    cast: Callable[[Setting], Setting] = lambda value: value

    def checked(self, value: object) -> Setting:
        if not self.accepts(value):
            raise unusable(self.name, value, self.expected)
        return self.cast(value)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def number(name: str, label: str, low: float = 0, high: float = math.inf, *, above_low: bool = False) -> Parameter:
    expected = f"a number {'above' if above_low else 'of at least'} {low:g}"
    return Parameter(
        name,
        label,
        expected if high == math.inf else f"{expected} and at most {high:g}",
        lambda value: _is_number(value) and low <= value <= high and not (above_low and value == low),
        float,
    )


def whole(name: str, label: str, low: int = 1, high: int = 1_000_000) -> Parameter:
    return Parameter(
        name,
        label,
        f"a whole number from {low} to {high:,}",
        lambda value: _is_number(value) and low <= value <= high and value == int(value),
        int,
    )


def flag(name: str, label: str) -> Parameter:
    return Parameter(name, label, "True or False", lambda value: isinstance(value, bool | np.bool_), bool)


def choice(name: str, label: str, *choices: str) -> Parameter:
    return Parameter(
        name, label, f"one of {listed(choices)}", lambda value: isinstance(value, str) and value in choices, str
    )


def only(name: str, default: bool | str) -> Parameter:
    """An argument of R's that a script may spell out, but whose other values would change the result."""
    expected = f"{default!r}, R's default, since circumflex lacks its other values"
    return Parameter(name, "", expected, lambda value: isinstance(value, type(default)) and value == default)


def refuse_family(options: Mapping[str, object], option: str, y: Outcome, for_two: str) -> None:
    """The outcome decides the loss. An R script may name it too, but must then agree."""
    suited = {0: ("gaussian",), 2: (for_two, "multinomial")}.get(len(y.levels), ("multinomial",))
    if options.get(option, suited[0]) not in suited:
        raise InputError(
            f"{option}={options[option]!r} does not suit the outcome {y.name!r}, which calls for {suited[0]!r}. "
            f"Leave {option} out. If the outcome's numbers are classes, make it a category."
        )


def refuse_crossed_length(length: int, crossed: int = 2, times: int = 1) -> None:
    """For a default grid that crosses so many parameters, and `times` settings of others, before it is built."""
    if (candidates := times * length**crossed) > limits.GRID_CANDIDATES:
        raise InputError(
            f"tune_length={length} makes {candidates:,} candidates, past the limit of {limits.GRID_CANDIDATES:,}. "
            "Lower it."
        )


def refuse_large_forest(option: str, trees: int, rows: int) -> None:
    if trees * rows > limits.FOREST_ROWS:
        raise InputError(
            f"{trees:,} trees on {rows:,} rows are past the limit of {limits.FOREST_ROWS:,} rows in all. "
            f"Lower {option}."
        )
