"""The rule that keeps CI from passing by skipping."""

import os
import shutil
import subprocess
import sys

from places import ROOT

TESTS = """
import pytest

@pytest.mark.skipif(True, reason="needs chromium")
def test_marked(): ...

def test_called():
    pytest.skip("needs R")

@pytest.mark.skipif(True, reason="needs ../shared")
def test_on_shared_data(): ...

@pytest.mark.xfail
def test_known_to_fail():
    assert False
"""


def test_no_skip_passes_in_ci_but_one_for_shared_data(tmp_path):
    def summary(setting):
        command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
        environment = os.environ | {"CIRCUMFLEX_NO_SKIPS": setting}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_whole_file.py").write_text("import pytest; pytest.importorskip('no_such_library')")
    assert "\n4 skipped, 1 xfailed in" in summary("")
    assert "\n1 failed, 1 skipped, 1 xfailed, 2 errors in" in summary("1")
