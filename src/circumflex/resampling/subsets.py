"""Ever larger subsets of one set of rows, for learning curves."""

from collections.abc import Sequence

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.resampling.strata import partition_strata
from circumflex.stream import Stream
from circumflex.tables.encoded import Outcome


def nested_subsets(y: Outcome, groups: Ints | None, sizes: Sequence[int], stream: Stream) -> list[Ints]:
    """For each size, the whole groups that come nearest to it. Each subset is stratified and holds the smaller ones.

    Without groups, each row is one. A subset has a group of every stratum, even if that makes it larger than asked.
    """
    units = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    strata = partition_strata(y)
    counts = np.column_stack([np.bincount(units[rows], minlength=units.max() + 1) for rows in strata])
    homes = (counts / counts.sum(axis=0)).argmax(axis=1)  # the stratum to which each group matters most
    turns = np.empty(len(counts))
    for home in np.unique(homes):
        members = stream.sample(np.flatnonzero(homes == home))
        turns[members] = np.append(0, (np.arange(1, len(members)) + 0.5) / len(members))
    order = np.argsort(turns, kind="stable")
    reached, fewest = np.cumsum(counts.sum(axis=1)[order]), len(np.unique(homes))
    taken = (max(1 + int(np.abs(reached - size).argmin()), fewest) for size in sizes)
    return [np.flatnonzero(np.isin(units, order[:count])) for count in taken]
