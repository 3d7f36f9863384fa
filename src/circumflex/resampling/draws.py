"""Draws one split at a time: by rows as caret does, or by whole groups."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError, warn
from circumflex.stream import Stream

_MOST_TRIES = 30


def draw_partition(strata: Sequence[Ints], p: float, stream: Stream) -> Ints:
    """The training rows: the share p of each stratum, rounded up."""
    taken = [rows if len(rows) == 1 else rows[stream.sample(len(rows), math.ceil(len(rows) * p))] for rows in strata]
    return np.sort(np.concatenate(taken))


def draw_folds(strata: Sequence[Ints], k: int, stream: Stream) -> list[Ints]:
    """The held-out rows of each fold that gets any."""
    fold_of = np.arange(sum(map(len, strata)))
    if k < len(fold_of):
        for rows in strata:
            if len(rows) < k:
                fold_of[rows] = stream.sample(k, len(rows))
            else:
                folds = np.concatenate([np.arange(len(rows) // k * k) % k, stream.sample(k, len(rows) % k)])
                fold_of[rows] = folds[stream.sample(len(rows))]
    held_out = _rows_by_fold(fold_of)
    if len(held_out) < k:
        warn(
            f"{k} folds were asked for, but only {len(held_out)} got any rows, as in R: the rows are too few, or no "
            f"class has {k} of them. Ask for fewer folds."
        )
    return held_out


def draw_bootstrap(n: int, stream: Stream) -> Ints:
    return np.sort(stream.sample(n, n, replace=True))


def draw_grouped_partition(strata: Sequence[Ints], groups: Ints, p: float, stream: Stream) -> Ints:
    """Whole groups, with the share of rows nearest to p: the best balanced of a few random orders.

    Searching for the very best would give the same partition every time, and so no variance to test on.
    """
    counts = _counts_by_group(strata, groups, at_least=2)
    totals = counts.sum(axis=0)

    def cut(order: Ints) -> tuple[tuple[int, float, float], Ints]:
        taken = np.cumsum(counts[order], axis=0)[:-1]
        misses = np.abs(taken.sum(axis=1) - p * len(groups))
        last = int(misses.argmin())
        imbalance = np.sum((taken[last] - p * totals) ** 2 / totals)
        return (int(np.sum(taken[last] == 0)), misses[last], imbalance), order[: last + 1]

    tries = [cut(stream.sample(len(counts))) for _ in range(min(len(counts) // 2, _MOST_TRIES))]
    return np.flatnonzero(np.isin(groups, min(tries, key=lambda tried: tried[0])[1]))


def draw_grouped_folds(strata: Sequence[Ints], groups: Ints, k: int, stream: Stream) -> list[Ints]:
    """Deals the groups in random order, each to the fold that has least of what it holds."""
    counts = _counts_by_group(strata, groups, at_least=k)
    counts = np.column_stack([counts, counts.sum(axis=1)])
    shares = counts / counts.sum(axis=0)
    held = np.zeros((k, counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=np.int64)
    for group in stream.sample(len(counts)):
        fold_of[group] = (held * shares[group]).sum(axis=1).argmin()
        held[fold_of[group]] += counts[group]
    return _rows_by_fold(fold_of[groups])


def draw_grouped_bootstrap(groups: Ints, stream: Stream) -> Ints:
    """Draws groups with replacement, again if no group is left to hold out."""
    count = len(_counts_by_group([np.arange(len(groups))], groups, at_least=2))
    while (times := np.bincount(stream.sample(count, count, replace=True), minlength=count)).all():
        pass
    return np.repeat(np.arange(len(groups)), times[groups])


def _rows_by_fold(fold_of: Ints) -> list[Ints]:
    order = np.argsort(fold_of, kind="stable")
    bounds = pairwise([0, *np.bincount(fold_of).cumsum().tolist()])
    return [order[start:end] for start, end in bounds if start < end]


def _counts_by_group(strata: Sequence[Ints], groups: Ints, at_least: int) -> Floats:
    count = int(groups.max()) + 1
    if count < at_least:
        raise InputError(
            f"This split needs at least {at_least} groups, but there are {count}. Ask for fewer folds, or add groups."
        )
    return np.column_stack([np.bincount(groups[rows], minlength=count) for rows in strata]).astype(float)
