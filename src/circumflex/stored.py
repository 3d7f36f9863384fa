"""Marks the dataclasses that a saved fit may hold. Loading builds these and no others."""

from typing import TypeVar

Class = TypeVar("Class", bound=type)

STORED: dict[str, type] = {}


def stored(cls: Class) -> Class:
    """Lets a dataclass be saved. Its name and its fields become part of the file format.

    A field holds None, a bool, number or string, a numeric array, a tuple, list or string-keyed dict of
    such values, a DataFrame, a scikit-learn estimator or another stored dataclass. If the class has a
    `check()` method, loading calls it; it raises `InputError` on content that would mislead a kernel.
    """
    STORED[cls.__name__] = cls
    return cls
