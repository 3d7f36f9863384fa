"""R's objects as a file holds them, and its vectors as pandas columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed

NUMERIC = ("logical", "integer", "double")
LISTS = ("list", "pairlist", "call")
_INTEGER_GAP = np.iinfo(np.int32).min
_NO_ATTRIBUTES: Mapping[str, "RObject"] = MappingProxyType({})


class Undecoded(str):
    """Text that is not in the file's encoding. Its odd bytes are spelled out, as in `caf\\xe9`."""


@dataclass(eq=False, repr=False, slots=True)
class RObject:
    """One object. Asked for what its kind lacks, it answers with nothing, as R does.

    `values` is an array for the kinds in NUMERIC; strings for "character", "symbol" and "namespace"; objects for the
    kinds in LISTS; and for a "function" the names of its arguments. Any other kind has none.
    """

    kind: str
    values: Any
    attributes: Mapping[str, "RObject"]

    @classmethod
    def of(cls, kind: str, values: object = ()) -> "RObject":
        return cls(kind, values, _NO_ATTRIBUTES)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> "RObject":
        return next((item for key, item in self.items() if key == name), NULL)

    def attribute(self, name: str) -> "RObject":
        return self.attributes.get(name, NULL)

    def is_a(self, name: str) -> bool:
        return name in self.attribute("class").texts

    @property
    def names(self) -> list[str]:
        """One for each value, empty where there is none."""
        names = self.attribute("names").texts
        return [name or "" for name in names] if len(names) == len(self) else [""] * len(self)

    def items(self) -> list[tuple[str, "RObject"]]:
        return list(zip(self.names, self.values, strict=True)) if self.kind in LISTS else []

    @property
    def texts(self) -> Sequence[str | None]:
        return self.values if self.kind in ("character", "symbol") else ()

    @property
    def text(self) -> str:
        """The first string."""
        return next(iter(self.texts), None) or ""

    @property
    def numbers(self) -> Floats:
        """With NaN for a gap."""
        if self.kind not in NUMERIC:
            return np.empty(0)
        gaps = np.isnan(self.values) if self.kind == "double" else self.values == _INTEGER_GAP
        return np.where(gaps, np.nan, self.values)  # also for R's own NA, a signalling NaN on which numpy warns


NULL = RObject.of("NULL")


def number_text(value: float, scipen: int = 0) -> str:
    """A double as R writes it: up to 15 digits, and with an exponent only where that is shorter."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    rounded = float(f"{value:.15g}") + 0.0
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) + scipen else scientific


def series_of(name: str, column: RObject) -> pd.Series:
    """A column with R's own values and type."""
    if column.is_a("Period"):  # its numbers are only the seconds, without the minutes, hours and days
        raise InputError(f"Column {listed([name])} is a lubridate Period. In R, convert it with period_to_seconds().")
    is_flat = np.all(column.attribute("dim").numbers[1:] == 1)  # scale() leaves a matrix of one column
    if column.kind not in (*NUMERIC, "character") or not is_flat:
        raise InputError(
            f"Column {listed([name])} is a list, a matrix or of another odd type. Flatten or drop it in R."
        )
    if column.kind == "character":
        return pd.Series(column.values, dtype=object)
    if column.is_a("factor"):
        return pd.Series(_factor(column))
    if column.is_a("Date") or column.is_a("POSIXct"):
        return pd.Series(pd.to_datetime(column.numbers, unit="D" if column.is_a("Date") else "s"))
    if column.is_a("integer64"):
        return _integer64(column)
    numbers = pd.Series(column.numbers)
    if column.kind == "logical":
        return (numbers != 0).astype("boolean").mask(numbers.isna()) if numbers.hasnans else numbers != 0
    return numbers if column.kind == "double" or numbers.hasnans else numbers.astype(np.int64)


def row_names(frame: RObject) -> pd.Series | None:
    """None if the rows are only counted, which R stores as a gap and their number."""
    names = frame.attribute("row.names")
    return None if not names or np.isnan(names.numbers[:1]).any() else series_of("row.names", names)


def _factor(column: RObject) -> pd.Categorical:
    levels = column.attribute("levels").texts
    known = list(dict.fromkeys(level for level in levels if level is not None))  # addNA() makes a level of the gap
    code_of = np.array([-1, *pd.Index(known, dtype=object).get_indexer(pd.Index(levels, dtype=object))])
    positions = np.nan_to_num(column.numbers)
    if np.any((positions < 0) | (positions > len(levels))):
        raise InputError("A factor holds levels that do not exist, so the file is damaged. Save it again.")
    return pd.Categorical.from_codes(code_of[positions.astype(np.int64)], known, ordered=column.is_a("ordered"))


def _integer64(column: RObject) -> pd.Series:
    """bit64 keeps its integers in the bits of doubles."""
    integers = pd.Series(column.values.astype(np.float64).view(np.int64))
    gaps = integers == np.iinfo(np.int64).min
    return integers.astype("Int64").mask(gaps) if gaps.any() else integers
