"""svmLinear, nb and glmnet on the sparse words of "tfidf"."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from examples import CV, NO_RESAMPLING
from places import SHARED

pytestmark = pytest.mark.filterwarnings("error")

FOR_WORDS = ["svmLinear", "nb", "glmnet"]
PUBMED = SHARED / "text/pubmed_causal.csv"


def sentences(n=150):
    random = np.random.default_rng(0)
    labels = np.resize(["cause", "link", "none"], n)
    filler = [" ".join(random.choice([f"word{i}" for i in range(40)], 5)) for _ in labels]
    return pd.DataFrame({"text": [f"{words} {label}s" for words, label in zip(filler, labels, strict=True)]}), labels


@pytest.mark.parametrize("method", FOR_WORDS)
def test_words_are_learned(method, tmp_path):
    x, y = sentences()
    fit = cx.train(x, y, method, pre_process=["tfidf"], tr_control=CV, tune_length=2, seed=1)
    assert fit.resample["Accuracy"].mean() > 0.85
    assert method != "nb" or fit.best_tune == {"fL": 1}
    fit.save(tmp_path / "fit")
    shares = cx.load(tmp_path / "fit").predict_proba(pd.DataFrame({"text": ["it links", None]}))
    assert shares.iloc[0].idxmax() == "link" and shares.iloc[1].isna().all()


@pytest.mark.parametrize("method", ["svmLinear", "glmnet"])
def test_words_predict_numbers(method):
    x, y = sentences()
    fit = cx.train(x, 100.0 + (y == "cause"), method, pre_process=["tfidf"], tr_control=CV, tune_length=2, seed=1)
    assert fit.resample["RMSE"].mean() < 0.3


@pytest.mark.skipif(not PUBMED.exists(), reason="needs ../shared")
@pytest.mark.parametrize(("method", "accuracy"), [("svmLinear", 0.74), ("nb", 0.62)])
def test_real_sentences(method, accuracy):
    table, control = pd.read_csv(PUBMED), cx.TrainControl("cv", 5)
    fit = cx.train(
        table[["sentence"]], table["label"].astype(str), method, pre_process="tfidf", tr_control=control, seed=1
    )
    assert fit.results["Accuracy"][0] > accuracy


@pytest.mark.parametrize(
    ("more", "grid", "message"),
    [({"age": -1}, None, "'age'"), ({}, {"fL": 1, "usekernel": False, "adjust": 1}, "takes the columns 'fL'")],
)
def test_nb_names_what_it_cannot_take_with_words(more, grid, message):
    x, y = sentences()
    with pytest.raises(cx.InputError, match=message):
        cx.train(x.assign(**more), y, "nb", pre_process="tfidf", tr_control=NO_RESAMPLING, tune_grid=grid)
