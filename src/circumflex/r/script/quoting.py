"""Python values as R code. Text enters a script only through `string`, `symbol` and `comment`."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real

import numpy as np

from circumflex.common.errors import InputError
from circumflex.methods.base.counterpart import RCall

_WIDTH = 100


def string(text: str) -> str:
    """A string literal in ASCII, which reads the same in every locale."""
    if "\0" in text:
        raise InputError(f"R cannot hold the null character in {text[:80]!r}. Rename that column or level.")
    return f'"{"".join(map(_escaped, text))}"'


def symbol(name: str) -> str:
    """The name of a function or an argument. Those in a loaded fit come from a file, so all are checked."""
    if not re.fullmatch(r"([A-Za-z]\w*::)?[A-Za-z][\w.]*", name, re.ASCII):
        raise InputError(f"The fit has a setting named {name[:80]!r}, which R cannot take. Train it again.")
    return name


def number(value: float) -> str:
    """R's parser rounds twice, and can misread a decimal that lies nearly midway between two doubles."""
    if not math.isfinite(value):
        return str(value).replace("inf", "Inf").replace("nan", "NA")
    short = repr(value).removesuffix(".0")
    is_safe = abs(Decimal(short) - Decimal(value)) <= Decimal(0.45 * math.ulp(value))
    return short if is_safe else f"{value:.17g}"


def literal(value: object) -> str:
    if isinstance(value, RCall):
        return call(value.function, named={name: literal(argument) for name, argument in value.arguments.items()})
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        return number(float(value))
    if isinstance(value, str):
        return string(value)
    return vector(value) if isinstance(value, Iterable) else "NULL"


def vector(values: Iterable[object]) -> str:
    items = [literal(value) for value in values]
    return items[0] if len(items) == 1 else f"c({wrapped(items, ', ')})"


def call(function: str, *positional: str, named: Mapping[str, str] | None = None) -> str:
    """A call on one line if it fits, and otherwise with a line for each argument. All its parts are code."""
    arguments = [*positional, *(f"{symbol(name)} = {code}" for name, code in (named or {}).items())]
    line = f"{symbol(function)}({', '.join(arguments)})"
    if len(line) <= _WIDTH - 15 and "\n" not in line:
        return line
    body = textwrap.indent(",\n".join(arguments), "  ")
    return f"{function}(\n{body}\n)"


def wrapped(items: Iterable[str], separator: str) -> str:
    """Joins pieces of code, breaking lines only after a separator."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _WIDTH - 20:
            lines[-1] += separator + item
        else:
            lines.append(item)
    return f"{separator.rstrip()}\n  ".join(lines)


def comment(text: str) -> str:
    visible = "".join(character if " " <= character <= "~" else _escaped(character) for character in text)
    return textwrap.fill(visible, _WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    return character if " " <= character <= "~" else f"\\U{{{ord(character):x}}}"
