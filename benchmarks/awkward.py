"""Seeded tables that are hard to fit as R does, each with a call to train().

What a method takes decides its tables. It is tuned over a short default or random grid, unless `_ARGUMENTS` has a
function that draws its own grid and options. Under the key "control" such a function may add to TrainControl's,
and under "takes_gaps" say whether R can train on gaps with those arguments.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import circumflex as cx
from circumflex.methods.base.counterpart import GAPS
from circumflex.methods.base.registry import METHODS, find_method

NEW_ROWS = 25
_MOST_CLASSES = {"glm": 2, "glmStepAIC": 2}
_KINDS = {
    "normal": 3,
    "ties": 3,
    "likert": 5,
    "binary": 1,
    "counts": 1,
    "units": 1,
    "copy": 2,
    "constant": 1,
    "factor": 2,
    "many levels": 1,
    "ordered": 1,
    "logical": 0.5,
}


@dataclass(frozen=True)
class Case:
    table: pd.DataFrame  # the outcome is "y"
    newdata: pd.DataFrame
    formula: str | None
    control: dict
    arguments: dict

    def train(self):
        inputs = (self.formula, self.table) if self.formula else (self.table.drop(columns="y"), self.table["y"])
        return cx.train(*inputs, tr_control=cx.TrainControl(**self.control), **self.arguments)


def awkward_case(method, seed):
    facts = find_method(method)
    rng = np.random.default_rng([seed, min(list(METHODS).index(method), 3)])  # the same, as methods are added
    n = int(rng.choice([rng.integers(10, 30), rng.integers(30, 120), rng.integers(120, 400)], p=[0.2, 0.65, 0.15]))
    classes = not facts.regresses or (facts.classifies and rng.random() < 0.55)
    by_formula = rng.random() < (0.3 if facts.takes_factors else 0.65)
    x, signal = _predictors(rng, n + NEW_ROWS)
    y = _classes(rng, signal[:n], _MOST_CLASSES.get(method, 5)) if classes else _numbers(rng, signal[:n])
    arguments = {"method": method, "seed": seed} | _ARGUMENTS.get(method, _any_arguments)(rng, y)
    own_control = arguments.pop("control", {})
    takes_gaps = arguments.pop("takes_gaps", facts.takes_gaps and GAPS not in facts.counterpart.differences)
    if rng.random() < 0.35:
        is_imputed = not takes_gaps  # as R would refuse them
        x = _with_gaps(rng, x, numbers_only=is_imputed)
        if is_imputed:
            arguments["pre_process"] = ["medianImpute"]
    table = x.iloc[:n].assign(y=y)
    if rng.random() < 0.15:
        table = table.iloc[np.r_[:n, rng.integers(0, rng.integers(2, n), n // 2)]].reset_index(drop=True)
    if "weights" in arguments:
        arguments["weights"] = np.resize(arguments["weights"], len(table))
    formula = None
    if by_formula:
        formula = (
            "y ~ ." if len(x.columns) < 2 or rng.random() < 0.8 else str(rng.choice(["y ~ . + x0:x1", "y ~ . - 1"]))
        )
    return Case(table, x.iloc[n:], formula, _control(rng, classes) | own_control, arguments)


def _predictors(rng, n):
    """Columns that share a hidden trait, and a signal made of them."""
    trait, columns, signal = rng.normal(size=n), {}, np.zeros(n)
    weights = np.array(list(_KINDS.values()))
    for position in range(rng.integers(1, 9)):
        # The first column varies, so that every method has something to fit.
        kind = rng.choice(list(_KINDS), p=weights / weights.sum()) if position else rng.choice(list(_KINDS)[:6])
        latent = rng.uniform(0, 1.2) * trait + rng.normal(size=n)
        columns[f"x{position}"] = _column(rng, kind, latent, list(columns.values()))
        signal += rng.normal() * (latent if rng.random() < 0.6 else 2.0 * (latent > rng.normal()))
    return pd.DataFrame(columns), signal / signal.std() if signal.std() else signal


def _column(rng, kind, latent, earlier):
    match kind:
        case "normal":
            return latent if rng.random() < 0.5 else latent.round(2)
        case "ties":
            return (latent * rng.uniform(0.1, 0.4)).round(1)
        case "likert":
            return _bands(rng, latent, rng.choice([3, 5, 7, 20])) + 1.0
        case "binary":
            return (latent > np.quantile(latent, rng.uniform(0.3, 0.85))).astype(float)
        case "counts":
            return np.floor(np.exp(latent))
        case "units":
            return (latent + rng.choice([0, 50])) * 10.0 ** rng.integers(-6, 8)
        case "copy":
            source = earlier[rng.integers(len(earlier))]
            return source * rng.choice([1, 1, -1, 2, 0.1]) if source.dtype == float else source
        case "constant":
            return np.full(len(latent), rng.choice([0, 1, 0.1]))
        case "logical":
            return latent > np.median(latent)
    count = rng.integers(6, 13) if kind == "many levels" else rng.integers(2, 6)
    codes = _bands(rng, latent, count)
    codes = codes if kind == "ordered" else rng.permutation(count)[codes]
    return pd.Categorical.from_codes(codes, [f"l{code}" for code in range(count)], ordered=kind == "ordered")


def _bands(rng, latent, count):
    shares = np.cumsum(rng.dirichlet(np.full(count, 8.0)))[:-1]
    return np.searchsorted(np.quantile(latent, shares), latent)


def _numbers(rng, signal):
    y = signal + rng.uniform(0.1, 1) * rng.normal(size=len(signal))
    return [y, y.round(1), _bands(rng, y, 5) + 1.0, (50 + 15 * y).round()][rng.integers(4)]


def _classes(rng, signal, most):
    """One of the classes may be rare. None has under two rows."""
    n = len(signal)
    count = min(rng.choice([2, 2, 3, 3, 4, 5]), n // 4, most)
    shares = rng.dirichlet(np.full(count, 5.0)) * np.r_[0.1 if rng.random() < 0.3 else 1, np.ones(count - 1)]
    sizes = 2 + rng.multinomial(n - 2 * count, rng.permutation(shares / shares.sum()))
    ranks = np.argsort(np.argsort(signal + rng.uniform(0.05, 1) * rng.normal(size=n)))
    labels = rng.permutation(["low", "Medium", "high", "a b", "other"])[:count]
    return pd.Categorical.from_codes(np.repeat(np.arange(count), sizes)[ranks], labels)


def _with_gaps(rng, x, numbers_only):
    share = rng.choice([0.03, 0.1, 0.3])
    chosen = [name for name in x if rng.random() < 0.6 and (x[name].dtype == float or not numbers_only)]
    x = x.astype({name: "boolean" for name in chosen if x[name].dtype == bool})
    return x.assign(**{name: x[name].mask(rng.random(len(x)) < share) for name in chosen})


def _control(rng, classes):
    scheme = str(rng.choice(["cv", "boot", "LGOCV"], p=[0.6, 0.2, 0.2]))
    control = {"method": scheme, "number": 2, "p": 0.6, "save_predictions": True}
    if classes:
        control["sampling"] = [None, "up", "down"][rng.choice(3, p=[0.6, 0.3, 0.1])]
    return control


def _any_arguments(rng, y):
    control = {"search": "random" if rng.random() < 0.3 else "grid"}
    control["class_probs"] = isinstance(y, pd.Categorical) and rng.random() < 0.3
    return {"tune_length": int(rng.integers(1, 4)), "control": control}


def _lm_arguments(rng, y):
    return {"tune_grid": {"intercept": [False]}} if rng.random() < 0.15 else {}


def _rpart_arguments(rng, y):
    tuning = {"tune_length": int(rng.integers(2, 6))} if rng.random() < 0.6 else {"tune_grid": {"cp": [0, 0.01, 0.05]}}
    return tuning | ({"minsplit": int(rng.integers(2, 12))} if rng.random() < 0.35 else {})


def _c50_arguments(rng, y):
    trials = [1] if rng.random() < 0.25 else [1, int(rng.choice([3, 5, 10, 20]))]
    return {"tune_grid": {"trials": trials, "model": str(rng.choice(["tree", "rules"])), "winnow": rng.random() < 0.4}}


def _gbm_arguments(rng, y):
    """The leaves are small enough for the bag of a resample. Down-sampling to a rare class would leave too few rows."""
    least = int(rng.integers(1, min(max(len(y) // 15, 1), 10) + 1))
    grid = {"n.trees": [4, 15], "interaction.depth": int(rng.integers(1, 8)), "n.minobsinnode": least}
    arguments = {"tune_grid": grid | {"shrinkage": float(rng.choice([0.01, 0.1, 0.3]))}}
    arguments["bag_fraction"] = float(rng.choice([0.5, 0.7, 1])) if len(y) > 30 else 1.0
    arguments["control"] = {"class_probs": isinstance(y, pd.Categorical) and rng.random() < 0.3}
    if isinstance(y, pd.Categorical) and y.value_counts().min() < 8 * least:
        arguments["control"]["sampling"] = [None, "up"][rng.integers(2)]
    if rng.random() < 0.25:
        arguments["weights"] = rng.choice([0, 0.5, 1, 3.3], len(y), p=[0.05, 0.3, 0.35, 0.3])
        arguments["control"]["sampling"] = None
    return arguments


def _rf_arguments(rng, y):
    classes = len(y.categories) if isinstance(y, pd.Categorical) else 0
    options = {
        "nodesize": int(rng.integers(1, 12)),
        "maxnodes": int(rng.integers(2, 12)),
        "replace": False,
        "importance": True,
        "sampsize": max(len(y) // 4, 4),
    }
    if classes:
        options["classwt"] = rng.uniform(0.1, 5, classes).round(1).tolist()
        options["cutoff"] = (0.99 * rng.dirichlet(np.full(classes, 5.0))).tolist()
        options["sampsize"] = (
            options["sampsize"] if rng.random() < 0.5 else np.maximum(y.value_counts() // 4, 1).tolist()
        )
    chosen = {name: value for name, value in options.items() if rng.random() < 0.15}
    return _any_arguments(rng, y) | chosen | {"ntree": int(rng.integers(5, 16))}


def _sometimes_weighted(rng, y, arguments):
    if rng.random() < 0.35:
        arguments["weights"] = rng.choice([[0, 1, 2, 3], [0.2, 0.5, 1, 3.3]][rng.integers(2)], len(y))
        arguments["control"]["sampling"] = None
    return arguments


def _glmnet_arguments(rng, y):
    arguments = _any_arguments(rng, y) | ({"standardize": False} if rng.random() < 0.1 else {})
    if rng.random() < 0.25:
        arguments["tune_grid"] = {"alpha": [0, 0.3, 1], "lambda": [0, 0.01, 0.1]}
    return _sometimes_weighted(rng, y, arguments)


def _stepwise_arguments(rng, y):
    direction = str(rng.choice(["backward", "both", "forward"]))
    return _sometimes_weighted(rng, y, _any_arguments(rng, y) | {"direction": direction})


def _network_arguments(rng, y):
    arguments = _any_arguments(rng, y) | {"maxit": int(rng.choice([3, 30, 100])), "skip": rng.random() < 0.3}
    arguments |= {"weights": rng.choice([0.5, 1, 3.3], len(y))} if rng.random() < 0.2 else {}
    return arguments | {"linout": not isinstance(y, pd.Categorical), "tune_length": int(rng.integers(1, 3))}


def _ranger_arguments(rng, y):
    """So few trees make tied votes common."""
    arguments = _any_arguments(rng, y) | {"tune_length": int(rng.integers(1, 3)), "num_threads": 1}
    arguments["num_trees"] = int(rng.integers(3, 12))
    # A random grid may hold no rule that takes gaps, and in regression R mishandles them.
    arguments["takes_gaps"] = arguments["control"]["search"] == "grid" and isinstance(y, pd.Categorical)
    if rng.random() < 0.2:
        arguments["replace"] = False
    if rng.random() < 0.2:
        arguments |= {"max_depth": int(rng.integers(1, 5)), "sample_fraction": 0.7}
    if rng.random() < 0.25:
        arguments["weights"] = rng.choice([0, 0.5, 1, 3.3], len(y), p=[0.03, 0.3, 0.37, 0.3])
        arguments["control"]["sampling"] = None
    return arguments


_ARGUMENTS = {
    "rf": _rf_arguments,
    "glmnet": _glmnet_arguments,
    # A grid of one has a gamma of 0, at which most of these tables are singular.
    "rda": lambda rng, y: _any_arguments(rng, y) | {"tune_length": int(rng.integers(2, 4))},
    "lmStepAIC": _stepwise_arguments,
    "glmStepAIC": _stepwise_arguments,
    "nnet": _network_arguments,
    "avNNet": lambda rng, y: _network_arguments(rng, y) | {"repeats": 2},
    "lm": _lm_arguments,
    "rpart": _rpart_arguments,
    "C5.0": _c50_arguments,
    "gbm": _gbm_arguments,
    "ranger": _ranger_arguments,
}
