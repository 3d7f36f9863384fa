"""R's caret for Python: R's numbers from R's seed, and comparisons of models that hold their error rate."""

import importlib

from circumflex.common.errors import CircumflexError, FitError, InputError, nearest

__version__ = "0.2.0"

# Names load on first use, since scikit-learn and pingouin each take over a second to import.
_MODULES = {
    "stream": ["Stream"],
    "tables.readers.files": ["read_table"],
    "tables.formulas.dummy_vars": ["dummy_vars"],
    "trees.cart.estimators": ["CARTClassifier", "CARTRegressor"],
    "trees.c50.estimator": ["C50Classifier"],
    "metrics.confusion": ["confusion_matrix"],
    "metrics.summaries": ["default_summary", "multi_class_summary", "post_resample", "pr_summary", "two_class_summary"],
    "resampling.splits": [
        "create_data_partition",
        "create_folds",
        "create_multi_folds",
        "create_resample",
        "group_k_fold",
    ],
    "preprocessing.sampling": ["down_sample", "up_sample"],
    "preprocessing.filters": ["find_correlation", "near_zero_var"],
    "preprocessing.preprocess": ["pre_process"],
    "methods.base.method": ["Method"],
    "methods.base.model": ["Importance", "Model", "Prediction"],
    "methods.base.parameters": ["Parameter"],
    "diagnostics.contract": ["check_method"],
    "resampling.time_slices": ["create_time_slices"],
    "diagnostics.elimination.control": ["RfeControl"],
    "diagnostics.elimination.rfe": ["rfe"],
    "metrics.probabilities": ["calibration", "lift"],
    "metrics.roc": ["roc", "roc_test"],
    "metrics.thresholds": ["thresholder"],
    "training.control": ["TrainControl"],
    "training.fit": ["Fit"],
    "diagnostics.importance": ["var_imp"],
    "diagnostics.learning": ["learning_curve"],
    "saving.files": ["load"],
    "training.train": ["train"],
    "training.nested": ["nested"],
    "inference.comparison.resamples": ["resamples"],
    "inference.hypothesis.screening": ["screen"],
    "plots.features": ["feature_plot"],
    "r.check.cross_check": ["cross_check"],
    "r.saved.caret_fit": ["read_caret"],
    "r.saved.replication": ["replicate"],
    "study.study": ["Study"],
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}

__all__ = ["CircumflexError", "FitError", "InputError", "workload"]
__all__ += list(_MODULE_OF)

# caret functions that circumflex lacks, or has under another name.
_NEAREST = {
    "post_resample": "rmse r2 mae",
    "confusion_matrix": "sensitivity specificity pospredvalue negpredvalue precision recall fmeas",
    "Fit.results": "gettrainperf",
    "Fit.predict": "predict extractprediction",
    "multi_class_summary": "mnlogloss",
    "roc": "auc ciauc coords",
    "var_imp": "filtervarimp",
    "rfe": "sbf gafs safs",
    "Stream": "setseed",
}


def _hint(name: str) -> str:
    known = {ours.replace("_", "").lower(): ours for ours in __all__}
    known |= {theirs: ours for ours, names in _NEAREST.items() for theirs in names.split()}
    guess = nearest(name.replace("_", ""), known)
    return f" The nearest is {known[guess]}." if guess else ""


def __getattr__(name: str) -> object:
    if name == "workload":
        return importlib.import_module("circumflex.workload")
    if name not in _MODULE_OF:
        raise AttributeError(f"circumflex has no {name!r}.{_hint(name)}")
    return getattr(importlib.import_module(f"circumflex.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
