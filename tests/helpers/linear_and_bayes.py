"""Replays the cases that r_answers/linear_and_bayes.R recorded."""

import warnings

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from recorded_tables import main_table, recorded

_RECORDED = recorded("linear_and_bayes")
TABLE = main_table(_RECORDED)
PLAIN = TABLE[["smooth", "close", "rating", "noise"]]
_WAVES = pd.DataFrame(np.sin(np.outer(TABLE["close"], np.arange(1, 511)) / 50)).add_prefix("wave")


def cases_of(*methods):
    return [name for name, answer in _RECORDED["answers"].items() if answer["case"]["method"] in methods]


def replayed(name, tolerance):
    """Holds the scores, the choice, the predictions and the stream to R's. Returns the fit and R's coefficients."""
    answer, stream = _RECORDED["answers"][name], cx.Stream(7)
    case, close = answer["case"], {"rtol": tolerance, "atol": tolerance}
    x, y = _WAVES if case["columns"] == "waves" else TABLE[case["columns"]], TABLE[case["outcome"]][:120]
    options = {
        key.replace(".", "_").replace("tuneLength", "tune_length"): value
        for key, value in dict(case["options"]).items()
    }
    control = cx.TrainControl("cv", 3, search=case["search"])
    if is_class := y.dtype == "category":
        control = cx.TrainControl(
            "cv", 3, search=case["search"], class_probs=True, summary_function=cx.multi_class_summary
        )
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fit = cx.train(
            *((f"{y.name} ~ .", x[:120].join(y)) if case["formula"] else (x[:120], y)),
            case["method"],
            weights=TABLE["weight"][:120] if case["weighted"] else None,
            tune_grid=pd.DataFrame(case["grid"]) if case["grid"] else None,
            metric="logLoss" if is_class else "RMSE",
            tr_control=control,
            seed=stream,
            **options,
        )
    theirs = pd.DataFrame(answer["results"]).drop(columns="parameter", errors="ignore").astype(float)
    ours = fit.results[theirs.columns].astype(float)
    np.testing.assert_allclose(*(table.sort_values(list(theirs)) for table in (ours, theirs)), **close)
    assert fit.best_tune == pytest.approx({key: answer["best_tune"][key] for key in fit.best_tune})
    if is_class:
        assert fit.predict(x[120:], seed=stream).tolist() == answer["predictions"]
        np.testing.assert_allclose(fit.predict_proba(x[120:]), answer["probabilities"], **close)
    else:
        np.testing.assert_allclose(fit.predict(x[120:], seed=stream), answer["predictions"], **close)
    assert stream.runif(1)[0] == pytest.approx(answer["next_uniform"], abs=1e-14)
    return fit, answer["coefficients"]
