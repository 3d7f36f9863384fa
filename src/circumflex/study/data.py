"""Checks the answers against the spec, cuts the ratings into classes and draws the partitions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError, listed, unknown
from circumflex.resampling.rows import Splits
from circumflex.resampling.splits import create_data_partition
from circumflex.study.missing import answers_in, codes_for, text_codes
from circumflex.study.models import RATINGS, Family
from circumflex.study.predictors import predictor_in
from circumflex.study.spec import Classes, Settings, file_options
from circumflex.tables.columns import group_codes
from circumflex.tables.encoded import Outcome
from circumflex.tables.frames import as_frame
from circumflex.tables.readers.columns import folded, match_column, row_name
from circumflex.tables.readers.files import read_table
from circumflex.tables.readers.gaps import Code, Codes, checked_codes
from circumflex.workload.simulated import BANDS


@dataclass(frozen=True, eq=False)
class Sample:
    """One set of people: the rows of one table that have a rating."""

    name: str
    answers: pd.DataFrame  # every item and covariate, as floats or as a categorical
    items: dict[str, list[str]]  # by instrument
    covariates: list[str]
    ratings: Outcome
    classes: Outcome  # from the lowest that a row falls into to the highest
    groups: Ints | None
    partitions: Splits
    rows: Ints  # where the rated rows stand in the table
    index: pd.Index  # their labels there
    unrated: int
    missing: Codes

    def outcome(self, family: Family) -> Outcome:
        return self.ratings if family is RATINGS else self.classes

    def predictors(self, instrument: str) -> pd.DataFrame:
        return self.answers[self.items[instrument] + self.covariates].set_axis(self.index)

    def codes(self, instrument: str) -> dict[str, list[Code]]:
        """The missing codes of each predictor that has any."""
        codes = {name: codes_for(self.missing, name) for name in self.items[instrument] + self.covariates}
        return {name: sorted(own, key=repr) for name, own in codes.items() if own}


class _Source(NamedTuple):
    """A table as it was given, so that a message can still name a row by its number in the file."""

    name: str
    table: pd.DataFrame
    missing: Codes
    ratings: pd.Series
    group: str | None
    items: dict[str, list[str]]
    covariates: list[str]


def load_samples(
    data: Any,
    target: str,
    group: str | None,
    covariates: Sequence[str],
    instruments: Mapping[str, Mapping[str, Any]],
    classes: Classes | None,
    settings: Settings,
    missing: Codes,
) -> tuple[list[Sample], Classes]:
    """A sample for each table, and the classes that they share."""
    sources = [_source(*entry, target, group, covariates) for entry in _tables(data, instruments, missing)]
    columns = [str(column) for source in sources for column in source.table.columns]
    for name in (name for source in sources for name in source.missing if name is not None):
        if folded(name) not in map(folded, columns):
            raise unknown("column in missing:", name, columns)
    classes = classes or _equal_bands(np.concatenate([source.ratings for source in sources]), target)
    return [_sample(source, classes, settings) for source in sources], classes


def _tables(
    data: Any, instruments: Mapping[str, Mapping[str, Any]], missing: Codes
) -> list[tuple[str, pd.DataFrame, Codes, dict[str, Sequence[str]]]]:
    """Each distinct table with its name, its missing codes and the items of the instruments that it answers."""
    tables: list[tuple[str, pd.DataFrame, Codes, dict[str, Sequence[str]]]] = []
    shared = None if data is None else table_of(data, {}, missing)
    for name, instrument in instruments.items():
        options = file_options(instrument)
        codes = checked_codes("missing", instrument["missing"]) if "missing" in instrument else missing
        table = table_of(instrument["data"], options, codes) if "data" in instrument else shared
        if table is None:
            raise InputError(f'The instrument {listed([name])} has no data. Add a line such as data = "answers.csv".')
        if same := next((items for _, known, its, items in tables if known.equals(table) and its == codes), None):
            same[name] = instrument["items"]
        else:
            label = table.attrs.get("file") or ("the data" if table is shared else f"the data of {name}")
            label += f" ({name})" if any(label == known for known, *_ in tables) else ""
            tables.append((label, table, codes, {name: instrument["items"]}))
    return tables


def table_of(data: object, options: Mapping[str, Any], missing: Codes) -> pd.DataFrame:
    if isinstance(data, str | PathLike):
        return read_table(data, na_values=text_codes(missing), **options)
    return as_frame(data)


def _source(
    name: str,
    table: pd.DataFrame,
    missing: Codes,
    instruments: Mapping[str, Sequence[str]],
    target: str,
    group: str | None,
    covariates: Sequence[str],
) -> _Source:
    def column(wanted: str, role: str) -> str:
        try:
            return match_column(table, wanted)
        except InputError as error:
            raise InputError(f"{role}, in {name}: {error}") from None

    target, group = column(target, "The target"), group and column(group, "The group")
    if target == group:
        raise InputError(f"{listed([target])} is both the target and the group. Let group name the respondent.")
    roles = {target: "target", group: "group"}

    def predictors(wanted: Sequence[str], role: str, kind: str) -> list[str]:
        found = [column(one, role) for one in wanted]
        for position, one in enumerate(found):
            if one in roles:
                raise InputError(f"{role} lists the {roles[one]} {listed([one])} as {kind}. Remove it from that list.")
            if one in found[:position]:
                raise InputError(f"{role} lists the column {listed([one])} more than once. Remove the copies.")
        return found

    added = predictors(covariates, "The key covariates", "a covariate")
    roles |= dict.fromkeys(added, "covariate")
    items = {key: predictors(own, f"The instrument {listed([key])}", "an item") for key, own in instruments.items()}
    ratings = answers_in(table, target, missing)
    if ratings.isna().all():
        raise InputError(f"No row of {name} has a rating in {listed([target])}. Check that it is the right column.")
    return _Source(name, table, missing, ratings, group, items, added)


def _equal_bands(ratings: Floats, target: str) -> Classes:
    low, high = float(np.nanmin(ratings)), float(np.nanmax(ratings))
    # Rounded, so that a rating of 4.8 is not above a break of 4.799999999999999.
    inner = [float(f"{value:.12g}") for value in np.linspace(low, high, len(BANDS) + 1)[1:-1]]
    breaks = (low, *inner, high)
    if not (np.diff(breaks) > 0).all():
        raise InputError(f"Every rating in {listed([target])} is {low:g}, so there is nothing to predict.")
    return Classes(breaks, BANDS)


def _sample(source: _Source, classes: Classes, settings: Settings) -> Sample:
    rated = np.flatnonzero(source.ratings.notna())
    columns = dict.fromkeys(name for names in (*source.items.values(), source.covariates) for name in names)
    whole = {name: predictor_in(source.table, name, source.missing) for name in columns}
    answers = pd.DataFrame({name: _of_rows(column, rated) for name, column in whole.items()})
    ratings = Outcome(source.ratings.to_numpy()[rated], name=str(source.ratings.name))
    banded = _banded(source, ratings, rated, classes)
    groups = _groups(source, rated, settings)
    strata = replace(banded, ordered=False).to_series().cat.remove_unused_categories()
    training = create_data_partition(strata, settings.partitions, settings.p, seed=settings.seed, group=groups)
    sample = Sample(
        name=source.name,
        answers=answers,
        items=source.items,
        covariates=source.covariates,
        ratings=ratings,
        classes=banded,
        groups=groups,
        partitions=Splits(tuple(training.names), len(rated), tuple(training)),
        rows=rated,
        index=source.table.index[rated],
        unrated=len(source.table) - len(rated),
        missing=source.missing,
    )
    for partition in range(settings.partitions):
        _check_partition(sample, partition, settings)
    return sample


def _of_rows(column: pd.Series, rows: Ints) -> pd.Series:
    column = column.iloc[rows].reset_index(drop=True)
    return column.cat.remove_unused_categories() if isinstance(column.dtype, pd.CategoricalDtype) else column


def _banded(source: _Source, ratings: Outcome, rated: Ints, classes: Classes) -> Outcome:
    low, *inner, high = classes.breaks
    if len(outside := np.flatnonzero((ratings.values < low) | (ratings.values > high))):
        raise InputError(
            f"{listed([ratings.name])} is {ratings.values[outside[0]]:.15g} in "
            f"{row_name(source.table, rated[outside[0]])}, outside the breaks, which run from {low:g} to {high:g} "
            f"(ratings outside: {len(outside)}). Widen the breaks, or correct the rating; an empty cell is a "
            "missing value."
        )
    bands, codes, sizes = np.unique(np.searchsorted(inner, ratings.values), return_inverse=True, return_counts=True)
    labels = tuple(classes.labels[band] for band in bands)
    breaks = ", ".join(f"{value:g}" for value in classes.breaks)
    if len(labels) < 2:
        raise InputError(
            f"Every rating in {source.name} falls into the class {listed(labels)}. Set breaks in [classes] that "
            f"divide them; they are now {breaks}."
        )
    if sizes.min() < 2:
        alone = int(sizes.argmin())
        raise InputError(
            f"The class {listed([labels[alone]])} has a single row, "
            f"{row_name(source.table, rated[np.argmax(codes == alone)])}, and is too small to split. Set breaks in "
            f"[classes] that merge it with a neighbour; they are now {breaks}."
        )
    # An empty class between others stays, since it sets how far apart they are.
    spanned = classes.labels[bands[0] : bands[-1] + 1]
    return Outcome((bands[codes] - bands[0]).astype(float), spanned, ordered=True, name=ratings.name)


def _groups(source: _Source, rated: Ints, settings: Settings) -> Ints | None:
    if source.group is None:
        return None
    column = source.table[source.group].iloc[rated]
    if column.isna().any():
        row = row_name(source.table, rated[column.isna().argmax()])
        raise InputError(f"The group {listed([source.group])} is missing in {row}. Name each row's respondent.")
    if column.nunique() <= settings.folds:
        raise InputError(
            f"{settings.folds} folds and a test set need more than {settings.folds} groups, but "
            f"{listed([source.group])} has {column.nunique()} in {source.name}. Lower folds, or add respondents."
        )
    return group_codes(column)


def _check_partition(sample: Sample, partition: int, settings: Settings) -> None:
    rows = sample.partitions.training(partition)
    where = f"The training rows of partition {partition + 1} of {sample.name}"
    if len(rows) == len(sample.answers):
        raise InputError(
            f"With p={settings.p}, all {len(rows)} rows of {sample.name} train and none is left to test: every class "
            "is too small to split. Lower p, or use fewer classes."
        )
    if sample.groups is not None and (groups := len(np.unique(sample.groups[rows]))) < settings.folds:
        raise InputError(f"{where} hold {groups} groups, too few for {settings.folds} folds. Lower folds, or raise p.")
    if np.ptp(sample.classes.values[rows]) == 0:
        raise InputError(f"{where} hold only one class. Raise p, or choose breaks that divide the ratings more evenly.")
    if empty := list(sample.answers.columns[sample.answers.iloc[rows].isna().all()]):
        raise InputError(f"{where} hold no answer to {listed(empty)}. Remove it from the spec.")
