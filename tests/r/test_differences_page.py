"""The manual's list of differences from R is that of the records in the source."""

import runpy

from places import ROOT


def test_the_table_of_agreement_is_that_of_the_methods_records():
    agreement = runpy.run_path(ROOT / "docs" / "agreement.py")
    assert agreement["table"]() in agreement["PAGE"].read_text(encoding="utf-8"), "Run python docs/agreement.py."
