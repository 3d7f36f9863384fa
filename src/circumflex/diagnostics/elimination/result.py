"""What `rfe` returns."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.display import Heading, Part, Printable, WholeTable, in_columns
from circumflex.common.errors import InputError, listed
from circumflex.common.stored import require_sound, stored
from circumflex.diagnostics.elimination.control import FUNCTIONS, RfeControl
from circumflex.methods.base.model import Model
from circumflex.metrics.scored import HeldOutPredictions
from circumflex.resampling.rows import Splits
from circumflex.stream import Seed, StreamState
from circumflex.tables.frames import Table, as_frame
from circumflex.training.fit import Fit
from circumflex.training.held_out import held_out_predictions, read_pred
from circumflex.training.inputs import Inputs
from circumflex.training.printing import departure_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@stored("Elimination")
@dataclass(frozen=True, eq=False, repr=False)
class Elimination(Printable):
    """The scores for each number of columns, and the columns that were chosen. caret's `rfe` object.

    Attributes
    ----------
    results : DataFrame
        A row for each number of `Variables`, with its mean scores and their standard deviations.
    resample : DataFrame or None
        The chosen size's scores on each resample.
    variables : DataFrame
        The importance of each column in each fit that used it.
    pred : DataFrame
        The chosen size's held-out predictions.
    """

    control: RfeControl
    inputs: Inputs
    splits: Splits
    metric: str
    maximize: bool
    results: WholeTable
    resample: WholeTable | None
    variables: WholeTable
    pred: WholeTable
    final: Fit  # on the chosen columns, which with a formula are those of its design matrix
    start: StreamState

    @property
    def predictors(self) -> list[str]:
        """The chosen columns, most important first."""
        return self.final.data.x.names

    @property
    def opt_size(self) -> int:
        """The chosen number of columns."""
        return len(self.predictors)

    @property
    def fit(self) -> Fit | Model:
        """As in R, with "caretFuncs" what `train` gave on the chosen columns, and otherwise the model itself."""
        return self.final if FUNCTIONS[self.control.functions].method is None else self.final.final_model

    @named_arguments
    def predict(self, newdata: Table | None = None, *, seed: Seed = None) -> pd.Series:
        """As `Fit.predict`. By x and y, the table needs only the chosen columns."""
        return self.final.predict(self._chosen(newdata), seed=seed)

    @named_arguments
    def predict_proba(self, newdata: Table | None = None, *, seed: Seed = None) -> pd.DataFrame:
        """As `Fit.predict_proba`."""
        return self.final.predict_proba(self._chosen(newdata), seed=seed)

    def held_out_predictions(self, final: bool = True) -> list[HeldOutPredictions]:
        """What `roc`, `confusion_matrix` and their kin read."""
        if not final or not self.final.levels:
            raise InputError(
                "rfe offers its held-out predictions only for classes, and for the chosen size. See .pred."
            )
        has_probabilities = len(self.pred.columns.difference(["pred", "obs", "rowIndex", "Resample", "weights"])) > 0
        about = {"Variables": self.opt_size}, self.final.record.label, len(self.results) > 1
        return [held_out_predictions(self.inputs, *read_pred(self.pred, self.inputs, has_probabilities), *about)]

    def plot(self, metric: str | None = None) -> "Figure":
        """The mean score against the number of columns."""
        from circumflex.plots.tuning import elimination_plot

        return elimination_plot(self, metric or self.metric)

    def to_r(self, folder: str | PathLike[str] | None = None) -> str:
        """An R script that repeats it in caret. Given a folder, also writes the script and its data there."""
        from circumflex.r.script.script import elimination_script

        return elimination_script(self, folder)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it, with its training data, to one file that `load` reads."""
        from circumflex.saving.files import save

        save(self, path, made_by="rfe")

    def check(self) -> None:
        require_sound(isinstance(self.final, Fit) and isinstance(self.inputs, Inputs))

    def _chosen(self, newdata: Table | None) -> pd.DataFrame | None:
        if newdata is None:
            return None
        frame = as_frame(newdata, "The new data")
        if self.inputs.design is None:
            return frame
        return self.inputs.design.apply(self.inputs.schema.encode(newdata)).to_frame().set_axis(frame.index)

    def _parts(self) -> list[Part]:
        resampling, sizes = self.control.resampling, self.results["Variables"]
        table = in_columns(self.results, 4).assign(Selected=["*" * (size == self.opt_size) for size in sizes])
        notes = [
            f"The {self.opt_size} chosen variables, most important first: {listed(self.predictors, 10)}.",
            "The chosen size's score is the best of those tried, so it is a little optimistic.",
            departure_note(self.start),
        ]
        outer = f"Outer resampling method: {resampling.label}"
        return [
            Heading("Recursive feature selection"),
            outer,
            ("Resampling performance over subset size:", table),
            *notes,
        ]
