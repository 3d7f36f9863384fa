"""Marks the dataclasses that a saved fit may hold. Loading builds these and no others."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from circumflex.common.errors import InputError

Class = TypeVar("Class", bound=type)

CLASS_OF_TAG: dict[str, type] = {}
TAG_OF_CLASS: dict[type, str] = {}


def stored(tag: str) -> Callable[[Class], Class]:
    """Lets a dataclass be saved. The tag and the fields become part of the file format; the class's name does not.

    A field holds None, a bool, number or string, a numeric array, a tuple, list or string-keyed dict of
    such values, a DataFrame, a scikit-learn estimator or another stored dataclass. If the class has a
    `check()` method, loading calls it; it raises `InputError` on content that would mislead a kernel.
    """

    def mark(cls: Class) -> Class:
        if tag in CLASS_OF_TAG:
            raise TypeError(f"{cls.__name__} and {CLASS_OF_TAG[tag].__name__} both have the stored tag {tag!r}.")
        CLASS_OF_TAG[tag], TAG_OF_CLASS[cls] = cls, tag
        return cls

    return mark


def is_array(value: object, *shape: int | None, dtype: type = np.float64) -> bool:
    """None in the shape allows any length."""
    if not isinstance(value, np.ndarray) or value.dtype != dtype or value.ndim != len(shape):
        return False
    return all(wanted in (None, length) for wanted, length in zip(shape, value.shape, strict=True))


def require_sound(is_sound: object) -> None:
    if not is_sound:
        raise InputError("The model in this file is damaged. Train it and save it again.")
