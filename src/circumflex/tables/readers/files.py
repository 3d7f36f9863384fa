"""Reads a table from a file as people save it."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.readers.delimited import read_delimited
from circumflex.tables.readers.excel import read_excel
from circumflex.tables.readers.gaps import GivenCodes, checked_codes
from circumflex.tables.readers.rds import read_rds
from circumflex.tables.readers.spss import read_spss

_TEXT = ("delimited text", read_delimited, ("sep", "decimal", "encoding"))
_FROM_R = ("a file from R", read_rds, ("categories", "name", "encoding"))
FORMATS: dict[str, tuple[str, Callable[..., pd.DataFrame], tuple[str, ...]]] = {
    ".csv": _TEXT,
    ".tsv": _TEXT,
    ".txt": _TEXT,
    ".xlsx": ("an Excel workbook", read_excel, ("sheet", "decimal")),
    ".sav": ("an SPSS file", read_spss, ("categories", "encoding")),
    ".rds": _FROM_R,
    ".rdata": _FROM_R,
    ".rda": _FROM_R,
}


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    name: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    na_values: GivenCodes | None = None,
    categories: Collection[str] | None = None,
) -> pd.DataFrame:
    """Reads delimited text (.csv, .tsv, .txt), Excel (.xlsx), SPSS (.sav) or R's data (.rds, .RData, .rda).

    It stands for R's `read.csv`, `read.csv2`, `read.delim`, `readRDS`, `load`, `readxl::read_excel` and
    `haven::read_sav`. A title above the header, empty rows and columns and stray spaces are left out. `NA`,
    empty cells and Excel's error cells are missing values. Unlike R, it never pads a short row or renames a repeated
    column: a file that could be read in two ways is an error that names the row and the column. The options settle
    such cases.

    Parameters
    ----------
    path : str or path
    sheet : str or int, optional
        The sheet's name or 0-based position. Needed when several sheets hold data.
    name : str, optional
        The data frame's name in an .RData or .rda file. Needed when it holds several.
    sep : str, optional
        The separator, if not to be found among tab, semicolon, comma, bar and space.
    decimal : {".", ","}, optional
        The decimal mark of numbers written as text. The other mark then groups thousands.
    encoding : str, optional
        The encoding of text that is not Unicode, such as "cp1252" for a Western Excel. Also for SPSS and R.
    na_values : list or dict, optional
        Further codes for a missing value, such as `[-99, "N/A"]`; or such a list for each column.
    categories : list of str, optional
        The columns with SPSS value labels to read as categories. The others keep their numbers.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ratings.csv")
    ...     _ = path.write_text("Pilot study\\n\\naid;effort\\nNone;7,5\\nmap;NA\\n")
    ...     read_table(path)
        aid  effort
    0  None     7.5
    1   map     NaN
    """
    file = _file(path)
    if file.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot read {file.name!r}: its type is not known. Save it as one of {listed(FORMATS)}.")
    kind, read, accepted = FORMATS[file.suffix.lower()]
    given = {"sheet": sheet, "sep": sep, "decimal": decimal, "encoding": encoding, "categories": categories}
    options = {option: value for option, value in (given | {"name": name}).items() if value is not None}
    if unused := [name for name in options if name not in accepted]:
        raise InputError(f"{unused[0]}= does not apply to {kind}. Leave it out.")
    if decimal not in (None, ".", ","):
        raise unknown("decimal mark", decimal, (".", ","))
    codes = checked_codes("na_values", na_values)
    file = existing_file(file)
    try:
        table = read(file, codes, **options)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    except (ImportError, Warning):
        raise
    except Exception as error:  # on a damaged file the libraries raise anything, from KeyError to AssertionError
        cause = f"{type(error).__name__}: {str(error)[:200]}".removesuffix(": ")
        raise InputError(
            f"{file.name} cannot be read as {kind} ({cause}). It may be cut short or of another type: save it again."
        ) from error
    if absent := [name for name in codes if name is not None and name not in table]:
        raise unknown("column in na_values:", absent[0], list(table.columns))
    table.attrs["file"] = file.name
    return table


def existing_file(path: object) -> Path:
    if not os.path.isfile(file := _file(path)):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"There is no file {str(file)!r}. Check the path.")
    return file


def _file(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the path of a file, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on Excel's "~$name")
