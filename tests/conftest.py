"""Keeps property-based tests repeatable, and lets CI forbid skipping."""

import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
