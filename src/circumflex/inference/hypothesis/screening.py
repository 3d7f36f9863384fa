"""A first look at a table: the target's distribution, the gaps, and each column's association with the target."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.display import Part, Printable, joined, number, p_clause
from circumflex.common.errors import InputError
from circumflex.inference.hypothesis.choosing import Chosen, TestChooser
from circumflex.inference.hypothesis.normality import Normality
from circumflex.inference.hypothesis.result import ALPHA, holm, is_constant, present, results_table
from circumflex.stream import Seed, as_stream
from circumflex.tables.columns import group_codes
from circumflex.tables.encoded import Outcome
from circumflex.tables.frames import Table, as_frame, require_columns
from circumflex.tables.schema import Schema, encode_outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEST_COLUMNS = ["statistic", "df", "df_residual", "effect_name", "effect_size", "p_value"]
_MOST_NAMED = 8


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Printable):
    """An outcome's distribution, and its association with each other column.

    Attributes
    ----------
    associations : DataFrame
        A row per column: the `test` and the `reason` for it, the `n` rows that have both values, `statistic`,
        `df`, `effect_size` and its name, `p_value`, Holm's `p_holm`, and a `note`.
    normality : Normality or None
        For a numeric target: `.shapiro_wilk`, `.skewness` and `.kurtosis`.
    balance : DataFrame or None
        For a class target: the `rows` in each class, and their `share`.
    gaps : DataFrame
        The `missing` values in the target and in each column, and their `share`.
    description : str
        The findings in sentences.
    """

    target: Outcome
    normality: Normality | None
    associations: pd.DataFrame
    gaps: pd.DataFrame
    respondents: int | None
    seed: int

    @property
    def balance(self) -> pd.DataFrame | None:
        if not self.target.has_classes:
            return None
        counts = np.bincount(present(self.target.values).astype(np.int64), minlength=len(self.target.levels))
        return pd.DataFrame({"rows": counts, "share": counts / counts.sum()}, index=list(self.target.levels))

    @property
    def description(self) -> str:
        return " ".join([self._distribution(), self._gaps(), self._findings(), *self._caveats()])

    def plot(self) -> "Figure":
        """The target's histogram or class sizes, beside the strongest associations."""
        from circumflex.plots.screening import screening_plot

        return screening_plot(self)

    def _distribution(self) -> str:
        name, known = self.target.name, present(self.target.values)
        if self.normality is None:
            counts = np.unique(known, return_counts=True)[1]
            sizes = f"the smallest has {counts.min():,} and the largest {counts.max():,}"
            return f"{name} has {len(counts)} classes in {len(known):,} rows: {sizes}."
        test = self.normality.shapiro_wilk
        opening = (
            f"{name} has {len(known):,} values, with mean {number(known.mean())}, standard deviation "
            f"{number(known.std(ddof=1))}, skewness {self.normality.skewness:.2f} and excess kurtosis "
            f"{self.normality.kurtosis:.2f}."
        )
        if not test.is_defined:
            return f"{opening} The Shapiro-Wilk test is {test.note}."
        finding = "does not reject" if self.normality.is_plausible else "rejects"
        return f"{opening} Shapiro-Wilk {finding} normality (W = {test.statistic:.3f}, {p_clause(test.p_value)})."

    def _gaps(self) -> str:
        missing = self.gaps["missing"]
        if not missing.any():
            return "No value is missing."
        counts = [f"{name} ({count:,})" for name, count in missing[missing > 0].items()]
        return f"Values are missing in {_some(counts)}; each test uses the rows that have both of its values."

    def _findings(self) -> str:
        table = self.associations.sort_values("p_value", kind="stable")
        found, untested = list(table.index[table["p_holm"] < ALPHA]), list(table.index[table["p_holm"].isna()])
        count = f"{len(found)} of {len(table) - len(untested)}" + (f" ({_some(found)})" if found else "")
        sentence = f"Columns associated with {self.target.name} at {ALPHA}, after Holm's adjustment: {count}."
        return f"{sentence} The test is undefined for {_some(untested)}." if untested else sentence

    def _caveats(self) -> list[str]:
        caveats = ["Screening describes all rows, so choosing predictors by it would inflate later test scores."]
        if self.respondents is not None and self.respondents < len(self.target):
            caveats.insert(0, f"The p-values count the {self.respondents:,} respondents, not their rows.")
        return caveats

    def _parts(self) -> list[Part]:
        gaps = self.gaps[self.gaps["missing"] > 0]
        tables = [
            ("Classes", None if self.balance is None else self.balance.rename(index=str)),
            ("Missing values", gaps if len(gaps) else None),
            (f"Association with {self.target.name}", self.associations),
        ]
        return [self.description, *((caption, table) for caption, table in tables if table is not None)]


@named_arguments
def screen(data: Table, target: str, *, groups: str | None = None, seed: Seed = 1) -> Screening:
    """Describes a target's distribution, and tests its association with every other column.

    The test follows from the kinds of the two columns, and from Shapiro-Wilk's test of the numeric one (the
    target, if both are numeric):

    ====================  ===============  ===============
    Columns               Normal           Otherwise
    ====================  ===============  ===============
    both numeric          Pearson          Spearman
    numbers by 2 classes  Welch t          Mann-Whitney
    by more classes       ANOVA            Kruskal-Wallis
    both classes          chi-squared      chi-squared
    ====================  ===============  ===============

    Values equal those of R's `cor.test`, `t.test`, `wilcox.test`, `aov`, `kruskal.test`, `chisq.test` and
    `shapiro.test`. A test with no answer is "undefined", with the reason. caret has no counterpart.

    Parameters
    ----------
    data : DataFrame
    target : str
        A column of numbers or of classes.
    groups : str, optional
        The column that names the respondent. Every p-value then counts people, not rows, and so is not R's.
    seed : Stream, int or None
        For the simulated p of a chi-squared test with small cells.

    Examples
    --------
    >>> import circumflex as cx
    >>> ratings = cx.workload.simulate()
    >>> cx.screen(ratings[["mwl", "mental", "band"]], "mwl").associations["test"].to_dict()
    {'mental': 'Spearman', 'band': 'Kruskal-Wallis'}
    """
    frame = as_frame(data, "data")
    set_aside = [_column_name(frame, "target", target)] + (
        [] if groups is None else [_column_name(frame, "groups", groups)]
    )
    outcome, others = _varying(encode_outcome(frame[set_aside[0]])), frame.drop(columns=set_aside)
    if others.shape[1] == 0:
        raise InputError(f"data has no column to screen against {target!r}. Pass the predictors too.")
    _, features = Schema.learn(others, text="allow", for_model=False)
    respondents = None if groups is None else group_codes(frame[set_aside[1]])
    stream = as_stream(seed)
    chooser = TestChooser(outcome, respondents, stream.integer())
    chosen = {column.name: chooser.test(column, features.values[:, i]) for i, column in enumerate(features.columns)}
    counts = [np.isnan(outcome.values).sum(), *np.isnan(features.values).sum(axis=0)]
    missing = pd.Series(counts, [outcome.name, *features.names])
    return Screening(
        target=outcome,
        normality=chooser.target_normality,
        associations=_associations(chosen),
        gaps=pd.DataFrame({"missing": missing, "share": missing / len(frame)}),
        respondents=None if respondents is None else int(respondents.max()) + 1,
        seed=stream.seed,
    )


def _column_name(frame: pd.DataFrame, argument: str, name: object) -> str:
    if not isinstance(name, str | int):
        raise InputError(f"{argument} must be the name of a column of data, not {type(name).__name__}.")
    require_columns([str(name)], frame.columns)
    return str(name)


def _varying(outcome: Outcome) -> Outcome:
    known = present(outcome.values)
    if not len(known) or is_constant(known):
        problem = "is the same in every row" if len(known) else "has no values"
        raise InputError(
            f"The target {outcome.name!r} {problem}, so there is nothing to screen. Choose another column."
        )
    return outcome


def _associations(chosen: dict[str, Chosen]) -> pd.DataFrame:
    results = results_table({name: one.result for name, one in chosen.items()})
    table = results[["test"]].assign(
        reason=[one.reason for one in chosen.values()], n=[one.n for one in chosen.values()]
    )
    return table.join(results[_TEST_COLUMNS]).assign(p_holm=holm(results["p_value"].to_numpy()), note=results["note"])


def _some(names: list[str]) -> str:
    more = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return joined(names[:_MOST_NAMED] + more)
