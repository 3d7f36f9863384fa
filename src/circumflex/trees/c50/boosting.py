"""Runs the trials: each builds a tree or a rule set, and gives more weight to the rows that it gets wrong."""

from circumflex.common.kernels import borrowed, inner_kernel, kernel
from circumflex.trees.c50.finishing import count_leaves, plant, tidy
from circumflex.trees.c50.growing import grow
from circumflex.trees.c50.layout import (
    NONE,
    Ensemble,
    Notes,
    Record,
    Records,
    RuleSpace,
    Table,
    Tree,
    Walk,
    Workspace,
)
from circumflex.trees.c50.numerics import heaviest, single
from circumflex.trees.c50.predicting import classify_training_rows
from circumflex.trees.c50.pruning import count_errors, prune, prune_globally
from circumflex.trees.c50.rule_candidates import collect_candidates
from circumflex.trees.c50.rule_choice import choose_rules
from circumflex.trees.c50.rule_paths import set_prices
from circumflex.trees.c50.rule_sets import default_class, judge_training_rows, keep_rule_set
from circumflex.trees.c50.walking import list_nodes

_LIGHTEST = 0.001


@inner_kernel
def _seat_rows(walk: Walk, plan: Record, above: float) -> None:
    """Hands the root all the rows that weigh more than `above`."""
    root, count = walk.visits[0], 0
    for position in range(len(walk.rows)):
        walk.order[count] = position
        count += walk.rows[position].weight > above
    root.start, root.stop = 0, count
    root.may_regrow = plan.built == 0
    root.counts_rows = root.may_regrow and not plan.has_case_weights


@inner_kernel
def _start_tree(tree: Tree, walk: Walk, plan: Record) -> None:
    """In a large table, rows that have always been right sit out the growing once they are light."""
    tree.used[0].items, tree.used[0].levels, tree.nodes[0].branches = 1, 0, 0
    _seat_rows(walk, plan, plan.shrinkage + _LIGHTEST if plan.n_rows > 4001 and plan.shrinkage <= 0.2 else 0.0)


@inner_kernel
def _end_growing(tree: Tree, walk: Walk, ensemble: Ensemble) -> None:
    _seat_rows(walk, ensemble.plan[0], 0.0)
    for at in range(tree.used[0].items):
        if tree.nodes[at].branches:
            ensemble.grown_on[tree.nodes[at].column] = True


@inner_kernel
def _finish_tree(table: Table, tree: Tree, walk: Walk, notes: Notes, plan: Record) -> int:
    """Prunes globally and tidies. Leaves the nodes listed, and counts them."""
    count = list_nodes(tree, walk, notes.listed)
    if plan.prunes_globally:
        meets_gaps = count_errors(table, tree, walk, notes, count)
        errors = walk.visits[0].error
        if meets_gaps:
            errors = classify_training_rows(tree, table.values, walk, notes.pending, notes.tested)
        prune_globally(tree, walk, notes, count, errors, plan.n_rows)
    tidy(table, tree, walk, notes, count)
    count = list_nodes(tree, walk, notes.listed)
    if plan.built == 0:
        plan.leaf_ratio = single(1.1 * count_leaves(tree, notes, count) / plan.n_rows)
    return count


@inner_kernel
def _keep_tree(work: Workspace, count: int) -> bool:
    """Stores the tree, and lets it classify the rows for the next trial. Says whether it is a mere leaf."""
    plan = work.ensemble.plan[0]
    plant(work.table, work.tree, count, work.forest)
    work.ensemble.ends[plan.built + 1] = work.forest.used[0].items
    if plan.built + 1 < plan.trials:
        classify_training_rows(work.tree, work.table.values, work.walk, work.notes.pending, work.notes.tested)
    return count == 1


@inner_kernel
def _keep_rules(work: Workspace, space: RuleSpace) -> bool:
    """Stores the chosen rules, and lets them classify the rows. Says whether there are none."""
    ensemble, trial = work.ensemble, work.ensemble.plan[0].built
    ensemble.defaults[trial] = default_class(space, work.walk.rows, work.walk.tally)
    judge_training_rows(space, work.walk.rows, ensemble.defaults[trial])
    keep_rule_set(work.table, space)
    ensemble.ends[trial + 1] = space.finished.used[0].items
    return bool(ensemble.ends[trial + 1] == ensemble.ends[trial])


@inner_kernel
def _cast_votes(ensemble: Ensemble, rows: Records) -> tuple[float, float, float, float]:
    """Drops the rows that can no longer be saved. Gives the number and weight of the rest, right and wrong."""
    trial, trials = ensemble.plan[0].built - 1, ensemble.plan[0].trials
    n_right = n_wrong = right = wrong = 0.0
    for position in range(len(rows)):
        row, votes = rows[position], ensemble.votes[position]
        if row.weight <= 0:
            continue
        votes[row.guess] = single(votes[row.guess] + row.confidence)
        if 2 * (trial + 1) > trials and votes[heaviest(votes, 0)] > single(
            single(votes[row.label] + trials - 1) - trial
        ):
            row.weight = 0.0
        elif row.guess == row.label:
            n_right, right = n_right + row.copies, right + row.weight * row.copies
        else:
            n_wrong, wrong = n_wrong + row.copies, wrong + row.weight * row.copies
    return n_right, n_wrong, right, wrong


@inner_kernel
def _reweigh(ensemble: Ensemble, rows: Records, is_trivial: bool) -> None:
    """Readies the weights for the next trial, or stops boosting."""
    plan = ensemble.plan[0]
    n_right, n_wrong, right, wrong = _cast_votes(ensemble, rows)
    if wrong < 0.1 or wrong / (n_right + n_wrong) >= 0.49 or (plan.built > 1 and is_trivial):
        plan.stopped = True
        plan.built -= wrong >= 0.1 and plan.built > 1
        return
    shift = (right - wrong) / 4
    scale = (n_right + n_wrong) / (right + wrong)
    shrink = scale * ((right - shift) / right)
    plan.shrinkage *= shrink
    for position in range(len(rows)):
        row = rows[position]
        if row.weight > 0 and row.guess == row.label:
            row.weight = single(max(single(row.weight * shrink), _LIGHTEST))
        elif row.weight > 0:
            # The shift is negative if the wrong rows outweigh the right ones. A weight never is.
            row.weight = single(max(scale * (row.weight + shift / n_wrong), 0.0))


@kernel
def run_trials(arrays: Workspace, rule_space: RuleSpace | None, until: int) -> None:
    """Builds trials until there are `until`, or boosting stops. They go to the forest, or to `rule_space` as rules."""
    work = borrowed(arrays)
    table, tree, walk, notes, ensemble = work.table, work.tree, work.walk, work.notes, work.ensemble
    plan = ensemble.plan[0]
    while plan.built < until and not plan.stopped:
        _start_tree(tree, walk, plan)
        at, is_whole = 0, True
        while at != NONE:
            grow(table, tree, walk, work.search, plan, at)
            if is_whole:
                _end_growing(tree, walk, ensemble)
            at, is_whole = prune(table, tree, walk, notes.pooled, at), False
        count, trial = _finish_tree(table, tree, walk, notes, plan), plan.built

        if rule_space is None:
            is_trivial = _keep_tree(work, count)
        else:
            space = borrowed(rule_space)
            if trial == 0:
                set_prices(table, tree, walk.rows, notes, count, space.drafting, len(work.search.offered), plan.n_rows)
            collect_candidates(table, tree, walk, notes, count, space, plan.n_rows)
            choose_rules(space, walk.rows, walk.visits[0].error, walk.control.min_cases)
            is_trivial = _keep_rules(work, space)
        plan.built += 1
        if plan.built < plan.trials:
            _reweigh(ensemble, walk.rows, is_trivial)
