"""The calls to `rfeControl` and `rfe` that repeat a feature elimination."""

from dataclasses import replace

from circumflex.common.errors import InputError
from circumflex.diagnostics.elimination.control import FUNCTIONS
from circumflex.diagnostics.elimination.result import Elimination
from circumflex.r.script.calls import control_code, inputs_code, method_arguments, options_code, scheme_settings
from circumflex.r.script.names import Naming
from circumflex.r.script.quoting import call, literal, string, symbol, vector
from circumflex.r.script.seeding import seeding_code
from circumflex.training.fit import Fit


def on_all_columns(found: Elimination) -> Fit:
    """The final fit's call on the whole table, from which R's names and types are read. It cannot predict."""
    inner = found.final
    has_groups = found.inputs.data.groups is not None and len(inner.splits)
    if has_groups or found.inputs.data.weights is not None or inner.control.sampling not in (None, "up", "down"):
        raise InputError("caret's rfe cannot take weights, our SMOTE, or groups in an inner train. Drop them to use R.")
    if found.control.resampling.has_own_summary or inner.control.has_own_summary:
        raise InputError("R lacks your summary function, so it could not choose as rfe did. Use a built-in summary.")
    return replace(inner, inputs=found.inputs, start=found.start)


def elimination_code(found: Elimination, naming: Naming) -> str:
    fit, control = on_all_columns(found), found.control
    positional, named = inputs_code(fit, naming)
    named |= {"sizes": vector(found.results["Variables"].tolist()), "rfeControl": "rfe_control"}
    named |= {"metric": string(found.metric), "maximize": literal(found.maximize)}
    lines = [f"functions <- {symbol(control.functions)}"]
    if control.summary_function != "defaultSummary":
        lines.append(f"functions$summary <- {symbol(str(control.summary_function))}")
    if control.selection_function != "best":
        lines.append("functions$selectSize <- pickSizeTolerance")
    lines.append(f"rfe_control <- {call('rfeControl', named=_settings(found, fit))}")
    functions = FUNCTIONS[control.functions]
    if functions.method is None:
        sampling = fit.control.sampling
        lines.append(control_code(fit, None if sampling is None else string(str(sampling))))
        named = method_arguments(fit) | named
    else:
        named |= {name: code for name, code in options_code(fit).items() if name not in functions.options}
        named |= {name: literal(value) for name, value in fit.tuning.best.items() if fit.record.given_grid}
    return "\n".join([*lines, "", seeding_code(found.start), f"fit <- {call('rfe', *positional, named=named)}"])


def _settings(found: Elimination, fit: Fit) -> dict[str, str]:
    resampling = found.control.resampling
    settings = {"functions": "functions", "rerank": literal(found.control.rerank)}
    settings |= scheme_settings(replace(fit, control=resampling, splits=found.splits))
    if (seeds := resampling.given_seeds) is not None:
        settings["seeds"] = call("list", *map(vector, [*seeds[: len(found.splits)], [1]]))  # R never uses the last
    return settings
