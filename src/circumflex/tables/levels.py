"""The order of factor levels, as R gives it in an English locale."""

import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from circumflex.tables.encoded import Label

AnyLabel = TypeVar("AnyLabel", bound=Label)

_PUNCTUATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
# Letters that Unicode collates as accented, although they do not decompose.
_LIGATURES = str.maketrans(
    {"ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335", "æ": "a\u036fe", "œ": "o\u036fe", "ß": "s\u036fs"}
)
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"


def collated(labels: Iterable[AnyLabel]) -> list[AnyLabel]:
    """Sorts numbers by value, and text in Unicode collation: a, B, c."""
    labels = list(labels)
    return sorted(labels, key=collation_key) if any(isinstance(label, str) for label in labels) else sorted(labels)


def collation_key(label: Label) -> tuple[list[tuple[int, float]], list[int], list[bool], str]:
    """Letters decide first, then accents, then case."""
    text = label_text(label)
    letters: list[tuple[int, float]] = []
    accents: list[int] = []
    for character in unicodedata.normalize("NFKD", text.lower()).translate(_LIGATURES):
        if unicodedata.combining(character):
            accents.append(_ACCENTS.find(character) + 1 or ord(character))
        else:
            letters.append(_rank(character))
            accents.append(0)
    return letters, accents, [character.isupper() for character in text], text


def label_text(label: Label) -> str:
    """A label as R writes it."""
    if isinstance(label, bool):
        return "TRUE" if label else "FALSE"
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def _rank(character: str) -> tuple[int, float]:
    if character in _PUNCTUATION:
        return 0, _PUNCTUATION.index(character)
    category = unicodedata.category(character)
    if category[0] in "PS":
        neighbour = {"Pd": "-", "Sc": "$"}.get(category, "'" if category[0] == "P" else "~")
        return 0, _PUNCTUATION.index(neighbour) + ord(character) / 0x110000
    return 1, ord(character)
