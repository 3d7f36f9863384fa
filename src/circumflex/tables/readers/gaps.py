"""What stands for a gap: the usual spellings, and the codes that a user names."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from numbers import Real

import pandas as pd

from circumflex.common.errors import InputError, listed

# A workbook holds its error cells in English. Saved as text, they are in the language of the spreadsheet.
_ERROR_CELLS = """
    #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #UNKNOWN!
    #GETTING_DATA #ERROR! #NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #NOMBRE! #NUL! #N/D #¡DIV/0! #¡VALOR! #¡REF!
    #¿NOMBRE? #¡NUM! #VALOR! #VALORE! #RIF! #NOME? #N/B #DEEL/0! #WAARDE! #VERW! #NAAM? #GETAL!
"""
GAPS = frozenset({"", "NA", *_ERROR_CELLS.split()})

Code = str | float
GivenCodes = Code | Collection[Code] | Mapping[str, Code | Collection[Code]]
Codes = Mapping[str | None, frozenset[Code]]  # by column, or under None for every column


def checked_codes(argument: str, given: object) -> Codes:
    """Each code both as text and as a number, since -99 may stand in a column of either."""
    if isinstance(given, Mapping):
        return {str(name): _spellings(argument, codes) for name, codes in given.items()}
    return {} if given is None else {None: _spellings(argument, given)}


def _spellings(argument: str, given: object) -> frozenset[Code]:
    spellings: set[Code] = set()
    for code in given if isinstance(given, Collection) and not isinstance(given, str | Mapping) else [given]:
        if isinstance(code, bool) or not isinstance(code, str | Real):
            raise InputError(f'{argument}={listed([given])} is not usable: list numbers or text, such as [-99, "N/A"].')
        spellings.add(text := str(code).strip())
        with suppress(ValueError):
            spellings |= {float(text), str(float(text)), str(float(text)).removesuffix(".0")}
    return frozenset(spellings)


def codes_of(codes: Codes, name: str) -> frozenset[Code]:
    return codes.get(name, codes.get(None, frozenset()))


def without_codes(column: pd.Series, codes: Collection[Code]) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_categories([level for level in column.cat.categories if level in codes])
    if not codes or column.dtype.kind in "bmM":
        return column
    return column.mask(column.isin([code for code in codes if column.dtype.kind == "O" or isinstance(code, float)]))
