"""The report's section on one model, and its row in the tables of tests, speed and size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.display import number
from circumflex.inference.hypothesis.agreement import Agreement, observed_against_predicted
from circumflex.plots.predictions import confusion_plot, observed_predicted_plot
from circumflex.plots.tree import tree_plot
from circumflex.study.data import Sample
from circumflex.study.final import Description, FinalFit
from circumflex.study.models import Entry
from circumflex.study.report.parts import Block, Listing, Pair, Picture, Section, Table
from circumflex.study.running.fitting import TIMED_ROWS, Record, warnings_of
from circumflex.tables.encoded import Outcome

_MOST_RULES = 20
_MOST_ITEMS = 20


@dataclass(frozen=True, eq=False)
class ModelAccount:
    section: Section
    agreement: Agreement
    costs: dict[str, object]


def account_of(
    entry: Entry, records: Sequence[Record], final: FinalFit, sample: Sample, outcome: Outcome, name: str, seed: int
) -> ModelAccount:
    """`name` is the model's part of a file name."""
    tests = [sample.partitions.held_out(partition) for partition in range(len(records))]
    groups = None if sample.groups is None else sample.groups[tests[0]]
    # Test sets overlap, so the test of agreement takes only one.
    agreement = observed_against_predicted(outcome.take(tests[0]), np.array(records[0].predicted), seed, groups)
    observed = outcome.take(np.concatenate(tests))
    predicted = np.concatenate([record.predicted for record in records])
    blocks: list[Block] = [
        *(f"Warning: {warning}" for warning in warnings_of([*records, final])),
        _tuning(records, name),
        Pair((_importance(records, name), _predictions(observed, predicted, name))),
        f"{agreement.result.test} test on the first test set: {agreement.finding}",
        *_itself(Description.of(final.final_model), name),
    ]
    return ModelAccount(Section(str(entry), blocks), agreement, _costs(records))


def _tuning(records: Sequence[Record], name: str) -> Table:
    unit = _size_unit(records)
    table = pd.DataFrame([record.tuning | ({unit: record.size} if unit else {}) for record in records], dtype=object)
    table.insert(0, "partition", range(1, len(records) + 1))
    cells = table.map(lambda value: number(value) if isinstance(value, float) else str(value))
    # Ten partitions read best across the page; many more do not fit.
    shown = cells.set_index("partition").T.reset_index(names="partition") if len(records) <= 12 else cells
    return Table(f"{name}-tuning", "The chosen tuning, and the model's size, in each partition", table, shown)


def _importance(records: Sequence[Record], name: str) -> Table:
    """An item that a fit leaves out counts as 0 there."""
    means = pd.DataFrame([record.importance for record in records]).fillna(0.0).mean()
    table = means.sort_values(ascending=False, kind="stable").rename_axis("item").reset_index(name="importance")
    shown = table.assign(importance=table["importance"].map("{:.0f}".format)).head(_MOST_ITEMS)
    top = f" (the top {len(shown)} of {len(table)})" if len(shown) < len(table) else ""
    caption = f"Variable importance from 0 to 100, mean over the partitions{top}"
    return Table(f"{name}-importance", caption, table, shown, bars="importance")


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


def _itself(model: Description, name: str) -> list[Block]:
    if model.coefficients is not None:
        table = model.coefficients
        table["note"] = np.where(table["estimate"].isna(), "aliased: constant, or determined by other items", "")
        return [Table(f"{name}-coefficients", "Coefficients, from the final model", table)]
    boosted = " (the first boosting trial)" if model.trials > 1 else ""
    if model.rules is not None:
        *rules, default = model.rules
        some = f"The first {_MOST_RULES} of {len(rules)} rules" if len(rules) > _MOST_RULES else "Rules"
        caption = f"{some}, from the final model{boosted}"
        return [Listing(name, caption, [*rules[:_MOST_RULES], default], model.text)]
    listing = Listing(name, "", (), model.text)
    if model.outline is None:
        return [listing]
    return [Picture.of(f"{name}-tree", f"The tree, from the final model{boosted}", tree_plot, model.outline), listing]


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
