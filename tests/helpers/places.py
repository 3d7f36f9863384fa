"""Where the tests find their files."""

from pathlib import Path

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent
R_ANSWERS = TESTS / "r_answers"
SAVED = TESTS / "saved"
SHARED = ROOT.parent / "shared"  # other people's data; tests that read it skip where it is absent
