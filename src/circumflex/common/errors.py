"""The errors and warnings that circumflex gives, and the wording they share."""

import difflib
import inspect
import warnings
from collections.abc import Collection, Iterable


class CircumflexError(Exception):
    """The base of every error that circumflex raises."""


class InputError(CircumflexError, ValueError):
    """Bad input. The message names the cause and the remedy."""


class SetupError(InputError):
    """The request needs something that is not installed. The message says what to install."""


class UntrustedError(InputError):
    """A saved fit names code that the caller has not allowed."""

    def __init__(self, message: str, names: Collection[str] = ()) -> None:
        super().__init__(message)
        self.names = list(names)


class FitError(CircumflexError, RuntimeError):
    """A model could not be fitted to one set of rows. Resampling records it and goes on."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """Quotes items for a message, cutting a long list short."""
    items = list(items)
    shown = ", ".join(repr(item)[:80] for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def nearest(word: object, known: Collection[str]) -> str | None:
    """The known name that a word is a slip for, if one is near enough."""
    by_folded = {name.casefold(): name for name in known}
    folded = str(word)[:200].casefold()
    # Two swapped letters leave a short name under any cutoff that keeps strangers out.
    close = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0.8) or [
        name for name in by_folded if sorted(name) == sorted(folded)
    ]
    return by_folded[close[0]] if close else None


def unknown(what: str, word: object, known: Collection[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    guess = nearest(word, known)
    hint = f" Did you mean {guess!r}?" if guess else ""
    return InputError(f"Unknown {what} {listed([word])}.{hint} Choose from {listed(known, most=25)}.")


def warn(message: str) -> None:
    """Warns at the user's own line, however deep the call."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("circumflex", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
