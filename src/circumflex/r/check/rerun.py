"""Asks caret for its side of a fit, with every name and label recoded."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.methods.base.registry import find_method
from circumflex.r.check.sampled import supplied_samples
from circumflex.r.check.session import Session, r_session
from circumflex.r.counterparts import (
    counterpart_of,
    has_probabilities,
    in_caret,
    supplies_samples,
)
from circumflex.r.script.calls import WEIGHTS, scheme_settings, training_code
from circumflex.r.script.names import Naming, coded_naming
from circumflex.r.script.quoting import call, literal, string, vector
from circumflex.r.script.seeding import seeding_code
from circumflex.tables.encoded import Column, Features
from circumflex.training.fit import Fit

Answer = dict[str, Any]
"""The list that `rerun` in rerun.R returns. A stage that R did not reach is absent."""


def rerun(fit: Fit, x: Features, session: Session) -> Answer:
    """Trains in caret, and predicts the rows `x`."""
    session.require(packages_of(fit))
    if not in_caret(fit):
        return _resamples_alone(fit, session)
    naming = coded_naming(fit)
    doubles = {"cells": cells_of(fit), "new_cells": x.values}
    doubles |= {} if fit.data.weights is None else {WEIGHTS: fit.data.weights}
    sampling = None if fit.control.sampling is None else string(str(fit.control.sampling))
    if supplies_samples(fit):
        doubles |= supplied_samples(fit)
        sampling = "supplied_rows(samples, sizes, draws)"
    code = f"{decoding_code(naming)}\n{training_code(fit, naming, sampling)}"
    answer = _ask(session, code, f"decoded(new_cells, {_like(naming.predictors)})", has_probabilities(fit), doubles)
    return answer if fit.record.equals_r or "resamples" in answer else answer | _resamples_alone(fit, session)


def require_r(methods: Iterable[str]) -> None:
    """Raises `SetupError` if fits of these methods could not be checked, for use before they are trained."""
    counterparts = filter(None, (find_method(name).counterpart for name in methods))
    with r_session() as session:
        session.require(sorted({"caret", "e1071", *(package for one in counterparts for package in one.packages)}))


def _resamples_alone(fit: Fit, session: Session) -> Answer:
    """caret's "null" model stands in, since the resamples depend on the outcome alone."""
    naming = Naming((Column("x"),), coded_naming(fit).outcome)
    control = call("trainControl", named=scheme_settings(fit))
    code = (
        f"{decoding_code(naming)}\n{seeding_code(fit.start)}\n"
        f'train(training["x"], training$target, method = "null", trControl = {control})'
    )
    cells = np.column_stack([np.arange(len(fit.data)), fit.data.y.values])
    answer = _ask(session, code, "training", False, {"cells": cells})
    return {name: answer[name] for name in ("versions", "failures", "resamples", "error") if name in answer}


def _ask(session: Session, training: str, newdata: str, probabilities: bool, doubles: dict[str, Floats]) -> Answer:
    return dict(session.ask(f"rerun({{\n{training}\n}}, {newdata}, {literal(probabilities)})", doubles))


def cells_of(fit: Fit) -> Floats:
    return np.column_stack([fit.data.x.values, fit.data.y.values])


def decoding_code(naming: Naming) -> str:
    return f"training <- decoded(cells, {_like(naming.columns)})"


def _like(columns: Iterable[Column]) -> str:
    """An empty column of each type."""
    empty = {
        column.name: call(column.kind, *(["character()", vector(column.levels)] if column.is_factor else []))
        for column in columns
    }
    return call("list", named=empty)


def packages_of(fit: Fit) -> list[str]:
    needed = {
        "caret": True,
        "e1071": bool(fit.levels),
        "MLmetrics": in_caret(fit) and not {"AUC", "prAUC"}.isdisjoint(fit.tuning.metrics),
        "RANN": in_caret(fit) and "knnImpute" in fit.record.pre_process,
    }
    own = counterpart_of(fit).packages if in_caret(fit) else ()
    return list(dict.fromkeys([*(name for name, is_needed in needed.items() if is_needed), *own]))
