"""Checks that the method, the control and the data suit one another, before anything is trained."""

from dataclasses import dataclass, replace
from typing import Any

from circumflex.common.arguments import one_of
from circumflex.common.errors import InputError
from circumflex.methods.base.method import Method
from circumflex.metrics.scoring import Scorer
from circumflex.preprocessing.pipeline import checked_steps
from circumflex.tables.schema import TextPolicy
from circumflex.training.control import TrainControl
from circumflex.training.judge import make_scorer
from circumflex.training.problem import Problem, pose_problem
from circumflex.training.workflow import Recipe


@dataclass(frozen=True, eq=False)
class Setup:
    problem: Problem
    recipe: Recipe
    control: TrainControl
    scorer: Scorer


def set_up(
    x: Any, y: Any, method: Method, control: Any, pre_process: Any, metric: str | None, na_action: Any, groups: Any
) -> Setup:
    control = TrainControl() if control is None else control
    if not isinstance(control, TrainControl):
        raise InputError(f"tr_control must be a TrainControl, not {type(control).__name__}. Pass cx.TrainControl(...).")
    na_action = one_of("na_action", str(na_action or "pass").removeprefix("na."), ("omit", "pass", "fail"))
    steps = checked_steps(pre_process, control.pre_proc_options)
    classes = not method.regresses or control.sampling is not None or control.class_probs
    text = _text_policy(method, steps)
    problem = pose_problem(x, y, groups, classes=classes, text=text, omit=na_action == "omit")
    if problem.data.y.has_classes and not method.classifies:
        raise InputError(
            f"{method.name} predicts numbers, but the outcome {problem.data.y.name!r} is taken as classes, since it "
            'holds labels or sampling or class_probs is set. Use "glm" or "rpart", or drop that setting.'
        )
    recipe = make_recipe(problem, method, control, steps)
    recipe.refuse_gaps(problem.data.x, allowed=na_action != "fail")
    method.prepare(recipe.designed())
    return Setup(problem, recipe, control, make_scorer(control, problem.data.y, metric))


def make_recipe(problem: Problem, method: Method, control: TrainControl, steps: tuple[str, ...]) -> Recipe:
    data, design = problem.data, problem.design
    if design is not None and not design.learns_from_rows:
        data = replace(data, x=design.apply(data.x))
    if control.sampling in ("smote", "smote_hybrid") and any(column.kind == "text" for column in data.x.columns):
        raise InputError('SMOTE cannot interpolate between texts. Use sampling="up" or "down".')
    return Recipe(method, data, design, control.sampling, steps, control.pre_proc_options, control.class_probs)


def _text_policy(method: Method, steps: tuple[str, ...]) -> TextPolicy:
    if "tfidf" in steps and not method.takes_words:
        raise InputError(
            f'{method.name} cannot take the sparse matrix from "tfidf". Use "svmLinear", "nb" or "glmnet".'
        )
    return "expect" if "tfidf" in steps or method.needs_text else "allow" if method.takes_text else "refuse"
