"""The candidates to try."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.arguments import whole_number
from circumflex.common.errors import InputError
from circumflex.methods.base.method import Candidate, Method
from circumflex.stream import Stream
from circumflex.tables.frames import as_frame
from circumflex.training.control import TrainControl
from circumflex.training.workflow import Recipe


def build_grid(
    recipe: Recipe, control: TrainControl, tune_grid: Any, tune_length: int | None, stream: Stream
) -> list[Candidate]:
    """The user's grid, or the method's own, without repeated rows."""
    method = recipe.method
    if tune_grid is not None:
        grid = method.checked_grid(_given_rows(tune_grid, method))
    else:
        if tune_length is None:
            tune_length = 1 if control.method == "none" else 3
        length = whole_number("tune_length", tune_length, 1, limits.GRID_CANDIDATES)
        make = method.random_grid if control.search == "random" else method.default_grid
        grid = make(recipe.grid_data(), length, stream)
        _refuse_size(len(grid))
    grid = list({tuple(map(_identity, row.values())): row for row in grid}.values())
    if control.method == "none" and len(grid) > 1:
        raise InputError(
            f'method="none" fits one model, but the grid has {len(grid)} candidates. Pass a tune_grid with one.'
        )
    return grid


def _given_rows(tune_grid: Any, method: Method) -> list[Candidate]:
    if isinstance(tune_grid, Mapping):
        is_list = list | tuple | range | np.ndarray | pd.Series | pd.Index | pd.Categorical
        columns: dict[Any, Any] = {
            name: values if isinstance(values, is_list) else [values] for name, values in tune_grid.items()
        }
        _refuse_size(math.prod(map(len, columns.values())))
        # As in R's expand.grid, the first parameter varies fastest.
        rows = [row[::-1] for row in itertools.product(*reversed(columns.values()))]
    else:
        columns = dict(as_frame(tune_grid, "tune_grid").items())
        _refuse_size(len(tune_grid))
        rows = list(zip(*columns.values(), strict=True))
    names = [str(name).removeprefix(".") for name in columns]  # older caret scripts write .cp
    for name, values in zip(names, columns.values(), strict=True):
        if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
            method.level_orders[name] = tuple(values.dtype.categories)
    return [{name: _plain(value) for name, value in zip(names, row, strict=True)} for row in rows]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _identity(value: Any) -> Any:
    """Tells 1 from 1.0 and True, which mean different things to scikit-learn."""
    return (type(value), value) if isinstance(value, str | int | float | None) else id(value)


def _refuse_size(candidates: int) -> None:
    if not 0 < candidates <= limits.GRID_CANDIDATES:
        raise InputError(f"The grid has {candidates:,} candidates. Give it from 1 to {limits.GRID_CANDIDATES:,}.")
