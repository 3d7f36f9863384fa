"""A main table as a LaTeX file, for `\\input`."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from circumflex.common.display import visible
from circumflex.study.report.tables import Table

_ROWS_ON_A_PAGE = 40
# More than pandas escapes: it lets through the signs that print as others, and those that the end of a row takes in.
_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        **{sign: f"${sign}$" for sign in "<>|"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "−": "$-$",
    }
)


def latex_table(table: Table) -> bytes:
    return _template().render(table=table, is_long=len(table.rows) > _ROWS_ON_A_PAGE).encode()


def escaped(value: object) -> str:
    text = visible(str(value)).translate(_ESCAPES)
    return re.sub(r"^-(?=\d)", "$-$", re.sub(r"-(?=-)", "-{}", text))


@cache
def _template() -> Template:
    """Every value that it prints is escaped. Jinja's usual braces are LaTeX's own."""
    templates = Environment(
        "<%", "%>", "<<", ">>", "<#", "#>",
        loader=PackageLoader("circumflex.study.report"),
        finalize=escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )  # fmt: skip
    return templates.get_template("table.tex")
