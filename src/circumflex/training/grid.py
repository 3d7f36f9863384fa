"""The candidates to try, and the score that decides among them."""

import itertools
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.arguments import true_or_false, whole_number
from circumflex.common.errors import InputError
from circumflex.methods.base.method import Grid
from circumflex.methods.base.parameters import Setting
from circumflex.metrics.metric import metric_named
from circumflex.stream import Stream
from circumflex.tables.encoded import Outcome
from circumflex.tables.frames import Table, as_frame
from circumflex.training.control import TrainControl
from circumflex.training.pipeline import Pipeline
from circumflex.training.scorer import chosen_metric

TuneGrid: TypeAlias = Mapping[str, object] | Table


@dataclass(frozen=True, eq=False)
class Search:
    """The arguments of `train` that say what is tuned, and for what."""

    tune_grid: TuneGrid | None = None
    tune_length: int | None = None
    metric: str | None = None
    maximize: bool | None = None

    @classmethod
    def checked(cls, tune_grid: TuneGrid | None, tune_length: int | None, metric: str | None, maximize: object) -> Self:
        return cls(tune_grid, tune_length, metric, None if maximize is None else true_or_false("maximize", maximize))

    def candidates(self, pipeline: Pipeline, control: TrainControl, stream: Stream) -> Grid:
        """The user's grid, or the method's own, without repeated rows."""
        method, scheme = pipeline.method, control.scheme
        if self.tune_grid is not None:
            made = _given_grid(self.tune_grid)
            rows = method.checked_grid(made)
        else:
            length = (3 if scheme.tunes else 1) if self.tune_length is None else self.tune_length
            make = method.random_grid if control.search == "random" else method.default_grid
            rows = make(pipeline.grid_data(), whole_number("tune_length", length, 1, limits.GRID_CANDIDATES), stream)
            made = rows if isinstance(rows, Grid) else Grid(rows)
            _refuse_size(len(rows))
            if control.search == "random" and not pipeline.grid_steps:  # caret cuts a longer grid only then
                rows = rows[: int(length)]
        grid = Grid({tuple(map(_identity, row.values())): row for row in rows}.values(), made.level_orders)
        if not scheme.tunes and len(grid) > 1:
            raise InputError(
                f'method="{scheme.name}" fits one model, but the grid has {len(grid)} candidates. Pass a tune_grid '
                "with one."
            )
        return grid

    def deciding(self, metrics: Collection[str], y: Outcome) -> tuple[str, bool]:
        """The metric that decides, of those that were scored, and whether a higher score is better."""
        metric = chosen_metric(self.metric, metrics, y)
        return metric, metric_named(metric).maximize if self.maximize is None else self.maximize


def _given_grid(tune_grid: TuneGrid) -> Grid:
    if isinstance(tune_grid, Grid):
        return tune_grid
    if isinstance(tune_grid, Mapping):
        is_list = list | tuple | range | np.ndarray | pd.Series | pd.Index | pd.Categorical
        columns: dict[str, Setting] = {
            name: values if isinstance(values, is_list) else [values] for name, values in tune_grid.items()
        }
        _refuse_size(math.prod(map(len, columns.values())))
        # As in R's expand.grid, the first parameter varies fastest.
        rows = [row[::-1] for row in itertools.product(*reversed(columns.values()))]
    else:
        frame = as_frame(tune_grid, "tune_grid")
        _refuse_size(len(frame))
        columns = dict(frame.items())
        rows = list(zip(*columns.values(), strict=True))
    names = [str(name).removeprefix(".") for name in columns]  # older caret scripts write .cp
    level_orders = {
        name: tuple(values.dtype.categories)
        for name, values in zip(names, columns.values(), strict=True)
        if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
    }
    return Grid(({name: _plain(value) for name, value in zip(names, row, strict=True)} for row in rows), level_orders)


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


def _identity(value: object) -> object:
    """Tells 1 from 1.0 and True, which mean different things to scikit-learn."""
    return (type(value), value) if isinstance(value, str | int | float | None) else id(value)


def _refuse_size(candidates: int) -> None:
    if not 0 < candidates <= limits.GRID_CANDIDATES:
        raise InputError(f"The grid has {candidates:,} candidates. Give it from 1 to {limits.GRID_CANDIDATES:,}.")
