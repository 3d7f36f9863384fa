"""Draws the rows that each tree learns from."""

from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Bools, Floats
from circumflex.common.errors import FitError
from circumflex.common.kernels import borrowed, inner_kernel, kernel
from circumflex.trees.ranger.layout import Rows, Words
from circumflex.trees.ranger.twister import integer_below, real, seeded_generators, shuffle

_LEAST_CHANCE = 1e-6  # that a draw without replacement finds a new row


class Bags(NamedTuple):
    """[tree, ...]"""

    generators: Words  # as they stand after the sample
    samples: Rows
    in_bag: Bools
    shuffled_rest: Rows | None = None  # the rows out of the bag, if a shuffle chose them

    def left_out(self) -> Rows:
        """For each tree, a list that starts with its out-of-bag rows in R's order."""
        if self.shuffled_rest is not None:
            return self.shuffled_rest
        return np.argsort(self.in_bag, axis=1, kind="stable").astype(np.uint32)


class Bagging(NamedTuple):
    rows: int
    size: int
    replace: bool
    running_chances: Floats  # empty if all rows are equally likely

    def draw(self, seed: int, trees: range) -> Bags:
        generators = seeded_generators([(tree + 1) * seed % 2**32 for tree in trees])
        in_bag = np.zeros((len(trees), self.rows), np.bool_)
        if self.replace or len(self.running_chances):
            samples = np.empty((len(trees), self.size), np.uint32)
            _draw_one_by_one(generators, self.running_chances, self.replace, samples, in_bag)
            return Bags(generators, samples, in_bag)
        orders = np.tile(np.arange(self.rows, dtype=np.uint32), (len(trees), 1))
        _shuffle_each(generators.copy(), orders)  # R shuffles with a copy too
        np.put_along_axis(in_bag, orders[:, : self.size], True, axis=1)
        return Bags(generators, orders[:, : self.size].copy(), in_bag, orders[:, self.size :].copy())


def plan_bagging(rows: int, fraction: float, replace: bool, weights: Floats | None) -> Bagging:
    size = int(rows * fraction)
    if not size:
        raise FitError(f"sample_fraction={fraction} of {rows} rows leaves a tree no row. Raise it.")
    if weights is None or (weights == weights[0]).all():
        return Bagging(rows, size, replace, np.empty(0))
    chances = weights / np.cumsum(weights)[-1]
    # R redraws until it meets a new row, however long that takes.
    if not replace and np.sort(chances)[: rows - size + 1].sum() < _LEAST_CHANCE:
        raise FitError(
            f"Each tree needs {size} different rows, but fewer have a weight of any size. "
            "Lower sample_fraction, or set replace=True."
        )
    running = np.cumsum(chances)
    running[-1] = 1
    return Bagging(rows, size, replace, running)


@kernel
def _draw_one_by_one(generators: Words, running_chances: Floats, replace: bool, samples: Rows, in_bag: Bools) -> None:
    generators = borrowed(generators)
    for tree in range(len(samples)):
        generator, drawn = generators[tree], 0
        while drawn < samples.shape[1]:
            if len(running_chances):
                row = _first_at_least(running_chances, real(generator))
            else:
                row = integer_below(generator, in_bag.shape[1])
            if replace or not in_bag[tree, row]:
                in_bag[tree, row] = True
                samples[tree, drawn] = row
                drawn += 1


@inner_kernel
def _first_at_least(rising: Floats, value: float) -> int:
    first, candidates = 0, len(rising)
    while candidates > 1:
        half = candidates // 2
        first += half * (rising[first + half - 1] < value)
        candidates -= half
    return first


@kernel
def _shuffle_each(generators: Words, orders: Rows) -> None:
    for tree in range(len(orders)):
        shuffle(generators[tree], orders[tree], orders.shape[1])
