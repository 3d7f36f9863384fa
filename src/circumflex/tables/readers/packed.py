"""The limit on what a compressed file may unpack to."""

from pathlib import Path

from circumflex import limits
from circumflex.errors import InputError

# Counting up to the full limit takes seconds, so a small file is stopped sooner. Tables pack about tenfold.
_LARGEST_RATIO = 200
_ALWAYS_ALLOWED = 64 * 1024**2


def allowed_bytes(file: Path) -> int:
    return min(limits.UNPACKED_BYTES, max(_ALWAYS_ALLOWED, _LARGEST_RATIO * file.stat().st_size))


def check_unpacked(size: float, allowed: int) -> None:
    if not size <= allowed:
        raise InputError(
            f"It unpacks to over {allowed:,} bytes, the limit for a file of its size. "
            "Save only the rows and columns that you need, or save it as CSV."
        )
