import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, SMOTENC
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline

import circumflex as cx
from examples import assert_same_numbers, mixed_table

TABLE = mixed_table()
X, Y = TABLE[["x", "z", "g", "t"]], TABLE["kind"]  # 32 "no" and 58 "yes"


class Witness(ClassifierMixin, BaseEstimator):
    """Keeps the rows that it is fitted on."""

    seen = None

    def fit(self, x, y):
        Witness.seen = x.assign(label=np.asarray(y))
        self.classes_ = np.unique(y)
        return self

    def predict(self, x):
        return np.repeat(self.classes_[0], len(x))


def fitted_rows(x, y, sampling):
    cx.train(x, y, make_pipeline(Witness()), tr_control=cx.TrainControl("none", sampling=sampling), seed=1)
    return Witness.seen


@pytest.mark.parametrize(
    ("sampling", "size"),
    [
        ("up", 58),
        ("down", 32),
        ("smote", 58),
        ("smote_hybrid", 45),
        (RandomUnderSampler(), 32),
        (SMOTENC(["g", "t"]), 58),
    ],
)
def test_classes_come_out_even_and_the_seed_repeats_them(sampling, size):
    rows = fitted_rows(X, Y, sampling)
    assert rows["label"].value_counts().tolist() == [size, size]
    assert rows.equals(fitted_rows(X, Y, sampling))


@pytest.mark.parametrize("sampling", ["up", "smote"])
def test_sampling_noise_gains_nothing(sampling):
    noise = np.random.default_rng(1).normal(size=(400, 5))
    control = cx.TrainControl("cv", 5, sampling=sampling)
    fit = cx.train(noise, ["a"] * 340 + ["b"] * 60, "knn", tune_grid={"k": 1}, tr_control=control, seed=1)
    assert abs(fit.results["Kappa"].item()) < 0.12
    assert fit.class_counts[:, 2].sum(axis=0).tolist() == [340, 60]


@pytest.mark.parametrize("dtype", [int, bool])
def test_smote_keeps_the_mean_of_a_binary_column(dtype):
    x = pd.DataFrame(
        {"half": (np.arange(1040) % 2).astype(dtype), "x": np.random.default_rng(1).normal(size=1040) * 10}
    )
    rows = fitted_rows(x, ["a"] * 1000 + ["b"] * 40, "smote")
    assert rows.loc[rows["label"] == "b", "half"].mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("columns", [["x"], ["g"], ["t"], ["g", "t"], ["x", "g", "t"]])
def test_smote_copes_with_any_mix_of_columns(columns):
    x = X.astype({"g": "category"}).assign(g=lambda table: table["g"].cat.rename_categories([10, 20, 30]))[columns]
    rows = fitted_rows(x, Y, "smote")
    assert len(rows) == 116
    assert rows.notna().all().all()


def test_smote_leaves_real_gaps_alone():
    x = X.assign(x=X["x"].mask(X.index % 5 == 0), g=X["g"].mask(X.index % 7 == 0))
    assert fitted_rows(x, Y, "smote").isna().sum().drop("label").equals(x.isna().sum())


@pytest.mark.parametrize("size", [1, 2, 5])
def test_smote_lowers_k_for_a_tiny_class_and_warns_once(size):
    y = ["rare"] * size + ["a", "b"] * 45
    with pytest.warns(UserWarning, match="'rare'") as warned:
        fit = cx.train(X, y[:90], "rpart", tr_control=cx.TrainControl("cv", 3, sampling="smote"), seed=1)
    assert len(warned) == 1
    assert fit.resample["Accuracy"].notna().all()


def test_a_sampler_that_would_blend_levels_is_refused():
    with pytest.raises(cx.InputError, match='use sampling="smote"'):
        fitted_rows(X, Y, SMOTE())


def test_whole_numbers_are_classes_when_sampling():
    control = cx.TrainControl("cv", 3, sampling="down")
    ours, plain = (cx.train(X, y, "rpart", tr_control=control, seed=1) for y in ((Y == "yes") * 1.0, Y))
    assert_same_numbers(ours, plain)
    with pytest.raises(cx.InputError, match="holds fractions"):
        cx.train(X, TABLE["score"], "rpart", tr_control=control)


def test_a_class_missing_from_a_fold_does_not_fail_down_sampling():
    y = ["rare", *Y[1:]]
    assert cx.train(X, y, "rpart", tr_control=cx.TrainControl("cv", 3, sampling="down"), seed=1).failures.empty


def test_up_sample_and_down_sample_keep_rows_whole():
    for sample, size in ((cx.up_sample, 58), (cx.down_sample, 32)):
        table = sample(TABLE.rename(columns={"x": "y"}), Y, seed=1)
        assert table["Class"].tolist() == table["kind"].tolist() == ["no"] * size + ["yes"] * size
        assert "y" in table
    with pytest.raises(cx.InputError, match="yname"):
        cx.up_sample(X.assign(Class=1), Y)
