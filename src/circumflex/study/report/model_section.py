"""The report's detail on one model, and its part in the tables of importance, tests, speed and size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.display import lined_up
from circumflex.inference.hypothesis.agreement import Agreement, observed_against_predicted
from circumflex.plots.predictions import confusion_plot, observed_predicted_plot
from circumflex.plots.tree import tree_plot
from circumflex.study.data import Sample
from circumflex.study.final import Description, FinalFit
from circumflex.study.report.parts import Block, Listing, Picture, Row
from circumflex.study.report.tables import NO_VALUE, Table, fixed, headed
from circumflex.study.running.fitting import TIMED_ROWS, Record, warnings_of
from circumflex.tables.encoded import Outcome

_MOST_RULES = 20
_MOST_ITEMS = 20
_FINAL = "From the final model, fitted on all rows."


@dataclass(frozen=True, eq=False)
class ModelAccount:
    blocks: list[Block]
    importance: pd.DataFrame
    agreement: Agreement
    costs: dict[str, object]
    warnings: int


def account_of(
    records: Sequence[Record], final: FinalFit, sample: Sample, outcome: Outcome, title: str, name: str, seed: int
) -> ModelAccount:
    """`name` is the model's part of a file name."""
    tests = [sample.partitions.held_out(partition) for partition in range(len(records))]
    groups = None if sample.groups is None else sample.groups[tests[0]]
    # Test sets overlap, so the test of agreement takes only one.
    agreement = observed_against_predicted(outcome.take(tests[0]), np.array(records[0].predicted), seed, groups)
    observed = outcome.take(np.concatenate(tests))
    predicted = np.concatenate([record.predicted for record in records])
    warnings, importance = warnings_of([*records, final]), _importance(records)
    blocks: list[Block] = [
        *(f"Warning: {warning}" for warning in warnings),
        Row(
            [
                _predictions(observed, predicted, name),
                _tuning(records, final, name),
                _importance_table(importance, name),
            ]
        ),
        *_itself(Description.of(final), title, name),
    ]
    return ModelAccount(blocks, importance, agreement, _costs(records), len(warnings))


def _tuning(records: Sequence[Record], final: FinalFit, name: str) -> Table:
    unit, size = _size_unit(records), final.final_model.size()
    chosen = [*((record.tuning, record.size) for record in records), (final.best_tune, size and int(size.amount))]
    table = pd.DataFrame([tuning | ({unit: amount} if unit else {}) for tuning, amount in chosen])
    table.insert(0, "partition", [*range(1, len(records) + 1), "final"])
    digits = {key: lined_up(table[key], 2, NO_VALUE) for key in table.select_dtypes("float")}
    return Table(f"{name}-tuning", "The chosen tuning, and size", table, table.assign(**digits))


def _importance(records: Sequence[Record]) -> pd.DataFrame:
    """By item, over the partitions. An item that a fit leaves out counts as 0 there."""
    each = pd.DataFrame([record.importance for record in records], dtype=float).fillna(0.0)
    table = pd.DataFrame({"mean": each.mean(), "sd": each.std(), "lowest": each.min(), "highest": each.max()})
    return table.sort_values("mean", ascending=False, kind="stable")


def _importance_table(importance: pd.DataFrame, name: str) -> Table:
    shown = headed(importance.head(_MOST_ITEMS).round().reset_index(names="item"))
    note = f"The top {len(shown)} of {len(importance)}." if len(shown) < len(importance) else ""
    table = importance.rename(columns={"mean": "importance"}).reset_index(names="item")
    return Table(f"{name}-importance", "Importance over the partitions, from 0 to 100", table, shown, note)


def _predictions(observed: Outcome, predicted: Floats, name: str) -> Picture:
    if not observed.has_classes:
        caption = "Observed against predicted, over all test sets"
        return Picture.of(
            f"{name}-predictions", caption, observed_predicted_plot, observed.values, predicted, observed.name
        )
    counts = np.zeros((len(observed.levels),) * 2, dtype=np.int64)
    np.add.at(counts, (predicted.astype(np.int64), observed.codes), 1)
    caption = "Confusion matrix, summed over all test sets"
    return Picture.of(f"{name}-confusion", caption, confusion_plot, counts, observed.levels)


def _itself(model: Description, title: str, name: str) -> list[Block]:
    if model.coefficients is not None:
        table = model.coefficients
        table["note"] = np.where(table["estimate"].isna(), "aliased: constant, or determined by other items", "")
        shown = headed(table.assign(**_to_their_errors(table)))
        return [Table(f"{name}-coefficients", f"Coefficients of {title}", table, shown, _FINAL, is_main=True)]
    boosted = " (the first boosting trial)" if model.trials > 1 else ""
    if model.rules is not None:
        *rules, default = model.rules
        some = f"The first {_MOST_RULES} of {len(rules)} rules" if len(rules) > _MOST_RULES else "Rules"
        caption = f"{some}, from the final model{boosted}"
        return [Listing(name, caption, model.text, [*rules[:_MOST_RULES], default])]
    if model.outline is None:
        return [Listing(name, "The final model", model.text, shows_text=True)]
    tree = Picture.of(f"{name}-tree", f"The tree, from the final model{boosted}", tree_plot, model.outline)
    return [tree, Listing(name, "", model.text)]


def _to_their_errors(coefficients: pd.DataFrame) -> dict[str, pd.Series]:
    """Estimates and errors with the decimals that give the smallest error two digits."""
    table = coefficients.filter(["estimate", "std_error"])
    known = [least for _, values in table.abs().items() if np.isfinite(least := values[values > 0].min())]
    decimals = max(1 - int(np.floor(np.log10(known[-1]))), 0) if known else 0
    return {name: values.apply(fixed, decimals=decimals) for name, values in table.items()}


def _size_unit(records: Sequence[Record]) -> str:
    return " or ".join(sorted({record.size_unit for record in records}))


def _costs(records: Sequence[Record]) -> dict[str, object]:
    """Medians over the partitions."""
    return {
        "size": float(np.median(np.array([record.size for record in records], dtype=float))),
        "unit": _size_unit(records),
        "predictions_per_second": TIMED_ROWS / np.median([record.prediction_seconds for record in records]),
        "seconds_to_refit": np.median([record.refit_seconds for record in records]),
        "seconds_to_tune_and_refit": np.median([record.tuning_seconds for record in records]),
    }
