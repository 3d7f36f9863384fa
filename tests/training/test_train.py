"""train()'s own behaviour. test_recorded_r.py checks its numbers against R's."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyRegressor

import circumflex as cx
from examples import CV, NO_RESAMPLING, assert_same_numbers, mixed_table

TABLE = mixed_table()
CLASSES, NUMBERS = "kind ~ . - score", "score ~ . - kind"


def train(formula=CLASSES, method="rpart", table=TABLE, **settings):
    return cx.train(formula, table, method, **{"tr_control": CV, "seed": 1} | settings)


def test_a_fresh_seed_is_kept_and_repeats_the_fit():
    fit = train(seed=None)
    assert_same_numbers(fit, train(seed=fit.seed))


def test_no_global_stream_is_used_and_predict_never_draws():
    numpy_state, stream = np.random.get_state()[1].copy(), cx.Stream(1)
    fit = train(seed=stream, tr_control=cx.TrainControl("cv", 3, sampling="up"))
    before = stream.state.words
    fit.predict(TABLE)
    assert np.array_equal(before, stream.state.words)
    assert np.array_equal(numpy_state, np.random.get_state()[1])


@pytest.mark.parametrize("n_jobs", [2, -1])
def test_the_number_of_workers_changes_nothing(n_jobs):
    control = cx.TrainControl("repeatedcv", 5, 3, sampling="up", save_predictions=True)
    one, many = train(tr_control=control), train(tr_control=control, n_jobs=n_jobs)
    assert_same_numbers(one, many)
    assert one.pred.equals(many.pred)


def test_the_results_summarise_the_resamples_and_the_predictions():
    fit = train(NUMBERS, tr_control=cx.TrainControl("cv", 4, save_predictions="final"))
    best = fit.results.set_index("cp").loc[fit.best_tune["cp"]]
    errors = ((fit.pred["pred"] - fit.pred["obs"]) ** 2).groupby(fit.pred["Resample"]).mean() ** 0.5
    assert fit.resample["RMSE"].tolist() == pytest.approx(errors.tolist())
    assert (best["RMSE"], best["RMSESD"]) == pytest.approx((errors.mean(), errors.std()))
    assert fit.pred["obs"].tolist() == TABLE["score"][fit.pred["rowIndex"]].tolist()


def test_every_candidate_can_be_kept():
    fit = train(
        tune_grid={"cp": [0, 0.1]}, tr_control=cx.TrainControl("cv", 3, save_predictions=True, return_resamp="all")
    )
    assert len(fit.pred) == 2 * len(TABLE)
    assert fit.resample.groupby("cp")["Accuracy"].mean().tolist() == pytest.approx(fit.results["Accuracy"].tolist())


def test_a_dict_is_crossed_and_a_frame_lists_rows():
    grid = {"trials": [1, 3], "model": ["tree", "rules"], "winnow": False}
    assert len(train(method="C5.0", tune_grid=grid).results) == 4
    assert len(train(method="C5.0", tune_grid=pd.DataFrame(grid)).results) == 2
    assert len(train(tune_grid={"cp": np.array([0.1, 0.1, 0.2])}).results) == 2


def test_a_users_summary_gets_obs_pred_and_probabilities():
    def brier(frame):
        return {
            "Brier": ((frame["yes"] - (frame["obs"] == "yes")) ** 2).mean(),
            "Hits": (frame["pred"] == frame["obs"]).mean(),
        }

    fit = train(tr_control=cx.TrainControl("cv", 3, class_probs=True, summary_function=brier), maximize=False)
    assert fit.metric == "Brier"
    assert fit.results.set_index("cp").loc[fit.best_tune["cp"], "Brier"] == fit.results["Brier"].min()
    assert fit.results["Hits"].tolist() == train().results["Accuracy"].tolist()


@pytest.mark.parametrize("summary", [cx.default_summary, cx.two_class_summary, cx.multi_class_summary])
def test_a_built_in_summary_gives_the_same_when_a_user_wraps_it(summary):
    controls = [cx.TrainControl("cv", 3, class_probs=True, summary_function=f) for f in (summary, lambda x: summary(x))]
    assert_same_numbers(*(train(tr_control=control) for control in controls))


def test_given_rows_are_used_as_they_are():
    index = {"early": np.arange(40), "late": np.arange(50, 90)}
    fit = train(tr_control=cx.TrainControl("cv", index=index, index_out=[range(40, 50), range(10)]))
    assert fit.resample["Resample"].tolist() == ["early", "late"]
    assert fit.index_out["late"].tolist() == list(range(10))


class FailsWithoutRowZero(DummyRegressor):
    def fit(self, x, y):
        if TABLE["score"][0] not in np.asarray(y):
            raise ValueError("row zero is needed")
        return super().fit(x, y)


def test_failed_fits_are_recorded_and_warned_of_once():
    with pytest.warns(UserWarning, match=r"1 of 3 fits failed.*row zero is needed") as warned:
        fit = train(NUMBERS, FailsWithoutRowZero())
    assert len(warned) == len(fit.failures) == fit.resample["RMSE"].isna().sum() == 1
    assert "1 fits failed" in str(fit)
    with pytest.raises(cx.InputError, match=r"Every fit failed.*row zero is needed"):
        train(NUMBERS, FailsWithoutRowZero(), TABLE[1:])


LEAK_CASES = [
    ("score ~ scale(x) + poly(z, 2)", "knn", {"k": 3}, None, None),
    ("score ~ x + z", "knn", {"k": 3}, ["center", "scale", "medianImpute"], None),
    ("score ~ x + z + t", "lm", {"intercept": False}, ["YeoJohnson", "pca"], None),
    ("kind ~ x + z", "C5.0", {"trials": 3, "model": "tree", "winnow": False}, None, "up"),
    ("kind ~ x + z", "rpart", {"cp": 0}, None, "smote"),
]


@pytest.mark.parametrize(("formula", "method", "grid", "steps", "sampling"), LEAK_CASES)
@settings(max_examples=4)
@given(row=st.integers(60, 89), value=st.floats(-50, 50))
def test_a_held_out_row_never_changes_that_resamples_model(formula, method, grid, steps, sampling, row, value):
    control = cx.TrainControl("cv", index=[np.arange(60)], sampling=sampling, save_predictions=True)
    changed = TABLE.astype({"z": float})
    changed.loc[row, ["x", "z", "score", "kind"]] = value, abs(value), value, "no"
    before, after = (
        train(formula, method, table, tune_grid=grid, pre_process=steps, tr_control=control).pred.query(
            f"rowIndex != {row}"
        )
        for table in (TABLE, changed)
    )
    assert before["pred"].equals(after["pred"])


def test_the_fit_prints_like_carets():
    text = str(train(tr_control=cx.TrainControl("repeatedcv", 3, 2, sampling="up"), pre_process=["center"]))
    for line in [
        "90 samples",
        " 2 classes: 'no', 'yes'",
        "Pre-processing: center",
        "Resampling: Cross-Validated (3 fold, repeated 2 times)",
        "Additional sampling using up-sampling",
        "Accuracy was used to select the optimal model using the largest value.",
    ]:
        assert line in text.splitlines()


def test_labels_stay_text_in_a_notebook():
    page = train(table=TABLE.replace("yes", "<script>"))._repr_html_()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page


def test_the_tuning_curve_shows_the_results():
    fit = train(tune_grid={"cp": [0.3, 0, 0.1]})
    figure = fit.plot("Kappa")
    figure.savefig(io.BytesIO())
    assert figure.axes[0].lines[0].get_xydata().tolist() == fit.results[["cp", "Kappa"]].to_numpy().tolist()


def test_editing_a_table_does_not_change_the_fit():
    fit = train()
    results = fit.results
    results["Accuracy"] = 0
    assert fit.results["Accuracy"].all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"trControl": CV}, "tr_control="),
        ({"tuneLength": 3}, "tune_length="),
        ({"preProc": ["center"]}, "pre_process="),
        ({"na.action": "omit"}, "na_action="),
        ({"cp": 0.1}, "tune_grid="),
        ({"method": "rprat"}, "Did you mean 'rpart'"),
        ({"method": "cforest"}, "nearest is 'rf'"),
        ({"method": "lm"}, "lm predicts numbers"),
        ({"metric": "ROC"}, "class_probs=True"),
        ({"metric": "RMSE"}, "Accuracy"),
        ({"tune_grid": {"depth": [1]}}, "takes the columns 'cp'"),
        ({"tune_grid": {"cp": [-1]}}, "cp=-1"),
        ({"tune_grid": {"cp": []}}, "0 candidates"),
        ({"tune_length": 0}, "tune_length=0"),
        ({"maximize": "FALSE"}, "True or False"),
        ({"n_jobs": 0}, "n_jobs=0"),
        ({"groups": "who"}, "no column 'who'"),
        ({"tr_control": {"method": "cv"}}, "TrainControl"),
        ({"tr_control": NO_RESAMPLING, "tune_length": 3}, "fits one model"),
        ({"tr_control": cx.TrainControl(summary_function=cx.two_class_summary)}, "class_probs=True"),
        ({"tr_control": cx.TrainControl(summary_function=len)}, "dict of numbers"),
        ({"tr_control": cx.TrainControl(index=[range(1, 91)])}, "Subtract 1"),
        ({"tr_control": cx.TrainControl(index=[range(50)], index_out=[range(49, 90)])}, "row on both sides"),
        ({"tr_control": cx.TrainControl(index=[range(50)]), "groups": "z"}, "group on both sides"),
        ({"tr_control": cx.TrainControl("cv", 3, seeds=[1, 2])}, "3 lists"),
        ({"tr_control": cx.TrainControl("LGOCV", p=0.999)}, "too small to split"),
    ],
)
def test_a_bad_argument_names_the_remedy(settings, message):
    with pytest.raises(cx.InputError, match=message):
        train(**settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"classProbs": True}, "class_probs="),
        ({"method": "repeatcv"}, "Did you mean 'repeatedcv'"),
        ({"method": "adaptive_boot"}, 'nearest is method="boot"'),
        ({"method": "cv", "number": 1}, "number=1"),
        ({"method": "LOOCV", "selection_function": "oneSE"}, "tolerance"),
        ({"sampling": "SMOTE"}, "Did you mean 'smote'"),
        ({"class_probs": "TRUE"}, "True or False"),
        ({"index": np.arange(5)}, "list or dict"),
    ],
)
def test_a_bad_control_names_the_remedy(settings, message):
    with pytest.raises(cx.InputError, match=message):
        cx.TrainControl(**settings)


def test_repeats_without_repeatedcv_warn_and_are_ignored_as_in_caret():
    with pytest.warns(UserWarning, match="repeatedcv"):
        control = cx.TrainControl("cv", 3, repeats=5)
    assert_same_numbers(train(tr_control=control), train())


def test_a_summary_may_take_carets_three_arguments():
    def summary(data, lev=None, model=None):
        return {f"{model} {lev[0]}": cx.default_summary(data, lev, model)["Accuracy"]}

    def keeps_its_defaults(data, weight=2, offset=1):
        return {"Score": weight + offset}

    table = mixed_table()
    for function, name, score in ((summary, "glm no", None), (keeps_its_defaults, "Score", 3)):
        fit = cx.train("kind ~ x", table, "glm", tr_control=cx.TrainControl("cv", 3, summary_function=function), seed=1)
        plain = cx.train("kind ~ x", table, "glm", tr_control=CV, seed=1, verbose=False, allowParallel=True)
        assert fit.results[name][0] == (score or plain.results["Accuracy"][0])


@pytest.mark.parametrize(("name", "hint"), [("earth", None), ("cubist2", None), ("rpat", "rpart"), ("gml", "glm")])
def test_only_a_name_that_is_truly_near_is_suggested(name, hint):
    with pytest.raises(cx.InputError) as raised:
        cx.train("kind ~ x", mixed_table(), name)
    assert (f"Did you mean {hint!r}?" in str(raised.value)) if hint else "Did you mean" not in str(raised.value)
