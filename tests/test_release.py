"""The files that repeat the version agree with the package."""

import re

import pytest

import circumflex as cx
from places import ROOT


@pytest.mark.parametrize(("name", "pattern"), [("CITATION.cff", "^version: (.+)"), ("CHANGELOG.md", r"^## (\d\S+)")])
def test_a_file_names_the_packages_version(name, pattern):
    assert re.search(pattern, (ROOT / name).read_text(encoding="utf-8"), re.MULTILINE)[1] == cx.__version__
