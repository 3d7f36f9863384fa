"""The report's chapter on the items: reliability, descriptives, correlations and importance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from circumflex.common.display import joined
from circumflex.plots.study import spread_plot
from circumflex.study.data import Sample
from circumflex.study.items import correlations, descriptives, label_counts, reliability
from circumflex.study.report.parts import Block, Fold, Picture
from circumflex.study.report.tables import Table, fixed, headed

_MOST_CORRELATED = 24  # more columns do not fit a page
_MOST_RANKED = 20
_ALPHAS = {
    "alpha": "Alpha",
    "between": "Between people",
    "within": "Within people",
    "if_reversed": "Alpha if reversed",
}


def reliability_table(samples: Mapping[str, Sample]) -> Table:
    """`samples` has each instrument's."""
    found = {name: reliability(sample.answers[sample.items[name]], sample.groups) for name, sample in samples.items()}
    table = pd.DataFrame(found.values()).assign(instrument=list(found))
    table = table.assign(opposed=table["opposed"].map(", ".join), left_out=table["left_out"].map(", ".join))
    table = table[["instrument", "items", "rows", *_ALPHAS, "opposed", "left_out"]]
    notes = ["Cronbach's alpha of the items as they were answered, on the rows that answer them all."]
    if table["between"].notna().any():
        notes.append(
            "People answered more than once, so it is also given for their means (between people), and for their "
            "answers less their own means (within people)."
        )
    if opposed := [f"{joined(one.opposed)} in {name}" for name, one in found.items() if one.opposed]:
        notes.append(
            f"Items that run against the others: {'; '.join(opposed)}. Report the alpha with them reversed only if "
            "the instrument is scored that way."
        )
    if left_out := dict.fromkeys(item for one in found.values() for item in one.left_out):
        notes.append(f"Left out, as labels or as constant: {joined(left_out)}.")
    if table["alpha"].isna().any():
        notes.append("Alpha needs two items, three rows and a total that varies.")
    shown = headed(table.drop(columns=["opposed", "left_out"]).rename(columns=_ALPHAS))
    return Table("reliability", "Each instrument's reliability", table, shown, " ".join(notes), is_main=True)


def items_fold(instrument: str, sample: Sample, name: str, importance: Mapping[str, pd.DataFrame]) -> Fold:
    """`name` is the instrument's part of a file name, and `importance` has each model's table by its plain name."""
    rated = sample.answers[sample.items[instrument]].join(pd.Series(sample.ratings.values, name=sample.ratings.name))
    blocks = [
        *describing(rated, name, f"{instrument} and the rating"),
        *_correlations(rated, instrument, name),
        _importance(instrument, importance, name),
    ]
    return Fold(instrument, blocks, "descriptives, correlations and importance")


def describing(answers: pd.DataFrame, name: str, what: str) -> list[Block]:
    blocks: list[Block] = []
    if len(numbers := descriptives(answers)):
        note, alike = "Each is over the n rated rows that answer the item.", ("Mean", "SD")
        blocks.append(Table(f"{name}-descriptives", f"Descriptives of {what}", numbers, None, note, alike, True))
    if len(labels := label_counts(answers)):
        shown = headed(labels.assign(share=labels["share"].map("{:.1%}".format)))
        blocks.append(Table(f"{name}-labels", f"Labels of {what}", labels, shown, is_main=True))
    return blocks


def _correlations(rated: pd.DataFrame, instrument: str, name: str) -> list[Block]:
    """The rating comes last. Of a long instrument, the page shows only the correlations with it."""
    table = correlations(rated)
    if len(table) < 2:
        return []
    cells = table.map(fixed, decimals=2)
    if len(table) > _MOST_CORRELATED:
        shown = cells.iloc[:-1, -1:].reset_index(names="Item", allow_duplicates=True)
    else:
        shown = cells.where(np.tri(len(table), k=-1, dtype=bool), "").set_axis(range(1, len(table) + 1), axis="columns")
        shown.insert(0, "Item", [f"{number}. {item}" for number, item in enumerate(table.index, 1)])
    frame = table.reset_index(names="item", allow_duplicates=True)
    caption = f"Correlations of {instrument} and the rating"
    note = "Pearson's r, each over the rows that answer both. A respondent's repeated answers each count."
    return [Table(f"{name}-correlations", caption, frame, shown, note, is_main=True, is_shaded=True)]


def _importance(instrument: str, importance: Mapping[str, pd.DataFrame], name: str) -> Picture:
    means = pd.DataFrame({model: table["mean"] for model, table in importance.items()}).mean(axis="columns")
    items = list(means.sort_values(ascending=False, kind="stable").index[:_MOST_RANKED])
    note = "Each fit scales importance from 0 to 100. A dot is the mean over the partitions, and a bar their range."
    note += f" The top {len(items)} of {len(means)} are shown." if len(items) < len(means) else ""
    return Picture.of(f"{name}-importance", f"Importance in {instrument}", spread_plot, importance, items, note=note)
