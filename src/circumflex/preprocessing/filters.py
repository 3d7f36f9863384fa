"""Finds columns that carry little: nearly constant ones, and those that others repeat (Kuhn and Johnson, 2013)."""

import math
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from circumflex.common.arguments import named_arguments
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.tables.frames import Table, as_frame

_EXACT_BELOW = 100  # columns
_DECIMALS = 12  # mean correlations that agree this far are tied, as those of a column and its copy must be


@overload
def near_zero_var(
    x: Table, freq_cut: float = ..., unique_cut: float = ..., save_metrics: Literal[False] = ..., names: bool = ...
) -> list[Hashable]: ...
@overload
def near_zero_var(
    x: Table, freq_cut: float = ..., unique_cut: float = ..., *, save_metrics: Literal[True], names: bool = ...
) -> pd.DataFrame: ...
@overload
def near_zero_var(
    x: Table, freq_cut: float = ..., unique_cut: float = ..., save_metrics: bool = ..., names: bool = ...
) -> pd.DataFrame | list[Hashable]: ...
@named_arguments
def near_zero_var(
    x: Table, freq_cut: float = 19, unique_cut: float = 10, save_metrics: bool = False, names: bool = True
) -> list[Hashable] | pd.DataFrame:
    """The names of the columns that are constant or nearly so. caret's `nearZeroVar`, which gives positions.

    Parameters
    ----------
    x : table
    freq_cut : float
        A column is flagged if its commonest value is more than this many times as common as the next...
    unique_cut : float
        ...and its distinct values number at most this percentage of the rows.
    save_metrics : bool
        Gives a table instead, with `freqRatio`, `percentUnique`, `zeroVar` and `nzv` for every column.
    names : bool
        False gives 0-based positions.

    Examples
    --------
    >>> near_zero_var(pd.DataFrame({"age": range(40), "twin": [1] + [0] * 39, "site": "Leeds"}))
    ['twin', 'site']
    """
    frame = as_frame(x, "x")
    cuts = checked_number("freq_cut", freq_cut), checked_number("unique_cut", unique_cut, 100)
    if not len(frame):
        raise InputError("x has no rows. Pass a table with data.")
    metrics = variation(
        (np.bincount(pd.factorize(column)[0] + 1)[1:] for _, column in frame.items()), len(frame), *cuts
    )
    if save_metrics:
        return pd.DataFrame(metrics, index=_labels(x, frame))
    positions = np.flatnonzero(metrics["nzv"])
    return _named(x, frame, positions, names)


@named_arguments
def find_correlation(x: Table, cutoff: float = 0.9, names: bool = True, exact: bool | None = None) -> list[Hashable]:
    """The names of the columns to drop so that no absolute correlation is above `cutoff`.

    This is caret's `findCorrelation`, which gives positions, and fails on a missing correlation. Here such a pair
    counts as unrelated.

    Parameters
    ----------
    x : table
        A correlation matrix, such as `data.corr()`.
    cutoff : float
    names : bool
        False gives 0-based positions.
    exact : bool, optional
        Whether mean correlations are computed again after each removal. By default they are, below 100 columns.

    Examples
    --------
    >>> table = pd.DataFrame({"a": [1, 2, 3, 4], "b": [2, 4, 6, 9], "c": [1, -1, -1, 1]})
    >>> find_correlation(table.corr())
    ['b']
    """
    frame = as_frame(x, "x")
    is_square = frame.shape[0] == frame.shape[1] and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
    matrix = frame.to_numpy(float, na_value=np.nan) if is_square else None
    if matrix is None or not np.allclose(matrix, matrix.T, equal_nan=True) or (np.abs(matrix) > 1 + 1e-8).any():
        raise InputError("x must be a correlation matrix: square, symmetric, and from -1 to 1. Pass data.corr().")
    positions = redundant(matrix, checked_number("cutoff", cutoff, 1), exact)
    return _named(x, frame, positions, names)


def checked_number(name: str, value: object, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= high:
        bounds = "of at least 0" if high == math.inf else f"from 0 to {high:g}"
        raise InputError(f"{name}={value!r} is not usable: it must be a number {bounds}.")
    return float(value)


def variation(tallies: Iterable[Ints], rows: int, freq_cut: float, unique_cut: float) -> dict[str, NDArray[Any]]:
    """caret's metrics, from how often each distinct value of each column occurs."""
    ordered = (np.sort(tally) for tally in tallies)
    pairs = [(tally[-1] / tally[-2] if len(tally) > 1 else 0.0, len(tally)) for tally in ordered]
    ratios, distinct = np.reshape(pairs, (-1, 2)).T
    percentages, constant = 100 * distinct / rows, distinct <= 1
    flagged = constant | ((ratios > freq_cut) & (percentages <= unique_cut))
    return {"freqRatio": ratios, "percentUnique": percentages, "zeroVar": constant, "nzv": flagged}


def correlations(values: Floats) -> Floats:
    """Each pair's correlation over the rows that have both, and NaN where one is constant."""
    if np.isnan(values).any():
        return np.asarray(pd.DataFrame(values).corr().to_numpy())
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.atleast_2d(np.corrcoef(values - values[0], rowvar=False))  # so a constant is exactly 0


def redundant(matrix: Floats, cutoff: float, exact: bool | None = None) -> Ints:
    """The positions to drop, in caret's order."""
    known = ~np.isnan(matrix)
    np.fill_diagonal(known, False)
    strengths = np.where(known, np.minimum(np.abs(matrix), 1), 0.0)
    means = np.round(strengths.sum(axis=0) / np.maximum(known.sum(axis=0), 1), _DECIMALS)
    if len(matrix) < _EXACT_BELOW if exact is None else exact:
        order = np.argsort(-means, kind="stable")
        return order[_one_by_one(strengths[np.ix_(order, order)], known[np.ix_(order, order)].astype(float), cutoff)]
    later, earlier = np.nonzero(np.tril(strengths > cutoff))
    drops_later = means[later] > means[earlier]
    return np.asarray(pd.unique(np.concatenate([later[drops_later], earlier[~drops_later]])))


def _one_by_one(strengths: Floats, known: Floats, cutoff: float) -> Ints:
    alive = np.ones(len(strengths), dtype=bool)
    sums, counts = strengths.sum(axis=1), known.sum(axis=1)
    for i in range(len(strengths)):
        for j in i + 1 + np.flatnonzero((strengths[i, i + 1 :] > cutoff) & alive[i + 1 :]):
            if not alive[i]:
                break
            outside_j = (sums[alive].sum() - sums[j]) / (counts[alive].sum() - counts[j])
            dropped = i if round(sums[i] / counts[i] - outside_j, _DECIMALS) > 0 else j
            alive[dropped] = False
            sums -= strengths[dropped]
            counts -= known[dropped]
    return np.flatnonzero(~alive)


def _named(x: Table, frame: pd.DataFrame, positions: Iterable[int], names: bool) -> list[Hashable]:
    labels = _labels(x, frame).tolist()
    return [labels[position] if names else int(position) for position in positions]


def _labels(x: Table, frame: pd.DataFrame) -> pd.Index:
    """A DataFrame's own labels, which need not be text, so that they can go straight to `drop(columns=)`."""
    return x.columns if isinstance(x, pd.DataFrame) else frame.columns
