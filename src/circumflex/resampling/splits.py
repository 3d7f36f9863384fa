"""caret's functions for splitting rows. All give 0-based positions, never index labels."""

from numbers import Real
from typing import Literal, overload

import numpy as np

from circumflex.common.arguments import named_arguments, whole_number
from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError
from circumflex.resampling import draws
from circumflex.resampling.rows import NamedRows, complement, numbered, refuse_too_many, repeated_folds
from circumflex.resampling.strata import fold_strata, partition_strata
from circumflex.stream import Seed, as_stream
from circumflex.tables.columns import group_codes
from circumflex.tables.encoded import Outcome
from circumflex.tables.frames import Values, aligned, as_series
from circumflex.tables.schema import encode_outcome


@overload
def create_data_partition(
    y: Values,
    times: int = ...,
    p: float = ...,
    list: Literal[True] = ...,
    groups: int = ...,
    *,
    seed: Seed = ...,
    group: Values | None = ...,
) -> NamedRows: ...
@overload
def create_data_partition(
    y: Values,
    times: int = ...,
    p: float = ...,
    *,
    list: Literal[False],
    groups: int = ...,
    seed: Seed = ...,
    group: Values | None = ...,
) -> Ints: ...
@overload
def create_data_partition(
    y: Values,
    times: int = ...,
    p: float = ...,
    list: bool = ...,
    groups: int = ...,
    *,
    seed: Seed = ...,
    group: Values | None = ...,
) -> NamedRows | Ints: ...
@named_arguments
def create_data_partition(
    y: Values,
    times: int = 1,
    p: float = 0.5,
    list: bool = True,
    groups: int = 5,
    *,
    seed: Seed = None,
    group: Values | None = None,
) -> NamedRows | Ints:
    """The training rows of stratified train/test partitions. caret's `createDataPartition`.

    Parameters
    ----------
    y : array-like
        Classes, or numbers, which are stratified by their quantiles.
    times : int
        The number of partitions.
    p : float
        The share of each stratum that trains, rounded up.
    list : bool
        False gives an array instead of a list of arrays: one partition's rows, or a column for each of several.
    groups : int
        The number of quantile breaks for a numeric `y`.
    seed : Stream, int or None
    group : array-like, optional
        Each row's respondent. A respondent's rows stay on one side. caret has no counterpart.

    Examples
    --------
    >>> create_data_partition(list("aaaaabbbbb"), p=0.7, seed=1)[0]
    array([0, 2, 3, 4, 5, 6, 7, 8])
    """
    outcome, stream, p = _outcome(y), as_stream(seed), checked_share(p)
    if np.ndim(groups):
        raise InputError("groups= is the number of quantile breaks, as in caret. Pass respondents as group=.")
    strata = partition_strata(outcome, max(whole_number("groups", groups, 1), 2))
    refuse_too_many(times := whole_number("times", times, 1), len(outcome))
    if group is None:
        partitions = [draws.draw_partition(strata, p, stream) for _ in range(times)]
    else:
        codes = group_codes(aligned(y, group, ("y", "group")))
        stream.depart("a partition that keeps groups whole")
        partitions = [draws.draw_grouped_partition(strata, codes, p, stream) for _ in range(times)]
    if list:
        return NamedRows(numbered("Resample", times), partitions)
    if len(set(map(len, partitions))) > 1:
        raise InputError("Grouped partitions differ in length, so they do not fit one array. Leave out list=False.")
    return partitions[0] if times == 1 else np.column_stack(partitions)


@overload
def create_folds(
    y: Values, k: int = ..., list: Literal[True] = ..., return_train: bool = ..., *, seed: Seed = ...
) -> NamedRows: ...
@overload
def create_folds(
    y: Values, k: int = ..., *, list: Literal[False], return_train: bool = ..., seed: Seed = ...
) -> Ints: ...
@overload
def create_folds(
    y: Values, k: int = ..., list: bool = ..., return_train: bool = ..., *, seed: Seed = ...
) -> NamedRows | Ints: ...
@named_arguments
def create_folds(
    y: Values, k: int = 10, list: bool = True, return_train: bool = False, *, seed: Seed = None
) -> NamedRows | Ints:
    """The held-out rows of k stratified folds, or their training rows. caret's `createFolds`.

    With `list=False`, it gives each row's fold instead, counted from 0. As in R, a fold that gets no rows is left
    out; here that comes with a warning.

    Examples
    --------
    >>> folds = create_folds(list("aabbab"), k=3, seed=1)
    >>> folds.keys(), len(folds["Fold1"])
    (['Fold1', 'Fold2', 'Fold3'], 2)
    """
    outcome, k = _outcome(y), whole_number("k", k, 1)
    refuse_too_many(min(k, len(outcome)), len(outcome) if return_train else 1)
    folds = draws.draw_folds(fold_strata(outcome, k), k, as_stream(seed))
    if not list:
        return np.repeat(range(len(folds)), [len(fold) for fold in folds])[np.argsort(np.concatenate(folds))]
    rows = [complement(fold, len(outcome)) for fold in folds] if return_train else folds
    return NamedRows(numbered("Fold", len(folds)), rows)


@named_arguments
def create_multi_folds(y: Values, k: int = 10, times: int = 5, *, seed: Seed = None) -> NamedRows:
    """The training rows of repeated k-fold cross-validation. caret's `createMultiFolds`.

    Examples
    --------
    >>> create_multi_folds(list("aabbab"), k=2, times=2, seed=1).keys()
    ['Fold1.Rep1', 'Fold2.Rep1', 'Fold1.Rep2', 'Fold2.Rep2']
    """
    n, stream = len(_outcome(y)), as_stream(seed)
    refuse_too_many(min(whole_number("k", k, 1), n) * (times := whole_number("times", times, 1)), n)
    return repeated_folds([create_folds(y, k, return_train=True, seed=stream) for _ in range(times)])


@named_arguments
def create_resample(y: Values, times: int = 10, *, seed: Seed = None) -> NamedRows:
    """The rows of bootstrap samples. caret's `createResample`.

    Examples
    --------
    >>> create_resample([1.5, 2.5, 3.5, 4.5], times=1, seed=1)[0]
    array([0, 0, 2, 3])
    """
    n, stream = len(as_series(y)), as_stream(seed)
    refuse_too_many(times := whole_number("times", times, 1), n)
    return NamedRows(numbered("Resample", times), (draws.draw_bootstrap(n, stream) for _ in range(times)))


@named_arguments
def group_k_fold(group: Values, k: int | None = None, *, seed: Seed = None) -> NamedRows:
    """The training rows of k folds that keep each group whole; by default one fold per group.

    caret's `groupKFold` often gives fewer than k folds. This always gives k, so its draws are not R's.

    Examples
    --------
    >>> [len(rows) for rows in group_k_fold(list("aabbcc"), k=3, seed=1)]
    [4, 4, 4]
    """
    codes = group_codes(as_series(group, "group"))
    k = max(int(codes.max()) + 1, 2) if k is None else whole_number("k", k, 2)
    refuse_too_many(k, len(codes))
    (stream := as_stream(seed)).depart("group_k_fold")
    folds = draws.draw_grouped_folds([np.arange(len(codes))], codes, k, stream)
    return NamedRows(numbered("Fold", k), (complement(fold, len(codes)) for fold in folds))


def checked_share(p: object) -> float:
    if not isinstance(p, Real) or not 0 < float(p) <= 1:
        raise InputError(f"p={p!r} is not usable: it must be a share above 0 and at most 1, such as 0.7.")
    return float(p)


def _outcome(y: Values) -> Outcome:
    outcome = encode_outcome(y)
    if len(outcome) < 2:
        raise InputError(f"Splitting needs at least 2 rows, but y has {len(outcome)}. Pass the whole outcome column.")
    if gaps := np.isnan(outcome.values).sum():
        raise InputError(f"{outcome.name!r} is missing in {gaps} rows, which no stratum holds. Drop those rows first.")
    return outcome
