"""Reads a spec's `models`: a list of the standard ones, or a table for each."""

import inspect
from collections.abc import Mapping
from dataclasses import replace

from circumflex.common import limits
from circumflex.common.arguments import one_of, unusable, whole_number
from circumflex.common.errors import InputError, listed, unknown
from circumflex.methods.base.method import Method
from circumflex.methods.base.registry import make_method
from circumflex.preprocessing.pipeline import checked_steps
from circumflex.study.models import BASELINE, FAMILIES, STANDARD, Family, StudyModel
from circumflex.study.spec import STUDY_KEYS, checked_name, names_in
from circumflex.training.train import train

_TUNING = ("tune_length", "tune_grid", "metric", "pre_process")
_KEYS = ("method", "outcome", *_TUNING)
_SET_BY_THE_STUDY = {*STUDY_KEYS, *inspect.signature(train).parameters} - {*_KEYS}
_OUTCOMES = {family.outcome: family for family in FAMILIES}


def checked_models(models: object) -> tuple[StudyModel, ...]:
    if models is None:
        return tuple(STANDARD.values())
    if not isinstance(models, Mapping):
        names = names_in("models", models)
        if strange := [name for name in names if name not in STANDARD]:
            raise InputError(f"{unknown('model', strange[0], STANDARD)} For any other, use tables such as [models.rf].")
        return tuple(model for name, model in STANDARD.items() if name in names)
    if not 0 < len(models) <= limits.STUDY_MODELS:
        raise InputError(f"There are {len(models):,} models. Give from 1 to {limits.STUDY_MODELS}, as in [models.lm].")
    checked = []
    for name, table in models.items():
        if checked_name("model", name).strip().casefold() == BASELINE:
            raise InputError(f"The model {listed([name])} has the name of the study's own baseline. Rename it.")
        try:
            checked.append(_model(name, table))
        except InputError as error:
            raise type(error)(f"The model {listed([name])}: {error}") from None
    return tuple(checked)


def _model(name: str, table: object) -> StudyModel:
    if not isinstance(table, Mapping):
        raise InputError(f'it must be a table with keys such as method = "rf", not {listed([table])}.')
    _check_keys(name, table)
    standard = STANDARD.get(name)
    method = table.get("method", standard.method if standard else name)
    if isinstance(method, Mapping | list | int | float | None):
        raise unusable("method", method, 'one of caret\'s names, such as "rf"')
    arguments = {key: value for key, value in table.items() if key not in ("method", "outcome")}
    learner = make_method(method, {key: arguments[key] for key in arguments if key not in _TUNING}, _KEYS)
    usual = standard.family if standard and standard.method == method else None
    family = _family(table.get("outcome"), learner, usual)
    if "tune_length" in table:
        whole_number("tune_length", table["tune_length"], 1, limits.GRID_CANDIDATES)
        if "tune_grid" in table:
            raise InputError("tune_length would be ignored beside tune_grid. Keep one of them.")
    if "metric" in table:
        one_of(f"metric for a {family.outcome}:", table["metric"], family.metrics)
    steps = checked_steps(table.get("pre_process"), {})
    title = learner.label or learner.name
    model = StudyModel(name, method, family, title, f"{title} on the {'classes' if family.has_classes else 'rating'}")
    model = next((known for known in STANDARD.values() if (known.method, known.family) == (method, family)), model)
    return replace(model, name=name, method=method, arguments=arguments, steps=steps, takes_gaps=learner.takes_gaps)


def _check_keys(name: str, table: Mapping[object, object]) -> None:
    for key, value in table.items():
        if not isinstance(key, str):
            raise unknown("key", key, _KEYS)
        if key in _SET_BY_THE_STUDY:
            remedy = "Move it above the first line in square brackets" if key in STUDY_KEYS else "Leave it out"
            raise InputError(f"{key!r} is set for the whole study, not for one model. {remedy}.")
        if key.isdigit() and isinstance(value, Mapping):
            raise InputError(f'TOML splits a name at a dot. Put it in quotes: [models."{name}.{key}"].')
    grid = table.get("tune_grid")
    if isinstance(grid, Mapping):
        if split := [f"{key}.{part}" for key, value in grid.items() if isinstance(value, Mapping) for part in value]:
            raise InputError(f'TOML splits a name at a dot. Put it in quotes in tune_grid: "{split[0]}" = [...].')
    elif "tune_grid" in table and not hasattr(grid, "columns"):
        raise unusable("tune_grid", grid, "a table of each parameter's values, such as {mtry = [2, 4]}")


def _family(outcome: object, learner: Method, usual: Family | None) -> Family:
    able = [family for family in FAMILIES if (learner.classifies if family.has_classes else learner.regresses)]
    if outcome is None:
        if not usual and len(able) > 1:
            raise InputError(f'{learner.name} can predict either. Add outcome = "rating" or outcome = "class".')
        return usual or able[0]
    if (family := _OUTCOMES[one_of("outcome", outcome, _OUTCOMES)]) not in able:
        raise InputError(f'{learner.name} cannot predict a {outcome}. Say outcome = "{able[0].outcome}".')
    return family
