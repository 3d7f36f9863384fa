"""The report's chapter on the data: its rows, classes, covariates, gaps and screening."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.common.display import joined
from circumflex.inference.hypothesis.screening import screen
from circumflex.study.data import Sample
from circumflex.study.files import slug
from circumflex.study.models import StudyModel, learners
from circumflex.study.report.items_chapter import describing
from circumflex.study.report.parts import Block, Fold, Picture, Row, Section
from circumflex.study.report.tables import Table, headed
from circumflex.study.spec import Classes, intervals
from circumflex.tables.readers.gaps import Code


def data_sections(
    samples: Sequence[Sample], models: Collection[StudyModel], classes: Classes, group: str | None, seed: int
) -> list[Block]:
    sections: list[Block] = []
    for position, sample in enumerate(samples):
        name = f"-{slug(position, sample.name)}" if len(samples) > 1 else ""
        balance, *remarks = _classes(sample, classes, name)
        blocks: list[Block] = [
            _rows(sample),
            _instruments(sample, name),
            Row([balance, *describing(sample.answers[sample.covariates], f"covariates{name}", "the covariates")]),
            *remarks,
            *_gaps(sample, models, name),
            Fold("Screening", _screening(sample, group, seed, name), "the rating's distribution and associations"),
        ]
        sections += [Section(sample.name, blocks)] if len(samples) > 1 else blocks
    return sections


def missing_codes(sample: Sample) -> list[str]:
    """A sentence on the codes that the spec named, if it named any."""
    named = [
        joined(_spelled(codes)) + ("" if column is None else f" in {column}")
        for column, codes in sample.missing.items()
        if codes
    ]
    return [f"These codes were read as missing answers: {'; '.join(named)}."] if named else []


def _spelled(codes: Collection[Code]) -> list[str]:
    """Each once, though a number is also kept in its spellings as text."""
    numbers = sorted(code for code in codes if not isinstance(code, str))
    words = [code for code in codes if isinstance(code, str) and pd.to_numeric(code, errors="coerce") not in numbers]
    return [*(f"{number:.15g}" for number in numbers), *(f"“{word}”" for word in sorted(words))]


def _rows(sample: Sample) -> str:
    splits = sample.partitions
    sizes = np.array([len(splits.training(partition)) for partition in range(len(splits))])
    people = "" if sample.groups is None else f", from {sample.groups.max() + 1:,} respondents"
    return (
        f"In {sample.name}, {splits.n_rows:,} rows have a rating in {sample.ratings.name}{people}. Each partition "
        f"trains on {_span(sizes)} rows and tests on {_span(splits.n_rows - sizes)}."
    )


def _span(counts: Ints) -> str:
    return f"{counts.min():,}" if counts.min() == counts.max() else f"{counts.min():,} to {counts.max():,}"


def _instruments(sample: Sample, name: str) -> Table:
    rows = [(instrument, len(items), ", ".join(items)) for instrument, items in sample.items.items()]
    return Table(f"instruments{name}", "Instruments", pd.DataFrame(rows, columns=["instrument", "size", "items"]))


def _classes(sample: Sample, classes: Classes, name: str) -> list[Block]:
    outcome, splits = sample.classes, sample.partitions
    sizes = dict(zip(outcome.levels, np.bincount(outcome.codes).tolist(), strict=True))
    table = pd.DataFrame({"class": classes.labels, "ratings": intervals(classes.breaks)})
    table["rows"] = [sizes.get(label, 0) for label in classes.labels]
    table["share"] = table["rows"] / len(outcome)
    blocks: list[Block] = [
        Table(f"classes{name}", "Class balance", table, headed(table.assign(share=table["share"].map("{:.1%}".format))))
    ]
    if empty := [label for label in classes.labels if not sizes.get(label)]:
        blocks.append(f"No rating falls into {joined(empty)}, so the models do not know of it.")
    tested = {code for partition in range(len(splits)) for code in outcome.codes[splits.held_out(partition)]}
    if untested := [str(label) for code, label in enumerate(outcome.levels) if code not in tested and sizes[label]]:
        blocks.append(f"No test set holds a row of {joined(untested)}, so the scores say nothing about such ratings.")
    return blocks


def _gaps(sample: Sample, models: Collection[StudyModel], name: str) -> list[Block]:
    total, gaps = len(sample.answers) + sample.unrated, sample.answers.isna()
    codes = missing_codes(sample) or ["The spec names no code for a missing answer."]
    left_out = " ".join([*codes, f"Rows left out because they have no rating: {sample.unrated:,} of {total:,}."])
    if not gaps.any(axis=None):
        return [f"{left_out} No item has a missing value in the rated rows, so nothing is imputed."]
    rows = [
        (instrument, own.sum(axis=None), own.any(axis=1).sum(), own.all(axis=1).sum())
        for instrument, own in ((instrument, gaps[items].to_numpy()) for instrument, items in sample.items.items())
    ]
    by_instrument = pd.DataFrame(
        rows, columns=["instrument", "missing_values", "incomplete_rows", "rows_with_no_answer"]
    )
    by_item = gaps.sum().loc[lambda counts: counts > 0].rename_axis("item").reset_index(name="missing_values")
    tables = [
        Table(f"missing-by-instrument{name}", "Missing values by instrument", by_instrument),
        Table(f"missing-by-item{name}", "Missing values by item", by_item),
    ]
    return [
        " ".join([left_out, *_treatments(models)]),
        Fold("Missing values", [Row(tables)], f"{by_item['missing_values'].sum():,} in all"),
    ]


def _treatments(models: Collection[StudyModel]) -> list[str]:
    sentences = []
    if imputed := learners(models, taking_gaps=False):
        median = "the median of each resample's own training rows"
        sentences.append(f"For {joined(imputed)}, a missing value in an item is imputed with {median}.")
    if passed := learners(models, taking_gaps=True):
        sentences.append(f"For {joined(passed)}, missing values stay as they are.")
    return [*sentences, *dict.fromkeys(model.on_gaps for model in models if model.on_gaps)]


def _screening(sample: Sample, group: str | None, seed: int, name: str) -> list[Block]:
    target = sample.ratings.name
    columns = {target: sample.ratings.values} | ({} if group is None else {group: sample.groups})
    screening = screen(pd.DataFrame(columns).join(sample.answers), target, groups=group, seed=seed)
    table = screening.associations.reset_index(names="item")
    return [
        screening.description,
        Picture.of(f"screening{name}", f"The distribution of {target}, and its associations", screening.plot),
        Table(
            f"screening{name}", f"Each item's association with {target}", table, headed(table.drop(columns="reason"))
        ),
    ]
