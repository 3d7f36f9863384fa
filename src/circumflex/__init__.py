"""R's caret for Python: R's numbers from R's seed, and comparisons of models that hold their error rate."""

import importlib
from typing import TYPE_CHECKING

from circumflex.errors import CircumflexError, InputError

__version__ = "0.1.0"

# Names load on first use, since scikit-learn and pingouin each take over a second to import.
_MODULES = {
    "stream": ["Stream"],
    "tables.files": ["read_table"],
    "tables.dummy_vars": ["dummy_vars"],
    "trees.cart.estimators": ["CARTClassifier", "CARTRegressor"],
    "trees.c50.estimator": ["C50Classifier"],
    "metrics.confusion": ["confusion_matrix"],
    "metrics.summaries": ["default_summary", "multi_class_summary", "post_resample", "two_class_summary"],
    "resampling.splits": [
        "create_data_partition",
        "create_folds",
        "create_multi_folds",
        "create_resample",
        "group_k_fold",
    ],
    "resampling.sampling": ["down_sample", "up_sample"],
    "resampling.filters": ["find_correlation", "near_zero_var"],
    "resampling.preprocess": ["pre_process"],
    "training.control": ["TrainControl"],
    "training.fit": ["Fit"],
    "training.importance": ["var_imp"],
    "training.learning": ["learning_curve"],
    "training.saving.files": ["load"],
    "training.train": ["train"],
    "inference.resamples": ["resamples"],
    "inference.screening": ["screen"],
    "plots.features": ["feature_plot"],
    "r.cross_check": ["cross_check"],
    "study.study": ["Study"],
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}

__all__ = ["CircumflexError", "InputError", "workload"]
__all__ += list(_MODULE_OF)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "workload":
            return importlib.import_module("circumflex.workload")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'circumflex' has no attribute {name!r}")
        return getattr(importlib.import_module(f"circumflex.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
