"""Finds a method by its caret name. Each module is imported only when its method is used."""

import importlib
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from circumflex.common.arguments import unknown_argument
from circumflex.common.errors import InputError, unknown
from circumflex.methods.base.method import Method

METHODS = {
    "lm": "lm:Lm",
    "rpart": "rpart:Rpart",
    "C5.0": "c50:C50",
    "glm": "glm:Glm",
    "lda": "lda:Lda",
    "knn": "knn:Knn",
    "pls": "pls:Pls",
    "rf": "rf:RandomForest",
    "gbm": "gbm:Gbm",
    "treebag": "treebag:Treebag",
    "svmLinear": "svm:SvmLinear",
    "svmRadial": "svm:SvmRadial",
    "glmnet": "glmnet:Glmnet",
    "nb": "nb:NaiveBayes",
    "bert": "transformer:Bert",
    "biobert": "transformer:BioBert",
    "distilbert": "transformer:DistilBert",
    "transformer": "transformer:Transformer",
    "estimator": "estimator:Estimator",
}

# caret methods that circumflex lacks, under the nearest one that it has.
_NEAREST = {
    "lm": "rlm lmStepAIC leapForward leapBackward leapSeq",
    "rpart": "rpart2 rpart1SE ctree ctree2 evtree M5 cubist",
    "C5.0": "C5.0Tree C5.0Rules C5.0Cost J48 PART JRip OneR AdaBoost.M1 adaboost ada",
    "glm": "bayesglm glmStepAIC glm.nb polr gam gamLoess gamSpline",
    "lda": "lda2 qda rda sda pda mda fda stepLDA",
    "knn": "kknn lvq",
    "pls": "kernelpls simpls widekernelpls pcr spls",
    "rf": "ranger cforest Rborist parRF extraTrees RRF",
    "gbm": "xgbTree xgbDART xgbLinear blackboost LogitBoost",
    "treebag": "bag bagEarth AdaBag",
    "svmLinear": "svmLinear2 svmLinear3 svmLinearWeights",
    "svmRadial": "svmPoly svmRadialCost svmRadialSigma svmRadialWeights gaussprRadial",
    "glmnet": "lasso ridge enet lars multinom plr regLogistic",
    "nb": "naive_bayes nbDiscrete",
}
_ANY_ESTIMATOR = "Any scikit-learn estimator also works as method."


def find_method(name: str) -> type[Method]:
    name = "rpart" if name == "CART" else name
    if name not in METHODS:
        for ours, theirs in _NEAREST.items():
            if name in theirs.split():
                raise InputError(f"circumflex has no method {name!r}. The nearest is {ours!r}. {_ANY_ESTIMATOR}")
        raise InputError(f"{unknown('method', name, METHODS)} {_ANY_ESTIMATOR}")
    module, _, cls = METHODS[name].partition(":")
    return getattr(importlib.import_module(f"circumflex.methods.{module}"), cls)


def make_method(method: Any, options: Mapping[str, Any], other_arguments: tuple[str, ...] = ()) -> Method:
    """The method for a caret name, a checkpoint's hub name or folder, or a scikit-learn estimator."""
    if isinstance(method, PathLike) or (isinstance(method, str) and "/" in method):
        method, options = "transformer", {**options, "checkpoint": fspath(method)}
    elif not isinstance(method, str):
        method, options = "estimator", {**options, "estimator": method}
    cls = find_method(method)
    fixed = {option.name: option for option in cls.fixed_options}
    for name in options:
        if name in (parameter.name for parameter in cls.parameters):
            raise InputError(f"{name} is a tuning parameter of {method}. Set it in tune_grid={{{name!r}: [...]}}.")
        if name not in fixed:
            raise unknown_argument(name, "train", (*other_arguments, *fixed))
    return cls({name: fixed[name].checked(value) for name, value in options.items()})
