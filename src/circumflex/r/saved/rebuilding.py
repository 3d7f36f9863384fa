"""The `Training` that a recorded fit describes."""

import itertools
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.methods.base.method import Grid, Method
from circumflex.methods.base.registry import METHODS, find_method
from circumflex.preprocessing.pipeline import Preprocessor, checked_steps
from circumflex.r.saved.options import is_heeded, options_of, recorded_arguments
from circumflex.r.saved.record import Record
from circumflex.r.saved.settings import own_code, recorded_control, recorded_seeds, recorded_steps, removed_columns
from circumflex.r.saved.training_data import OUTCOME, WEIGHTS, TrainingData, recorded_weights, training_data
from circumflex.stream import Stream
from circumflex.tables.readers.r_objects import NULL
from circumflex.training.arguments import training_of
from circumflex.training.plan import splits_of
from circumflex.training.training import Training


class Rebuilt(NamedTuple):
    training: Training
    doubts: list[str]  # sentences on what the file does not tell, or we do not follow


def rebuilt(record: Record, n_jobs: int | None, progress: bool) -> Rebuilt:
    method, doubts = _method(record), list[str]()
    control = recorded_control(record)
    if (data := training_data(record)) is None:
        raise InputError("It was saved without its training data. In R, train it with returnData = TRUE.")
    if record.row_count > len(data.table):
        raise InputError(f"Its resamples reach row {record.row_count}, but its data has {len(data.table)} rows.")
    table = data.table.drop(columns=WEIGHTS, errors="ignore")
    build = partial(
        training_of,
        data.formula or _predictors(record, table, method),
        table if data.formula else table[OUTCOME],
        record.method,
        tr_control=control,
        tune_grid=_grid(record),
        pre_process=sorted(recorded_steps(record)),
        metric=record.parts["metric"].text if control.scheme.tunes else None,
        maximize=bool(record.parts["maximize"].numbers.all()),
        weights=_weights(record, data, method, doubts),
        n_jobs=n_jobs,
        progress=progress,
    )
    arguments = list(recorded_arguments(record))
    training = build(**options_of(method, arguments))
    heeded = [argument for argument in arguments if is_heeded(argument, training.method, training.inputs.data)]
    if idle := [argument.name for argument in arguments if argument not in heeded]:
        training = build(**options_of(method, heeded))
        doubts.append(
            f"These arguments were ignored, since {record.method} here has no use for them: {listed(idle, 20)}."
        )
    return Rebuilt(_seeded(record, _with_steps_as_run(record, training, doubts), doubts), doubts)


def _method(record: Record) -> type[Method]:
    if record.parts["recipe"] is not NULL:
        raise InputError("It was trained with a recipe, and circumflex has none.")
    if record.method == "custom":
        raise own_code("model")
    if record.method not in METHODS or find_method(record.method).counterpart is None:
        raise InputError(f"Its method is {listed([record.method])}, which circumflex lacks.")
    return find_method(record.method)


def _predictors(record: Record, table: pd.DataFrame, method: type[Method]) -> pd.DataFrame:
    x, columns = table.drop(columns=OUTCOME), dict(record.parts["trainingData"].items())
    if method.counterpart and method.counterpart.ranks_strings:
        for name in (name for name in list(x) if columns[name].kind == "character"):
            x[name] = x[name].cat.as_ordered()
    return x


def _grid(record: Record) -> Grid | None:
    """In the order of the results, which need not be that of the fits."""
    if not record.best:
        return None
    table = (record.results if len(record.results) else pd.DataFrame([record.best]))[list(record.best)]
    return Grid(table.to_dict("records"))


def _weights(record: Record, data: TrainingData, method: type[Method], doubts: list[str]) -> Floats | None:
    if record.argument("weights") is NULL and WEIGHTS not in data.table:
        return None
    if not method.takes_weights:
        doubts.append(f"The weights were ignored, since {record.method} takes none.")
        return None
    if (weights := recorded_weights(record, data.table)) is None:
        doubts.append("R was given weights, but the file does not hold them. This fit is unweighted.")
    return weights


def _with_steps_as_run(record: Record, training: Training, doubts: list[str]) -> Training:
    steps, options = set(training.steps), training.control.pre_proc_options
    if "YeoJohnson" in steps and not record.parts["preProcess"]["yj"]:
        steps.remove("YeoJohnson")
        doubts.append('R was asked for "YeoJohnson" but transformed nothing, so that step was left out.')
    if record.parts["preProcess"] and not record.argument_value("preProcess").texts:
        steps |= _likely_filters(record, training)
        doubts.append(
            f"The steps were passed in a variable, so the file does not name any filter. They were taken to be "
            f"{listed(checked_steps(steps, options), 20) or 'none'}."
        )
    return replace(training, steps=checked_steps(steps, options))


def _likely_filters(record: Record, training: Training) -> set[str]:
    """The fewest that remove as many columns as R's did from the final model."""
    x, removed = training.pipeline.designed().x, len(removed_columns(record))
    for filters in itertools.product(("", "zv", "nzv"), ("", "corr")) if removed else ():
        learned = Preprocessor.learn(x, filters, training.control.pre_proc_options)
        if len(x.columns) - len(learned.numeric) - len(learned.untouched) == removed:
            return set(filter(None, filters))
    return set()


def _seeded(record: Record, training: Training, doubts: list[str]) -> Training:
    control = training.control
    fits = len(control.scheme.fitted(splits_of(training.inputs, control, Stream(1))))
    if (seeds := recorded_seeds(record, fits)) is None or not control.scheme.tunes:
        doubts.append("The file holds no seeds, so any random draws are not those that R made.")
        return training
    return replace(training, control=replace(control, seeds=seeds))
