"""The deliberate differences from R that a fit meets. Each rule reads the table and the call, never the scores.

Those that are one method's own are in its `counterpart`.
"""

from circumflex.methods.base.counterpart import ABSENT_CLASS, Difference, Usage
from circumflex.metrics.metric import metric_named
from circumflex.r.counterparts import counterpart_of, in_caret, needs_dummies
from circumflex.training.fit import Fit


def deliberate_differences(fit: Fit) -> dict[str, str]:
    """A sentence for each, under a short name."""
    general = {name: sentence for name, (applies, sentence) in _RULES.items() if applies(fit)}
    return general | {difference.name: difference.sentence for difference in method_differences(fit)}


def method_differences(fit: Fit) -> list[Difference]:
    if not in_caret(fit):
        return []
    control, record = fit.control, fit.record
    prepared = fit.pipeline.preparation.apply(fit.data.x)
    by_formula = fit.inputs.design is not None
    causes = [cause for *_, cause in fit.tuning.failures]
    usage = Usage(
        fit.data,
        prepared,
        by_formula,
        fit.splits,
        record.grid,
        record.options,
        control.class_probs,
        control.scheme.scores_out_of_bag,
        causes,
        is_sampled=control.sampling is not None,
    )
    needs_every_class = [ABSENT_CLASS] if control.sampling == "down" or control.class_probs else []
    return [one for one in dict.fromkeys([*needs_every_class, *counterpart_of(fit).differences]) if one.applies(usage)]


def _learns_terms(fit: Fit) -> bool:
    design = fit.inputs.design
    return design is not None and design.learns_from_rows and len(fit.splits) > 0


def _skips_yeo_johnson(fit: Fit) -> bool:
    return "YeoJohnson" in fit.record.pre_process and fit.inputs.design is not None


def _leaves_box_cox_domain(fit: Fit) -> bool:
    """A column that is transformed, since it is positive in some fit's rows, but that is not positive in all."""
    if "BoxCox" not in fit.record.pre_process:
        return False
    outside = (fit.data.x.values <= 0) & [column.kind == "numeric" for column in fit.data.x.columns]
    training_rows = map(fit.splits.training, range(len(fit.splits)))
    return any((outside.any(axis=0) & ~outside[rows].any(axis=0)).any() for rows in training_rows)


def _tolerates_signed_scores(fit: Fit) -> bool:
    return fit.control.selection_function == "tolerance" and metric_named(fit.metric).can_be_negative


def _pools_groups(fit: Fit) -> bool:
    if not fit.control.scheme.pools or not fit.record.equals_r:
        return False
    shares_fits = len(fit.record.rebuilt().jobs(fit.record.candidates)) < len(fit.record.grid)
    return shares_fits and any(len(fit.splits.held_out(resample)) > 1 for resample in range(len(fit.splits)))


def _samples_weighted_rows(fit: Fit) -> bool:
    return fit.data.weights is not None and fit.control.sampling is not None


def _pre_processes_dummies(fit: Fit) -> bool:
    return needs_dummies(fit) and bool(fit.record.pre_process)


_RULES = {
    "scale() or poly()": (
        _learns_terms,
        "circumflex learns scale() and poly() on each resample's training rows. caret learns them once, on all rows, "
        "held-out ones included.",
    ),
    "YeoJohnson by formula": (
        _skips_yeo_johnson,
        'With a formula, caret silently skips "YeoJohnson", and circumflex does not. With x and y the two are alike.',
    ),
    "BoxCox outside its domain": (
        _leaves_box_cox_domain,
        'A held-out value is not positive, so "BoxCox" cannot transform it. R drops that row from the score; '
        "circumflex makes it a gap.",
    ),
    "tolerance below zero": (
        _tolerates_signed_scores,
        'If the best score is negative, caret\'s "tolerance" takes the simplest candidate, however poor.',
    ),
    "several rows left out": (
        _pools_groups,
        "When its LOOCV leaves out several rows at once, caret mixes up the predictions of candidates that share a "
        'fit. circumflex keeps them apart. With one candidate, or with method="cv", the two are alike.',
    ),
    "weights with sampling": (
        _samples_weighted_rows,
        "caret samples the rows but not their weights, so it fails or weights the wrong rows. In circumflex each "
        "weight follows its row.",
    ),
    "pre-processed dummies": (
        _pre_processes_dummies,
        "R's function takes no factors, so R gets dummy columns, and pre-processes those too. circumflex pre-processes "
        "only the numeric columns of x. With a formula the two are alike.",
    ),
}
