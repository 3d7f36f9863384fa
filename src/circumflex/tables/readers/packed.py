"""The limit on what a compressed file may unpack to."""

from circumflex.common import limits
from circumflex.common.errors import InputError

# Counting up to the full limit takes seconds, so a file that packs far better than any table is stopped sooner.
_LARGEST_RATIO = 200
_ALWAYS_ALLOWED = 64 * 1024**2


def allowed_bytes(packed_bytes: int) -> int:
    return min(limits.UNPACKED_BYTES, max(_ALWAYS_ALLOWED, _LARGEST_RATIO * packed_bytes))


def check_unpacked(size: float, allowed: int) -> None:
    if not size <= allowed:
        raise InputError(
            f"It unpacks to over {allowed:,} bytes, the limit for a file of its size. "
            "Save only the rows and columns that you need, or save it as CSV."
        )
