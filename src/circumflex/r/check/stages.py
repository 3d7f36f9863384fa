"""Sets a fit beside caret's answer, stage by stage."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Bools, Floats
from circumflex.methods.base.counterpart import ROUNDING
from circumflex.metrics.metric import metric_named
from circumflex.r.check.rerun import Answer
from circumflex.r.counterparts import (
    counterpart_of,
    gives_rows,
    has_probabilities,
    in_caret,
)
from circumflex.r.script.names import coded_naming
from circumflex.stream import Stream
from circumflex.tables.encoded import Features
from circumflex.training.fit import Fit

OTHER_NUMBERS = "this method does not give R's numbers"


class Row(NamedTuple):
    """One quantity on both sides: at its first difference, or else at its start."""

    stage: str
    quantity: str
    circumflex: str
    caret: str
    agrees: bool | None  # None if it was not compared
    note: str = ""


class Slack(NamedTuple):
    """How far two numbers may differ and still agree."""

    relative: float
    absolute: float


Cells = tuple[str, str, str, bool | None, str]
"""A row without its stage."""


def compared_rows(fit: Fit, x: Features, answer: Answer) -> list[Row]:
    stages: dict[str, Callable[[Fit, Answer], Iterator[Cells]]] = {}
    if fit.control.scheme.has_resamples:
        stages["resamples"] = _resamples
    if fit.tuning.pred is not None:
        stages["held-out predictions"] = _held_out
    if fit.control.scheme.tunes:
        stages["results"] = _results
    stages["best tune"] = _best_tune
    stages["predictions"] = lambda fit, answer: _predictions(fit, x, answer)
    if has_probabilities(fit):
        stages["probabilities"] = lambda fit, answer: _probabilities(fit, x, answer)

    rows: list[Row] = []
    for stage, compare in stages.items():
        reason = _why_not_compared(fit, stage)
        if stage in answer:
            rows += stage_rows(stage, compare(fit, answer), reason)
        elif reason or any(row.caret == "failed" for row in rows):
            rows.append(Row(stage, "", "", "", None, reason or "caret had stopped"))
        else:
            rows.append(Row(stage, "", "done", "failed", False))
    return rows


def stage_rows(stage: str, found: Iterable[Cells], why_not_compared: str) -> list[Row]:
    """Given a reason, both sides are shown but not judged."""
    rows = [Row(stage, *cells) for cells in found]
    return [row._replace(agrees=None, note=why_not_compared) for row in rows] if why_not_compared else rows


def _why_not_compared(fit: Fit, stage: str) -> str:
    if stage == "resamples":
        return "R was given our rows" if gives_rows(fit) else ""
    if not in_caret(fit):
        return "caret has no such model"
    if not fit.record.equals_r:
        return OTHER_NUMBERS
    if fit.control.has_own_summary and stage in ("results", "best tune"):
        return "R lacks your summary function" if stage == "results" else "R was given our choice"
    return ""


def _resamples(fit: Fit, answer: Answer) -> Iterator[Cells]:
    for side, rows_of in (("training", fit.splits.training), ("held_out", fit.splits.held_out)):
        ours, theirs = [rows_of(resample) for resample in range(len(fit.splits))], answer["resamples"][side]
        quantity = f"{side.replace('_', '-')} rows"
        if len(ours) != len(theirs):
            yield quantity, f"{len(ours)} resamples", f"{len(theirs)} resamples", False, ""
            continue
        same = np.array([np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True)])
        at = int(same.argmin())
        shown = (", ".join(map(str, fit.inputs.kept_rows[np.asarray(s[at][:3], int)])) + ", …" for s in (ours, theirs))
        yield quantity, next(shown), next(shown), bool(same.all()), _note(same, fit.splits.names.__getitem__)


def _results(fit: Fit, answer: Answer) -> Iterator[Cells]:
    return compared_scores(fit, fit.results, _frame(answer["results"]), list(fit.tuning.best))


def compared_scores(fit: Fit, ours: pd.DataFrame, theirs: pd.DataFrame, keys: list[str]) -> Iterator[Cells]:
    """Two tables, column by column. `keys` are the columns that tell their rows apart."""
    ours, theirs = _sorted(ours, keys), _sorted(theirs, keys)
    if len(ours) != len(theirs):
        yield "rows" if "Resample" in keys else "candidates", str(len(ours)), str(len(theirs)), False, ""
        return
    for name in (name for name in ours if name != "parameter"):
        slack = _parameter_slack(fit, name) if name in fit.tuning.best else score_slack(fit, name)
        if name in theirs:
            yield compared_column(name, ours[name], theirs[name], slack, lambda at: _candidate(ours.iloc[at][keys]))
        else:
            yield name, _shown(ours[name].iloc[0]), "", False, "caret has no such score"


def _held_out(fit: Fit, answer: Answer) -> Iterator[Cells]:
    theirs = _frame(answer["held-out predictions"])
    if fit.levels:
        labels = coded_naming(fit).outcome.levels
        theirs = theirs.assign(pred=theirs["pred"].map({label: code for code, label in enumerate(labels)}))
    yield compared_held_out(fit, theirs)


def compared_held_out(fit: Fit, theirs: pd.DataFrame) -> Cells:
    """`theirs` is caret's `pred`, with each class and resample as its position."""
    assert fit.tuning.pred is not None
    ours = fit.tuning.pred[["pred", "rowIndex", "Resample", *fit.tuning.best]]
    theirs = theirs[theirs["pred"].notna()]  # caret keeps the rows of a failed fit
    if fit.levels:
        ours = ours.assign(pred=ours["pred"].map({level: code for code, level in enumerate(fit.levels)}).astype(float))
    ours = ours.assign(Resample=pd.Index(fit.splits.names).get_indexer(ours["Resample"]))
    # caret's leave-one-out table does not name the resamples.
    order = [*fit.tuning.best, *(["Resample"] if not fit.control.scheme.pools else []), "rowIndex"]
    ours, theirs = _sorted(ours, order), _sorted(theirs, order)
    rows = np.searchsorted(fit.inputs.kept_rows, ours["rowIndex"])
    return _outcomes(fit, ours["pred"].to_numpy(), theirs["pred"].to_numpy(float), rows)


def _best_tune(fit: Fit, answer: Answer) -> Iterator[Cells]:
    return compared_best(fit, answer["best tune"])


def compared_best(fit: Fit, theirs: Mapping[str, Sequence[object]]) -> Iterator[Cells]:
    for name, value in fit.best_tune.items():
        yield compared_column(name, [value], theirs[name], _parameter_slack(fit, name), lambda _: "")


def _predictions(fit: Fit, x: Features, answer: Answer) -> Iterator[Cells]:
    ours = drawn_predictions(fit, x)
    yield _outcomes(fit, ours, np.array(answer["predictions"]), np.arange(len(x)))


def drawn_predictions(fit: Fit, x: Features) -> Floats:
    """rerun.R sets the same seed before it predicts, so that tied votes are drawn alike."""
    return fit.pipeline.predict(x, len(fit.levels), False, Stream(1, fit.start.sample_kind)).values


def _probabilities(fit: Fit, x: Features, answer: Answer) -> Iterator[Cells]:
    ours = np.ravel(np.asarray(fit.pipeline.predict(x, len(fit.levels), True).probabilities), order="F")
    theirs = answer["probabilities"]
    yield compared_column(
        "all classes",
        ours,
        theirs,
        _slack(fit, 1.0),
        lambda at: f"{_row(fit, at % len(x))}, {fit.levels[at // len(x)]}",
    )


def _outcomes(fit: Fit, ours: Floats, theirs: Floats, rows: np.ndarray) -> Cells:
    def label(code: float) -> str:
        return "NA" if np.isnan(code) else str(fit.levels[int(code)])

    if fit.levels:
        return compared_column("class", ours, theirs, outcome_slack(fit), lambda at: _row(fit, rows[at]), label)
    return compared_column("value", ours, theirs, outcome_slack(fit), lambda at: _row(fit, rows[at]))


def _row(fit: Fit, position: int) -> str:
    """Names one of the predicted rows by its place in the user's table."""
    trained = len(fit.data)
    return f"row {fit.inputs.kept_rows[position]}" if position < trained else f"new row {position - trained}"


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else "NA" if pd.isna(value) else f"{value:.10g}"


def compared_column(
    quantity: str, ours: Any, theirs: Any, slack: Slack, place: Callable[[int], str], show: Callable[..., str] = _shown
) -> Cells:
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if len(ours) != len(theirs) or not len(ours):
        return quantity, f"{len(ours)} values", f"{len(theirs)} values", False if len(ours) + len(theirs) else None, ""
    if isinstance(theirs[0], str):
        same = ours.astype(str) == theirs.astype(str)
    else:
        show = (lambda value: str(bool(value))) if ours.dtype == bool else show
        ours, theirs = ours.astype(float), theirs.astype(float)
        same = np.isclose(ours, theirs, rtol=slack.relative, atol=slack.absolute, equal_nan=True)
    at = int(same.argmin())
    return quantity, show(ours[at]), show(theirs[at]), bool(same.all()), _note(same, place)


def _note(same: Bools, place: Callable[[int], str]) -> str:
    if len(same) == 1:
        return ""
    if same.all():
        return f"first of {len(same)}"
    return f"{(~same).sum()} of {len(same)} differ, first at {place(int(same.argmin()))}"


def _candidate(values: pd.Series) -> str:
    return ", ".join(f"{name} = {_shown(value)}" for name, value in values.items())


def _frame(table: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: np.asarray(column) for name, column in table.items()})


def _sorted(table: pd.DataFrame | Mapping[str, Any], by: Sequence[str]) -> pd.DataFrame:
    return _frame(table).sort_values(list(by), kind="stable", ignore_index=True)


def _slack(fit: Fit, unit: float) -> Slack:
    tolerance = counterpart_of(fit).tolerance or ROUNDING
    return Slack(tolerance, tolerance * unit)


def _parameter_slack(fit: Fit, name: str) -> Slack:
    return Slack(ROUNDING, ROUNDING * counterpart_of(fit).parameter_units.get(name, 0.0))


def score_slack(fit: Fit, column: str) -> Slack:
    """A column such as RMSESD has the unit of its metric."""
    metric = metric_named(column.removesuffix("SD").removesuffix("Apparent"))
    return outcome_slack(fit) if metric.in_outcome_units else _slack(fit, 1.0)


def outcome_slack(fit: Fit) -> Slack:
    return Slack(0, 0) if fit.levels else _slack(fit, float(fit.data.y.values.std()))
