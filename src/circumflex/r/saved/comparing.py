"""Sets a fit beside the record of R's, stage by stage."""

from collections.abc import Iterator

import pandas as pd

from circumflex.r.check.stages import (
    OTHER_NUMBERS,
    Cells,
    Row,
    compared_best,
    compared_held_out,
    compared_scores,
    stage_rows,
)
from circumflex.r.counterparts import supplies_samples
from circumflex.r.saved.record import Record
from circumflex.training.fit import Fit


def recorded_rows(fit: Fit, record: Record, quick: bool) -> list[Row]:
    """If `quick`, the fit has scored only R's choice."""
    rows = [Row("resamples", "", "", "", None, "taken from the file")] if len(fit.splits) else []
    if names := record.parts["coefnames"].texts:
        count = len(fit.inputs.design.apply(fit.data.x).columns if fit.inputs.design else fit.data.x.columns)
        rows.append(Row("predictors", "columns", str(count), str(len(names)), count == len(names)))
    reason = _why_not_compared(fit)
    for stage, cells in _stages(fit, record, quick):
        rows += stage_rows(stage, cells, reason)
    return [*rows, Row("final model", "", "", "", None, "R's is not run")]


def _why_not_compared(fit: Fit) -> str:
    if not fit.record.equals_r:
        return OTHER_NUMBERS
    return "this sampling does not draw as R's does" if supplies_samples(fit) else ""


def _stages(fit: Fit, record: Record, quick: bool) -> Iterator[tuple[str, Iterator[Cells]]]:
    if not fit.control.scheme.tunes:
        yield "results", _skipped("R did not resample")
        return
    parameters, tuning = list(record.best), fit.tuning
    table = record.of_best if quick else record.table
    pred, resample, results = table("pred"), table("resample"), table("results")
    # These two tables may hold the chosen candidate alone.
    is_same = fit.record.rebuilt().checked_grid([record.best]) == [tuning.best]
    another = "another candidate was chosen"
    if pred is not None and tuning.pred is not None:
        is_usable = is_same or fit.control.save_predictions != "final"
        yield "held-out predictions", _held_out(fit, record, pred) if is_usable else _skipped(another)
    if resample is not None and tuning.resample is not None:
        keys = [*(name for name in parameters if name in tuning.resample and name in resample), "Resample"]
        resample = resample[resample["Resample"].isin(fit.splits.names)]
        is_usable = is_same or len(keys) > 1
        yield "resample scores", _scores(fit, tuning.resample, resample, keys) if is_usable else _skipped(another)
    assert results is not None
    yield "results", _scores(fit, tuning.results, results, parameters)
    if quick:
        yield "other candidates", _skipped("quick=True")
    elif len(results) > 1:
        yield "best tune", compared_best(fit, {name: [value] for name, value in record.best.items()})


def _skipped(reason: str) -> Iterator[Cells]:
    yield "", "", "", None, reason


def _scores(fit: Fit, ours: pd.DataFrame, theirs: pd.DataFrame, keys: list[str]) -> Iterator[Cells]:
    """Versions of caret differ in their scores, so those that both sides have are compared."""
    shared = [name for name in ours if name in theirs]
    yield from (cells for cells in compared_scores(fit, ours[shared], theirs, keys) if cells[0] not in keys)
    for name in theirs:
        if name not in (*ours, *fit.best_tune):
            yield name, "", "", None, "circumflex has no such score"


def _held_out(fit: Fit, record: Record, pred: pd.DataFrame) -> Iterator[Cells]:
    if fit.levels:
        codes = {level: code for code, level in enumerate(record.parts["levels"].texts)}
        pred = pred.assign(pred=pred["pred"].astype(object).map(codes))
    if "Resample" in pred:
        pred = pred.assign(Resample=pd.Index(fit.splits.names).get_indexer(pred["Resample"]))
        pred = pred[pred["Resample"] >= 0]  # without the fit on all rows
    yield compared_held_out(fit, pred)
