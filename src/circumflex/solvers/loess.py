"""Local quadratic regression on one column, with R's defaults (Cleveland and Grosse, 1991).

Like R, it fits at the ends of a few cells and joins those fits by cubics. statsmodels' lowess is only locally linear.
"""

from collections.abc import Iterator

import numpy as np

from circumflex.common.arrays import Floats

_SPAN = 0.75  # the share of the rows behind each local fit
_CELL = 0.2  # the most rows in a cell, as a share of those
_MARGIN = 0.005  # how far the outer cells reach beyond the data, as a share of its range


def loess(x: Floats, y: Floats) -> Floats | None:
    """The fitted values, or None if so many values are tied that a neighbourhood has no width."""
    from scipy.interpolate import CubicHermiteSpline

    ordered, margin = np.sort(x), _MARGIN * np.ptp(x)
    low, high = ordered[0] - margin, ordered[-1] + margin
    vertices = np.unique([low, *_cuts(ordered, low, high, int(len(x) * _SPAN * _CELL)), high])
    fits = [_value_and_slope(x - vertex, y) for vertex in vertices]
    return None if np.isnan(fits).any() else CubicHermiteSpline(vertices, *np.transpose(fits))(x)


def _cuts(values: Floats, low: float, high: float, most: int) -> Iterator[float]:
    """Halves the sorted values of a cell at the change of value nearest their middle, until cells are small."""
    if len(values) <= max(most, 1):
        return
    middle = (len(values) - 1) // 2
    changes = np.flatnonzero(np.diff(values))
    changes = changes[changes >= len(values) % 2]  # R looks no further below the middle than it can above
    last = changes[np.argmin(np.abs(changes - middle - 0.25))] if len(changes) else middle
    if (cut := values[last]) not in (low, high):
        yield from _cuts(values[: last + 1], low, cut, most)
        yield cut
        yield from _cuts(values[last + 1 :], cut, high, most)


def _value_and_slope(offsets: Floats, y: Floats) -> tuple[float, float]:
    """At offset 0, of a quadratic with tricube weights."""
    neighbours = int(len(y) * _SPAN + 1e-5)
    radius = np.partition(np.abs(offsets), neighbours - 1)[neighbours - 1]
    near = np.abs(offsets) < radius
    if not near.any():
        return np.nan, np.nan
    scaled = offsets[near] / radius
    root_weights = (1 - np.abs(scaled) ** 3) ** 1.5
    design = np.vander(scaled, 3, increasing=True) * root_weights[:, None]
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    solution = np.linalg.lstsq(design / lengths, y[near] * root_weights, rcond=100 * np.finfo(float).eps)[0] / lengths
    return solution[0], solution[1] / radius
