"""The calls to `trainControl` and `train` that repeat a fit, on a data frame named `training`."""

from collections.abc import Iterable
from dataclasses import asdict

from circumflex.common.arrays import Ints
from circumflex.metrics.metric import default_metric, metric_named
from circumflex.preprocessing.pipeline import Options
from circumflex.r.counterparts import (
    counterpart_of,
    gives_rows,
    needs_dummies,
)
from circumflex.r.script.formula import formula_code
from circumflex.r.script.names import Naming
from circumflex.r.script.quoting import call, literal, string, symbol, vector
from circumflex.r.script.seeding import seeding_code
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit

WEIGHTS = ".weights"


def training_code(fit: Fit, naming: Naming, sampling: str | None) -> str:
    """`sampling` is the code for that argument of trainControl."""
    positional, named = inputs_code(fit, naming)
    # A formula's call looks for its weights among the columns first, and none of those starts with a dot.
    named |= method_arguments(fit) | ({} if fit.data.weights is None else {"weights": WEIGHTS})
    training = call("train", *positional, named=named)
    return "\n".join([control_code(fit, sampling), "", seeding_code(fit.start), f"fit <- {training}"])


def control_code(fit: Fit, sampling: str | None) -> str:
    """What must come before a call to train: the packages that its method needs attached, and its control."""
    attaching = [call("library", package) for package in counterpart_of(fit).attached]
    settings = scheme_settings(fit) | _scoring_settings(fit) | ({"sampling": sampling} if sampling else {})
    return "\n".join([*attaching, f"control <- {call('trainControl', named=settings)}"])


def method_arguments(fit: Fit) -> dict[str, str]:
    return {"method": string(fit.method), "trControl": "control"} | _tuning_arguments(fit) | options_code(fit)


def scheme_settings(fit: Fit) -> dict[str, str]:
    """The arguments of trainControl that decide the resamples."""
    control, splits = fit.control, fit.splits
    settings = {"method": string(control.method)} | _changed(control, asdict(control.scheme))
    if gives_rows(fit):
        resamples = range(len(splits))
        settings["index"] = _row_lists(splits.names, map(splits.training, resamples))
        if control.index_out is not None:
            settings["indexOut"] = _row_lists(splits.names, map(splits.held_out, resamples))
    return settings


def _changed(control: TrainControl, names: Iterable[str]) -> dict[str, str]:
    changed = [name for name in names if getattr(control, name) != getattr(TrainControl, name)]
    return {_camel(name): literal(getattr(control, name)) for name in changed}


def _row_lists(names: Iterable[str], resamples: Iterable[Ints]) -> str:
    pairs = zip(names, resamples, strict=True)
    return call("list", *(f"{string(name or ' ')} = as.integer({vector((rows + 1).tolist())})" for name, rows in pairs))


def _scoring_settings(fit: Fit) -> dict[str, str]:
    control = fit.control
    settings = _changed(control, ("search", "class_probs", "save_predictions", "return_resamp"))
    if fit.control.has_own_summary:
        settings |= _fixed_choice(fit)
    else:
        if control.summary_function != "defaultSummary":
            settings["summaryFunction"] = str(control.summary_function)
        if control.selection_function != "best":
            settings["selectionFunction"] = string(control.selection_function)
    if (seeds := control.given_seeds) is not None:
        *by_resample, final = seeds
        settings["seeds"] = call("list", *map(vector, [*by_resample, final[:1]]))
    if control.pre_proc_options:
        # caret replaces its whole list of options with the one that it is given.
        options = Options(**control.pre_proc_options)._asdict().items()
        settings["preProcOptions"] = call("list", named={_camel(name): literal(value) for name, value in options})
    return settings


def _fixed_choice(fit: Fit) -> dict[str, str]:
    """Without the user's scores R cannot choose, so it takes its candidate nearest to ours."""
    distances = [
        f"(x${symbol(name)} != {string(value)})"
        if isinstance(value, str)
        else f"abs(x${symbol(name)} - {literal(value)})"
        for name, value in fit.tuning.best.items()
    ]
    return {"selectionFunction": f"function(x, ...) which.min({' + '.join(distances)})"} if distances else {}


def inputs_code(fit: Fit, naming: Naming) -> tuple[list[str], dict[str, str]]:
    outcome, design = naming.outcome.name, fit.inputs.design
    if design is None and not needs_dummies(fit):
        return [], {"x": f"training[names(training) != {string(outcome)}]", "y": f"training${outcome}"}
    names = dict(zip(fit.data.x.names, (column.name for column in naming.predictors), strict=True))
    formula = f"{outcome} ~ ." if design is None else formula_code(design.formula, names, outcome)
    return [formula], {"data": "training"} | ({"na.action": "na.pass"} if fit.data.x.gaps().any() else {})


def _tuning_arguments(fit: Fit) -> dict[str, str]:
    record, arguments = fit.record, {}
    if record.given_grid and record.grid[0]:
        columns = {name: vector(row[name] for row in record.grid) for name in record.grid[0]}
        for name, levels in record.level_orders.items():
            if isinstance(record.grid[0][name], str):
                columns[name] = call("factor", columns[name], named={"levels": vector(levels)})
        arguments["tuneGrid"] = call("data.frame", named=columns)
    if record.tune_length is not None:
        arguments["tuneLength"] = literal(record.tune_length)
    if record.pre_process:
        arguments["preProcess"] = vector(record.pre_process)
    if not fit.control.has_own_summary:
        if fit.metric != default_metric(bool(fit.levels)):
            arguments["metric"] = string(fit.metric)
        if fit.maximize != metric_named(fit.metric).maximize:
            arguments["maximize"] = literal(fit.maximize)
    return arguments


def options_code(fit: Fit) -> dict[str, str]:
    return {name: literal(value) for name, value in fit.record.rebuilt().r_options(fit.data).items()}


def _camel(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)
