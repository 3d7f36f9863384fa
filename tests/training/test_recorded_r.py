"""Replays the calls of r_answers/train.R, and compares them with the answers that R gave."""

import json

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from places import R_ANSWERS

FOLDER = R_ANSWERS
R = json.loads((FOLDER / "train_answers.json").read_text())
ROUNDING = {"rtol": 1e-9, "atol": 1e-11}  # R's answers were written to 13 digits

# Columns of workload.simulate(120, seed=11): some as they are, some cut into classes, and two with uniform noise.
d = pd.read_csv(FOLDER / "train_table.csv").astype(
    {
        "room": pd.CategoricalDtype(["north", "East", "annex"]),
        "pace": pd.CategoricalDtype(["slow", "fair", "quick"], ordered=True),
        "load": pd.CategoricalDtype(["low", "Medium", "high"]),
        "busy": pd.CategoricalDtype(["yes", "no"]),
    }
)
items = d[["mental", "effort", "temporal", "skill", "noise"]]
mixed = d[["mental", "effort", "gappy", "room", "pace"]]
Control = cx.TrainControl


def cv(**settings):
    return Control("cv", 4, **settings)


def case(x, y, method, control, **arguments):
    return {"x": x, "y": y, "method": method, "tr_control": control} | arguments


def c50_grid(trials, model, winnow):
    return {"trials": trials, "model": model, "winnow": winnow}


GIVEN = {"index": {"a": range(80), "b": range(40, 120)}, "index_out": [range(100, 120), range(30)], "seeds": [4, 5, 6]}
FITS = {
    "boot": case("mwl ~ mental + effort + room", d, "lm", None),
    "cv": case(items, d["mwl"], "lm", Control("cv")),
    "repeatedcv": case(items, d["load"], "rpart", Control("repeatedcv", 10, 10)),
    "LGOCV": case(items, d["mwl"], "rpart", Control("LGOCV", 6, p=0.6)),
    "LOOCV": case(items, d["load"], "rpart", Control("LOOCV")),
    "none": case(items, d["load"], "rpart", Control("none", sampling="up"), tune_grid={"cp": 0.01}),
    "none_probabilities": case(
        items,
        d["busy"],
        "C5.0",
        Control("none", class_probs=True, sampling="down"),
        tune_grid=c50_grid(3, "tree", False),
    ),
    "index_seeds": case(items, d["load"], "rpart", Control(**GIVEN, sampling="up")),
    "rounding_boot": case(items, d["load"], "rpart", Control(number=5, sampling="up")),
    "rounding_cv": case(items, d["mwl"], "rpart", cv()),
    "oneSE": case(items, d["mwl"], "rpart", cv(selection_function="oneSE"), tune_length=8),
    "tolerance": case(items, d["load"], "rpart", cv(selection_function="tolerance"), tune_length=6, metric="Kappa"),
    "up": case(mixed, d["load"], "rpart", cv(sampling="up")),
    "down": case(mixed, d["load"], "rpart", cv(sampling="down")),
    "rpart_control": case(mixed, d["mwl"], "rpart", cv(), tune_length=5, minsplit=6, maxdepth=4),
    "rpart_formula": case("load ~ mental + gappy + room", d, "rpart", cv()),
    "two_classes": case(
        items, d["busy"], "rpart", cv(class_probs=True, summary_function=cx.two_class_summary), metric="ROC"
    ),
    "many_classes": case(items, d["load"], "lda", cv(class_probs=True, summary_function=cx.multi_class_summary)),
    "interactions": case("mwl ~ (mental + effort + room)^2 + pace", d, "lm", cv()),
    "functions": case("log(mwl) ~ sqrt(mental) + I(effort^2) + factor(skill > 10)", d, "lm", cv()),
    "aliased": case("mwl ~ mental + I(2 * mental) + effort", d, "lm", cv(), tune_grid={"intercept": [True, False]}),
    "omitted": case("mwl ~ mental + gappy", d, "lm", cv(), na_action="omit"),
    "c50": case(mixed, d["load"], "C5.0", cv()),
    "c50_up": case(items, d["load"], "C5.0", cv(sampling="up"), tune_length=2),
    "c50_grid": case(
        "load ~ mental + effort + room",
        d,
        "C5.0",
        cv(sampling="down"),
        tune_grid=c50_grid([1, 5], ["tree", "rules"], False),
    ),
    "random_rpart": case(items, d["mwl"], "rpart", cv(search="random"), tune_length=4),
    "random_c50": case(items, d["load"], "C5.0", cv(search="random", sampling="up"), tune_length=4),
    "random_knn": case(items, d["mwl"], "knn", cv(search="random"), tune_length=4),
    "glm_numbers": case("mwl ~ mental + room", d, "glm", cv()),
    "glm_classes": case("busy ~ mental + temporal + room", d, "glm", cv(), family="binomial"),
    "knn_classes": case(items, d["busy"], "knn", cv(), pre_process=["center", "scale"]),
    "pls_numbers": case(items, d["mwl"], "pls", cv()),
    "pls_classes": case(items, d["busy"], "pls", cv()),
    "median_impute": case(mixed, d["mwl"], "lm", cv(), pre_process=["center", "scale", "medianImpute"]),
    "knn_impute": case(d[["noise", "gappy", "mental"]], d["mwl"], "lm", cv(), pre_process="knnImpute"),
    "box_cox_pca": case(items, d["mwl"], "lm", cv(pre_proc_options={"thresh": 0.8}), pre_process=["BoxCox", "pca"]),
    "range_corr": case(items, d["mwl"], "knn", cv(pre_proc_options={"cutoff": 0.4}), pre_process=["range", "corr"]),
}
SPLITS = {
    "partition_classes": lambda seed: cx.create_data_partition(d["load"], times=2, p=0.7, seed=seed),
    "partition_numbers": lambda seed: cx.create_data_partition(d["mwl"], p=0.5, seed=seed),
    "folds_classes": lambda seed: cx.create_folds(d["load"], 5, seed=seed),
    "folds_numbers": lambda seed: cx.create_folds(d["noise"], 7, seed=seed),
    "multi_folds": lambda seed: cx.create_multi_folds(d["mwl"], 3, 2, seed=seed),
    "resample": lambda seed: cx.create_resample(d["mwl"], 2, seed=seed),
}


def assert_same(ours, theirs, stage):
    if any(isinstance(value, str) for value in theirs):
        assert list(ours) == list(theirs), stage
    else:
        np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), err_msg=stage, **ROUNDING)


@pytest.mark.parametrize("name", R["fits"])
def test_train_gives_carets_answer(name):
    answer = R["fits"][name]
    stream = cx.Stream(R["seed"], "Rounding" if name.startswith("rounding") else "Rejection")
    fit = cx.train(**FITS[name], seed=stream)

    for resample, rows in (answer["first_resample"] or {}).items():
        assert (fit.splits.names[0], (fit.splits.training(0) + 1).tolist()) == (resample, rows)
    if fit.control.method != "none":
        parameters = list(answer["best_tune"])
        ours, theirs = (pd.DataFrame(table).sort_values(parameters) for table in (fit.results, answer["results"]))
        assert sorted(ours) == sorted(theirs)
        for column in theirs:
            assert_same(ours[column], theirs[column], column)
    for parameter, value in answer["best_tune"].items():
        assert_same([fit.best_tune[parameter]], [value], "best tune")
    for column, values in (answer["resample"] or {}).items():
        assert_same(fit.resample.sort_values("Resample")[column], values, f"resample's {column}")
    assert_same(fit.predict(d[::4]), answer["predictions"], "predictions")
    if answer["probabilities"]:
        assert_same(fit.predict_proba(d[::4]), answer["probabilities"], "probabilities")
    assert_same(stream.runif(1), [answer["next_uniform"]], "the stream afterwards")


@pytest.mark.parametrize("sample_kind", R["splits"])
@pytest.mark.parametrize("name", SPLITS)
def test_a_split_function_gives_carets_rows(name, sample_kind):
    rows = SPLITS[name](cx.Stream(R["seed"], sample_kind))
    assert {key: (part + 1).tolist() for key, part in rows.items()} == R["splits"][sample_kind][name]


def test_diff_of_resamples_gives_carets_tests():
    control = Control("repeatedcv", 4, 3)
    fits = {
        name: cx.train(items, d["mwl"], name, tr_control=control, seed=R["seed"]) for name in ("lm", "rpart", "knn")
    }
    table = cx.resamples(fits).diff().table
    assert len(table) == 9
    for row in table.itertuples():
        difference, low, high, p_value = R["differences"][row.metric][f"{row.a}.diff.{row.b}"]
        assert_same(
            [row.difference, row.low, row.high, row.p_value], [difference, low, high, min(1, 3 * p_value)], row.metric
        )
