"""Importance without a model, one column at a time: caret's `filterVarImp`."""

from collections.abc import Iterator

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.methods.base.model import Importance
from circumflex.solvers.loess import loess
from circumflex.tables.encoded import Dataset

_CURVE_NEEDS_DISTINCT = 0.2  # of the rows; a coarser column gets a straight line


def filter_importance(data: Dataset, nonpara: bool) -> Importance:
    """Factors count as their level numbers, and each column's gaps are skipped."""
    if data.y.has_classes:
        return Importance(data.x.names, np.array([_best_areas(counts) for counts in _class_tables(data)]))
    scores = [_explained(column, data.y.values, nonpara) for column in _dense_columns(data.x.values)]
    return Importance(data.x.names, np.array(scores)[:, None])


def _dense_columns(values: Floats) -> Iterator[Floats]:
    if isinstance(values, np.ndarray):
        yield from values.T
    else:
        yield from (column.toarray()[0] for column in values.T.tocsr())


def _class_tables(data: Dataset) -> Iterator[Ints]:
    """For each column, the rows of each class at each distinct value, rising."""
    codes, classes = data.y.codes, len(data.y.levels)
    for column in _dense_columns(data.x.values):
        known = ~np.isnan(column)
        distinct = np.unique(column[known])
        cells = np.searchsorted(distinct, column[known]) * classes + codes[known]
        yield np.bincount(cells, minlength=len(distinct) * classes).reshape(-1, classes)


def _best_areas(counts: Ints) -> Floats:
    """Each class's largest ROC area against one other class."""
    wins = counts.T @ (np.cumsum(counts, axis=0) - counts / 2)
    pairs = wins + wins.T
    areas = np.divide(np.maximum(wins, wins.T), pairs, out=np.full(pairs.shape, 0.5), where=pairs > 0)
    return np.asarray(areas.max(axis=1))


def _explained(column: Floats, outcome: Floats, nonpara: bool) -> float:
    """The R² of a curve or a line, or the line's absolute t statistic."""
    known = ~np.isnan(column)
    x, y = column[known], outcome[known]
    distinct = len(np.unique(x))
    if distinct < 2 or np.ptp(y) == 0:
        return 0.0
    y = y - y.mean()
    fitted = loess(x, y) if nonpara and distinct >= _CURVE_NEEDS_DISTINCT * len(column) else None
    if fitted is None:
        x = (x - x.mean()) / np.ptp(x)
        fitted = x * (x @ y) / (x @ x)
    left = np.sum((y - fitted) ** 2) / (y @ y)
    with np.errstate(divide="ignore", invalid="ignore"):
        return max(1 - left, 0.0) if nonpara else np.sqrt(max(1 - left, 0.0) * (len(y) - 2) / left)
