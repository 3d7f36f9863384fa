"""Keeps property-based tests repeatable and kernels fresh, and lets CI forbid skipping."""

import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_sessionstart():
    # numba notices an edit to a kernel's own file, but not to the files that it calls into.
    package = Path(importlib.util.find_spec("circumflex").origin).parent
    for folder in (package / "trees").glob("[!_]*/"):
        edited = max(source.stat().st_mtime for source in [*folder.glob("*.py"), package / "common" / "kernels.py"])
        for index in folder.glob("__pycache__/*.nbi"):
            if index.stat().st_mtime < edited:
                index.unlink(missing_ok=True)


def judged(report):
    """With CIRCUMFLEX_NO_SKIPS set, a skip is a failure, unless its reason names other people's data, ../shared."""
    if os.environ.get("CIRCUMFLEX_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if "../shared" not in reason:
            report.outcome, report.longrepr = "failed", f"CIRCUMFLEX_NO_SKIPS forbids this. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return judged((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return judged((yield))
