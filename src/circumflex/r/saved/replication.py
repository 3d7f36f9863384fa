"""Trains a fit that R saved again, and shows both sides."""

import os
from dataclasses import dataclass, field, fields, replace

import pandas as pd

from circumflex.common.arguments import named_arguments, true_or_false
from circumflex.common.display import Part, joined
from circumflex.methods.base.method import Grid, Job
from circumflex.r.check.cross_check import CrossCheck, explanations, table_of
from circumflex.r.counterparts import counterpart_of
from circumflex.r.saved.caret_fit import CaretFit
from circumflex.r.saved.comparing import recorded_rows
from circumflex.r.saved.ordering import chosen_row, in_fitted_order
from circumflex.r.saved.rebuilding import rebuilt
from circumflex.r.saved.record import Record, read_records
from circumflex.stream import Stream
from circumflex.training.fit import Fit
from circumflex.training.plan import Plan, Seeds
from circumflex.training.printing import value_text
from circumflex.training.training import Training

_STILL_OPEN = "It cannot be trained again here, but read_caret() opens its recorded scores, for resamples() to compare."
_FIRST_REJECTING_R = (3, 6, 0)
_QUICK = "Only the candidate that R chose was run again, so its scores are flattered by that choice."


@dataclass(frozen=True, eq=False, repr=False)
class Replication(CrossCheck):
    """What `replicate` found. `table`, `notes`, `compared` and `differing` are as for `cross_check`.

    Attributes
    ----------
    fit : Fit
        The fit as trained here, which predicts and saves.
    recorded : CaretFit
        R's, as `read_caret` gives it.
    """

    fit: Fit = field(kw_only=True)
    recorded: CaretFit = field(kw_only=True)

    @property
    def agrees(self) -> bool | None:
        """False if a stage differs. Otherwise True, or None if no score could be compared."""
        return False if self.differing else True if "results" in self.compared else None

    @property
    def verdict(self) -> str:
        theirs = f"the one that R {self.versions['R']} saved"
        if self.differing:
            verdict = f"The fit differs from {theirs}, first in the {self.differing[0]}."
        elif self.agrees:
            verdict = f"The fit agrees with {theirs}, in the {joined(self.compared)}."
        else:
            verdict = f"The fit was trained again, but no score could be compared with {theirs}."
        return f"{verdict} Not compared: {joined(self.skipped)}."

    def _parts(self) -> list[Part]:
        verdict, *rest = super()._parts()
        record, ours = self.recorded.record, self.fit.results
        for name, value in record.best.items():
            ours = ours[ours[name] == value]
        if not len(ours) or not len(record.results):
            return [verdict, *rest]
        theirs = record.results.iloc[chosen_row(record)]
        metrics = [name for name in self.fit.tuning.metrics if name in theirs]
        scores = {
            side: [f"{row[name]:.7g}" for name in metrics]
            for side, row in (("circumflex", ours.iloc[0]), ("caret", theirs))
        }
        chosen = "".join(f", {name} = {value_text(value)}" for name, value in record.best.items())
        return [verdict, (f"Scores of {record.method}{chosen}", pd.DataFrame({"score": metrics} | scores)), *rest]


@named_arguments
def replicate(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    quick: bool = False,
    encoding: str | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Replication:
    """Trains a fit that R's caret saved again, and compares the scores. It needs no script, no seed and no R.

    The data, formula, grid, pre-processing, options, weights, resamples and seeds all come from the file.

    Parameters
    ----------
    path, name, encoding
        As in `read_caret`.
    quick : bool
        Runs only the candidate that R chose.
    n_jobs, progress
        As in `train`.

    Examples
    --------
    >>> again = replicate("model.rds")  # doctest: +SKIP
    >>> again.agrees  # doctest: +SKIP
    True
    >>> again.fit.save("model.fit")  # doctest: +SKIP
    """
    (record,) = read_records(path, name, encoding, every=False)
    return replication_of(record, true_or_false("quick", quick), n_jobs, progress)


def replication_of(record: Record, quick: bool, n_jobs: int | None, progress: bool) -> Replication:
    recorded = CaretFit.of(record)
    usual, other = ("Rejection", "Rounding")[:: 1 if record.r_version >= _FIRST_REJECTING_R else -1]
    with record.reading(_STILL_OPEN):
        training, doubts = rebuilt(record, n_jobs, progress)
        first = _attempt(recorded, training, usual, quick, doubts)
        if not first.differing or _chosen_agrees(first):
            return first
        # A script may set the older sampler, and a newer R may have saved the file again.
        doubts.append(f'The scores come from sample.kind = "{other}", which is not the default in this version of R.')
        second = _attempt(recorded, training, other, True, doubts)
        if second.agrees and not quick:
            second = _attempt(recorded, training, other, False, doubts)
        return second if second.agrees else first


def _chosen_agrees(replication: Replication) -> bool:
    return "resample scores" in replication.compared and "resample scores" not in replication.differing


def _attempt(recorded: CaretFit, training: Training, sample_kind: str, quick: bool, doubts: list[str]) -> Replication:
    record, stream = recorded.record, Stream(1, sample_kind)
    ordered = in_fitted_order(record, training, sample_kind, quick)
    quick = quick and len(record.results) > 1
    fit = _chosen_alone(record, ordered, stream) if quick else ordered.run(stream)
    table = table_of(recorded_rows(fit, record, quick))
    if not quick and not table["agrees"].all():  # an odd order may have passed for a usual one
        reordered = in_fitted_order(record, training, sample_kind, quick, wary=True)
        if reordered.search.tune_grid != ordered.search.tune_grid:
            fit = reordered.run(Stream(1, sample_kind))
            table = table_of(recorded_rows(fit, record, quick))
    notes = [*doubts, *([_QUICK] if quick else [])]
    if not table["agrees"].all():
        packages = ", ".join(["caret", *counterpart_of(fit).packages])
        notes += [
            *explanations(fit),
            f"An older package may explain this ({packages}). circumflex follows those of R 4.5.",
        ]
    return Replication(table, tuple(notes), {"R": recorded.r_version}, fit=fit, recorded=recorded)


@dataclass(frozen=True, eq=False)
class _OneCandidate(Training):
    """Scores one candidate of the grid, from the same fits and seeds as when all are scored."""

    position: int = 0

    def plan(self, stream: Stream) -> Plan:
        whole = super().plan(stream)
        place, job = next((place, job) for place, job in enumerate(whole.jobs) if self.position in job.serves)
        seeds = Seeds([[seeds[place]] for seeds in whole.seeds.by_resample], whole.seeds.final)
        return whole._replace(grid=Grid([whole.grid[self.position]]), jobs=[Job(job.fitted, (0,))], seeds=seeds)


def _chosen_alone(record: Record, training: Training, stream: Stream) -> Fit:
    """The fit keeps the whole grid, so that `resamples` knows that its scores are a winner's."""
    grid = training.grid(stream)
    settings = {one.name: getattr(training, one.name) for one in fields(training)}
    settings["control"] = replace(
        training.control, return_resamp="final", save_predictions="none" if record.table("pred") is None else "final"
    )
    fit = _OneCandidate(**settings, position=grid.index(training.method.checked_grid([record.best])[0])).run(stream)
    whole = replace(fit.record, grid=tuple(grid), level_orders=grid.level_orders, notes=(*fit.record.notes, _QUICK))
    return replace(fit, record=whole, tuning=replace(fit.tuning, held_out=None))
