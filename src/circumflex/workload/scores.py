"""The scores of NASA-TLX and the Workload Profile."""

from collections.abc import Sequence

import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.tables.frames import Table, as_frame
from circumflex.workload import weights
from circumflex.workload.answers import checked_scale, matched_columns, numbers_within
from circumflex.workload.instruments import PROFILE_ITEMS, TLX_ITEMS


def raw_tlx(
    data: Table,
    items: Sequence[str] = TLX_ITEMS,
    *,
    scale: tuple[float, float] = (0, 100),
    reverse: Sequence[str] = (),
) -> pd.Series:
    """Raw NASA-TLX: the mean of the items (Hart, 2006), on the scale of the answers.

    Parameters
    ----------
    data : DataFrame
        One row for each questionnaire. A row with a missing answer gets a missing value.
    items : list of str
        The items' columns. Name five if a study left one out.
    scale : (low, high)
        The lowest and highest possible answer. One outside it is an error that names its row and item.
    reverse : list of str
        Items on which a high answer means low workload, such as performance rated from poor to good.

    Examples
    --------
    >>> answers = pd.DataFrame([[70, 10, 55, 30, 65, 40]], columns=TLX_ITEMS)
    >>> raw_tlx(answers).tolist()
    [45.0]
    """
    table = as_frame(data, "data")
    ratings = _ratings(table, matched_columns(table, items, "items"), scale, reverse)
    return pd.Series(ratings.mean(axis=1), index=table.index, name="raw_tlx")


def weighted_tlx(
    data: Table,
    items: Sequence[str] = TLX_ITEMS,
    *,
    choices: weights.Weights | None = None,
    tallies: weights.Weights | None = None,
    scale: tuple[float, float] = (0, 100),
    reverse: Sequence[str] = (),
) -> pd.Series:
    """Weighted NASA-TLX (Hart and Staveland, 1988): each item counts as often as it won a pairwise choice.

    Give `choices` or `tallies`. Weights that no set of choices could give are an error.

    Parameters
    ----------
    data, items, scale, reverse
        As in `raw_tlx`.
    choices : list of str, dict or DataFrame
        The 15 columns whose cells name the chosen item: names in `data`, or a table with its rows. Each
        choice is checked against its pair if the names show it ("mental_vs_effort"), or a dict maps them to pairs.
    tallies : list of str or DataFrame
        The 6 columns that count each item's wins. They are matched to the items by name if each holds
        one item's name ("effort_wins"), and otherwise by order.

    Examples
    --------
    >>> answers = pd.DataFrame([[70, 10, 55, 30, 65, 40]], columns=TLX_ITEMS)
    >>> wins = pd.DataFrame([[5, 0, 3, 2, 4, 1]], columns=TLX_ITEMS)
    >>> weighted_tlx(answers, tallies=wins).round(2).tolist()
    [58.33]
    """
    if (choices is None) == (tallies is None):
        raise InputError("weighted_tlx needs either choices= or tallies=. Without weights, use raw_tlx.")
    table = as_frame(data, "data")
    columns = matched_columns(table, items, "items")
    ratings = _ratings(table, columns, scale, reverse)
    if tallies is not None:
        wins = weights.from_tallies(table, columns, tallies)
    elif choices is not None:
        wins = weights.from_choices(table, columns, choices)
    return pd.Series((ratings * wins).sum(axis=1) / wins.sum(axis=1), index=table.index, name="weighted_tlx")


def profile(data: Table, items: Sequence[str] = PROFILE_ITEMS, *, scale: tuple[float, float] = (0, 100)) -> pd.Series:
    """The Workload Profile (Tsang and Velazquez, 1996), as the mean of its eight items.

    The mean stays on the scale of the answers. Multiply it by 8 for the sum that some papers report.

    Parameters
    ----------
    data, items, scale
        As in `raw_tlx`.

    Examples
    --------
    >>> answers = pd.DataFrame([[0.75, 0.5, 0.25, 0.5, 1, 0, 0.5, 0.5]], columns=PROFILE_ITEMS)
    >>> profile(answers, scale=(0, 1)).tolist()
    [0.5]
    """
    return raw_tlx(data, items, scale=scale).rename("profile")


def _ratings(table: pd.DataFrame, columns: list[str], scale: tuple[float, float], reverse: Sequence[str]) -> Floats:
    if len(columns) < 2:
        raise InputError("A score needs at least two items. Name their columns in items.")
    low, high = checked_scale(scale)
    remedy = "Correct the answer, leave it missing, or give the questionnaire's range as scale=(low, high)."
    ratings = numbers_within(table, columns, low, high, remedy)
    for column in matched_columns(table, reverse, "reverse"):
        if column not in columns:
            raise InputError(f"reverse names {listed([column])}, which is not among the items {listed(columns)}.")
        at = columns.index(column)
        ratings[:, at] = low + high - ratings[:, at]
    return ratings
