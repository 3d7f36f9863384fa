"""Chooses a candidate for each resample from its training rows alone."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.common.errors import warn
from circumflex.methods.base.method import Candidate
from circumflex.stream import Stream
from circumflex.training.control import TrainControl
from circumflex.training.grid import build_grid
from circumflex.training.loop import resample_candidates
from circumflex.training.schemes import draw_splits
from circumflex.training.seeds import draw_seeds
from circumflex.training.setup import Setup
from circumflex.training.tuning import tune

INNER_FOLDS = 3


def nested_choices(
    setup: Setup,
    pools: Sequence[Ints],
    tune_grid: Any,
    tune_length: int | None,
    metric: str,
    maximize: bool,
    stream: Stream,
    n_jobs: int | None,
) -> list[Candidate]:
    """A candidate for each pool of rows. A default grid is made from the pool too, since it may read the outcome."""
    choices: list[Candidate] = []
    causes: list[str] = []
    for rows in pools:
        inner = _restricted(setup, rows)
        grid = build_grid(inner.recipe, inner.control, tune_grid, tune_length, stream)
        if len(grid) > 1:
            splits = draw_splits(inner.problem, inner.control, stream)
            fits = len(inner.recipe.method.jobs(grid))
            seeds = draw_seeds(inner.control, inner.problem.data.y, len(splits), fits, stream).by_resample
            trials = resample_candidates(inner, splits, grid, seeds, stream.sample_kind, n_jobs)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # one warning below covers all pools
                tuning = tune(inner, splits, grid, trials, metric, maximize)
            grid, causes = [tuning.best], causes + [cause for _, _, cause in tuning.failures]
        choices.append(grid[0])
    if causes:
        warn(f"{len(causes)} fits failed in tuning. The first cause: {causes[0].rstrip('.')}.")
    return choices


def _restricted(setup: Setup, rows: Ints) -> Setup:
    """The same problem on these rows, with a few folds of its own."""
    problem, recipe = setup.problem, setup.recipe
    groups = None if problem.groups is None else np.unique(problem.groups[rows], return_inverse=True)[1]
    problem = replace(problem, data=problem.data.take(rows), groups=groups, kept_rows=problem.kept_rows[rows])
    recipe = replace(recipe, data=recipe.data.take(rows))
    if recipe.design is not None and recipe.relearns_design:
        recipe = replace(recipe, design=recipe.design.relearned(recipe.data.x))
    kept = ("search", "sampling", "class_probs", "selection_function", "allow_parallel")
    folds = INNER_FOLDS if groups is None else int(np.clip(groups.max() + 1, 2, INNER_FOLDS))
    control = TrainControl("cv", folds, **{name: getattr(setup.control, name) for name in kept})
    return Setup(problem, recipe, control, setup.scorer)
