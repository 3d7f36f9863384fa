"""scikit-learn's objects, through skops, with checks on the arrays that their compiled code indexes by."""

import dataclasses
import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import skops.io
from scipy import sparse
from scipy.interpolate import BSpline
from sklearn.neighbors import BallTree, KDTree

from circumflex.common.arrays import Bools, Ints
from circumflex.common.errors import InputError, UntrustedError, listed
from circumflex.common.stored import TAG_OF_CLASS
from circumflex.saving.archive import refuse_size, unpacked_size
from circumflex.tables.encoded import Column
from circumflex.tables.schema import Schema
from circumflex.trees.estimator import TreeEstimator

# What skops does not trust of itself: parts that only hold data, functions that only compute, and the structures that
# `_check` reads. scipy's distributions must never join them: they run text from their state as code.
_KNOWN = re.compile(
    r"""sklearn\.(
        tree\._tree\.Tree
        | ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
        | neighbors\._(kd_tree\.KDTree | ball_tree\.BallTree)
        | metrics\._dist_metrics\.[A-Z][a-z]+Distance64
        | neural_network\._stochastic_optimizers\.(Adam|SGD)Optimizer
        | calibration\._(CalibratedClassifier | SigmoidCalibration | TemperatureScaling)
        | compose\._column_transformer\.(make_column_selector | _RemainderColsList)
        | feature_selection\._(univariate_selection\.(chi2|[fr]_classif|[fr]_regression) | mutual_info\.mutual_info_\w+)
        | gaussian_process\.(kernels\.[A-Z]\w+ | _gpc\._BinaryGaussianProcessClassifierLaplace)
        | model_selection\._(split\.\w*(KFold|Split|Out) | search_successive_halving\.Halving(Grid|Random)SearchCV)
        | metrics\._scorer\._(Passthrough|Multimetric|Curve|)Scorer
        | metrics\._(classification|regression|ranking)\.([a-z]\w*_(score|error|loss|deviance) | matthews_corrcoef)
        | impute\._iterative\.(IterativeImputer | _ImputerTriplet)
        | multiclass\._ConstantPredictor
        | _loss\.loss\.Half\w+
        | utils\._(bunch\.Bunch | metadata_requests\.(Method)?MetadataRequest)
    )
    | imblearn\.((over_sampling|under_sampling|combine|ensemble)(\.[a-z_]+)+ | pipeline)\.[A-Z]\w+
    | scipy\.(interpolate\._bsplines\.BSpline | _lib\.array_api_compat\.numpy\._aliases\.asarray)
    | numpy\.(dtype|mean|median) | scipy\.sparse\._\w+\.(csr|csc|dia)_(matrix|array)
    """,
    re.VERBOSE,
)
# Scorers and some meta-estimators keep the name of a method to call.
_METHOD_FIELDS = ("response_method", "_response_method", "stack_method_")
_METHODS = {"auto", "drop", "predict", "predict_proba", "predict_log_proba", "decision_function"}


def dumps(value: object) -> bytes:
    """Reads the bytes back too, since skops writes a lambda without complaint but can never load it."""
    try:
        data: bytes = skops.io.dumps(value)
        skops.io.loads(data, skops.io.get_untrusted_types(data=data))
    except Exception as error:  # skops passes on whatever the object's own methods raise
        raise InputError(
            f"its {type(value).__name__} holds something that cannot be stored without code, such as a lambda "
            f"({error}). Replace that part, or use pickle for a file that you trust"
        ) from error
    return data


def loads(data: bytes, trusted: Sequence[str]) -> object:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        refuse_size(unpacked_size(archive))
    needed = skops.io.get_untrusted_types(data=data)
    allowed = {*trusted, *(_our_names() if any(name.startswith("circumflex.") for name in needed) else ())}
    if unknown := [name for name in needed if name not in allowed and not _KNOWN.fullmatch(name)]:
        raise UntrustedError(
            f"it names code that is not known to be safe: {listed(unknown)}. If you trust that code and the file, "
            f"pass trusted={unknown!r}",
            unknown,
        )
    value = skops.io.loads(data, needed)
    _check(value, None, set())
    return value


def _our_names() -> list[str]:
    """Our tree estimators and their parts."""
    from circumflex.trees.c50.estimator import C50Classifier
    from circumflex.trees.cart.estimators import CARTClassifier, CARTRegressor

    parts = [cls for cls in TAG_OF_CLASS if cls.__module__.startswith("circumflex.trees.") and hasattr(cls, "check")]
    classes = (C50Classifier, CARTClassifier, CARTRegressor, Schema, Column, *parts)
    return [f"{cls.__module__}.{cls.__name__}" for cls in classes]


def _check(value: Any, width: int | None, seen: set[int]) -> None:
    """`width` is the number of columns that the estimator around this value lets through."""
    if id(value) in seen:
        return
    seen.add(id(value))
    kind, children = type(value).__name__, []
    if kind == "Tree":
        _check_nodes(value.children_left, value.children_right, value.feature, value.children_left == -1, width)
    elif kind == "TreePredictor":
        nodes, bitsets = value.nodes, len(value.raw_left_cat_bitsets)
        _check_nodes(nodes["left"], nodes["right"], nodes["feature_idx"], nodes["is_leaf"] != 0, width)
        _require(np.all(nodes["bitset_idx"][nodes["is_categorical"] != 0] < bitsets))
    elif sparse.issparse(value) and hasattr(value, "check_format"):
        value.check_format()
    elif isinstance(value, BSpline):
        BSpline(value.t, value.c, value.k)  # refuses knots that do not fit the coefficients
    elif type(value) in TAG_OF_CLASS:
        children = _checked_fields(value)
    elif isinstance(value, dict):
        children = list(value.values())
    elif isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        children = list(value.flat if isinstance(value, np.ndarray) else value)
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        _check_estimator(value)
        own = vars(value).get("n_features_in_")
        # A forest checks the width of its input once, for all its trees.
        width = min(own, width) if own and width and "tree_" in vars(value) else own
        children = list(vars(value).values())
    for child in children:
        _check(child, width, seen)


def _checked_fields(part: Any) -> list[object]:
    """Checks one of our own parts as the manifest's are checked. Anything but its fields could stand in for a check."""
    fields = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
    vars(part).clear()
    vars(part).update(fields)
    if hasattr(part, "check"):
        part.check()
    return list(fields.values())


def _check_our_tree(estimator: TreeEstimator) -> None:
    """The kernels trust that the rows they are given have the tree's own columns."""
    state = vars(estimator)
    _require(not any(hasattr(type(estimator), name) for name in state))
    schema = state.get("schema_")
    for name, tree in state.items():
        if name != "schema_" and hasattr(tree, "columns"):
            _require(isinstance(schema, Schema) and schema.columns == tree.columns)
            _require(state.get("n_features_in_") == len(tree.columns))


def _check_estimator(estimator: Any) -> None:
    state = vars(estimator)
    if isinstance(estimator, TreeEstimator):
        _check_our_tree(estimator)
    for field in _METHOD_FIELDS:
        _require(state.get(field) is None or set(np.ravel(state[field])) <= _METHODS)
    if isinstance(state.get("_tree"), KDTree | BallTree):  # building it again is simpler than checking it
        metric, settings = state["effective_metric_"], state["effective_metric_params_"]
        estimator._tree = type(state["_tree"])(state["_fit_X"], state["leaf_size"], metric=metric, **settings)
    if "_n_support" in state and "support_vectors_" in state:
        vectors, per_class = state["_dual_coef_"].shape, state["_n_support"]
        pairs = len(per_class) * (len(per_class) - 1) // 2
        _require(vectors == (len(per_class) - 1, len(state["support_"])) and len(state["_intercept_"]) == pairs)
        _require(per_class.min() >= 0 and len(state["_probA"]) == len(state["_probB"]) in (0, pairs))
        _require(
            state["kernel"] == "precomputed" or state["support_vectors_"].shape == (vectors[1], state["n_features_in_"])
        )


def _check_nodes(left: Ints, right: Ints, column: Ints, is_leaf: Bools, width: int | None) -> None:
    """Children come after their parents, so every descent ends."""
    inner = np.flatnonzero(~is_leaf)
    _require(
        len(left) > 0 and all(np.all((child[inner] > inner) & (child[inner] < len(left))) for child in (left, right))
    )
    _require(width is not None and np.all((column[inner] >= 0) & (column[inner] < width)))


def _require(holds: object) -> None:
    if not holds:
        raise InputError("the parts of its estimator do not fit together")
