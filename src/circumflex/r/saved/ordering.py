"""The order in which R fitted the candidates, which decides the seed of each.

`results` is sorted. For classes, other tables keep the order. For numbers, it is found by trying the seeds.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from circumflex.methods.base.counterpart import ROUNDING
from circumflex.methods.base.method import Grid, Job
from circumflex.r.saved.record import Record
from circumflex.resampling.rows import Splits
from circumflex.stream import Stream
from circumflex.tables.readers.r_objects import NULL, row_names
from circumflex.training.loop import Work
from circumflex.training.plan import Plan
from circumflex.training.training import Training

Order = tuple[int, ...]
"""The rows of `results`, as R fitted them."""

_MOST_CROSSED = 4  # parameters whose every crossing is tried
_MOST_UNORDERED = 30  # candidates that are placed one by one, at a cost that grows with their square


def in_fitted_order(record: Record, training: Training, sample_kind: str, quick: bool, wary: bool = False) -> Training:
    """If `quick`, only the chosen candidate need be in its place. If `wary`, no place is taken for granted."""
    plan = training.plan(Stream(1, sample_kind))
    if not 1 < len(plan.grid) == len(record.results):
        return training
    order = _recorded_order(record) or _Search(record, training, plan, sample_kind).order(quick, wary)
    candidates = [plan.grid[row] for row in order]
    # The results sort a factor's levels too.
    level_orders = {
        name: tuple(dict.fromkeys(candidate[name] for candidate in candidates))
        for name, value in candidates[0].items()
        if isinstance(value, str)
    }
    return replace(training, search=replace(training.search, tune_grid=Grid(candidates, level_orders)))


def chosen_row(record: Record) -> int:
    chosen = record.of_best("results")
    assert chosen is not None
    return int(chosen.index[0])


def _recorded_order(record: Record) -> Order | None:
    names = list(record.best)
    rows = _rows_by_settings(record.results[names])
    for part in ("resampledCM", "pred", "resample"):
        if (table := record.table(part)) is not None and set(names) <= set(table):
            met = _rows_by_settings(table[names].drop_duplicates())
            if met.keys() == rows.keys():
                return tuple(rows[settings] for settings in met)
    if not record.control["index"] and (numbers := row_names(record.parts["results"])) is not None:
        return tuple(np.argsort(numbers.astype(int).to_numpy()).tolist())  # out-of-bag results keep their row numbers
    return None


def _rows_by_settings(table: pd.DataFrame) -> dict[tuple[object, ...], int]:
    return {settings: row for row, settings in enumerate(table.itertuples(index=False, name=None))}


@dataclass(frozen=True, eq=False)
class _Search:
    record: Record
    training: Training
    plan: Plan
    sample_kind: str

    def order(self, quick: bool, wary: bool) -> Order:
        """Places the chosen candidate, and then each about which the usual orders that remain disagree."""
        rows, chosen = range(len(self.plan.grid)), chosen_row(self.record)
        orders = list(dict.fromkeys(self._usual_orders()))
        likeliest = orders[0] if orders else tuple(rows)
        if not self._seeds_follow_order() or not self._draws(chosen):
            return likeliest
        placed: dict[int, int] = {}
        for row in [chosen] if quick else [chosen, *(row for row in rows if row != chosen)]:
            usual = dict.fromkeys(order.index(row) for order in orders)
            if placed and len(usual) == 1 and not (wary and len(rows) <= _MOST_UNORDERED):
                continue
            others = rows if row == chosen or len(rows) <= _MOST_UNORDERED else ()
            free = [place for place in dict.fromkeys([*usual, *others]) if place not in placed]
            if (found := next((place for place in free if self._fits(row, place)), None)) is None:
                break
            placed[found] = row
            orders = [order for order in orders if order[found] == row]
        rest = (row for row in (orders[0] if orders else likeliest) if row not in placed.values())
        return tuple(placed[place] if place in placed else next(rest) for place in rows)

    def _usual_orders(self) -> Iterator[Order]:
        """What `expand.grid` makes of rising or falling values. caret's own grids are of that kind too."""
        if self.training.control.search == "random" and self.record.argument("tuneGrid") is NULL:
            return
        ranks = [pd.factorize(self.record.results[name], sort=True)[0] for name in self.record.best]
        varying = [rank for rank in ranks if rank.any()]
        for signs in itertools.product((1, -1), repeat=len(varying)) if len(varying) <= _MOST_CROSSED else ():
            for keys in itertools.permutations(sign * rank for sign, rank in zip(signs, varying, strict=True)):
                yield tuple(np.lexsort(keys).tolist())

    def _seeds_follow_order(self) -> bool:
        """They do not for a method that sorts its fits, or shares them among candidates."""
        backwards = self.plan.grid[::-1]
        fitted = [job.fitted for job in self.training.method.jobs(Grid(backwards))]
        return self.training.control.seeds is not None and fitted == backwards and len(self.plan.jobs) == len(fitted)

    def _draws(self, row: int) -> bool:
        """Whether the seed changes a score at all."""
        return not np.array_equal(self._scores(row, 0, 1), self._scores(row, 1, 1), equal_nan=True)

    def _fits(self, row: int, place: int) -> bool:
        """Whether the seeds of that place give R's score. For the chosen candidate, one resample tells."""
        record, fitted, metric = self.record, self.plan.fitted, self.record.parts["metric"].text
        each = record.of_best("resample") if row == chosen_row(record) else None
        if each is not None and len(first := each[metric][each["Resample"] == fitted.names[0]]):
            ours, theirs = self._scores(row, place, 1)[0], first.iloc[0]
        else:
            ours = self.training.control.scheme.estimates(self._scores(row, place, len(fitted))[None])[""][0]
            theirs = record.results[metric].iloc[row]
        counterpart = self.training.method.counterpart
        return bool(np.isclose(ours, theirs, (counterpart and counterpart.tolerance) or ROUNDING, 0, equal_nan=True))

    def _scores(self, row: int, place: int, resamples: int) -> np.ndarray:
        fitted, candidate, taken = self.plan.fitted, self.plan.grid[row], range(resamples)
        sides = (tuple(map(rows_of, taken)) for rows_of in (fitted.training, fitted.held_out))
        splits = Splits(fitted.names[:resamples], fitted.n_rows, *sides)
        seeds = self.plan.seeds.by_resample
        work = [Work(Grid([candidate]), [Job(candidate, (0,))], [seeds[resample][place]]) for resample in taken]
        trials = self.training.trials(splits, work, self.sample_kind, self.training.scorer, False)
        return np.array([trial.scores.get(self.record.parts["metric"].text, np.nan) for (trial,) in trials])
