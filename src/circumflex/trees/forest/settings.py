"""randomForest's arguments for one set of rows, with its defaults filled in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.tables.encoded import Dataset, Label

NTREE = 500
_SHARE_WITHOUT_REPLACEMENT = 0.632


@dataclass(frozen=True, eq=False)
class Settings:
    ntree: int
    mtry: int
    nodesize: int
    maxnodes: int | None
    replace: bool
    sampsize: Ints  # for each stratum
    strata: Ints  # of each row
    priors: Floats  # of each class; regression has none
    cutoffs: Floats
    permutations: int  # of each predictor after each tree, for importance


def settings_for(
    data: Dataset,
    met: Ints,
    mtry: float,
    *,
    ntree: int = NTREE,
    nodesize: int | None = None,
    maxnodes: int | None = None,
    replace: bool = True,
    sampsize: Sequence[int] = (),
    strata: str | None = None,
    classwt: Sequence[float] = (),
    cutoff: Sequence[float] = (),
    importance: bool = False,
    n_perm: int = 1,
) -> Settings:
    """`met` lists the classes that these rows hold. Arguments with a value for each class cover all the levels."""
    rows, classes = len(data), len(met)
    if len(sampsize) > 1:
        sizes, stratum = _stratified(data, np.array(sampsize), strata)
    else:
        default = rows if replace else math.ceil(_SHARE_WITHOUT_REPLACEMENT * rows)
        sizes, stratum = np.array(sampsize or [default]), np.zeros(rows, np.int64)
        if sizes[0] > rows:
            raise FitError(f"sampsize={sizes[0]} is more than these {rows} rows. Lower it")
    priors = np.empty(0)
    if classes:
        weights = np.array(classwt)[met] if classwt else np.bincount(data.y.codes)[met]
        priors = weights / np.cumsum(weights)[-1]  # summed in order, as in R
    return Settings(
        ntree=ntree,
        mtry=min(max(round(mtry), 1), len(data.x.columns)),
        nodesize=nodesize or (1 if classes else 5),
        maxnodes=maxnodes,
        replace=replace,
        sampsize=sizes,
        strata=stratum,
        priors=priors,
        cutoffs=np.array(cutoff)[met] if cutoff else np.full(classes, 1 / max(classes, 1)),
        permutations=0 if not importance else 1 if classes else n_perm,
    )


def strata_of(data: Dataset, name: str | None) -> tuple[Floats, tuple[Label, ...]]:
    """Each row's stratum, and their labels. They are the classes, unless a predictor is named."""
    if name is None:
        return data.y.values, data.y.levels
    if name not in data.x.names:
        raise FitError(f"pre-processing removed the strata, {name!r}")
    position = data.x.names.index(name)
    return data.x.values[:, position], data.x.columns[position].levels or (False, True)


def _stratified(data: Dataset, sizes: Ints, name: str | None) -> tuple[Ints, Ints]:
    """A stratum that these rows lack gives none."""
    codes, labels = strata_of(data, name)
    stratum = codes.astype(np.int64)
    held = np.bincount(stratum, minlength=len(labels))
    for label, size, rows in zip(labels, sizes, held, strict=True):
        if size > rows > 0:
            raise FitError(f"sampsize asks for {size} rows of {label!r}, but these rows hold {rows}. Lower it")
    return np.where(held > 0, sizes, 0), stratum
