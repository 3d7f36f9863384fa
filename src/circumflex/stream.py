"""R's random numbers: the Mersenne Twister (Matsumoto and Nishimura, 1998), seeded and sampled as R does."""

import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.common.arguments import whole_number
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError, unknown
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.common.stored import stored

LARGEST_SEED = 2**31 - 1
_WORDS = 624
_MASK = 0xFFFFFFFF


@stored("StreamState")
@dataclass(frozen=True, eq=False)
class StreamState:
    """Where a stream stands: enough to restart it here or in R."""

    seed: int
    sample_kind: str
    words: Ints | None  # the position, then the 624 words; None if nothing was drawn since seeding


class Stream:
    """R's random stream: `Stream(2019)` is `set.seed(2019)`.

    Every `seed=` in circumflex takes a Stream, which it advances, so one Stream replays a whole R script.

    Parameters
    ----------
    seed : int or None
        None picks a fresh seed, kept as `.seed`.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" repeats R before 3.6.

    Examples
    --------
    >>> Stream(1).runif(2).round(4)
    array([0.2655, 0.3721])
    >>> Stream(1).sample(10, 3) + 1
    array([9, 4, 7])
    """

    def __init__(self, seed: int | None = None, sample_kind: str = "Rejection") -> None:
        if sample_kind not in ("Rejection", "Rounding"):
            raise unknown("sample_kind", sample_kind, ("Rejection", "Rounding"))
        self.sample_kind = sample_kind
        self.set_seed(secrets.randbelow(LARGEST_SEED) if seed is None else seed)

    def __repr__(self) -> str:
        return f"<Stream from seed {self.seed}, {'unused' if self._words is None else 'in use'}>"

    def set_seed(self, seed: int) -> None:
        """Starts again from a seed, keeping the sample kind."""
        self.seed = whole_number("seed", seed, -LARGEST_SEED, LARGEST_SEED)
        self._words: Ints | None = None  # filled on the first draw, since most fits never draw

    @property
    def rounding(self) -> bool:
        """Whether it samples as R did before 3.6."""
        return self.sample_kind == "Rounding"

    @property
    def state(self) -> StreamState:
        return StreamState(self.seed, self.sample_kind, None if self._words is None else self._words.copy())

    @classmethod
    def from_state(cls, state: StreamState) -> "Stream":
        stream = cls(state.seed, state.sample_kind)
        if state.words is not None:
            if state.words.shape != (_WORDS + 1,) or not 0 <= state.words[0] <= _WORDS:
                raise InputError("The stream's state is damaged. Start a new Stream from a seed.")
            stream._words = state.words.astype(np.int64)
        return stream

    def runif(self, n: int, min: float = 0.0, max: float = 1.0) -> Floats:
        """R's `runif(n, min, max)`."""
        if not min < max:
            raise InputError(f"runif needs min below max, but got min={min!r} and max={max!r}.")
        return min + (max - min) * _uniforms(self.words, whole_number("n", n, 0))

    def sample(self, x: Any, size: int | None = None, replace: bool = False) -> Any:
        """R's `sample(x, size, replace)`. A whole number `x` stands for the positions 0 to x - 1."""
        if not isinstance(x, int) and np.ndim(x):
            return np.asarray(x)[self.sample(len(x), size, replace)]
        n = whole_number("x", x, 0)
        size = n if size is None else whole_number("size", size, 0)
        if size > n and not (replace and n):
            raise InputError(f"Cannot draw {size} of {n} items. Draw fewer, or set replace=True.")
        if replace:
            return _with_replacement(self.words, n, size, self.rounding)
        # From a huge pool R redraws repeats instead of shrinking the pool.
        if n > 10**7 and size <= n / 2:
            return self._distinct(n, size)
        return _without_replacement(self.words, n, size, self.rounding)

    def integer(self, n: int = LARGEST_SEED) -> int:
        """One whole number below n. By default it is wide enough to seed another generator."""
        return int(self.sample(n, 1, replace=True)[0])

    def _distinct(self, n: int, size: int) -> Ints:
        drawn: dict[int, None] = {}
        while len(drawn) < size:
            drawn[self.integer(n)] = None
        return np.array(list(drawn), dtype=np.int64)

    @property
    def words(self) -> Ints:
        """The live state. A kernel draws on it, and so advances the stream, with `uniform` and `index_below`."""
        if self._words is None:
            self._words = _seeded_words(self.seed)
        return self._words


Seed = Stream | int | None


def as_stream(seed: Seed) -> Stream:
    return seed if isinstance(seed, Stream) else Stream(seed)


@kernel
def _seeded_words(seed: int) -> Ints:
    words = np.empty(_WORDS + 1, np.int64)
    for step in range(-50, _WORDS + 1):
        seed = (69069 * seed + 1) & _MASK
        words[step if step > 0 else 0] = seed
    words[0] = _WORDS
    return words


@inner_kernel
def next_word(words: Ints) -> int:
    if words[0] == _WORDS:
        for i in range(_WORDS):
            joined = (words[1 + i] & 0x80000000) | (words[1 + (i + 1) % _WORDS] & 0x7FFFFFFF)
            words[1 + i] = words[1 + (i + 397) % _WORDS] ^ (joined >> 1) ^ (0x9908B0DF * (joined & 1))
        words[0] = 0
    words[0] += 1
    word = words[words[0]]
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@inner_kernel
def uniform(words: Ints) -> float:
    word = next_word(words)
    return word / 4294967296.0 if word else 0.5 / _MASK


@inner_kernel
def index_below(words: Ints, n: int, rounding: bool) -> int:
    if rounding:
        return int(n * uniform(words))
    bits = 0
    while (1 << bits) < n:
        bits += 1
    while True:
        index = 0
        for _ in range(bits // 16 + 1):
            index = (index << 16) | (next_word(words) >> 16)
        index &= (1 << bits) - 1
        if index < n:
            return index


@kernel
def _uniforms(words: Ints, n: int) -> Floats:
    drawn = np.empty(n, np.float64)
    for i in range(n):
        drawn[i] = uniform(words)
    return drawn


@kernel
def _with_replacement(words: Ints, n: int, size: int, rounding: bool) -> Ints:
    drawn = np.empty(size, np.int64)
    for i in range(size):
        drawn[i] = index_below(words, n, rounding)
    return drawn


@kernel
def _without_replacement(words: Ints, n: int, size: int, rounding: bool) -> Ints:
    pool = np.empty(n, np.int64)
    for i in range(n):
        pool[i] = i
    drawn = np.empty(size, np.int64)
    for i in range(size):
        index = index_below(words, n - i, rounding)
        drawn[i] = pool[index]
        pool[index] = pool[n - i - 1]
    return drawn
