"""A study's model on all rows, and what it has to say of itself."""

from dataclasses import dataclass, fields
from os import PathLike
from typing import NamedTuple, Protocol, runtime_checkable

import pandas as pd

from circumflex.common.stored import stored
from circumflex.methods.base.model import Prediction
from circumflex.stream import Seed
from circumflex.study.missing import codes_as_gaps
from circumflex.tables.frames import Table, as_frame
from circumflex.tables.readers.gaps import Code
from circumflex.training.fit import Fit
from circumflex.trees.outline import Branch


@stored("FinalFit")
@dataclass(frozen=True, eq=False, repr=False)
class FinalFit(Fit):
    """A `Fit` on all of a study's rows. In new answers, it takes the spec's missing codes for gaps."""

    missing: dict[str, list[Code]]  # by column
    warnings: list[str]
    key: str  # the digest of the data, settings and software that made it

    @classmethod
    def of(cls, fit: Fit, missing: dict[str, list[Code]], warnings: list[str], key: str) -> "FinalFit":
        parts = {part.name: getattr(fit, part.name) for part in fields(Fit)}
        return cls(**parts, missing=missing, warnings=warnings, key=key)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the fit, with its training data, to one file that `load` reads without running code."""
        from circumflex.saving.files import save

        save(self, path, made_by="Study")

    def _predicted(self, newdata: Table | None, probabilities: bool, seed: Seed) -> tuple[Prediction, pd.Index]:
        if newdata is not None and self.missing:
            newdata = frame = as_frame(newdata, "The new data").copy(deep=False)
            for name in self.missing.keys() & set(frame.columns):
                frame[name] = codes_as_gaps(frame[name], self.missing[name])
        return super()._predicted(newdata, probabilities, seed)


@runtime_checkable
class _HasCoefficients(Protocol):
    def coefficient_table(self) -> pd.DataFrame: ...


@runtime_checkable
class _HasOutline(Protocol):
    def outline(self) -> list[Branch] | None: ...


@runtime_checkable
class _HasRules(Protocol):
    def rule_sentences(self) -> list[str] | None: ...


@runtime_checkable
class _HasTrials(Protocol):
    trials: int

    def text(self, trial: int) -> str: ...


class Description(NamedTuple):
    """Whatever a model offers to say of itself."""

    text: str
    trials: int
    coefficients: pd.DataFrame | None
    outline: list[Branch] | None
    rules: list[str] | None

    @classmethod
    def of(cls, fit: Fit) -> "Description":
        model: object = fit.final_model
        table = model.coefficient_table().reset_index(names="term") if isinstance(model, _HasCoefficients) else None
        if table is not None and fit.control.sampling == "up" and fit.data.groups is None:
            table = table.drop(columns=["std_error", "statistic", "p_value"], errors="ignore")  # they count the copies
        texts = [model.text(trial) for trial in range(model.trials)] if isinstance(model, _HasTrials) else [str(model)]
        return cls(
            "\n\n".join(texts),
            len(texts),
            table,
            model.outline() if isinstance(model, _HasOutline) else None,
            model.rule_sentences() if isinstance(model, _HasRules) else None,
        )
