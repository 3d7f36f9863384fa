"""R's random numbers: the Mersenne Twister (Matsumoto and Nishimura, 1998), seeded and sampled as R does."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from circumflex.common import weighted
from circumflex.common.arguments import unusable, whole_number
from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import InputError, unknown
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.common.stored import stored

LARGEST_SEED = 2**31 - 1
_WORDS = 624
_MASK = 0xFFFFFFFF
_INVERSION_REACH = 30
_MOST_RANKED = 200  # items of some weight; R draws among more through an alias table


@stored("StreamState")
@dataclass(frozen=True, eq=False)
class StreamState:
    """Where a stream stands: enough to restart it here or in R."""

    seed: int
    sample_kind: str
    words: Ints | None  # the position, then the 624 words; None if nothing was drawn since seeding
    departure: str | None = None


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
        self.departure: str | None = None  # the first call since then that could not follow R

    def reseed(self, seed: int) -> None:
        """Starts again from a seed that a call drew. One drawn off R's path does not lead back to it."""
        departure = self.departure
        self.set_seed(seed)
        self.departure = departure

    @property
    def rounding(self) -> bool:
        """Whether it samples as R did before 3.6."""
        return self.sample_kind == "Rounding"

    @property
    def state(self) -> StreamState:
        words = None if self._words is None else self._words.copy()
        return StreamState(self.seed, self.sample_kind, words, self.departure)

    @classmethod
    def from_state(cls, state: StreamState) -> "Stream":
        stream = cls(state.seed, state.sample_kind)
        stream.departure = state.departure
        if state.words is not None:
            if state.words.shape != (_WORDS + 1,) or not 0 <= state.words[0] <= _WORDS:
                raise InputError("The stream's state is damaged. Start a new Stream from a seed.")
            stream._words = state.words.astype(np.int64)
        return stream

    def depart(self, cause: str) -> None:
        """Notes that a call drew other numbers than R would. Only `set_seed` brings the two together again."""
        self.departure = self.departure or cause

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Floats:
        """R's `runif(n, min, max)`."""
        n = whole_number("n", n, 0)
        if isinstance(min, float | int) and isinstance(max, float | int) and -math.inf < min < max < math.inf:
            return min + (max - min) * _uniforms(self.words, n)  # the usual case, which fits meet in their loops
        low, high = _recycled("min", min, n), _recycled("max", max, n)
        if np.any(low > high):
            raise InputError("runif needs each min to be at most its max. Swap them.")
        return low + (high - low) * _spread(np.broadcast_to(low < high, n), self.runif)

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
        """R's `rnorm(n, mean, sd)`."""
        n = whole_number("n", n, 0)
        means, deviations = _recycled("mean", mean, n), _recycled("sd", sd, n, low=0)

        def normals(count: int) -> Floats:
            coarse, fine = self.runif(2 * count).reshape(-1, 2).T  # one uniform has too few bits for the tails
            return np.array(list(map(NormalDist().inv_cdf, ((np.floor(2**27 * coarse) + fine) / 2**27).tolist())))

        return means + deviations * _spread(np.broadcast_to(deviations > 0, n), normals)

    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> Ints:
        """R's `rbinom(n, size, prob)`, for draws that expect under 30 of the rarer result."""
        n = whole_number("n", n, 0)
        trials, chances = np.resize(_recycled("size", size, n, 0), n), np.resize(_recycled("prob", prob, n, 0, 1), n)
        rarer = np.minimum(chances, 1 - chances)
        if np.any(trials % 1) or np.any(trials * rarer >= _INVERSION_REACH):
            raise InputError(
                f"rbinom follows R only for a whole size with size × min(prob, 1 - prob) under {_INVERSION_REACH}. "
                "For more trials, draw the values in R and read them from a file."
            )
        counts = _inverted_binomials(_spread(trials * rarer > 0, self.runif), trials, rarer)
        return np.where(chances > 0.5, trials - counts, counts).astype(np.int64)

    def sample(
        self, x: float | ArrayLike, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> NDArray[Any]:
        """R's `sample(x, size, replace, prob)`. A number `x` stands for the positions 0 to x - 1.

        As in R, a fractional `size` is cut down: `0.29 * 100` is just under 29, and gives 28 items.
        """
        if not isinstance(x, int) and np.ndim(x):
            items = np.asarray(x)
            return items.take(self.sample(len(items), size, replace, prob), axis=0)
        n = _cut_down("x", x)
        size = n if size is None else _cut_down("size", size)
        if size > n and not (replace and n):
            raise InputError(f"Cannot draw {size} of {n} items. Draw fewer, or set replace=True.")
        if prob is not None:
            return self._weighted(_shares(prob, n, 1 if replace else size), size, replace)
        if replace:
            return _with_replacement(self.words, n, size, self.rounding)
        # From a huge pool R redraws repeats instead of shrinking the pool.
        if n > 10**7 and size <= n / 2:
            return self._distinct(n, size)
        return _without_replacement(self.words, n, size, self.rounding)

    def _weighted(self, shares: Floats, size: int, replace: bool) -> Ints:
        if replace and np.count_nonzero(len(shares) * shares > 0.1) > _MOST_RANKED:
            return _by_alias(self.words, *weighted.alias_table(shares), size, self.rounding)
        return weighted.by_ranked_list(shares, self.runif(size), replace)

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


def _recycled(name: str, values: ArrayLike, n: int, low: float = -math.inf, high: float = math.inf) -> Floats:
    """One number, or numbers repeated to a length of n, as R repeats them."""
    array = np.asarray(values)
    if (
        array.dtype.kind not in "biuf"
        or not array.size
        or not np.all(np.isfinite(array) & (low <= array) & (array <= high))
    ):
        raise unusable(name, values, "one or more finite numbers" + f" from {low:g} to {high:g}" * (low > -math.inf))
    return np.resize(array.astype(np.float64), n if array.size > 1 else 1)


def _spread(is_drawn: Bools, draw: Callable[[int], Floats]) -> Floats:
    """R draws nothing for a value that its parameters already settle. Those are 0 here."""
    values = np.zeros(len(is_drawn))
    values[is_drawn] = draw(int(np.count_nonzero(is_drawn)))
    return values


def _cut_down(name: str, value: object) -> int:
    return whole_number(name, math.trunc(value) if isinstance(value, float) and math.isfinite(value) else value, 0)


def _shares(prob: ArrayLike, n: int, needed: int) -> Floats:
    if np.shape(prob) != (n,) or np.count_nonzero(weights := _recycled("prob", prob, n, low=0)) < needed:
        raise InputError(f"prob must hold a weight for each of the {n} items, at least {needed} of them positive.")
    shares: Floats = weights / np.cumsum(weights)[-1]
    return shares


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
    word: int = words[words[0]]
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
    pool = np.empty(n, np.int32)
    for i in range(n):
        pool[i] = i
    drawn = np.empty(size, np.int64)
    for i in range(size):
        index = index_below(words, n - i, rounding)
        drawn[i] = pool[index]
        pool[index] = pool[n - i - 1]
    return drawn


@kernel
def _by_alias(words: Ints, bounds: Floats, aliases: Ints, size: int, rounding: bool) -> Ints:
    drawn = np.empty(size, np.int64)
    for i in range(size):
        if rounding:
            place = uniform(words) * len(bounds)
            item = int(place)
            is_kept = place < bounds[item]
        else:
            item = index_below(words, len(bounds), False)
            is_kept = uniform(words) < bounds[item] - item
        drawn[i] = item if is_kept else aliases[item]
    return drawn


@kernel
def _inverted_binomials(uniforms: Floats, trials: Floats, chances: Floats) -> Floats:
    """Walks up each distribution function until it passes the uniform (Kachitvichyanukul and Schmeiser, 1988)."""
    counts = np.zeros(len(uniforms), np.float64)
    for i in range(len(uniforms)):
        left, mass, odds = uniforms[i], (1 - chances[i]) ** trials[i], chances[i] / (1 - chances[i])
        while left >= mass and counts[i] < trials[i]:
            left -= mass
            counts[i] += 1
            mass *= odds * (trials[i] + 1 - counts[i]) / counts[i]
    return counts
