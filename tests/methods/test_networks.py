"""nnet, multinom and avNNet. R's answers come from r_answers/networks.R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from examples import CV
from recorded_tables import recorded

R = recorded("networks")
TABLE = pd.DataFrame(R["table"])
X = TABLE[["a", "b", "room"]]
TOLERANCE = 1e-6  # what another machine's exp() may grow to in so few iterations
CALLS = {
    "linear": ("score", "nnet", "grid", {"linout": True, "skip": True, "rang": 0.3}),
    "entropy": ("two", "nnet", "grid", {"weights": TABLE["w"]}),
    "softmax": ("three", "nnet", "random", {}),
    "logit": ("two", "multinom", "grid", {}),
    "multinomial": ("three", "multinom", "random", {"weights": TABLE["w"]}),
    "averaged": ("score", "avNNet", "grid", {"linout": True, "repeats": 3}),
    "bagged": ("three", "avNNet", "grid", {"tune_grid": {"size": 2, "decay": 0.1, "bag": [True, False]}}),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_network_equals_carets_and_leaves_the_stream_where_it_does(name):
    outcome, method, search, arguments = CALLS[name]
    stream, control = cx.Stream(1), cx.TrainControl("cv", 2, search=search, class_probs=outcome != "score")
    fit = cx.train(
        X, TABLE[outcome], method, tr_control=control, tune_length=2, maxit=8, trace=False, seed=stream, **arguments
    )
    theirs = pd.DataFrame(R[name]["results"]).sort_values(list(fit.best_tune))[fit.results.columns]
    assert np.allclose(fit.results.astype(float), theirs.astype(float), atol=TOLERANCE)
    outputs = fit.predict_proba(X, seed=stream) if fit.levels else fit.predict(X, seed=stream).to_frame()
    assert np.allclose(outputs, R[name]["outputs"], atol=TOLERANCE)
    assert stream.runif(1)[0] == pytest.approx(R[name]["next_uniform"])


def test_multinom_without_decay_is_logistic_regression():
    ours = cx.train(X, TABLE["two"], "multinom", tr_control=CV, tune_grid={"decay": 0}).final_model
    logistic = cx.train(X, TABLE["two"], "glm", tr_control=CV).final_model
    assert np.allclose(ours.coefficients["yes"], logistic.coefficients, atol=1e-3)


@pytest.mark.parametrize(
    ("outcome", "arguments", "words"),
    [
        ("score", {}, "Pass linout=True"),
        ("two", {"linout": True}, "Leave linout out"),
        ("two", {"max_nwts": 5}, "max_nwts is 5"),
        ("two", {"MaxNWts": 5}, "Write max_nwts="),
        ("two", {"tune_grid": {"size": 0, "decay": 0}}, "needs skip=True"),
        ("two", {"tune_grid": {"size": 10**5, "decay": 0}, "max_nwts": 10**9}, "past the limit"),
    ],
)
def test_a_network_that_cannot_work_is_refused(outcome, arguments, words):
    with pytest.raises(cx.InputError, match=words):
        cx.train(X, TABLE[outcome], "nnet", tr_control=CV, **arguments)
