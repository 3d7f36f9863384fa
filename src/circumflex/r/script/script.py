"""An R script that repeats a fit in caret."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import circumflex
from circumflex.common.atomic import replacing
from circumflex.common.errors import InputError
from circumflex.diagnostics.elimination.result import Elimination
from circumflex.r.counterparts import (
    in_caret,
    needs_dummies,
)
from circumflex.r.differences import deliberate_differences
from circumflex.r.script.calls import WEIGHTS, training_code
from circumflex.r.script.elimination import elimination_code, on_all_columns
from circumflex.r.script.names import Naming, readable_naming
from circumflex.r.script.quoting import comment, string, vector
from circumflex.r.script.reading import DATA_FILE, csv_text, file_table, reading_code
from circumflex.tables.levels import collated
from circumflex.training.fit import Fit

SCRIPT_FILE = "fit.R"


def fit_script(fit: Fit, folder: str | PathLike[str] | None = None) -> str:
    """The script behind `Fit.to_r`. Given a folder, writes it there with the table that it reads."""
    _refuse_what_caret_lacks(fit)
    naming, sampling = readable_naming(fit), fit.control.sampling
    parts = [
        *map(comment, _warnings(fit)),
        *([] if fit.data.weights is None else [f"{WEIGHTS} <- {vector(fit.data.weights.tolist())}"]),
        training_code(fit, naming, None if sampling is None else string(str(sampling))),
    ]
    return _script(fit, naming, parts, folder)


def elimination_script(found: Elimination, folder: str | PathLike[str] | None = None) -> str:
    fit = on_all_columns(found)
    _refuse_what_caret_lacks(fit)
    naming = readable_naming(fit)
    return _script(fit, naming, [*map(comment, _warnings(found.final)), elimination_code(found, naming)], folder)


def _script(fit: Fit, naming: Naming, calls: list[str], folder: str | PathLike[str] | None) -> str:
    parts = [
        _heading(fit) + "\n" + reading_code(fit, naming),
        "\n".join(["library(caret)", *_collation(naming)]),
        *calls,
        "print(fit)\n",
    ]
    script = "\n\n".join(parts)
    if folder is not None:
        _write(Path(folder), {DATA_FILE: csv_text(file_table(fit)), SCRIPT_FILE: script})
    return script


def _refuse_what_caret_lacks(fit: Fit) -> None:
    if not in_caret(fit):
        what = "free text" if fit.data.x.has_text else fit.record.label
        raise InputError(f"caret cannot repeat a fit of {what}. fit.index holds its resamples, for use in R.")
    if fit.control.sampling not in (None, "up", "down", "smote"):
        raise InputError(
            'caret has no counterpart of this fit\'s sampling. Use "up" or "down", or check the fit with '
            "cross_check(), which gives R the sampled rows."
        )


def _heading(fit: Fit) -> str:
    text = (
        f"Repeats in caret a fit made with circumflex {circumflex.__version__}. Write the table that train() was "
        f'given with to_csv("{DATA_FILE}", index=False), or let fit.to_r(folder) write it.'
    )
    if fit.inputs.design is None:
        text += f" It must hold x, and y as the column {string(file_table(fit).names[-1])}."
    return comment(text)


def _collation(naming: Naming) -> list[str]:
    labels = [str(level) for level in naming.outcome.levels]
    if sorted(labels) == collated(labels):
        return []
    return ['icuSetCollate(locale = "root")  # the folds depend on how the classes sort, which varies by locale']


def _warnings(fit: Fit) -> list[str]:
    """Where the script departs from a plain caret call, or from the fit."""
    response = fit.inputs.design and fit.inputs.design.formula.response
    scales_outcome = bool(response and any(step.operation in ("scale", "poly") for step in response.steps))
    notes = {
        "The resamples keep each group whole, which caret cannot draw, so they are listed.": (
            fit.data.groups is not None and fit.control.index is None and len(fit.splits)
        ),
        "R's function takes no factors, so a formula makes the dummy columns.": needs_dummies(fit),
        "NOT THE SAME NUMBERS: R draws the same resamples, but fits this method with another learner.": (
            not fit.record.equals_r
        ),
        "NOT THE SAME NUMBERS: caret's SMOTE, from the package themis, draws other rows than imbalanced-learn's.": (
            fit.control.sampling == "smote"
        ),
        "NOT THE SAME SCORES: the fit's summary function is Python code. R reports its default scores, and is told "
        "which candidate was chosen.": fit.control.has_own_summary,
        "MAY DIFFER: the outcome was scaled before incomplete rows were left out. Give R the whole table.": (
            scales_outcome and fit.omitted
        ),
    }
    deliberate = [
        f"{'WILL NOT RUN' if difference.stops_r else 'MAY DIFFER'}: {difference.sentence}"
        for difference in deliberate_differences(fit).values()
    ]
    return [note for note, applies in notes.items() if applies] + deliberate


def _write(folder: Path, texts: Mapping[str, str]) -> None:
    """The caller named only the folder, so a file that holds something else is never replaced."""
    contents = {folder / name: text.encode() for name, text in texts.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        taken = [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]
    except OSError as error:
        raise InputError(f"Cannot write in {str(folder)!r}: {error.strerror}. Choose another folder.") from error
    if taken:
        raise InputError(f"{str(taken[0])!r} exists and holds something else. Choose another folder, or remove it.")
    for path, content in contents.items():
        with replacing(path) as file:
            file.write(content)
