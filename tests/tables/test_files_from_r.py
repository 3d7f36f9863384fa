"""R's serialisation: every spelling gives the same table, and a damaged or absurd file is refused."""

import gzip
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from places import R_ANSWERS
from rds_files import HEADER, NIL, integers

FROM_R = R_ANSWERS / "files"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("r") / "a.RData"

    def read(content, **options):
        path.write_bytes(content)
        return cx.read_table(path, **options)

    return read


@pytest.mark.parametrize("name", ["plain_ascii.rds", "plain_native.rds", "one_table.rda"])
def test_every_spelling_gives_the_same_table_under_any_name(read, name):
    pd.testing.assert_frame_equal(read((FROM_R / name).read_bytes()), cx.read_table(FROM_R / "plain.rds"))


def test_short_forms_of_vectors_are_written_out():
    assert cx.read_table(FROM_R / "workspace.RData", name="short").to_dict("list") == {
        "count": [3, 2, 1],
        "large": [3_000_000_000, 3_000_000_001, 3_000_000_002],
        "sorted": [1, 2.5, 4],
        "western": ["é", "ü", "a"],
        "real": ["1e+05", "0.333333333333333", "1e-04"],
        "whole": ["100000", "123456", "-1"],
    }


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("workspace.RData", {}, "2 data frames: 'short', 'plain'. Choose one with name="),
        ("workspace.RData", {"name": "plan"}, "Did you mean 'plain'"),
        ("plain.rds", {"name": "plain"}, "no name"),
        ("windows.rds", {}, 'caf.*encoding="cp1252"'),
        ("windows.rds", {"encoding": "western"}, "not known"),
    ],
)
def test_what_is_left_open_is_named(file, options, message):
    with pytest.raises(cx.InputError, match=message):
        cx.read_table(FROM_R / file, **options)


def test_an_old_file_from_windows_takes_its_encoding():
    assert cx.read_table(FROM_R / "windows.rds", encoding="cp1252")["word"].tolist() == ["café"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (integers(19, 1) * 20_001 + NIL, "nests past the limit"),
        (integers(19, 3_000_000) + NIL * 3_000_000, "limit of 2,000,000 objects"),
        (integers(14, 2**31 - 1), "ends early"),
        (integers(16, 2**31 - 1), "ends early"),
        (integers(255 | 7 << 8), "refers to an object"),
        (NIL + NIL, "follow its end"),
    ],
    ids=range(6),
)
def test_an_absurd_file_is_refused_in_little_memory(read, content, message):
    packed = gzip.compress(HEADER + content, 1)
    tracemalloc.start()
    try:
        with pytest.raises(cx.InputError, match=message):
            read(packed)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


@settings(max_examples=100)
@given(st.sampled_from(["workspace.RData", "plain_ascii.rds"]), st.data())
def test_any_damage_gives_a_table_or_an_input_error(read, name, data):
    content = bytearray((FROM_R / name).read_bytes())
    options = {"name": "short"} if name == "workspace.RData" else {}
    places = st.integers(0, len(content) - 1)
    with pytest.raises(cx.InputError):
        read(content[: data.draw(places)], **options)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=3)):
        content[place] = byte
    try:
        assert len(read(content, **options))
    except cx.InputError as error:
        assert error.__cause__ is None
