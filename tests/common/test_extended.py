"""R's 80-bit arithmetic, against R's answers and against the processor's own where it has the format."""

import math

import numpy as np
import pytest

from circumflex.common import extended

needs_80_bits = pytest.mark.skipif(np.finfo(np.longdouble).nmant != 63, reason="this processor has no 80-bit format")

SAMPLES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "ratings": lambda rng, n: rng.integers(1, 8, n) / 7,
    "far from 0": lambda rng, n: 1e9 + rng.normal(size=n),
    "all sizes": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-150, 150, n),
    # Few bits, about a mantissa apart: these land on ties, and cancel.
    "ties": lambda rng, n: rng.integers(-3, 4, n) * 2.0 ** rng.choice([0, 1, 11, 52, 53, 63, 64, 65, 66], n),
}


def long_mean(values):
    rough = np.cumsum(values)[-1] / len(values)
    return float(rough + np.cumsum(values - rough)[-1] / len(values))


@needs_80_bits
@pytest.mark.parametrize("kind", SAMPLES)
def test_every_bit_equals_the_processors(kind):
    rng = np.random.default_rng(1)
    for _ in range(2000):
        values = SAMPLES[kind](rng, rng.integers(2, 40))
        long = values.astype(np.longdouble)
        assert extended.total(values) == float(np.cumsum(long)[-1])
        assert extended.mean(values) == long_mean(long)
        assert extended.variance(values) == float(np.cumsum((long - long_mean(long)) ** 2)[-1] / (len(long) - 1))


def test_sums_keep_64_bits_and_no_more():
    assert extended.row_totals(np.array([[2.0**63, 1, -(2.0**63)], [2.0**64, 1, -(2.0**64)]])).tolist() == [1, 0]


def test_a_sum_may_pass_the_largest_double_on_its_way():
    assert extended.total(np.array([1e308, 1e308, -1e308])) == 1e308
    assert extended.mean(np.array([1e308, 1e308])) == 1e308


def test_gaps_infinities_and_too_few_values_are_as_in_r():
    assert extended.total(np.array([1, -math.inf])) == extended.mean(np.array([1, -math.inf])) == -math.inf
    assert extended.total(np.array([])) == 0
    assert math.isnan(extended.total(np.array([1, math.inf, -math.inf])))
    undefined = [extended.mean(np.array(values)) for values in ([], [1, math.nan])]
    undefined += [extended.variance(np.array(values)) for values in ([1.0], [1, math.inf])]
    assert np.isnan(undefined).all()
