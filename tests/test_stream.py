"""The expected values are from R 4.5.3."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx

UNIFORMS = [0.73459476791322231, 0.31926427106373012, 0.20666268677450716, 0.039222365710884333]
SAMPLES = [
    ("Rejection", 10, 10, False, [1, 5, 10, 8, 2, 4, 6, 9, 7, 3]),
    ("Rejection", 7, 6, True, [1, 5, 1, 1, 2, 4]),
    ("Rejection", 65536, 3, True, [61413, 54425, 34020]),
    ("Rejection", 1000000, 3, False, [61413, 54425, 623844]),
    ("Rejection", 20000000, 3, False, [3207141, 4818148, 9511546]),
    ("Rounding", 10, 10, False, [10, 9, 3, 6, 4, 8, 5, 1, 2, 7]),
    ("Rounding", 7, 6, True, [7, 7, 3, 6, 5, 4]),
    ("Rounding", 65536, 3, True, [59953, 61413, 18753]),
    ("Rounding", 1000000, 3, False, [914807, 937075, 286139]),
    ("Rounding", 20000000, 3, False, [18296121, 18741509, 5722791]),
]


def test_uniforms_equal_r_also_past_the_first_refill():
    assert cx.Stream(-5).runif(1000)[[0, 623, 624, 999]].tolist() == UNIFORMS


@pytest.mark.parametrize(("kind", "n", "size", "replace", "expected"), SAMPLES)
def test_samples_equal_r(kind, n, size, replace, expected):
    assert (cx.Stream(42, kind).sample(n, size, replace=replace) + 1).tolist() == expected


def test_a_sequence_is_sampled_by_its_positions():
    assert cx.Stream(1).sample(list("abcdefghij"), 3).tolist() == ["i", "d", "g"]


@given(st.integers(-(2**31) + 1, 2**31 - 1), st.integers(0, 300))
def test_a_shuffle_holds_every_position_once(seed, n):
    assert np.array_equal(np.sort(cx.Stream(seed).sample(n)), np.arange(n))


def test_a_fresh_seed_is_kept():
    stream = cx.Stream()
    assert np.array_equal(stream.runif(3), cx.Stream(stream.seed).runif(3))


@pytest.mark.parametrize("seed", [1.5, "1", True, 2**31, np.random.default_rng(1)])
def test_a_bad_seed_is_named(seed):
    with pytest.raises(cx.InputError, match="seed="):
        cx.Stream(seed)


def test_drawing_too_many_names_the_remedy():
    with pytest.raises(cx.InputError, match="replace=True"):
        cx.Stream(1).sample(3, 4)
