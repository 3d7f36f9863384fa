"""Turns a study's missing codes into gaps, and refuses those that nobody declared."""

import json
from collections.abc import Collection

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed, warn
from circumflex.tables.readers.cells import tidy
from circumflex.tables.readers.columns import folded, numeric_column, row_name
from circumflex.tables.readers.gaps import Code, Codes, codes_of, without_codes

_NINES = [10**digits - below for digits in range(2, 10) for below in range(1, 6)]  # 99, 98, ..., 999, 998, ...
_REPEATS = [int(digit * length) for digit in "5678" for length in range(2, 6)]  # 77, 888, ...
_USUAL_CODES = [9, -1, -7, -8, -9, *(sign * code for code in _NINES + _REPEATS for sign in (1, -1))]


def text_codes(missing: Codes) -> list[str]:
    """The words among the codes. They are gaps already as a file is read, so that the numbers beside them are found."""
    return [code for code in missing.get(None, ()) if isinstance(code, str) and not any(map(str.isdigit, code))]


def codes_for(missing: Codes, name: str) -> frozenset[Code]:
    return codes_of(missing, _own_key(missing, name) or name)


def is_settled(missing: Codes, name: str) -> bool:
    """Whether the spec says that all other values of this column are true answers."""
    return _own_key(missing, name) is not None or missing.get(None) == frozenset()


def _own_key(missing: Codes, name: str) -> str | None:
    return next((key for key in missing if key is not None and folded(key) == folded(name)), None)


def codes_as_gaps(column: pd.Series, codes: Collection[Code]) -> pd.Series:
    """A column of any type with gaps for these codes."""
    if not codes or column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return without_codes(column, codes)
    cells = [tidy(cell) if isinstance(cell, str) else cell for cell in column]
    is_code = np.array([isinstance(cell, str | int | float) and cell in codes for cell in cells], dtype=bool)
    return column.astype(object).where(~is_code)


def answers_in(table: pd.DataFrame, name: str, missing: Codes) -> pd.Series:
    """An item or the rating as numbers, with gaps for its missing codes."""
    answers = numbers_in(table, name, missing)
    if not is_settled(missing, name) and (code := far_code(answers.dropna().to_numpy())) is not None:
        raise InputError(
            f"{far_code_words(table, answers, code)} If it is one, say missing = [{code}] in the spec, or missing = "
            f"{{{json.dumps(name, ensure_ascii=False)} = [{code}]}} for this column alone. If it is a true answer, say "
            "missing = []."
        )
    return answers


def numbers_in(table: pd.DataFrame, name: str, missing: Codes) -> pd.Series:
    codes = codes_for(missing, name)
    if codes and isinstance(column := table[name], pd.Series) and not is_numeric_dtype(column):
        table = table.copy(deep=False)
        table[name] = codes_as_gaps(column, codes)
    given = numeric_column(table, name)
    answers = without_codes(given, codes)
    inside = given[answers.isna() & given.between(answers.min(), answers.max())]
    if len(inside) and _own_key(missing, name) is None:
        warn(
            f"{inside.iloc[0]:g} is taken for missing in {listed([name])} too, though it lies among that column's "
            "answers. If it is a true answer there, list the codes by column, as in missing = {effort = [99]}."
        )
    return answers


def far_code(answers: Floats, known: Floats | None = None) -> int | None:
    """A usual missing code that a void parts from the other answers. The `known` ones are true answers."""
    known = np.empty(0) if known is None else known
    values, counts = np.unique(np.concatenate([answers, known]), return_counts=True)
    others = values[~np.isin(values, _USUAL_CODES) | np.isin(values, known)]
    if not len(others):
        return None
    low, high = others[0], others[-1]
    is_scale = len(others) > 2 and (others % 1 == 0).all()
    # Outwards from the others, so that the -1 of a scale from -1 to 1 or the 9 of a scale to 9 joins them.
    for at in [*np.flatnonzero(values > high), *np.flatnonzero(values < low)[::-1]]:
        code = int(values[at])
        void = max(code - high, low - code)
        is_far = void >= max(high - low, abs(code) / 3) or (code < 0 <= low and void >= max(2, abs(code) / 2))
        # 9 and -1 are often true values, so they need more to go by.
        if is_far and (code not in (9, -1) or (is_scale and (counts[at] > 1 or len(known)))):
            return code
        low, high = min(low, code), max(high, code)
    return None


def far_code_words(table: pd.DataFrame, answers: pd.Series, code: int) -> str:
    return (
        f"{listed([answers.name])} is {code} in {row_name(table, int((answers == code).argmax()))}, far from its other "
        f"values, and looks like a code for a missing answer (such rows: {(answers == code).sum()})."
    )
