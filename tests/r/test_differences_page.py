"""The manual's list of differences from R is that of the records in the source."""

import runpy

import pytest

from places import ROOT


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(ROOT / "docs" / "from_records.py")


def test_the_pages_are_current(script):
    for page, text in script["pages"]().items():
        assert page.read_text(encoding="utf-8") == text, "Run python docs/from_records.py."


def test_each_difference_is_stated_once(script):
    page = (ROOT / "docs" / "differences-from-r.md").read_text(encoding="utf-8")
    own = [one for counterpart in script["COUNTERPARTS"].values() for one in counterpart.differences]
    assert not [one.name for one in (*script["RULES"], *script["UNDETECTED"], *own) if page.count(one.sentence) != 1]
