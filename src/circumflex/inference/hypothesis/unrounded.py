"""pingouin, without the rounding that its global options put into every table that it returns."""

import contextlib
import threading
from collections.abc import Iterator
from types import ModuleType

_OPTIONS_IN_USE = threading.RLock()


@contextlib.contextmanager
def unrounded_pingouin() -> Iterator[ModuleType]:
    """Puts the user's options back afterwards."""
    import pingouin  # takes over a second

    with _OPTIONS_IN_USE:
        users = dict(pingouin.options)
        pingouin.options.clear()
        pingouin.options["round"] = None
        try:
            yield pingouin
        finally:
            pingouin.options.clear()
            pingouin.options.update(users)
