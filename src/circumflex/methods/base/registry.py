"""Finds a method by its caret name. Each module is imported only when its method is used."""

import importlib
from collections.abc import Mapping
from os import PathLike, fspath, sep

from circumflex.common.arguments import unknown_argument
from circumflex.common.errors import InputError, unknown
from circumflex.methods.base.method import Method

METHODS = {
    "lm": "lm:Lm",
    "rpart": "rpart:Rpart",
    "C5.0": "c50:C50",
    "glm": "glm:Glm",
    "lda": "lda:Lda",
    "qda": "qda:Qda",
    "knn": "knn:Knn",
    "kknn": "kknn:Kknn",
    "pls": "pls:Pls",
    "rf": "rf:RandomForest",
    "ranger": "ranger:Ranger",
    "gbm": "gbm:Gbm",
    "xgbTree": "xgb_tree:XgbTree",
    "treebag": "treebag:Treebag",
    "svmLinear": "svm_linear:SvmLinear",
    "svmLinear2": "svm_linear2:SvmLinear2",
    "svmPoly": "svm_poly:SvmPoly",
    "svmRadial": "svm_radial:SvmRadial",
    "svmRadialCost": "svm_radial:SvmRadialCost",
    "svmRadialSigma": "svm_radial:SvmRadialSigma",
    "glmnet": "glmnet:Glmnet",
    "nb": "nb:Nb",
    "naive_bayes": "naive_bayes:NaiveBayes",
    "rda": "rda:Rda",
    "pcr": "pcr:Pcr",
    "lmStepAIC": "step_aic:LmStepAic",
    "glmStepAIC": "step_aic:GlmStepAic",
    "nnet": "nnet:Nnet",
    "avNNet": "av_nnet:AvNnet",
    "multinom": "multinom:Multinom",
    "polr": "polr:Polr",
    "null": "null:Null",
    "bert": "transformer:Bert",
    "biobert": "transformer:BioBert",
    "distilbert": "transformer:DistilBert",
    "transformer": "transformer:Transformer",
    "estimator": "estimator:Estimator",
}

# caret methods that circumflex lacks, under the nearest one that it has.
_NEAREST = {
    "lm": "rlm",
    "lmStepAIC": "leapForward leapBackward leapSeq",
    "rpart": "rpart2 rpart1SE ctree ctree2 evtree M5 cubist",
    "C5.0": "C5.0Tree C5.0Rules C5.0Cost J48 PART JRip OneR AdaBoost.M1 adaboost ada",
    "glm": "bayesglm glm.nb gam gamLoess gamSpline",
    "lda": "lda2 sda pda mda fda stepLDA",
    "knn": "lvq",
    "pls": "kernelpls simpls widekernelpls spls",
    "rf": "randomForest cforest Rborist parRF RRF",
    "ranger": "extraTrees",
    "gbm": "blackboost LogitBoost",
    "xgbTree": "xgbDART xgbLinear",
    "treebag": "bag bagEarth AdaBag",
    "svmLinear": "svmLinear3 svmLinearWeights",
    "svmRadial": "svmRadialWeights gaussprRadial",
    "glmnet": "lasso ridge enet lars plr regLogistic",
    "nb": "nbDiscrete",
    "nnet": "pcaNNet mlp neuralnet brnn",
}
# Arguments of R's functions that only govern what they print, or how many cores they use.
HARMLESS = ("verbose", "trace", "do_trace", "allowParallel", "allow_parallel")
_ANY_ESTIMATOR = "Any scikit-learn estimator also works as method."


def find_method(name: str) -> type[Method]:
    name = "rpart" if name == "CART" else name
    if name not in METHODS:
        for ours, theirs in _NEAREST.items():
            if name in theirs.split():
                raise InputError(f"circumflex has no method {name!r}. The nearest is {ours!r}. {_ANY_ESTIMATOR}")
        raise InputError(f"{unknown('method', name, METHODS)} {_ANY_ESTIMATOR}")
    module, _, cls = METHODS[name].partition(":")
    found: type[Method] = getattr(importlib.import_module(f"circumflex.methods.{module}"), cls)
    return found


def make_method(method: object, options: Mapping[str, object], other_arguments: tuple[str, ...] = ()) -> Method:
    """The method for a caret name, a checkpoint's hub name or folder, a scikit-learn estimator or a user's `Method`."""
    if isinstance(method, type) and issubclass(method, Method):
        raise InputError(f"Pass an instance of the method, with its parentheses: method={method.__name__}().")
    if isinstance(method, PathLike) or (isinstance(method, str) and ("/" in method or sep in method)):
        method, options = "transformer", {**options, "checkpoint": fspath(method)}
    elif not isinstance(method, str | Method):
        method, options = "estimator", {**options, "estimator": method}
    found = method if isinstance(method, Method) else find_method(method)
    if not isinstance(getattr(found, "name", None), str):
        raise InputError(f'{type(found).__name__} has no name. Give the class one, as in name = "mine".')
    fixed = [option.name for option in found.fixed_options]
    options = {name: value for name, value in options.items() if name in fixed or name not in HARMLESS}
    for name in options:
        if name in (parameter.name for parameter in found.parameters):
            raise InputError(f"{name} is a tuning parameter of {found.name}. Set it in tune_grid={{{name!r}: [...]}}.")
        if name not in fixed:
            raise unknown_argument(name, "train", (*other_arguments, *fixed))
    if isinstance(found, Method):
        return found.having(options={**found.options, **found.checked_options(options)})
    return found(**options)
