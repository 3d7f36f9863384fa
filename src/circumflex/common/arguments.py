"""Checks on arguments. One in caret's spelling is answered with the name that it has here."""

import functools
import inspect
import re
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from circumflex.common.errors import InputError, listed, unknown

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_RENAMED = {
    "data": "predicted",
    "reference": "observed",
    "form": "formula",
    "class": "positive",
    "class_": "positive",
    "response": "observed",
    "predictor": "scores",
    "pre_proc": "pre_process",
    "new_data": "newdata",
    "random_state": "seed",
}
_LACKING = {
    "subset": "Select the rows before the call, as in data[mask].",
    "contrasts": "Factors get treatment contrasts, and ordered factors polynomial ones. Recode the column for others.",
    "list": "Leave it out: the result is always a list of row positions.",
    "type": "predict() gives classes or numbers, and predict_proba() gives probabilities.",
    "control": "Pass the control's settings to train() directly, as in minsplit=10.",
    "direction": "A higher score always speaks for the positive class. Name it with positive=, or negate the scores.",
    "return_data": "Leave it out: a fit always keeps its training data.",
}


def unknown_argument(name: str, function: str, known: Collection[str]) -> InputError:
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])|\.", "_", name).lower()
    ours = snake if snake in known else _RENAMED.get(snake)
    if ours in known:
        return InputError(f"{function}() has no argument {name!r}. Write {ours}= instead.")
    if snake in _LACKING:
        return InputError(f"{function}() has no argument {name!r}. {_LACKING[snake]}")
    return unknown(f"argument of {function}():", name, known)


def named_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes an unknown keyword an `InputError` that names the right one."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: Any, **keywords: Any) -> Result:
        for name in keywords:
            if name not in known:
                raise unknown_argument(name, function.__qualname__.removesuffix(".__init__"), known)
        return function(*args, **keywords)

    return checked


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise unknown(name, value, choices)
    return value


def whole_number(name: str, value: object, low: int, high: int = 2**31 - 1) -> int:
    """Checks a count. R writes counts as doubles, so 10.0 passes."""
    if type(value) is int and low <= value <= high:  # the usual case, which every draw meets, is kept quick
        return value
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= cast(float, value) <= high or value % 1:
        raise unusable(name, value, f"a whole number from {low:,} to {high:,}")
    return int(cast(float, value))


def true_or_false(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise unusable(name, value, "True or False")
    return bool(value)


def worker_count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not value:
        raise unusable(name, value, "a number of workers, or -1 for all cores")
    return int(value)


def unusable(name: str, value: object, expected: str) -> InputError:
    return InputError(f"{name}={listed([value])} is not usable: it must be {expected}.")
