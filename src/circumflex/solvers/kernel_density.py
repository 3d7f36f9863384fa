"""R's `density()` with a normal kernel, as it is from R 4.4 on.

R smooths by Fourier transform, whose rounding leaves noise where the curve is thinnest. Here the sums are direct.
"""

import math

import numpy as np

from circumflex.common import extended
from circumflex.common.arrays import Floats
from circumflex.common.kernels import kernel

_POINTS = 512
_REACH = 3  # bandwidths past the data, at which the curve ends
_MARGIN = 4  # further bandwidths, over which it is computed
_BELL = 12  # bandwidths, past which the kernel adds less than rounding
_THINNEST = 1e-16  # of the curve's peak: the size of R's noise


def bandwidth(values: Floats) -> float:
    """Silverman's (1986) rule, with R's stand-ins for a spread of zero.

    It is R's to the last bit, which decides the nearest point to a value at the very middle of the curve.
    """
    deviation, ranked = math.sqrt(extended.variance(values)), np.sort(values)
    spread = min(deviation, (_quantile(ranked, 0.75) - _quantile(ranked, 0.25)) / 1.34)
    return float(0.9 * (spread or deviation or abs(values[0]) or 1.0) * len(values) ** -0.2)


def _quantile(ranked: Floats, share: float) -> float:
    onward, place = math.modf((len(ranked) - 1) * share)
    low, high = float(ranked[int(place)]), float(ranked[int(place) + 1])
    return low if low == high else (1 - onward) * low + onward * high


def curve(values: Floats, width: float) -> tuple[Floats, Floats]:
    """The first and last point, and the heights at even steps between them."""
    ends = np.array([values.min() - _REACH * width, values.max() + _REACH * width])
    heights = np.empty(_POINTS)
    _smooth(values, width, ends[0], ends[1], heights)
    return ends, np.maximum(heights, _THINNEST * heights.max())


@kernel
def _smooth(values: Floats, width: float, first: float, last: float, heights: Floats) -> None:
    """Shares each value between its two nearest points of a wider grid, smooths that, and reads the heights off it."""
    low = first - _MARGIN * width
    step = (last + _MARGIN * width - low) / (_POINTS - 1)
    masses, bell, wide = np.zeros(_POINTS), np.zeros(2 * _POINTS - 1), np.zeros(_POINTS)
    for value in values:
        place = (value - low) / step
        point = max(min(int(place), _POINTS - 2), 0)
        masses[point] += 1 - (place - point)
        masses[point + 1] += place - point
    reach = max(min(int(_BELL * width / step), _POINTS - 1), 0)
    scale = len(values) * width * math.sqrt(2 * math.pi)
    for distance in range(reach + 1):
        bell[reach - distance] = bell[reach + distance] = math.exp(-0.5 * (distance * step / width) ** 2) / scale
    for point in range(_POINTS):
        mass, start = masses[point], max(point - reach, 0)
        near, shape = wide[start : point + reach + 1], bell[start - point + reach :]
        for i in range(len(near) if mass else 0):
            near[i] += mass * shape[i]
    for i in range(_POINTS):
        place = (first + i * (last - first) / (_POINTS - 1) - low) / step
        point = max(min(int(place), _POINTS - 2), 0)
        heights[i] = wide[point] + (wide[point + 1] - wide[point]) * (place - point)
