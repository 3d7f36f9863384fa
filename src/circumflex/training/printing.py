"""A fit in words, laid out as caret prints it."""

from typing import TYPE_CHECKING

from circumflex.common.display import Heading, Part, in_columns
from circumflex.common.errors import listed
from circumflex.preprocessing.sampling import sampling_label
from circumflex.stream import StreamState

if TYPE_CHECKING:
    from circumflex.training.fit import Fit

_RULES = {"oneSE": "the one SE rule", "tolerance": "a tolerance of 1.5%"}


def fit_parts(fit: "Fit") -> list[Part]:
    results, names = fit.tuning.results, list(fit.tuning.best)
    before: list[Part] = [Heading(fit.record.label), _data_lines(fit), _resampling_lines(fit)]
    if results.empty:
        return [*before, _notes(fit)]
    varying = [name for name in names if results[name].map(repr).nunique() > 1]
    caption = "Resampling results across tuning parameters:" if varying else "Resampling results:"
    table = in_columns(results[[*varying, *fit.tuning.metrics]], 7)
    constant = [
        f"Tuning parameter {name!r} was held constant at a value of {value_text(fit.tuning.best[name])}"
        for name in names
        if name not in varying
    ]
    return [*before, (caption, table), constant + (_choice_lines(fit) if varying else []) + _notes(fit)]


def value_text(value: object) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _data_lines(fit: "Fit") -> list[str]:
    predictors = len(fit.data.x.columns)
    counts = [(len(fit.data), "samples"), (predictors, "predictor" if predictors == 1 else "predictors")]
    if fit.levels:
        counts.append((len(fit.levels), f"classes: {listed(fit.levels, 12)}"))
    if fit.data.weights is not None:
        counts[0] = len(fit.data), "weighted samples"
    if fit.omitted:
        counts.append((fit.omitted, "omitted for missing values"))
    width = max(len(str(count)) for count, _ in counts)
    return [f"{count:>{width}} {what}" for count, what in counts]


def _resampling_lines(fit: "Fit") -> list[str]:
    steps, sampling, groups = fit.record.pre_process, fit.control.sampling, fit.data.groups
    lines = [
        f"Pre-processing: {', '.join(steps)}" if steps else "No pre-processing",
        f"Resampling: {fit.control.label}",
    ]
    if groups is not None:
        lines[-1] += f", keeping each of {groups.max() + 1} groups whole"
    if sizes := [str(len(fit.splits.training(resample))) for resample in range(min(len(fit.splits), 6))]:
        lines.append(f"Summary of sample sizes: {', '.join(sizes)}{', ...' if len(fit.splits) > 6 else ''}")
    if sampling is not None:
        lines.append(f"Additional sampling using {sampling_label(sampling)}")
    return lines


def _choice_lines(fit: "Fit") -> list[str]:
    rule = _RULES.get(fit.control.selection_function, f"the {'largest' if fit.maximize else 'smallest'} value")
    *others, last = (f"{name} = {value_text(value)}" for name, value in fit.tuning.best.items())
    chosen = f"values used for the model were {', '.join(others)} and" if others else "value used for the model was"
    return [f"{fit.metric} was used to select the optimal model using {rule}.", f"The final {chosen} {last}."]


def _notes(fit: "Fit") -> list[str]:
    notes = list(fit.record.notes)
    if failures := fit.tuning.failures:
        notes.append(f"{len(failures)} fits failed and have no score. The first cause: {failures[0][2]}")
    if not fit.record.equals_r:
        notes.append("This method repeats from its seed and uses R's splits, but its numbers are not R's.")
    return [*notes, *filter(None, [departure_note(fit.start)])]


def departure_note(start: StreamState) -> str:
    if start.departure is None:
        return ""
    return (
        f"An earlier call on this stream could not follow R ({start.departure}), so an R script gives other "
        "numbers from here on. To rejoin it, set a seed before this fit on both sides."
    )
