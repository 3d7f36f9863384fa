"""The expected values are from R 4.5.3."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from examples import CV, mixed_table
from recorded_tables import from_bits, recorded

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


DRAWS = {
    "normal": lambda stream: stream.rnorm(5),
    "shifted_normal": lambda stream: stream.rnorm(5, [1, 10], [2, 0, 0.5]),
    "uniform": lambda stream: stream.runif(5, [1, 3], 3),
    "coin": lambda stream: stream.rbinom(12, 1, [0.2, 0.5, 0.9, 0, 1]),
    "counts": lambda stream: stream.rbinom(12, [10, 50, 0], [0.3, 0.8]),
    "fraction": lambda stream: stream.sample(100, 0.29 * 100),
    "weighted": lambda stream: stream.sample(9, 6, prob=[1, 1, 2, 0, 2, 5, 1, 2, 1]),
    "weighted_again": lambda stream: stream.sample(2, 12, replace=True, prob=[0.7, 0.3]),
    "alias": lambda stream: stream.sample(300, 20, replace=True, prob=np.arange(1, 301) % 7 + 1),
}


@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
@pytest.mark.parametrize("name", DRAWS)
def test_other_draws_equal_r_and_leave_the_stream_where_r_does(kind, name):
    stream = cx.Stream(11, kind)
    assert [*DRAWS[name](stream), *stream.runif(1)] == from_bits(recorded("draws")[kind][name]).tolist()


@given(st.lists(st.sampled_from([0, 0.5, 1, 3]), min_size=1, max_size=40).filter(any), st.booleans())
def test_an_item_without_weight_is_never_drawn(weights, replace):
    drawn = cx.Stream(1).sample(len(weights), np.count_nonzero(weights), replace, prob=weights)
    assert np.array(weights)[drawn].all()
    assert replace or len(set(drawn)) == len(drawn)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda stream: stream.rnorm(2, sd=-1), "sd=-1"),
        (lambda stream: stream.runif(2, 3, 1), "Swap"),
        (lambda stream: stream.rbinom(2, 1, 1.5), "prob=1.5"),
        (lambda stream: stream.rbinom(2, 100, 0.5), "under 30"),
        (lambda stream: stream.sample(3, 2, prob=[1, 0, 0]), "at least 2"),
        (lambda stream: stream.sample(3, 1, prob=[1, 1]), "each of the 3"),
    ],
)
def test_a_draw_that_r_would_not_make_is_refused(draw, words):
    with pytest.raises(cx.InputError, match=words):
        draw(cx.Stream(1))


def test_later_fits_say_that_the_stream_has_left_r_until_it_is_seeded_again():
    table, stream = mixed_table(), cx.Stream(1)

    def printed(control=CV):
        return str(cx.train("kind ~ x + z", table, "glm", tr_control=control, seed=stream))

    assert "could not follow R" not in printed() + printed(cx.TrainControl("cv", 3, sampling="smote"))
    assert all("could not follow R (SMOTE)" in printed() for _ in range(2))
    stream.set_seed(2)
    assert "could not follow R" not in printed()
