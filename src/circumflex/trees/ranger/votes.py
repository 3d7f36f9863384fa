"""Settles tied votes as R does, which depends on the order of a hash table in GCC's C++ library."""

import functools
import struct

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.trees.ranger.layout import Links
from circumflex.trees.ranger.twister import integer_below, seeded_generators

_TABLE_SIZES = (13, 29, 59, 127, 257, 541, 1109)  # each gives way to the next when it is full
_MULTIPLIER = 0xC6A4A7935BD1E995


def winners(votes: Floats, first_votes: Links, classes: Ints, seed: int) -> Ints:
    """Each row's class with most votes. `classes` gives the level that each column stands for."""
    chosen: Ints = votes.argmax(axis=1)
    most = votes.max(axis=1, keepdims=True)
    leads = (votes == most) & (most > 0)
    tied_rows = np.flatnonzero(leads.sum(axis=1) > 1)
    hashes = [_hash(level + 1) for level in classes.tolist()]
    for row in tied_rows:
        named = np.argsort(first_votes[row])[: np.count_nonzero(votes[row])]
        tied = [k for k in _table_order(named.tolist(), hashes) if leads[row, k]]
        chosen[row] = tied[integer_below(seeded_generators([seed])[0], len(tied))]  # R seeds afresh for each row
    return classes[chosen]


def _table_order(keys: list[int], hashes: list[int]) -> list[int]:
    listed: list[int] = []
    for size in _TABLE_SIZES:
        # A new key goes in front of those in its slot, and a new slot in front of all the others.
        slots: dict[int, list[int]] = {}
        for key in listed + keys[len(listed) : size]:
            slots.setdefault(hashes[key] % size, []).append(key)
        listed = [key for slot in slots.values() for key in slot][::-1]
        if len(keys) <= size:
            break
    return listed


@functools.cache
def _hash(level_number: int) -> int:
    """MurmurHash64A of the number as a double."""

    def mixed(word: int) -> int:
        word = word * _MULTIPLIER % 2**64
        return word ^ (word >> 47)

    bits = int.from_bytes(struct.pack("<d", level_number), "little")
    start = 0xC70F6907 ^ (8 * _MULTIPLIER)
    return mixed(mixed(start ^ (mixed(bits) * _MULTIPLIER)))
