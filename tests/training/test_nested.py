import numpy as np
import pytest

import circumflex as cx

RNG = np.random.default_rng(2)
X = RNG.normal(size=(48, 3))
Y = X[:, 0] + RNG.normal(size=48)
FOLDS = cx.TrainControl("cv", 3)


def nested(y=Y, method="knn", **arguments):
    return cx.nested(X, y, method, **{"tr_control": FOLDS, "outer": FOLDS, "seed": 1} | arguments)


@pytest.mark.parametrize("groups", [None, np.arange(48) // 4])
def test_with_nothing_to_tune_it_is_plain_resampling_and_pairs_with_it(groups):
    result, fit = nested(method="lm", groups=groups), cx.train(X, Y, "lm", tr_control=FOLDS, groups=groups, seed=1)
    assert result.resample.equals(fit.resample)
    assert result.results["RMSESD"][0] == pytest.approx(fit.results["RMSESD"][0])
    assert cx.resamples([result, fit]).compare().pairs.loc[0, "note"] == "the scores are the same"


def test_no_held_out_row_reaches_the_choice_or_the_model():
    outer = cx.TrainControl(index=[np.arange(36), np.arange(12, 48)])
    grid = {"k": range(1, 15)}
    plain, altered = (nested(y, outer=outer, tune_grid=grid) for y in (Y, np.where(np.arange(48) < 36, Y, 100 * Y)))
    assert plain.choices["k"][0] == altered.choices["k"][0] and plain.choices["k"][1] != altered.choices["k"][1]
    alone = cx.train(
        X[:36], Y[:36], "knn", tune_grid={"k": [plain.choices["k"][0]]}, tr_control=cx.TrainControl("none")
    )
    assert plain.resample["RMSE"][0] == pytest.approx(cx.post_resample(alone.predict(X[36:]), Y[36:])["RMSE"])


def test_a_bootstraps_copies_do_not_teach_the_tuning_to_memorise():
    result = nested(RNG.normal(size=48), outer=cx.TrainControl("boot", 6), tune_grid={"k": [1, 20]})
    assert (result.choices["k"] == 20).all()


def test_it_scores_classes_prints_and_leaves_rs_path():
    stream, inner = cx.Stream(1), cx.TrainControl("cv", 3, class_probs=True, summary_function=cx.two_class_summary)
    result = nested(np.where(Y > 0, "a", "b"), tr_control=inner, seed=stream, pre_process=["center"])
    assert list(result.resample.columns) == ["ROC", "Sens", "Spec", "Resample"]
    assert "chosen most often" in str(result) and stream.departure == "nested resampling"
    comparison = cx.resamples([result, result]).compare("F1")
    assert "flattered" not in comparison.verdict and comparison.means["corrected_se"].notna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"outer": "cv"}, "must be a TrainControl"),
        ({"outer": cx.TrainControl("LOOCV")}, "outer cannot use"),
        ({"outer": cx.TrainControl("cv", sampling="up")}, "would ignore sampling"),
        ({"tr_control": cx.TrainControl(index=[np.arange(30)])}, "cannot hold index"),
        ({"tuneLength": 2}, "tune_length="),
        ({"tune_grid": {"cp": [1]}}, "knn takes"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(cx.InputError, match=message):
        nested(**arguments)
