"""R's calls as text, and its plain values as Python's. Nothing is evaluated."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from circumflex.methods.base.parameters import Setting
from circumflex.tables.readers.r_objects import NUMERIC, RObject, series_of

_OPERATOR = re.compile(r"[-+*/:^~<>=!&|]+|%\w*%")


def quoted(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII) else f"`{name}`"


def function_of(call: RObject) -> str:
    return str(call.values[0].text) if call.kind == "call" else ""


def code_of(node: RObject) -> str:
    """Part of a formula. R keeps brackets as calls, so none need adding. `table$y` stands for the column `y`."""
    tail: list[str] = []
    while len(node) == 3 and _OPERATOR.fullmatch(function_of(node)):  # a long sum is too deep for recursion
        operator, node, right = node.values
        tail.append(f" {operator.text} {code_of(right)}")
    return _operand(node) + "".join(reversed(tail))


def _operand(node: RObject) -> str:
    if node.kind == "symbol":
        return quoted(node.text)
    if node.kind != "call":
        value = value_of(node)
        return str(value).upper() if isinstance(value, bool) else repr(value).removesuffix(".0")
    function = function_of(node)
    arguments = [f"{name} = {code_of(part)}" if name else code_of(part) for name, part in node.items()[1:]]
    if function in ("$", "::"):
        return arguments[-1]
    if _OPERATOR.fullmatch(function):
        return function + "".join(arguments)
    return f"{'' if function == '(' else code_of(node.values[0])}({', '.join(arguments)})"


def symbols_of(node: RObject) -> Iterator[str]:
    """The columns that a part of a formula names, in order."""
    if node.kind == "symbol":
        yield node.text
    for _, part in node.items()[2 if function_of(node) == "$" else 1 :]:
        yield from symbols_of(part)


def value_of(item: RObject) -> Setting:
    """A vector of one value is that value, a matrix is a list of rows, and what has names is a dict.

    A family is its name, with any unusual link. Code is None.
    """
    if item.is_a("family"):
        family, link = item["family"].text, item["link"].text
        return family if (family, link) in (("binomial", "logit"), ("gaussian", "identity")) else f"{family}({link})"
    if item.kind == "list":
        values = [value_of(part) for part in item.values]
    elif item.kind in NUMERIC and len(shape := item.attribute("dim").numbers) == 2:
        return np.reshape(item.numbers, shape.astype(int), order="F").tolist()
    elif item.kind in (*NUMERIC, "character"):
        values = [None if pd.isna(value) else value for value in series_of("a value", item).tolist()]
        if len(values) == 1:
            return values[0]
    else:
        return None
    return dict(zip(item.names, values, strict=True)) if values and all(item.names) else values


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\.", "_", name).lower()
