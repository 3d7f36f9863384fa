"""Numbers as a paper prints them, and results as text or HTML from one list of parts."""

import html
import shutil
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite, isnan

import pandas as pd

_SLACK = 4  # characters by which plain decimals may be wider than powers of ten, and still be preferred


class WholeTable(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame that prints all its columns, wrapping them as R does."""

    @property
    def _constructor(self) -> type["WholeTable"]:
        return type(self)

    def __repr__(self) -> str:
        with pd.option_context("display.max_columns", None, "display.width", shutil.get_terminal_size().columns):
            return str(super().__repr__())

    def _repr_html_(self) -> str | None:
        with pd.option_context("display.max_columns", None):
            page: str | None = super()._repr_html_()
        return page


class Heading(str):
    """The title of a result."""


class Verbatim(str):
    """Text that is already laid out in columns."""


Part = str | list[str] | tuple[str, pd.DataFrame]
"""A paragraph, lines that stay apart, or a table under its caption."""


class Printable(ABC):
    """A result that prints as text, and as HTML in a notebook."""

    @abstractmethod
    def _parts(self) -> list[Part]: ...

    def __repr__(self) -> str:
        return "\n\n".join(_text(part) for part in self._parts() if part)

    def _repr_html_(self) -> str:
        # The classes keep a notebook from reading dollar signs in a name as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, self._parts()))}</div>'


def number(value: float, digits: int = 3) -> str:
    """Significant digits, but never fewer than the whole part has."""
    if isnan(value):
        return ""
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"


def p_text(p_value: float) -> str:
    if isnan(p_value):
        return "undefined"
    if p_value < 0.001:
        return "< 0.001"
    # A p just under 0.05 must not read as 0.050 beside a verdict that calls it significant.
    return "0.049" if 0.0495 <= p_value < 0.05 else f"{p_value:.3f}"


def p_clause(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_text(p_value)}"


def joined(items: Iterable[str], word: str = "and") -> str:
    """ "a", "a and b", "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def lined_up(values: Iterable[float], digits: int, missing: str = "NA") -> list[str]:
    """One column with as many decimals as any value needs for its significant digits, or else in powers of ten."""
    values = list(values)
    rounded = [Decimal(f"{value:.{digits}g}").normalize().as_tuple() for value in values if isfinite(value)]
    decimals = max([0, *(-int(number.exponent) for number in rounded)])
    fixed = [f"{value + 0.0:.{decimals}f}" for value in values]
    powers = [f"{value:.{max([1, *(len(number.digits) for number in rounded)]) - 1}e}" for value in values]
    texts = fixed if max(map(len, fixed), default=0) <= max(map(len, powers), default=0) + _SLACK else powers
    return [missing if isnan(value) else text for value, text in zip(values, texts, strict=True)]


def in_columns(table: pd.DataFrame, digits: int, missing: str = "NA") -> pd.DataFrame:
    """A table as strings whose decimals line up."""
    columns = [
        lined_up(column, digits, missing) if pd.api.types.is_float_dtype(column) else list(map(str, column))
        for _, column in table.items()
    ]
    return pd.DataFrame(dict(enumerate(columns)), index=table.index).set_axis(table.columns, axis="columns")


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """A table as strings, without the columns that would be empty. Columns named `p_…` hold p-values."""
    shown = pd.DataFrame({name: _cells(str(name), column) for name, column in table.items()}, index=table.index)
    return shown.loc[:, (shown != "").any()]


def _cells(name: str, column: pd.Series) -> list[str]:
    if not pd.api.types.is_float_dtype(column):
        return [str(value) for value in column]
    return list(map(p_text, column)) if name.startswith("p_") else lined_up(column, 4, missing="")


def _text(part: Part) -> str:
    if isinstance(part, Verbatim | list):
        return "\n".join(map(visible, part.split("\n") if isinstance(part, str) else part))
    if isinstance(part, str):
        return textwrap.fill(visible(part), 100, break_on_hyphens=False)
    caption, table = part
    lines = formatted(table).to_string(index=_has_labels(table)).split("\n")
    return "\n".join([_text(caption), *(visible(line).rstrip() for line in lines)])


def _html(part: Part) -> str:
    if isinstance(part, list):
        return f"<p>{'<br>'.join(map(html.escape, part))}</p>"
    if isinstance(part, str):
        tag = "h4" if isinstance(part, Heading) else "pre" if isinstance(part, Verbatim) else "p"
        return f"<{tag}>{html.escape(part)}</{tag}>"
    caption, table = part
    return f"<p><b>{html.escape(caption)}</b></p>{formatted(table).to_html(index=_has_labels(table), border=0)}"


def _has_labels(table: pd.DataFrame) -> bool:
    return not pd.api.types.is_integer_dtype(table.index)


def visible(text: str) -> str:
    """Keeps control characters in a name out of a terminal or a document."""
    return "".join(character if character.isprintable() else " " for character in text)
