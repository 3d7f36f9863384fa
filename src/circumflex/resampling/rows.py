"""Sets of row positions, with caret's names for them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import SupportsIndex, overload

import numpy as np

from circumflex.common import limits
from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError
from circumflex.common.stored import stored


class NamedRows(list[Ints]):
    """R's named list of row positions: a list of arrays that also answers to names, as in `folds["Fold1"]`."""

    def __init__(self, names: Iterable[str], rows: Iterable[Ints]) -> None:
        super().__init__(rows)
        self.names = list(names)

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> Ints: ...
    @overload
    def __getitem__(self, key: slice) -> list[Ints]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> Ints | list[Ints]:
        return dict(self.items())[key] if isinstance(key, str) else super().__getitem__(key)

    def keys(self) -> list[str]:
        """The names."""
        return list(self.names)

    def values(self) -> list[Ints]:
        return list(self)

    def items(self) -> list[tuple[str, Ints]]:
        """Each name with its rows."""
        return list(zip(self.names, self, strict=True))


@stored("Splits")
@dataclass(frozen=True, eq=False)
class Splits:
    """A fit's resamples. A side that is not stored is the complement of the other."""

    names: tuple[str, ...]
    n_rows: int
    training_rows: tuple[Ints, ...] | None = None
    held_out_rows: tuple[Ints, ...] | None = None

    def __len__(self) -> int:
        return len(self.names)

    def training(self, resample: int) -> Ints:
        if self.training_rows is None:
            return complement(self.held_out(resample), self.n_rows)
        return self.training_rows[resample]

    def held_out(self, resample: int) -> Ints:
        if self.held_out_rows is None:
            return complement(self.training(resample), self.n_rows)
        return self.held_out_rows[resample]

    def check(self) -> None:
        sides = [side for side in (self.training_rows, self.held_out_rows) if side is not None]
        in_range = all(rows.ndim == 1 and np.all((rows >= 0) & (rows < self.n_rows)) for side in sides for rows in side)
        if not sides or not in_range or any(len(side) != len(self) for side in sides):
            raise InputError("its resamples do not fit its rows")


def complement(rows: Ints, n_rows: int) -> Ints:
    absent = np.ones(n_rows, dtype=bool)
    absent[rows] = False
    return absent.nonzero()[0]


def numbered(prefix: str, count: int) -> list[str]:
    """Fold01 to Fold10, say."""
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def repeated_folds(repeats: Sequence[Sequence[Ints]]) -> NamedRows:
    """Joins the folds of each repeat, as Fold01.Rep1 and so on."""
    pairs = zip(numbered("Rep", len(repeats)), repeats, strict=True)
    names = [f"{fold}.{repeat}" for repeat, folds in pairs for fold in numbered("Fold", len(folds))]
    return NamedRows(names, (rows for folds in repeats for rows in folds))


def refuse_too_many(resamples: int, rows_each: int) -> None:
    if resamples > limits.RESAMPLES or resamples * rows_each > limits.RESAMPLED_ROWS:
        raise InputError(
            f"{resamples:,} resamples of {rows_each:,} rows are past the limits of {limits.RESAMPLES:,} resamples and "
            f"{limits.RESAMPLED_ROWS:,} row numbers in all. Ask for fewer."
        )
