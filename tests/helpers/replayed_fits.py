"""Replays the fits that r_answers/svm_and_neighbours.R recorded, each on one stream."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from recorded_tables import main_table, recorded

_NAMES = {"classProbs": "class_probs", "tuneGrid": "tune_grid", "prob.model": "prob_model"}


def recorded_fits(family):
    """The table, and R's answers as parameters of a test."""
    answers = recorded(family)
    return main_table(answers), [
        pytest.param(answer, id=f"{answer['case']['method']}-{answer['case']['outcome']}")
        for answer in answers["answers"]
    ]


def assert_replays(table, answer, tolerance):
    case, stream, old, new = answer["case"], cx.Stream(7), table[:90], table[90:]
    control, options = ({_NAMES.get(k, k): v for k, v in dict(case[part]).items()} for part in ("control", "options"))
    options |= {"tune_grid": pd.DataFrame(options["tune_grid"])} if "tune_grid" in options else {"tune_length": 2}
    formula = f"{case['outcome']} ~ {' + '.join(case['columns'])}"
    inputs = (formula, old) if case["formula"] else (old[case["columns"]], old[case["outcome"]])
    control = cx.TrainControl(**{"method": "cv", "number": 3} | control)
    fit = cx.train(*inputs, case["method"], tr_control=control, seed=stream, **options)

    theirs = pd.DataFrame(answer["results"]).drop(columns="parameter", errors="ignore")
    parameters = [name for name in fit.best_tune if name in theirs]
    ours, theirs = (results.sort_values(parameters, ignore_index=True) for results in (fit.results, theirs))
    pd.testing.assert_frame_equal(ours[theirs.columns], theirs, check_dtype=False, rtol=tolerance, atol=tolerance)
    for name, value in fit.best_tune.items():
        assert value == pytest.approx(answer["best_tune"][name])
    assert stream.runif(1)[0] == answer["after_train"]
    assert fit.predict(new, seed=stream).tolist() == pytest.approx(answer["predictions"], abs=tolerance)
    assert stream.runif(1)[0] == answer["after_predictions"]
    if control.class_probs:
        np.testing.assert_allclose(fit.predict_proba(new, seed=stream), answer["probabilities"], atol=tolerance)
    assert stream.runif(1)[0] == answer["after_probabilities"] and stream.departure is None
