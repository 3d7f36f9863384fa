"""NASA-TLX weights: how often each item was chosen when the items were shown in pairs."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb
from typing import TypeAlias

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.tables.frames import Table, as_frame
from circumflex.tables.readers.columns import folded, row_name
from circumflex.workload.answers import matched_columns, numbers_within

Weights: TypeAlias = Sequence[str] | Mapping[str, Sequence[str]] | Table
"""Names of columns, perhaps each with its pair of items; or a table of those columns."""


def from_tallies(table: pd.DataFrame, items: list[str], tallies: Weights) -> Floats:
    source, columns = _source(table, tallies, "tallies", len(items))
    named = [_items_in(column, items) for column in columns]
    if sorted(named) == [(at,) for at in range(len(items))]:
        columns = [column for _, column in sorted(zip(named, columns, strict=True))]
    counts = numbers_within(source, columns, 0, len(items) - 1, "A tally counts the pairs that an item won.")
    if len(broken := np.argwhere(counts % 1 > 0)):
        row, item = broken[0]
        raise InputError(
            f"{listed([columns[item]])} is {counts[row, item]:.15g} in {row_name(source, row)}. "
            "Give whole counts of pairs won, not shares."
        )
    return _possible(source, items, counts)


def from_choices(table: pd.DataFrame, items: list[str], choices: Weights) -> Floats:
    source, columns = _source(table, choices, "choices", comb(len(items), 2))
    counts = np.zeros((len(table), len(items)))
    for column, offered in zip(columns, _offers(columns, items, choices), strict=True):
        position_of = {folded(items[at]): at for at in offered}
        for row, (choice, is_gap) in enumerate(zip(source[column], source[column].isna(), strict=True)):
            if is_gap or not folded(choice):
                counts[row] = np.nan
            elif folded(choice) in position_of:
                counts[row, position_of[folded(choice)]] += 1
            else:
                raise InputError(
                    f"{listed([column])} is {listed([choice])} in {row_name(source, row)}. "
                    f"A choice there must be one of {listed(items[at] for at in offered)}."
                )
    return _possible(source, items, counts)


def _source(table: pd.DataFrame, given: Weights, argument: str, needed: int) -> tuple[pd.DataFrame, list[str]]:
    """The table that holds the weights, and their columns."""
    if np.asarray(given, dtype=object).ndim == 2:
        source = as_frame(given, argument)
        if len(source) != len(table) or (isinstance(given, pd.DataFrame) and not source.index.equals(table.index)):
            raise InputError(f"{argument} and data have different rows. Give them the same index, or join them.")
        columns = list(source.columns)
    else:
        source, columns = table, matched_columns(table, given, argument)
    if len(columns) != needed:
        raise InputError(f"{argument} has {len(columns)} columns, but these items need {needed}.")
    return source, columns


def _items_in(column: str, items: list[str]) -> tuple[int, ...]:
    return tuple(at for at, item in enumerate(items) if folded(item) in folded(column))


def _offers(columns: list[str], items: list[str], choices: Weights) -> Sequence[Sequence[int]]:
    """The items on offer in each column: its pair where that is known, or else all."""
    every_pair = list(combinations(range(len(items)), 2))
    if isinstance(choices, Mapping):
        names = [folded(item) for item in items]
        pairs = [
            tuple(at for at, name in enumerate(names) if name in map(folded, np.ravel(pair)))
            for pair in choices.values()
        ]
        if sorted(pairs) != every_pair:
            raise InputError(f"choices must map its columns to every pair of {listed(items)}, each pair once.")
        return pairs
    pairs = [_items_in(column, items) for column in columns]
    return pairs if sorted(pairs) == every_pair else [range(len(items))] * len(columns)


def _possible(source: pd.DataFrame, items: list[str], counts: Floats) -> Floats:
    """Any k items share at least the wins of their own pairs, and all share exactly that (Landau's theorem)."""
    least = np.array([comb(k, 2) for k in range(1, len(items) + 1)])
    shared = np.sort(counts, axis=1).cumsum(axis=1)
    impossible = (shared < least).any(axis=1) | (np.nansum(counts, axis=1) > least[-1])
    if impossible.any():
        row = int(impossible.argmax())
        tallies = ", ".join(f"{item} {count:g}" for item, count in zip(items, counts[row], strict=True))
        raise InputError(
            f"No choices between pairs can give the tallies in {row_name(source, row)}: {tallies}. They must add "
            f"up to {least[-1]}, with each pair won once, so only one item can win all its pairs or none."
        )
    return counts
