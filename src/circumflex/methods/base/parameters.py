"""The usual kinds of tuning parameter."""

import math
from numbers import Real

import numpy as np

from circumflex.common.errors import listed
from circumflex.methods.base.method import Parameter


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
