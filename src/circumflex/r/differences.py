"""The deliberate differences from R that hold for every method, and which of all the differences a fit meets.

Each rule reads the table and the call, never the scores. A method's own differences are in its `counterpart`.
"""

from collections.abc import Callable

from circumflex.methods.base.counterpart import ABSENT_CLASS, Difference, Usage
from circumflex.metrics.metric import metric_named
from circumflex.r.counterparts import counterpart_of, in_caret, needs_dummies
from circumflex.training.fit import Fit


def deliberate_differences(fit: Fit) -> dict[str, Difference]:
    """Those that the fit meets, by name."""
    general = [difference for difference, applies in RULES.items() if applies(fit)]
    return {difference.name: difference for difference in [*general, *_method_differences(fit)]}


def _method_differences(fit: Fit) -> list[Difference]:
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


RULES: dict[Difference, Callable[[Fit], bool]] = {
    Difference(
        "scale() or poly()",
        "circumflex learns scale() and poly() on each resample's training rows. caret learns them once, on all rows, "
        "held-out ones included. With an intercept, lm is unaffected.",
    ): _learns_terms,
    Difference(
        "YeoJohnson by formula",
        'With a formula, caret silently skips "YeoJohnson", and circumflex does not. With x and y the two are alike.',
    ): _skips_yeo_johnson,
    Difference(
        "BoxCox outside its domain",
        'A held-out value is not positive, so "BoxCox" cannot transform it. R drops that row from the score. '
        "circumflex makes it a missing value, which is imputed, passed to a tree, or else recorded as a failure.",
    ): _leaves_box_cox_domain,
    Difference(
        "tolerance below zero",
        'If the best score is negative, the "tolerance" of caret takes the simplest candidate, however poor. '
        "circumflex measures the loss against the size of that score.",
    ): _tolerates_signed_scores,
    Difference(
        "several rows left out",
        "When its LOOCV leaves out several rows at once, caret mixes up the predictions of candidates that share a "
        'model. circumflex keeps them apart. With one candidate, or with method="cv", the two are alike.',
    ): _pools_groups,
    Difference(
        "weights with sampling",
        "caret samples the rows but not their weights, so it fails or weights the wrong rows. In circumflex each "
        "weight follows its row.",
    ): _samples_weighted_rows,
    Difference(
        "pre-processed dummies",
        "R's function takes no factors, so R gets dummy columns, and pre-processes those too. circumflex "
        "pre-processes only the numeric columns of x. With a formula the two are alike.",
    ): _pre_processes_dummies,
}
# The script and the cross-check work around most of these, so no rule looks for them.
UNDETECTED = (
    Difference(
        "reserved names",
        "caret drops a predictor named y, Class or .outcome, or mistakes it for the outcome. In circumflex names "
        "never matter.",
    ),
    Difference(
        "columns in another order",
        "Some of R's methods read the columns of new data by position. circumflex goes by name.",
    ),
    Difference(
        "new row with a missing value",
        "R's predict may return fewer rows than it was given. circumflex keeps the row in place, with a missing "
        "prediction.",
    ),
    Difference(
        "labels with class probabilities",
        "With class probabilities, caret refuses labels that are not names in R, such as 0. In circumflex any label "
        "works.",
        stops_r=True,
    ),
    Difference(
        "missing values with a formula",
        "With a formula, caret refuses missing values by default. In circumflex a method that takes them by x and y "
        "takes them by formula too.",
        stops_r=True,
    ),
    Difference(
        "factors in x",
        "Some of R's functions, such as lda, knn and pls, take no factors in x. circumflex codes them as dummy "
        "columns.",
        stops_r=True,
    ),
    Difference(
        "too little to pre-process",
        'R fails on "corr" with a constant column, and on "pca" with one column. circumflex counts the pair as '
        "unrelated, and keeps one component.",
        stops_r=True,
    ),
)
