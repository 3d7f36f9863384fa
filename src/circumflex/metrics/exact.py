"""Sums and means rounded once. R adds in 80 bits, and a different last bit would break ties differently."""

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import kernel


@kernel
def exact_sum(values: Floats, shift: float) -> float:
    """The sum of `values - shift`, skipping gaps and carrying each rounding error (Neumaier, 1974)."""
    total = error = 0.0
    for value in values:
        if value == value:
            for term in (value, -shift):
                grown = total + term
                error += (total - grown) + term if abs(total) >= abs(term) else (term - grown) + total
                total = grown
    return total + error if np.isfinite(total) else total


@kernel
def exact_mean(values: Floats) -> float:
    """The mean of the known values, or NaN."""
    count = 0.0
    for value in values:
        count += value == value
    rough = exact_sum(values, 0.0) / count
    return rough + exact_sum(values, rough) / count if np.isfinite(rough) else rough


def exact_deviation(values: Floats) -> float:
    """The standard deviation (n - 1) of the known values, or NaN."""
    count = np.count_nonzero(values == values)
    with np.errstate(invalid="ignore"):
        squares = (values - exact_mean(values)) ** 2
    return float(np.sqrt(exact_sum(squares, 0.0) / (count - 1))) if count > 1 else np.nan
