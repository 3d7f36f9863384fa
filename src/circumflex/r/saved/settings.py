"""A recorded fit's `trainControl` and pre-processing, as ours."""

from collections.abc import Collection
from dataclasses import fields

import numpy as np

from circumflex.common.errors import InputError
from circumflex.methods.base.parameters import Setting
from circumflex.metrics.summaries import FOR_TWO_CLASSES, SCORERS
from circumflex.preprocessing.pipeline import Options
from circumflex.r.saved.language import snake_case, value_of
from circumflex.r.saved.record import Record
from circumflex.resampling.schemes import Folds, Scheme, scheme_named
from circumflex.tables.encoded import Outcome
from circumflex.tables.readers.r_objects import NULL, RObject
from circumflex.training.control import TrainControl

_IDLE_STEP_OPTIONS = ("ICAcomp", "verbose", "na.remove")


def recorded_scheme(record: Record) -> type[Scheme] | None:
    """None if we lack it."""
    try:
        scheme = scheme_named(record.control["method"].text)
    except InputError:
        return None
    # Spelled in lower case, caret's leave-one-out scores each resample apart.
    return Folds if scheme.pools and record.parts["resample"] else scheme


def summary_name(record: Record) -> str | None:
    """caret's summary function that gives the recorded scores; None for a user's own."""
    function, recorded = record.control["summaryFunction"], set(record.parts["perfNames"].texts)
    if function.kind == "function" and not _is_carets(function):
        return None
    levels = tuple(filter(None, record.parts["levels"].texts))
    row, shares = Outcome(np.zeros(1), levels), np.ones((1, len(levels))) if _has_class_probs(record) else None
    is_pair = len(levels) == 2 and shares is not None
    usable = [name for name in SCORERS if is_pair or name not in FOR_TWO_CLASSES] if levels else ["defaultSummary"]
    given = {name: set(SCORERS[name](row, row.values, shares)) for name in usable}
    fitting = [name for name in usable if record.parts["metric"].text in given[name]]
    return max(fitting, key=lambda name: len(given[name] & recorded), default=None)


def recorded_control(record: Record) -> TrainControl:
    """All but its seeds."""
    control = record.control
    given = {snake_case(name): part for name, part in control.items()}
    scheme = recorded_scheme(record) or scheme_named(control["method"].text)
    if (summary := summary_name(record)) is None:
        raise own_code("summary function")
    for unfollowed in ("predictionBounds", "indexFinal"):
        if control[unfollowed].kind == "double" or np.nansum(control[unfollowed].numbers):
            raise InputError(f"It uses trainControl's {unfollowed}, which circumflex lacks.")
    settings = {one.name: value_of(given.get(one.name, NULL)) for one in fields(scheme)}
    return TrainControl(
        scheme.name,
        **{name: _whole(value) for name, value in settings.items() if value is not None},
        search=control["search"].text or "grid",
        index=(record.rows("index") or None) if scheme.has_resamples else None,
        index_out=(record.rows("indexOut") or None) if scheme.has_resamples else None,
        sampling=_sampling(control["sampling"]),
        class_probs=_has_class_probs(record),
        summary_function=summary,
        selection_function=_selection(control["selectionFunction"]),
        save_predictions=scheme.has_resamples and (value_of(control["savePredictions"]) or False),
        return_resamp="all" if control["returnResamp"].text == "all" else "final",
        pre_proc_options=_step_options(control["preProcOptions"]) if record.parts["preProcess"] else {},
    )


def recorded_seeds(record: Record, resamples: int) -> list[list[int]] | None:
    """A user's list may be longer than it need be. None if R set no seeds."""
    seeds = [part.numbers.astype(int).tolist() for _, part in record.control["seeds"].items()]
    return [*seeds[:-1][:resamples], seeds[-1]] if seeds else None


def recorded_steps(record: Record) -> set[str]:
    """The call and the final model both tell of them, but the final model does not name its filters."""
    applied = record.parts["preProcess"]["method"]
    named = [*applied.texts, *(name for name, _ in applied.items())] if applied else []
    typed = record.argument_value("preProcess").texts if applied else ()
    return {step for step in (*named, *typed) if step and step not in ("ignore", "remove")}


def removed_columns(record: Record) -> Collection[str | None]:
    """Those that a filter took from the final model."""
    return record.parts["preProcess"]["method"]["remove"].texts


def own_code(what: str) -> InputError:
    return InputError(f"It was trained with its author's own {what}, which is R code, and circumflex runs none.")


def _is_carets(function: RObject) -> bool:
    return function.attribute("package").text == "caret"


def _has_class_probs(record: Record) -> bool:
    return bool(record.control["classProbs"].numbers.any()) and record.parts["modelType"].text == "Classification"


def _whole(value: Setting) -> Setting:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _sampling(sampling: RObject) -> str | None:
    if sampling.kind != "list":
        return sampling.text or None
    function = sampling["func"]
    is_own = function.kind == "function" and function.values != ["x", "y"]
    if is_own or sampling["name"].text not in ("up", "down", "smote", "rose") or not sampling["first"].numbers.all():
        raise own_code("sampling")
    return sampling["name"].text


def _selection(rule: RObject) -> str:
    if rule is NULL or _is_carets(rule):  # of caret's functions, oneSE works only by its name
        return "tolerance" if "tol" in rule.values else "best"
    if rule.text not in ("best", "oneSE", "tolerance"):
        raise own_code("selection function")
    return rule.text


def _step_options(options: RObject) -> dict[str, Setting]:
    given = {snake_case(name): value_of(part) for name, part in options.items() if name not in _IDLE_STEP_OPTIONS}
    return {name: _whole(value) for name, value in given.items() if value != Options._field_defaults.get(name)}
