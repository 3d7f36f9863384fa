"""What a user has set for pingouin or scikit-learn never changes a result."""

import pandas as pd
import pingouin
import pytest
import sklearn
from imblearn.over_sampling import SMOTENC

import circumflex as cx
from circumflex.inference.hypothesis.location import friedman
from circumflex.inference.hypothesis.result import results_table
from examples import assert_same_numbers, mixed_table

TABLE = mixed_table()
TEXTS = TABLE.assign(note=TABLE["g"] + " was seen at level " + TABLE["x"].astype(str))
SCIKIT_LEARN = [
    {"transform_output": "pandas"},
    {"transform_output": "polars"},
    {"enable_metadata_routing": True, "assume_finite": True, "working_memory": 1},
    *([{"sparse_interface": "sparray"}] if "sparse_interface" in sklearn.get_config() else []),
]


def control(sampling=None):
    return cx.TrainControl("cv", 2, sampling=sampling)


FITS = {
    "SMOTE with factors": (TABLE[["x", "g", "t"]], "glm", {"tr_control": control("smote")}),
    "SMOTE of factors alone": (TABLE[["g", "t"]], "glm", {"tr_control": control("smote_hybrid")}),
    "a sampler": (TABLE[["x", "g"]], "glm", {"tr_control": control(SMOTENC(["g"]))}),
    "lda": (TABLE[["x", "g"]], "lda", {"tr_control": control(), "pre_process": ["knnImpute", "pca"]}),
    "svm": (TABLE[["x", "g"]], "svmRadial", {"tr_control": control()}),
    "words": (TEXTS[["note", "g"]], "svmLinear", {"tr_control": control(), "pre_process": ["tfidf"]}),
    "words for nb": (TEXTS[["note"]], "nb", {"tr_control": control(), "pre_process": ["tfidf"]}),
    "words for glmnet": (TEXTS[["note"]], "glmnet", {"tr_control": control(), "pre_process": ["tfidf"]}),
}


@pytest.mark.parametrize("name", FITS)
def test_scikit_learns_settings_change_no_fit(name):
    x, method, arguments = FITS[name]
    plain = cx.train(x, TABLE["kind"], method, tune_length=1, seed=1, **arguments)
    for settings in SCIKIT_LEARN:
        with sklearn.config_context(**settings):
            fit = cx.train(x, TABLE["kind"], method, tune_length=1, seed=1, **arguments)
            assert_same_numbers(fit, plain)
            assert fit.predict(x).equals(plain.predict(x))


@pytest.mark.parametrize("option", ["round", "round.column.p_unc", "round.column.p_val", "round.row.0"])
def test_pingouins_rounding_changes_no_test_and_stays_set(option, monkeypatch):
    def tests():
        screened = [cx.screen(TABLE, target).associations for target in ("score", "z")]
        return pd.concat([*screened, results_table({"blocks": friedman(TABLE[["x", "score"]].to_numpy())})])

    plain = tests()
    assert {"Welch t", "ANOVA", "Kruskal-Wallis", "Friedman"} <= set(plain["test"])
    monkeypatch.setitem(pingouin.options, option, 2)
    before = dict(pingouin.options)
    pd.testing.assert_frame_equal(tests(), plain, check_exact=True)
    assert pingouin.options == before
