"""A fit that R saved, as it was recorded."""

import os
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.arrays import Ints
from circumflex.common.display import Heading, Part, Printable, WholeTable, in_columns
from circumflex.common.errors import InputError
from circumflex.methods.base.parameters import Candidate
from circumflex.r.saved.record import Record, read_records
from circumflex.r.saved.settings import recorded_scheme, summary_name
from circumflex.r.saved.training_data import training_data
from circumflex.resampling.rows import Splits
from circumflex.resampling.schemes import Scheme
from circumflex.tables.encoded import Outcome
from circumflex.tables.schema import encode_outcome
from circumflex.training.printing import value_text
from circumflex.training.resampled import Resampled


@dataclass(frozen=True, eq=False, repr=False)
class CaretFit(Printable):
    """What `read_caret` returns. It cannot predict: `replicate` gives a fit that can.

    Attributes
    ----------
    method, metric : str
    maximize : bool
    results : DataFrame
    best_tune : dict
    resample : DataFrame or None
        The scores on each resample, in R's order.
    index, index_out : dict of arrays
        Each resample's training and held-out rows, as 0-based positions in `data`.
    r_version : str
        Of the R that wrote the file.
    """

    method: str
    metric: str
    maximize: bool
    results: pd.DataFrame
    best_tune: Candidate
    resample: pd.DataFrame | None
    index: dict[str, Ints]
    index_out: dict[str, Ints]
    r_version: str
    record: Record = field(kw_only=True)

    @classmethod
    def of(cls, record: Record) -> "CaretFit":
        with record.reading():
            resample = record.table("resample")
            return cls(
                record.method,
                record.parts["metric"].text,
                bool(record.parts["maximize"].numbers.all()),
                WholeTable(record.results.copy()),
                dict(record.best) or {"parameter": "none"},
                None if resample is None else WholeTable(resample),
                record.rows("index"),
                record.rows("indexOut"),
                ".".join(map(str, record.r_version)),
                record=record,
            )

    @property
    def data(self) -> pd.DataFrame | None:
        """The rows that it was trained on, or None if it was saved without them."""
        with self.record.reading():
            data = training_data(self.record)
        return None if data is None else data.table

    @property
    def pred(self) -> pd.DataFrame | None:
        """The held-out predictions, if they were saved. `rowIndex` counts from 0."""
        with self.record.reading():
            pred = self.record.table("pred")
            return None if pred is None else pred.assign(rowIndex=pred["rowIndex"] - 1)

    def resampled(self) -> Resampled:
        """What `resamples` reads."""
        record = self.record
        with record.reading():
            outcome, scheme = self._outcome(), recorded_scheme(record) or Scheme
            held_out = tuple(self.index_out.values()) or None
            splits = Splits(tuple(self.index), len(outcome), tuple(self.index.values()), held_out)
            splits.check()
            scores = self._by_resample("resample")
            return Resampled(
                outcome,
                splits,
                scheme,
                None if scores is None else scores[list(record.parts["perfNames"].texts)].astype(float),
                self.metric,
                self.maximize,
                is_tuned=len(record.results) > 1,
                has_own_summary=summary_name(record) is None,
                class_counts=self._class_counts(len(outcome.levels)),
            )

    def _outcome(self) -> Outcome:
        pred = self.record.table("pred")
        if pred is not None and pred["rowIndex"].nunique() == self.record.row_count:
            return encode_outcome(pred.drop_duplicates("rowIndex").sort_values("rowIndex")["obs"])
        if (data := training_data(self.record)) is None:
            raise InputError("It was saved without its outcome, which a comparison needs. In R, set returnData = TRUE.")
        return encode_outcome(data.outcome)

    def _by_resample(self, part: str) -> pd.DataFrame | None:
        """The chosen candidate's row for each resample, in the order of `index`."""
        if (table := self.record.of_best(part)) is None or "Resample" not in table:
            return None
        return table.drop_duplicates("Resample").set_index("Resample").reindex(list(self.index)).reset_index(drop=True)

    def _class_counts(self, classes: int) -> Ints | None:
        """caret keeps each confusion matrix as cells, with the predicted class varying fastest."""
        if not classes or (table := self._by_resample("resampledCM")) is None:
            return None
        cells = table.filter(regex=r"^cell\d+$").to_numpy(float)
        if not np.all((cells >= 0) & (cells <= self.record.row_count)):  # a failed fit has gaps
            return None
        counts = cells.astype(np.int64).reshape(len(cells), classes, classes)
        return np.stack([counts.diagonal(axis1=1, axis2=2), counts.sum(axis=1), counts.sum(axis=2)], axis=1)

    def _parts(self) -> list[Part]:
        record = self.record
        chosen = ", ".join(f"{name} = {value_text(value)}" for name, value in record.best.items())
        shown = [name for name in self.results if name in (*record.best, *record.parts["perfNames"].texts)]
        return [
            Heading(record.parts["modelInfo"]["label"].text or self.method),
            [
                f'{record.title}: method "{self.method}", as R {self.r_version} saved it',
                f"Resampling: {record.control['method'].text}, with {len(self.index)} resamples",
            ],
            ("Recorded results:", in_columns(self.results[shown], 7)) if len(self.results) else "",
            f"The final model had {chosen}." if chosen else "",
        ]


@named_arguments
def read_caret(path: str | os.PathLike[str], name: str | None = None, *, encoding: str | None = None) -> CaretFit:
    """Opens a fit that R's caret saved, of any method, with no R. Nothing in the file is run.

    `resamples` accepts the result, so fits made in R can be compared by the corrected test.

    Parameters
    ----------
    path : str or path
        A file from `saveRDS` or `save`.
    name : str, optional
        Which fit, if the file holds several: its variable, or `"models$rf"` for one within a list.
    encoding : str, optional
        That of the labels, such as "cp1252", in a file that R before 3.6 wrote on Windows.

    Examples
    --------
    >>> read_caret("model.rds").best_tune  # doctest: +SKIP
    {'mtry': 2.0}
    """
    return CaretFit.of(*read_records(path, name, encoding, every=False))
