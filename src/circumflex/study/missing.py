"""Turns a study's missing codes into gaps, and refuses those that nobody declared."""

import json

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed, warn
from circumflex.tables.readers.cells import tidy
from circumflex.tables.readers.columns import folded, numeric_column, row_name
from circumflex.tables.readers.gaps import Codes, codes_of, without_codes

_NINES = [10**digits - below for digits in range(2, 10) for below in range(1, 6)]  # 99, 98, ..., 999, 998, ...
_REPEATS = [int(digit * length) for digit in "5678" for length in range(2, 6)]  # 77, 888, ...
_USUAL_CODES = [9, -1, -7, -8, -9, *(sign * code for code in _NINES + _REPEATS for sign in (1, -1))]


def text_codes(missing: Codes) -> list[str]:
    """The words among the codes. They are gaps already as a file is read, so that the numbers beside them are found."""
    return [code for code in missing.get(None, ()) if isinstance(code, str) and not any(map(str.isdigit, code))]


def answers_in(table: pd.DataFrame, name: str, missing: Codes) -> pd.Series:
    """An item or the rating as numbers, with gaps for its missing codes."""
    own = next((key for key in missing if key is not None and folded(key) == folded(name)), None)
    codes = codes_of(missing, own or name)
    if codes and isinstance(column := table[name], pd.Series) and column.dtype.kind == "O":
        table = table.copy(deep=False)
        table[name] = [np.nan if isinstance(cell, str) and tidy(cell) in codes else cell for cell in column]
    given = numeric_column(table, name)
    answers = without_codes(given, codes)
    if own is None and len(inside := given[answers.isna() & given.between(answers.min(), answers.max())]):
        warn(
            f"{inside.iloc[0]:g} is taken for missing in {listed([name])} too, though it lies among that column's "
            "answers. If it is a true answer there, list the codes by column, as in missing = {effort = [99]}."
        )
    is_settled = own is not None or missing.get(None) == frozenset()
    if not is_settled and (code := _far_code(answers.dropna().to_numpy())) is not None:
        raise InputError(
            f"{listed([name])} is {code} in {row_name(table, int((answers == code).argmax()))}, far from its other "
            f"values, and looks like a code for a missing answer (such rows: {(answers == code).sum()}). If it is one, "
            f"say missing = [{code}] in the spec, or missing = {{{json.dumps(name, ensure_ascii=False)} = [{code}]}} "
            "for this column alone. If it is a true answer, say missing = []."
        )
    return answers


def _far_code(answers: np.ndarray) -> int | None:
    """A usual missing code that a void parts from the other answers."""
    values, counts = np.unique(answers, return_counts=True)
    others = values[~np.isin(values, _USUAL_CODES)]
    if not len(others):
        return None
    low, high = others[0], others[-1]
    # Outwards from the others, so that the -1 of a scale from -1 to 1 or the 9 of a scale to 9 joins them.
    for at in [*np.flatnonzero(values > high), *np.flatnonzero(values < low)[::-1]]:
        code = int(values[at])
        void = max(code - high, low - code)
        is_far = void >= max(high - low, abs(code) / 3) or (code < 0 <= low and void >= max(2, abs(code) / 2))
        # 9 and -1 are often true values, so they need more to go by.
        if is_far and (code not in (9, -1) or (counts[at] > 1 and len(others) > 2 and (others % 1 == 0).all())):
            return code
        low, high = min(low, code), max(high, code)
    return None
