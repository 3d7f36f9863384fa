"""Keeps property-based tests repeatable, and kernels fresh."""

import importlib.util
from pathlib import Path

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_sessionstart():
    # numba notices an edit to a kernel's own file, but not to the files that it calls into.
    package = Path(importlib.util.find_spec("circumflex").origin).parent
    for folder in (package / "trees").glob("[!_]*/"):
        edited = max(source.stat().st_mtime for source in [*folder.glob("*.py"), package / "common/kernels.py"])
        for index in folder.glob("__pycache__/*.nbi"):
            if index.stat().st_mtime < edited:
                index.unlink(missing_ok=True)
