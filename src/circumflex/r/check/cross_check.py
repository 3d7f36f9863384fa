"""Reruns a fit in real caret, and shows both sides."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.display import Part, Printable, joined
from circumflex.common.errors import InputError
from circumflex.diagnostics.elimination.result import Elimination
from circumflex.r.check.elimination import compared_elimination, rerun_elimination
from circumflex.r.check.rerun import Answer, rerun
from circumflex.r.check.session import r_session
from circumflex.r.check.stages import Row, compared_rows
from circumflex.r.counterparts import (
    in_caret,
    supplies_samples,
)
from circumflex.r.differences import deliberate_differences
from circumflex.stream import StreamState
from circumflex.tables.encoded import Features
from circumflex.tables.frames import Table
from circumflex.training.fit import Fit
from circumflex.training.printing import departure_note


@dataclass(frozen=True, eq=False, repr=False)
class CrossCheck(Printable):
    """What `cross_check` found.

    Attributes
    ----------
    table : DataFrame
        A row for each quantity of each `stage`, with its value in `circumflex` and in `caret`. `agrees` is missing
        where the two were not compared, and `note` says why.
    notes : tuple of str
        What R was given, how it failed, and the deliberate differences that may explain a disagreement.
    versions : dict
        Those of R and caret.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    versions: dict[str, str]
    departure: str = ""  # why the fit's stream was not where an R script would have it

    @classmethod
    def of(cls, fit: Fit, x: Features, answer: Answer) -> "CrossCheck":
        """`answer` is caret's, with its predictions for the rows `x`."""
        return cls.of_rows(compared_rows(fit, x, answer), fit, fit.start, answer)

    @classmethod
    def of_rows(cls, rows: list[Row], fit: Fit, start: StreamState, answer: Answer) -> "CrossCheck":
        table = table_of(rows)
        notes = [f"caret stopped: {' '.join(error.split())}" for error in answer.get("error", ())]
        if failures := answer["failures"]:
            notes.append(f"{len(failures)} of caret's fits failed. The first: {' '.join(failures[0].split())}")
        if supplies_samples(fit) and in_caret(fit):
            notes.append("R cannot draw as this sampler does, so it was given each fit's rows. They were not compared.")
        if not table["agrees"].all():
            notes += explanations(fit)
        return cls(
            table, tuple(notes), dict(zip(("R", "caret"), answer["versions"], strict=True)), departure_note(start)
        )

    @property
    def agrees(self) -> bool | None:
        """False if a stage differs. Otherwise True, or None if the models themselves could not be compared.

        It is also None if an earlier call took the fit's stream off R's path: these are then no script's numbers.
        """
        if self.differing:
            return False
        return True if "predictions" in self.compared and not self.departure else None

    @property
    def compared(self) -> list[str]:
        """The stages that were compared, in the order that they are computed."""
        return self._stages(self.table["agrees"].notna())

    @property
    def differing(self) -> list[str]:
        """The stages in which the two sides differ."""
        return self._stages(~self.table["agrees"].fillna(True))

    @property
    def skipped(self) -> list[str]:
        """The stages that were not compared."""
        return [stage for stage in self.table["stage"].unique() if stage not in self.compared]

    @property
    def verdict(self) -> str:
        """The outcome in words."""
        caret = f"caret {self.versions['caret']} in R {self.versions['R']}"
        if self.differing:
            verdict = f"The fit differs from {caret}, first in the {self.differing[0]}."
        elif self.agrees:
            verdict = f"The fit agrees with {caret} in the {joined(self.compared)}."
        elif "predictions" in self.compared:
            verdict = f"These are not a script's numbers, though {caret} gives them when put where our stream stood."
        else:
            verdict = f"The model could not be compared with {caret}."
            verdict += f" The {joined(self.compared)} agree." if self.compared else ""
        verdict = f"{verdict} {self.departure}".strip()
        return f"{verdict} Not compared: {joined(self.skipped)}." if self.skipped else verdict

    def _stages(self, rows: pd.Series) -> list[str]:
        return list(self.table["stage"][rows].unique())

    def _parts(self) -> list[Part]:
        words = ["not compared" if agrees is pd.NA else "yes" if agrees else "NO" for agrees in self.table["agrees"]]
        return [self.verdict, ("Stage by stage", self.table.assign(agrees=words)), *self.notes]


def table_of(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows).astype({"agrees": "boolean"})


def explanations(fit: Fit) -> list[str]:
    return [f"A deliberate difference may explain this. {one.sentence}" for one in deliberate_differences(fit).values()]


@named_arguments
def cross_check(fit: Fit | Elimination, newdata: Table | None = None) -> CrossCheck:
    """Reruns a fit in real caret, from the same seed, and compares the two stage by stage.

    It needs rpy2, and an `Rscript` on PATH whose R has caret. R runs in a process of its own, and sees only
    recoded names and labels. Where R cannot draw as we do (groups, SMOTE), it is given our rows.

    Parameters
    ----------
    fit : what `train` or `rfe` returned
    newdata : table, optional
        Rows to predict on both sides, after the training rows.

    Examples
    --------
    >>> import circumflex as cx
    >>> fit = cx.train("band ~ mental + effort", cx.workload.simulate(), method="rpart", seed=1)
    >>> cx.cross_check(fit).agrees  # doctest: +SKIP
    True
    """
    if isinstance(fit, Elimination):
        if newdata is not None:
            raise InputError("A feature elimination is checked on its training rows. Leave newdata out.")
        with r_session() as session:
            answer = rerun_elimination(fit, session)
        return CrossCheck.of_rows(compared_elimination(fit, answer), fit.final, fit.start, answer)
    if not isinstance(fit, Fit):
        raise InputError(f"cross_check takes what train() returns, not {type(fit).__name__}. Pass a fit.")
    x = predicted_rows(fit, newdata)
    with r_session() as session:
        return CrossCheck.of(fit, x, rerun(fit, x, session))


def predicted_rows(fit: Fit, newdata: Table | None) -> Features:
    """The training rows, and then any new ones."""
    x = fit.data.x
    if newdata is None or not in_caret(fit):
        return x
    new = fit.inputs.schema.encode(newdata)
    if lost := np.isnan(fit.pipeline.predict(new, len(fit.levels), probabilities=False).values).sum():
        raise InputError(
            f"{fit.method} cannot predict {lost} rows of newdata, which have missing values. Leave those out."
        )
    return Features(np.vstack([x.values, new.values]), x.columns)
