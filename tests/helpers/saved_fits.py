"""Writes one saved fit of each kind, in the current format: python tests/helpers/saved_fits.py

Run it before a format is released, with every extra installed. Until then its folder may be deleted and written again.
The folders of released formats never change.
"""

import contextlib
import json
import re
import sys
import tempfile
import zipfile

from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import circumflex as cx
from circumflex.common.stored import CLASS_OF_TAG
from circumflex.methods.base.registry import METHODS, find_method
from circumflex.saving.upgrades import FORMAT_VERSION
from places import SAVED, TESTS

TABLE = cx.workload.simulate(60, seed=1).assign(
    site=["north", "south", "west"] * 20,
    high=lambda table: table["mwl"] > 10,
    comment=lambda table: table["band"].astype(str) + " load after task " + table["effort"].astype(str),
)
NUMBERS, CLASSES = "log(mwl) ~ mental + poly(effort, 2) + site", "high ~ mental + effort + site"
FORMAT_1_FITS = {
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
BANDS, TWO_FOLDS = "band ~ mental + effort", cx.TrainControl("cv", 2)
FEW_ROUNDS = {
    "nrounds": 3,
    "max_depth": 2,
    "eta": 0.3,
    "gamma": 0,
    "colsample_bytree": 1,
    "min_child_weight": 1,
    "subsample": 1,
}
FITS = FORMAT_1_FITS | {
    "qda": (CLASSES, "qda", {}),
    "rda": (CLASSES, "rda", {}),
    "kknn": (CLASSES, "kknn", {}),
    "pcr": (NUMBERS, "pcr", {}),
    "lmStepAIC": (NUMBERS, "lmStepAIC", {}),
    "glmStepAIC": (CLASSES, "glmStepAIC", {}),
    "naive_bayes": (CLASSES, "naive_bayes", {"tune_grid": {"usekernel": False, "laplace": 0, "adjust": 1}}),
    "nb": ("high ~ mental", "nb", {"tune_grid": {"usekernel": True, "fL": 0, "adjust": 1}}),
    "nnet": (NUMBERS, "nnet", {"linout": True, "maxit": 10}),
    "avNNet": (CLASSES, "avNNet", {"repeats": 2, "maxit": 10}),
    "multinom": (BANDS, "multinom", {}),
    "polr": (BANDS, "polr", {}),
    "null": (CLASSES, "null", {}),
    "svmLinear": (NUMBERS, "svmLinear", {}),
    "svmLinear2": (CLASSES, "svmLinear2", {}),
    "svmPoly": (CLASSES, "svmPoly", {}),
    "svmRadialCost": (NUMBERS, "svmRadialCost", {}),
    "svmRadialSigma": (BANDS, "svmRadialSigma", {}),
    "glmnet-classes": (CLASSES, "glmnet", {}),
    "glmnet-words": ("high ~ comment", "glmnet", {"pre_process": ["tfidf"]}),
    "gbm-classes": (BANDS, "gbm", FORMAT_1_FITS["gbm"][2]),
    "xgbTree": (CLASSES, "xgbTree", {"tune_grid": FEW_ROUNDS}),
    "ranger": (CLASSES, "ranger", {"num_trees": 3, "tr_control": cx.TrainControl("cv", 2, class_probs=True)}),
    "ranger-numbers": (NUMBERS, "ranger", {"num_trees": 3}),
    "estimator": (CLASSES, GaussianNB(), {}),  # which every supported scikit-learn reads alike
    "cart-estimator": (CLASSES, cx.CARTClassifier(), {}),
    "c50-estimator": (CLASSES, cx.C50Classifier(), {}),
    "oob": ("mwl ~ mental + effort", "rf", {"ntree": 3, "tr_control": cx.TrainControl("oob")}),
    "boot632": (NUMBERS, "lm", {"tr_control": cx.TrainControl("boot632", 2)}),
    "timeslice": (NUMBERS, "lm", {"tr_control": cx.TrainControl("timeslice", initial_window=50, horizon=9)}),
    "weights-and-groups": (
        CLASSES,
        "rpart",
        {
            "weights": TABLE["mental"],
            "groups": TABLE.index // 3,
            "parms": {"prior": [0.4, 0.6]},
            "tr_control": cx.TrainControl("cv", 2, class_probs=True, save_predictions=True, sampling="up"),
        },
    ),
}


def results():
    """Everything that can be saved, but a transformer, by the name of its file."""
    for name, (formula, method, settings) in FITS.items():
        yield name, cx.train(formula, TABLE, method, **{"tr_control": TWO_FOLDS, "tune_length": 2} | settings, seed=1)
    for method in ("nb", "rpart"):  # only by x and y does a factor reach the model whole
        x, y = TABLE[["mental", "site"]], TABLE["high"]
        yield f"{method}-factors", cx.train(x, y, method, tr_control=TWO_FOLDS, seed=1)
    control = cx.RfeControl("lmFuncs", method="cv", number=2)
    yield "rfe", cx.rfe("mwl ~ mental + effort + site", TABLE, sizes=[1, 2], rfe_control=control, seed=1)
    small = {"partitions": 1, "folds": 2, "repeats": 1, "seed": 1, "classes": {"breaks": [0, 10, 20]}}
    study = cx.Study(TABLE, "mwl", {"TLX": ["mental", "effort"]}, models=["lm"], missing=[-99], **small)
    yield "study", study.run(jobs=1).fits["TLX", "lm"]


def record_of(result):
    """What a later release must make of the file."""
    fit, rows = getattr(result, "final", result), TABLE[:12]
    return {
        "class": type(result).__name__,
        "scores": result.results[result.metric].tolist(),
        "predictions": result.predict(rows).tolist(),
        "probabilities": result.predict_proba(rows).to_numpy().ravel().tolist() if fit.levels else [],
    }


def kinds_not_in(folder):
    """The stored classes, and the methods with a counterpart in caret, that no file holds."""
    missing = {name for name in METHODS if find_method(name).counterpart} | set(CLASS_OF_TAG)
    for path in folder.glob("*.fit"):
        with zipfile.ZipFile(path) as archive:
            manifest = archive.read("manifest.json").decode()
        missing -= {json.loads(manifest)["method"], *re.findall(r'"stored": \["(\w+)"', manifest)}
    return missing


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
    records = {}
    for name, result in results():
        result.save(folder / f"{name}.fit")
        records[name] = record_of(result)
    (folder / "predictions.json").write_text(json.dumps(records) + "\n", newline="\n")
    if missing := kinds_not_in(folder):
        sys.exit(f"No file holds {sorted(missing)}. Add a fit that does.")
