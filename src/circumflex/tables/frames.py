"""The door: pandas, polars and numpy input becomes a DataFrame or a Series, with its rows lined up."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed, nearest


class ArrayLike(Sized, Protocol):
    """A numpy or pandas array, an index, or a polars table or column, which need not be installed to be named."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Values: TypeAlias = pd.Series | ArrayLike | Sequence[object]
"""One column of values, as users pass it."""
Table: TypeAlias = pd.DataFrame | ArrayLike | Mapping[str, Values] | Sequence[object]
"""Rows and columns, as users pass them."""


def as_frame(data: object, argument: str = "data") -> pd.DataFrame:
    """A table with unique text names. The columns of an array are named "0", "1" and so on."""
    frame = _converted(data, argument)
    names = [str(name) for name in frame.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{argument} has more than one column named {listed(repeated)}. Rename or drop the copies.")
    return frame if names == list(frame.columns) else frame.set_axis(names, axis="columns")


def as_series(values: object, argument: str = "y") -> pd.Series:
    """One column of values."""
    if isinstance(values, pd.Series):
        return values
    if _is_polars(values) and hasattr(values, "dtype"):
        return _from_polars(values)
    if getattr(values, "shape", ())[1:] == (1,):
        return as_frame(values, argument).iloc[:, 0]
    is_column = isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1
    if not is_column:
        shape = f" of shape {values.shape}" if hasattr(values, "shape") else ""
        raise InputError(f"{argument} must be one column of values, not {type(values).__name__}{shape}. Pass a Series.")
    return pd.Series(values)


def aligned(x: Sized, y: object, arguments: tuple[str, str] = ("x", "y")) -> pd.Series:
    """`y` in the order of the rows of `x`: by index where both have one, and otherwise by position."""
    series = as_series(y, arguments[1])
    if len(series) != len(x):
        raise InputError(
            f"{arguments[0]} has {len(x)} rows but {arguments[1]} has {len(series)}. Take both from the same rows."
        )
    indexed = pd.DataFrame | pd.Series
    if not (isinstance(x, indexed) and isinstance(y, indexed)) or x.index.equals(series.index):
        return series
    if x.index.is_unique and series.index.is_unique and x.index.isin(series.index).all():
        return series.reindex(x.index)
    raise InputError(
        f"The indexes of {arguments[0]} and {arguments[1]} disagree, so their rows cannot be paired. Take both from "
        f"the same rows, or pass {arguments[1]}.to_numpy() if they are already in the same order."
    )


def require_columns(wanted: Iterable[str], present: Iterable[str], argument: str = "The data") -> None:
    present = dict.fromkeys(present)
    if absent := [name for name in wanted if name not in present]:
        guess = nearest(absent[0], present)
        hint = f"Did you mean {guess!r}?" if guess else "Add it, or correct the name."
        raise InputError(f"{argument} has no column {listed(absent)}. {hint} Its columns are {listed(present, 12)}.")


def _converted(data: object, argument: str) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame()
    if _is_polars(data) and hasattr(data, "get_columns"):
        return pd.DataFrame({series.name: _from_polars(series) for series in data.get_columns()})
    if isinstance(data, np.ndarray | list | Mapping) and not isinstance(data, np.matrix):
        try:
            return pd.DataFrame(data)
        except (ValueError, TypeError) as error:
            raise InputError(f"{argument} is not a table ({error}). Pass a DataFrame.") from error
    raise InputError(
        f"{argument} must be a table, not {type(data).__name__}. Pass a pandas or polars DataFrame or a numpy "
        "array; read_table() reads one from a file."
    )


def _is_polars(value: object) -> bool:
    return type(value).__module__.startswith("polars.")


def _from_polars(series: Any) -> pd.Series:
    # Not to_pandas(), which needs pyarrow and orders a Categorical's levels by first appearance.
    if type(series.dtype).__name__ == "Enum":
        return pd.Series(pd.Categorical(series.to_numpy(), series.dtype.categories.to_list()), name=series.name)
    return pd.Series(series.to_numpy(), name=series.name)
