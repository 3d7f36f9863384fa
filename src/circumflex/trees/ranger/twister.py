"""Each tree's own generator: the 64-bit Mersenne Twister (Nishimura, 2000), read as GCC's C++ library reads it."""

import numpy as np
from numpy import uint64

from circumflex.common.kernels import inner_kernel, kernel
from circumflex.trees.ranger.layout import Rows, Words, intp

_WORDS = 312
_HALF = 156
_POSITION = _WORDS  # a generator is its words, and then the number of them that are used

_LOW_31 = uint64(2**31 - 1)
_LOW_32 = uint64(2**32 - 1)
_LARGEST_REAL = 1 - 2.0**-53


def seeded_generators(seeds: list[int]) -> Words:
    generators = np.empty((len(seeds), _WORDS + 1), np.uint64)
    generators[:, 0], generators[:, _POSITION] = seeds, _WORDS
    _spread_seeds(generators)
    return generators


@kernel
def _spread_seeds(generators: Words) -> None:
    for tree in range(len(generators)):
        word = generators[tree, 0]
        for i in range(1, _WORDS):
            word = uint64(6364136223846793005) * (word ^ (word >> uint64(62))) + uint64(i)
            generators[tree, i] = word


@inner_kernel
def _twisted(word: uint64, following: uint64) -> uint64:
    joined = (word & ~_LOW_31) | (following & _LOW_31)
    return (joined >> uint64(1)) ^ (uint64(0xB5026F5AA96619E9) * (joined & uint64(1)))


@inner_kernel
def _twist(generator: Words) -> None:
    for i in range(_HALF):
        generator[i] = generator[i + _HALF] ^ _twisted(generator[i], generator[i + 1])
    for i in range(_HALF, _WORDS - 1):
        generator[i] = generator[i - _HALF] ^ _twisted(generator[i], generator[i + 1])
    generator[_WORDS - 1] = generator[_HALF - 1] ^ _twisted(generator[_WORDS - 1], generator[0])


@inner_kernel
def next_output(generator: Words) -> uint64:
    position = uint64(generator[_POSITION])
    if position == _WORDS:
        _twist(generator)
        position = uint64(0)
    generator[_POSITION] = position + uint64(1)
    word = uint64(generator[position])
    word ^= (word >> uint64(29)) & uint64(0x5555555555555555)
    word ^= (word << uint64(17)) & uint64(0x71D67FFFEDA60000)
    word ^= (word << uint64(37)) & uint64(0xFFF7EEE000000000)
    return word ^ (word >> uint64(43))


@inner_kernel
def skip(generator: Words, outputs: int) -> None:
    position = np.int64(generator[_POSITION]) + outputs
    while position > _WORDS:
        _twist(generator)
        position -= _WORDS
    generator[_POSITION] = position


@inner_kernel
def take_back(generator: Words) -> None:
    """Makes the last output the next one too."""
    generator[_POSITION] -= uint64(1)


@inner_kernel
def real(generator: Words) -> float:
    drawn = float(next_output(generator)) * 2.0**-64
    return drawn if drawn < 1 else _LARGEST_REAL


@inner_kernel
def _high_product(a: uint64, b: uint64) -> uint64:
    """The upper half of the 128-bit product."""
    a_low, a_high = a & _LOW_32, a >> uint64(32)
    b_low, b_high = b & _LOW_32, b >> uint64(32)
    first = a_high * b_low + ((a_low * b_low) >> uint64(32))
    second = a_low * b_high + (first & _LOW_32)
    return a_high * b_high + (first >> uint64(32)) + (second >> uint64(32))


@kernel
def integer_below(generator: Words, limit: int) -> int:
    """Lemire's (2019) method."""
    size = uint64(limit)
    while True:
        output = next_output(generator)
        low = output * size
        if low >= size or low >= (uint64(0) - size) % size:
            return int(np.int64(_high_product(output, size)))


@inner_kernel
def shuffle(generator: Words, rows: Rows, count: int) -> None:
    """Shuffles the first `count` rows. One draw serves two positions."""
    if count < 2:
        return
    if count % 2 == 0:
        partner = integer_below(generator, intp(2))
        rows[1], rows[partner] = rows[partner], rows[1]
    for i in range(2 - count % 2, count, 2):
        both = integer_below(generator, (i + 1) * (i + 2))
        first, second = both // (i + 2), both % (i + 2)
        rows[i], rows[first] = rows[first], rows[i]
        rows[i + 1], rows[second] = rows[second], rows[i + 1]
