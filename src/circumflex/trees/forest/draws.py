"""randomForest's draws. Each new best score spends one, so every later draw depends on the whole search."""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.stream import next_word, uniform
from circumflex.trees.forest.layout import NONE, Plan, Rows, integer, truth


@inner_kernel
def skip(words: Ints, draws: int) -> None:
    """Spends draws whose values nothing reads."""
    last = len(words) - 1
    while words[0] + draws > last:
        draws, words[0] = draws - (last - words[0]) - 1, last
        next_word(words)
    words[0] += draws


@inner_kernel
def take_from(words: Ints, pool: Rows, size: int) -> int:
    """Draws one of the pool's first `size` items, and moves the last of them into its place."""
    place = int(size * uniform(words))
    item = pool[place]
    pool[place], pool[size - 1] = pool[size - 1], item
    return integer(item)


@inner_kernel
def draw_sample(words: Ints, plan: Plan, pool: Rows, sample: Rows) -> None:
    drawn = 0
    for stratum in range(len(plan.sizes)):
        start = plan.strata_starts[stratum]
        size = plan.strata_starts[stratum + 1] - start
        for place in range(size):
            pool[place] = plan.strata_rows[start + place]
        for taken in range(plan.sizes[stratum]):
            sample[drawn] = pool[int(size * uniform(words))] if plan.replace else take_from(words, pool, size - taken)
            drawn += 1


@inner_kernel
def vote(words: Ints, scores: Floats, is_single: bool) -> int:
    """The class with the highest score. The first of two tied classes wins two times in three.

    For a leaf's label R holds the chance of winning a tie in single precision.
    """
    winner, best, contenders, unspent = NONE, 0.0, 1, 0
    for label in range(len(scores)):
        if scores[label] > best:
            winner, best, contenders, unspent = label, scores[label], 2, unspent + 1
        elif scores[label] == best:
            skip(words, unspent)
            contenders, unspent = contenders + 1, 0
            if uniform(words) < (np.float32(1 / contenders) if is_single else 1 / contenders):
                winner = label
    skip(words, unspent)
    return winner


@kernel
def vote_in_turn(words: Ints, scores: Floats, winners: Ints) -> None:
    for row in range(len(scores)):
        winners[row] = vote(words, scores[row], truth(False))
