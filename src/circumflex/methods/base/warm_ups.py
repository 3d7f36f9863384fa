"""The calls of `train` that together reach every kernel of every method."""

from collections.abc import Mapping

# One method for each family of kernels, the slowest to compile first. Each dict is a call beyond the default one.
WARM_UPS: dict[str, tuple[Mapping[str, object], ...]] = {
    "C5.0": (),
    "rf": ({"importance": True},),
    "ranger": (
        {"importance": "permutation", "replace": False, "num_trees": 2},
        {"tune_grid": {"mtry": [1], "splitrule": ["maxstat"], "min.node.size": [5]}},
    ),
    "rpart": (),
    "glmnet": (),
    "gbm": (),
    "nnet": (),
    "knn": ({"tune_length": 2},),
    "kknn": (),
    "nb": (),
    "lda": (),
    "lm": ({"pre_process": ["center", "scale"]},),
}
