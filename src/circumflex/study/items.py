"""What a paper says of a questionnaire's items: their descriptives, correlations and reliability."""

from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.inference.hypothesis.repeated import has_repeats
from circumflex.inference.hypothesis.result import is_negligible
from circumflex.inference.hypothesis.unrounded import unrounded_pingouin

_FEWEST_ROWS = 3
_OPPOSED = -0.3  # a loading at or below this is seldom chance


class Reliability(NamedTuple):
    """Cronbach's alpha of the `items` that are numbers and vary, on the `rows` that answer all of them."""

    items: int
    rows: int
    left_out: list[str]
    alpha: float = nan
    between: float = nan  # of the respondents' means, if people answered more than once
    within: float = nan  # of the answers less their respondent's mean
    opposed: tuple[str, ...] = ()  # the items that run against the others
    if_reversed: float = nan


def numbers_in(answers: pd.DataFrame) -> pd.DataFrame:
    return answers.select_dtypes("number")


def descriptives(answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of numbers, over the rows that answer it."""
    numbers = numbers_in(answers)
    summaries = {
        "n": numbers.count(),
        "mean": numbers.mean(),
        "sd": numbers.std(),
        "median": numbers.median(),
        "minimum": numbers.min(),
        "maximum": numbers.max(),
        "skewness": numbers.skew().where(numbers.nunique() > 1),
    }
    return pd.DataFrame(summaries).reset_index(names="item")


def label_counts(answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each label of each column that holds labels."""
    rows = [
        (item, str(label), count, count / column.count())
        for item, column in answers.select_dtypes(exclude="number").items()
        for label, count in column.value_counts(sort=False).items()
    ]
    return pd.DataFrame(rows, columns=["item", "label", "n", "share"])


def correlations(answers: pd.DataFrame) -> pd.DataFrame:
    """Pearson's, each over the rows that answer both items."""
    return numbers_in(answers).corr(min_periods=_FEWEST_ROWS)


def reliability(answers: pd.DataFrame, groups: Ints | None) -> Reliability:
    """Covariances taken pair by pair need not fit together, and can give an alpha above 1. So gaps cost their rows."""
    numbers = numbers_in(answers)
    numbers = numbers.loc[:, numbers.nunique() > 1]
    is_complete = numbers.notna().all(axis="columns").to_numpy()
    complete = numbers[is_complete]
    found = Reliability(numbers.shape[1], len(complete), [name for name in answers if name not in numbers])
    if found.items < 2 or found.rows < _FEWEST_ROWS:
        return found
    found = found._replace(alpha=_alpha(complete), opposed=_opposed(complete))
    if found.opposed:
        found = found._replace(if_reversed=_alpha(complete * np.where(complete.columns.isin(found.opposed), -1, 1)))
    if groups is not None and has_repeats(groups[is_complete]):
        by_person = complete.groupby(groups[is_complete])
        deviations = complete - by_person.transform("mean")
        varies = not is_negligible(np.abs(deviations.to_numpy()).max(), complete.to_numpy())
        found = found._replace(between=_alpha(by_person.mean()), within=_alpha(deviations) if varies else nan)
    return found


def _alpha(answers: pd.DataFrame) -> float:
    if len(answers) < _FEWEST_ROWS or is_negligible(np.ptp(answers.sum(axis="columns")), answers.to_numpy()):
        return nan
    with unrounded_pingouin() as pingouin:
        return float(pingouin.cronbach_alpha(answers)[0])


def _opposed(answers: pd.DataFrame) -> tuple[str, ...]:
    """The items that load against the first principal component, when that points the way of most of them."""
    variances, directions = np.linalg.eigh(answers.corr().fillna(0))
    loadings = directions[:, -1] * np.sqrt(max(variances[-1], 0))
    signs = np.sign(loadings[np.abs(loadings) >= -_OPPOSED])
    way = np.sign(signs.sum()) or signs[:1].sum()  # in a tie, that of the first item
    return tuple(answers.columns[way * loadings <= _OPPOSED])
