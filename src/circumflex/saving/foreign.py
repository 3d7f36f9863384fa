"""scikit-learn's objects, through skops, with checks on the arrays that their compiled code indexes by."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import skops.io
from scipy import sparse
from sklearn.neighbors import BallTree, KDTree

from circumflex.common.errors import InputError, listed
from circumflex.saving.archive import refuse_size, unpacked_size

# What skops does not trust of itself: parts that only hold data, and the structures that `_check` reads.
_KNOWN = re.compile(
    r"""sklearn\.(
        tree\._tree\.Tree
        | ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
        | neighbors\._(kd_tree\.KDTree | ball_tree\.BallTree)
        | metrics\._dist_metrics\.[A-Z][a-z]+Distance64
        | neural_network\._stochastic_optimizers\.(Adam|SGD)Optimizer
        | calibration\._(CalibratedClassifier | SigmoidCalibration)
        | compose\._column_transformer\.make_column_selector
        | feature_selection\._(univariate_selection\.(chi2|[fr]_classif|[fr]_regression) | mutual_info\.mutual_info_\w+)
        | gaussian_process\.kernels\.[A-Z]\w+
        | model_selection\._split\.\w*(KFold|ShuffleSplit)
    )
    | imblearn\.((over_sampling|under_sampling|combine|ensemble)(\.[a-z_]+)+ | pipeline)\.[A-Z]\w+
    | numpy\.dtype | scipy\.sparse\._\w+\.(csr|csc|dia)_(matrix|array)
    """,
    re.VERBOSE,
)


def dumps(value: Any) -> bytes:
    """Reads the bytes back too, since skops writes a lambda without complaint but can never load it."""
    try:
        data = skops.io.dumps(value)
        skops.io.loads(data, skops.io.get_untrusted_types(data=data))
    except Exception as error:  # skops passes on whatever the object's own methods raise
        raise InputError(
            f"its {type(value).__name__} holds something that cannot be stored without code, such as a lambda "
            f"({error}). Replace that part, or use pickle for a file that you trust"
        ) from error
    return data


def loads(data: bytes, trusted: Sequence[str]) -> Any:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        refuse_size(unpacked_size(archive))
    needed = skops.io.get_untrusted_types(data=data)
    if unknown := [name for name in needed if name not in trusted and not _KNOWN.fullmatch(name)]:
        raise InputError(
            f"it names code from outside scikit-learn: {listed(unknown)}. If you trust that code and the file, "
            f"pass trusted={unknown!r}"
        )
    value = skops.io.loads(data, needed)
    _check(value, None, set())
    return value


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


def _check_estimator(estimator: Any) -> None:
    state = vars(estimator)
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


def _check_nodes(left: Any, right: Any, column: Any, is_leaf: Any, width: int | None) -> None:
    """Children come after their parents, so every descent ends."""
    inner = np.flatnonzero(~is_leaf)
    _require(
        len(left) > 0 and all(np.all((child[inner] > inner) & (child[inner] < len(left))) for child in (left, right))
    )
    _require(width is not None and np.all((column[inner] >= 0) & (column[inner] < width)))


def _require(holds: Any) -> None:
    if not holds:
        raise InputError("the arrays of its estimator do not fit together")
