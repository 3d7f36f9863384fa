"""Writes one saved fit of each kind, in the current format: python tests/helpers/saved_fits.py

Run it once for a new format version. The folders of released formats never change.
"""

import contextlib
import json
import sys
import tempfile

from sklearn.linear_model import LogisticRegression

import circumflex as cx
from circumflex.saving.upgrades import FORMAT_VERSION
from places import SAVED, TESTS

TABLE = cx.workload.simulate(60, seed=1).assign(
    site=["north", "south", "west"] * 20,
    high=lambda table: table["mwl"] > 10,
    comment=lambda table: table["band"].astype(str) + " load after task " + table["effort"].astype(str),
)
NUMBERS, CLASSES = "log(mwl) ~ mental + poly(effort, 2) + site", "high ~ mental + effort + site"
FITS = {
    "lm": (NUMBERS, "lm", {"pre_process": ["nzv", "corr", "YeoJohnson", "center", "scale", "medianImpute"]}),
    "rpart": (CLASSES, "rpart", {}),
    "c50-tree": (CLASSES, "C5.0", {"tune_grid": {"trials": 3, "model": "tree", "winnow": False}}),
    "c50-rules": (CLASSES, "C5.0", {"tune_grid": {"trials": 3, "model": "rules", "winnow": False}}),
    "glm": (CLASSES, "glm", {"pre_process": ["BoxCox", "knnImpute", "pca"]}),
    "lda": (CLASSES, "lda", {"pre_process": ["range"]}),
    "knn": (CLASSES, "knn", {}),
    "pls": (NUMBERS, "pls", {}),
    "rf": (CLASSES, "rf", {"ntree": 3}),
    "gbm": (
        NUMBERS,
        "gbm",
        {"tune_grid": {"n.trees": 3, "interaction.depth": 1, "shrinkage": 0.1, "n.minobsinnode": 3}},
    ),
    "treebag": (CLASSES, "treebag", {"nbagg": 2}),
    "svmRadial": (CLASSES, "svmRadial", {}),
    "glmnet": (NUMBERS, "glmnet", {}),
    "nb": (CLASSES, "nb", {}),
    "svmLinear-words": ("high ~ comment", "svmLinear", {"pre_process": ["tfidf"]}),
    "nb-words": ("high ~ comment", "nb", {"pre_process": ["tfidf"]}),
    "estimator": (CLASSES, LogisticRegression(), {}),
}


def save_a_transformer(folder):
    sys.path.append(str(TESTS / "methods"))
    from test_text import TEXTS, fine_tuned, write_tiny_checkpoint

    from examples import NO_RESAMPLING

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_tiny_checkpoint("tiny")
        fit = fine_tuned(
            "./tiny", epochs=4, table=TEXTS.sample(2000, replace=True, random_state=1), tr_control=NO_RESAMPLING
        )
    fit.save(folder / "transformer.fit")


if __name__ == "__main__":
    folder = SAVED / f"format-{FORMAT_VERSION}"
    folder.mkdir()
    save_a_transformer(folder)
    predictions = {}
    for name, (formula, method, settings) in FITS.items():
        fit = cx.train(formula, TABLE, method, tr_control=cx.TrainControl("cv", 2), tune_length=2, seed=1, **settings)
        fit.save(folder / f"{name}.fit")
        predictions[name] = fit.predict(TABLE[:12]).tolist()
    (folder / "predictions.json").write_text(json.dumps(predictions) + "\n")
