"""Checks the arguments of `train` and its kin, and that they suit one another, before anything is trained."""

import inspect
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from circumflex.common.arguments import one_of, true_or_false, worker_count
from circumflex.common.errors import InputError
from circumflex.methods.base.method import Method
from circumflex.methods.base.parameters import Setting
from circumflex.methods.base.registry import make_method
from circumflex.preprocessing.pipeline import checked_steps
from circumflex.tables.frames import Table, Values
from circumflex.tables.schema import TextPolicy
from circumflex.training.control import TrainControl
from circumflex.training.grid import Search, TuneGrid
from circumflex.training.inputs import encode_inputs
from circumflex.training.scorer import make_scorer
from circumflex.training.training import Training

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

MethodLike: TypeAlias = "str | PathLike[str] | Method | BaseEstimator"
Steps: TypeAlias = str | list[str] | tuple[str, ...]


def training_of(
    x: str | Table | None = None,
    y: Table | Values | None = None,
    method: MethodLike = "rf",
    *,
    formula: str | None = None,
    data: Table | None = None,
    tr_control: TrainControl | None = None,
    tune_length: int | None = None,
    tune_grid: TuneGrid | None = None,
    pre_process: Steps | None = None,
    metric: str | None = None,
    maximize: bool | None = None,
    na_action: str | None = None,
    groups: str | Values | None = None,
    weights: str | Values | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **options: Setting,
) -> Training:
    """Takes the arguments of `train`, but for its seed."""
    learner = make_method(method, options, _ARGUMENTS)
    first, second = _two_inputs(x, y, formula, data)
    control = TrainControl() if tr_control is None else tr_control
    if not isinstance(control, TrainControl):
        raise InputError(f"tr_control must be a TrainControl, not {type(control).__name__}. Pass cx.TrainControl(...).")
    na_action = one_of("na_action", str(na_action or "pass").removeprefix("na."), ("omit", "pass", "fail"))
    steps = checked_steps(pre_process, control.pre_proc_options)
    classes = not learner.regresses or control.sampling is not None or control.class_probs
    text = _text_policy(learner, steps)
    inputs = encode_inputs(first, second, groups, weights, classes=classes, text=text, omit=na_action == "omit")
    training = Training(
        inputs,
        learner,
        control,
        steps,
        make_scorer(control, inputs.data.y, metric, learner.name),
        Search.checked(tune_grid, tune_length, metric, maximize),
        None if n_jobs is None else worker_count("n_jobs", n_jobs),
        true_or_false("progress", progress),
    )
    _refuse_mismatches(training)
    training.pipeline.refuse_gaps(inputs.data.x, allowed=na_action != "fail")
    designed = training.pipeline.designed()
    learner.check_data(designed)
    adapted = learner.adapted(designed)
    return training if adapted is learner else replace(training, method=adapted)


_ARGUMENTS = (*(name for name in inspect.signature(training_of).parameters if name != "options"), "seed")


def _two_inputs(x: object, y: object, formula: object, data: object) -> tuple[object, object]:
    """A formula and its table, or predictors and an outcome, however they were passed."""
    firsts, seconds = ([value for value in pair if value is not None] for pair in ((x, formula), (y, data)))
    if (
        len(firsts) != 1
        or len(seconds) != 1
        or isinstance(y, str)
        or (data is not None and not isinstance(firsts[0], str))
    ):
        raise InputError("Pass a formula and a table, as in train('y ~ .', data), or predictors and an outcome.")
    return firsts[0], seconds[0]


def _text_policy(method: Method, steps: tuple[str, ...]) -> TextPolicy:
    if "tfidf" in steps and not method.takes_words:
        raise InputError(
            f'{method.name} cannot take the sparse matrix from "tfidf". Use "svmLinear", "nb" or "glmnet".'
        )
    return "expect" if "tfidf" in steps or method.needs_text else "allow" if method.takes_text else "refuse"


def _refuse_mismatches(training: Training) -> None:
    method, data = training.method, training.inputs.data
    if data.y.has_classes and not method.classifies:
        raise InputError(
            f"{method.name} predicts numbers, but the outcome {data.y.name!r} is taken as classes, since it "
            'holds labels or sampling or class_probs is set. Use "glm" or "rpart", or drop that setting.'
        )
    if data.weights is not None:
        _refuse_weights(method, training.control)
    if training.control.scheme.scores_out_of_bag:
        _refuse_out_of_bag(training)
    if data.x.has_text and training.control.sampling in ("smote", "smote_hybrid"):
        raise InputError('SMOTE cannot interpolate between texts. Use sampling="up" or "down".')


def _refuse_weights(method: Method, control: TrainControl) -> None:
    if not method.takes_weights:
        raise InputError(
            f"{method.label or method.name} would ignore the weights, as it does in caret. Drop them, or use a method "
            'that takes them, such as "glm", "rpart" or "gbm". To balance classes, set sampling= in TrainControl.'
        )
    if control.sampling not in (None, "up", "down"):
        raise InputError('This sampling makes new rows, which have no weight. Use "up" or "down", or drop the weights.')


def _refuse_out_of_bag(training: Training) -> None:
    """Whatever is learned from all rows, or puts a row or a person on both sides of the bag, flatters the score."""
    control, design = training.control, training.inputs.design
    if not training.method.has_out_of_bag:
        raise InputError(f'{training.method.name} leaves no rows out of a bag. Use "cv", or a forest such as "rf".')
    leaks = {
        "class sampling": control.sampling is not None,
        "pre-processing": bool(training.steps),
        "scale() or poly() in the formula": design is not None and design.learns_from_rows,
        "groups": training.inputs.data.groups is not None,
    }
    if leak := next((name for name, applies in leaks.items() if applies), None):
        raise InputError(f'With {leak}, out-of-bag rows would reach the model that predicts them. Use method="cv".')
    if control.summary_function != "defaultSummary" or control.save_predictions != "none":
        raise InputError('Out-of-bag scoring has fixed scores, and keeps no predictions. Use method="cv".')
