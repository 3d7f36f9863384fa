"""Tells whether an item or a covariate holds numbers or labels, and refuses a column that could be either."""

import json

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed
from circumflex.study.missing import answers_in, codes_as_gaps, codes_for, is_settled
from circumflex.tables.columns import content_of, levels_of
from circumflex.tables.levels import label_text
from circumflex.tables.readers.cells import is_number, plain_text
from circumflex.tables.readers.columns import folded, row_name
from circumflex.tables.readers.gaps import GAPS, Codes
from circumflex.tables.schema import Schema


def predictor_in(table: pd.DataFrame, name: str, missing: Codes) -> pd.Series:
    """The column as floats or as a categorical, with gaps for its missing codes."""
    column = table[name]
    if isinstance(column, pd.DataFrame) or column.dtype.kind in "iuf":
        return answers_in(table, name, missing)
    column = codes_as_gaps(column, codes_for(missing, name)).reset_index(drop=True)
    texts = plain_text([label_text(cell) for cell in column.astype(object).where(column.notna(), "")], GAPS)
    kinds = {text: is_number(text) for text in texts.dropna().unique()}
    numbers = texts.isin([text for text in kinds if kinds[text]]).to_numpy()
    words = texts.notna().to_numpy() & ~numbers
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    # A few words among numbers are slips or codes, which that reading refuses by their row.
    if not words.any() or (words.sum() < numbers.sum() and not is_categorical):
        return answers_in(table, name, missing)
    if is_categorical:
        content_of(column, name)  # refuses dates
        return column
    if numbers.any() and not is_settled(missing, name):
        word, number = (f"{listed([texts[at]])} in {row_name(table, at)}" for at in (words.argmax(), numbers.argmax()))
        key = json.dumps(name, ensure_ascii=False)
        raise InputError(
            f"Column {listed([name])} holds both words, as {word}, and numbers, as {number}. If either is a code for "
            f"a missing value, list it in missing. If all are labels, say missing = {{{key} = []}}."
        )
    if not numbers.any():
        content_of(column[words], name)
    _refuse_other_spellings(table, name, texts)
    Schema.learn(texts.to_frame(name))  # refuses amounts, times, identifiers and free text
    return pd.Series(pd.Categorical(texts, list(levels_of(texts))))


def _refuse_other_spellings(table: pd.DataFrame, name: str, texts: pd.Series) -> None:
    spellings: dict[str, str] = {}
    for text in texts.dropna().unique():
        if (first := spellings.setdefault(folded(text), text)) != text:
            raise InputError(
                f"Column {listed([name])} holds {listed([first])}, but {listed([text])} in "
                f"{row_name(table, int(np.argmax(texts == text)))}. Spell them alike, or name them apart."
            )
