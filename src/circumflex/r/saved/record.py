"""Finds caret's `train` objects in a file, and reads their parts."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError, listed
from circumflex.methods.base.parameters import Candidate
from circumflex.r.saved.language import function_of
from circumflex.resampling.rows import numbered
from circumflex.tables.readers.files import existing_file
from circumflex.tables.readers.r_bytes import damaged
from circumflex.tables.readers.r_objects import NULL, RObject, series_of
from circumflex.tables.readers.rds import chosen_name
from circumflex.tables.readers.serialized import read_serialized

_DEEPEST_LIST = 8  # in which fits are looked for


@dataclass(frozen=True, eq=False)
class Record:
    """One `train` object."""

    file: str
    name: str  # in the file; empty if the file is this fit
    parts: RObject
    r_version: tuple[int, int, int]
    workspace: Mapping[str, RObject]

    @property
    def title(self) -> str:
        return f"{self.name} in {self.file}" if self.name else self.file

    @property
    def method(self) -> str:
        return self.parts["method"].text

    @property
    def control(self) -> RObject:
        return self.parts["control"]

    @cached_property
    def results(self) -> pd.DataFrame:
        results = self.table("results")
        if results is None or not self.method:
            raise damaged("the fit has no method or no results")
        return results

    @cached_property
    def best(self) -> Candidate:
        """The chosen candidate; empty if the method has nothing to tune."""
        table = self.table("bestTune")
        if table is None or len(table) != 1:
            raise damaged("the fit has no chosen candidate")
        return {name: column.tolist()[0] for name, column in table.items() if name != "parameter"}

    def table(self, part: str) -> pd.DataFrame | None:
        """Older caret puts a dot before a parameter's name."""
        if not (frame := self.parts[part]).is_a("data.frame"):
            return None
        return pd.DataFrame({name.removeprefix("."): series_of(name, column) for name, column in frame.items()})

    def of_best(self, part: str) -> pd.DataFrame | None:
        """A table's rows for the chosen candidate."""
        if (table := self.table(part)) is None:
            return None
        for name, value in self.best.items():
            table = table[table[name] == value] if name in table else table
        return table

    def rows(self, side: str) -> dict[str, Ints]:
        """The control's "index" or "indexOut", counted from 0, under the names of the resamples."""
        names = self.control["index"].names
        names = names if all(names) and len(set(names)) == len(names) else numbered("Resample", len(names))
        sets = [rows.numbers for _, rows in self.control[side].items()]
        if not all(np.all((rows >= 1) & (rows < 2**31)) for rows in sets):
            raise InputError(f"Its {side} holds other values than row numbers.")
        return {name: rows.astype(np.int64) - 1 for name, rows in zip(names, sets, strict=False)}

    @cached_property
    def row_count(self) -> int:
        """As far as the resamples tell it; 0 without any."""
        sets = [*self.rows("index").values(), *self.rows("indexOut").values()]
        return max((int(rows.max(initial=-1)) + 1 for rows in sets), default=0)

    def argument(self, name: str) -> RObject:
        """An argument of `train` as it was typed, perhaps under the start of its name."""
        return next(
            (part for given, part in self.parts["call"].items() if len(given) > 1 and name.startswith(given)), NULL
        )

    def argument_value(self, name: str) -> RObject:
        """Its value if it was typed out as constants, or is a variable that was saved too. Otherwise NULL."""
        typed = self.argument(name)
        if typed.kind == "symbol":
            return self.workspace.get(typed.text, NULL)
        if function_of(typed) == "c" and all(part.kind == "character" for part in typed.values[1:]):
            return RObject.of("character", [part.text for part in typed.values[1:]])
        return NULL if typed.kind == "call" else typed

    @contextmanager
    def reading(self, remedy: str = "") -> Iterator[None]:
        """Names the fit in any error. Its parts may be of any shape, since a file can be altered."""
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.title}: {error} {remedy}".strip()) from None
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"{self.title}: {damaged('its parts are not those of a fit')}") from error


def read_records(path: str | os.PathLike[str], name: str | None, encoding: str | None, every: bool) -> list[Record]:
    """The fit of that name. Without a name: every fit, or else the only one."""
    file = existing_file(path)
    try:
        objects, r_version = read_serialized(file, encoding)
        fits = {found: fit for top, item in objects.items() for found, fit in _fits(top, item, _DEEPEST_LIST)}
        if not fits:
            kinds = dict.fromkeys(item.attribute("class").text or item.kind for item in objects.values())
            raise InputError(f"It holds no fit from caret, only {listed(kinds)}. In R, save what train() returns.")
        names = list(fits) if every and name is None else [chosen_name(fits, name, "fit")]
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    return [Record(file.name, found, fits[found], r_version, objects) for found in names]


def _fits(name: str, item: RObject, depth: int) -> Iterator[tuple[str, RObject]]:
    """Fits within lists are named as R would reach them: `models$rf`, or `models[[2]]`."""
    if item.kind == "list" and item.is_a("train"):
        yield name, item
    elif item.kind == "list" and depth:
        seen = {""}
        for position, (key, part) in enumerate(item.items(), 1):
            if part.kind == "list":
                yield from _fits(
                    f"{name}[[{position}]]" if key in seen else f"{name}${key}" if name else key, part, depth - 1
                )
            seen.add(key)
