"""What `train` returns."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.arrays import Ints
from circumflex.common.display import Part, Printable, WholeTable
from circumflex.common.errors import FitError, InputError, warn
from circumflex.common.stored import require_sound, stored
from circumflex.methods.base.method import Grid, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, Setting
from circumflex.methods.base.registry import find_method
from circumflex.metrics.scored import HeldOutPredictions
from circumflex.resampling.rows import Splits
from circumflex.stream import Seed, StreamState, as_stream
from circumflex.tables.encoded import Dataset, Label
from circumflex.tables.frames import Table, as_frame
from circumflex.training.control import TrainControl
from circumflex.training.grid import Search
from circumflex.training.held_out import held_out_predictions, read_pred
from circumflex.training.inputs import Inputs
from circumflex.training.pipeline import FittedPipeline
from circumflex.training.printing import fit_parts
from circumflex.training.resampled import Resampled
from circumflex.training.tuning import Tuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from circumflex.training.estimator import TrainedClassifier, TrainedRegressor


@stored("MethodRecord")
@dataclass(frozen=True, eq=False)
class MethodRecord:
    """The method as it was asked for: enough to describe the fit, and to repeat it in R."""

    name: str
    label: str
    equals_r: bool
    options: dict[str, Setting]
    parameter_labels: dict[str, str]
    pre_process: tuple[str, ...]
    grid: tuple[Candidate, ...]
    given_grid: bool
    level_orders: dict[str, tuple[Setting, ...]]
    tune_length: int | None
    notes: tuple[str, ...]
    is_built_in: bool = True  # a user's method is known only by its name, and is never taken for caret's

    @classmethod
    def of(cls, method: Method, steps: tuple[str, ...], grid: Grid, search: Search) -> "MethodRecord":
        labels = {parameter.name: parameter.label for parameter in method.parameters}
        given_grid = search.tune_grid is not None
        return cls(
            method.name,
            method.label or method.name,
            method.equals_r,
            dict(method.options),
            {name: labels.get(name) or name for name in grid[0]},
            steps,
            tuple(grid),
            given_grid,
            grid.level_orders,
            None if given_grid or search.tune_length is None else int(search.tune_length),
            tuple(method.notes),
            method.is_built_in,
        )

    @property
    def candidates(self) -> Grid:
        return Grid(self.grid, self.level_orders)

    def rebuilt(self) -> Method:
        """The built-in method again."""
        return find_method(self.name)(**self.options)


@stored("Fit")
@dataclass(frozen=True, eq=False, repr=False)
class Fit(Printable):
    """What `train` returns: the final model, with the results of its tuning. caret's `train` object.

    Attributes
    ----------
    control : TrainControl
        The settings that it was trained with.
    times : dict
        Seconds for "everything" and for the "final" model.

    Examples
    --------
    >>> import circumflex as cx
    >>> ratings = cx.workload.simulate()
    >>> fit = cx.train("band ~ mental + effort", ratings, method="rpart", seed=1)
    >>> list(fit.results.columns)
    ['cp', 'Accuracy', 'Kappa', 'AccuracySD', 'KappaSD']
    >>> fit.predict_proba(ratings.head(2)).shape
    (2, 5)
    """

    record: MethodRecord
    control: TrainControl
    inputs: Inputs
    splits: Splits
    tuning: Tuning
    pipeline: FittedPipeline
    start: StreamState  # the stream as `train` found it
    times: dict[str, float]  # seconds for "everything" and for the "final" model

    @property
    def method(self) -> str:
        """The method's name."""
        return self.record.name

    @property
    def metric(self) -> str:
        """The metric that chose the candidate."""
        return self.tuning.metric

    @property
    def maximize(self) -> bool:
        """Whether a higher score is better."""
        return self.tuning.maximize

    @property
    def results(self) -> pd.DataFrame:
        """Each candidate's mean scores, and their standard deviations over the resamples."""
        return WholeTable(self.tuning.results.copy())

    @property
    def best_tune(self) -> Candidate:
        """The chosen candidate, as a dict."""
        return dict(self.tuning.best) or {"parameter": "none"}

    @property
    def resample(self) -> pd.DataFrame | None:
        """The chosen candidate's scores on each resample. None for "LOOCV" and "none"."""
        return None if self.tuning.resample is None else WholeTable(self.tuning.resample.copy())

    @property
    def pred(self) -> pd.DataFrame | None:
        """The held-out predictions, if `save_predictions` asked for them."""
        return None if self.tuning.pred is None else self.tuning.pred.copy()

    @property
    def failures(self) -> pd.DataFrame:
        """The models that could not be trained, with the causes."""
        return pd.DataFrame(list(self.tuning.failures), columns=["Resample", "candidate", "cause"])

    @property
    def class_counts(self) -> Ints | None:
        """For each resample, the chosen candidate's hits, predictions and observations of each class."""
        return self.tuning.class_counts

    @property
    def index(self) -> dict[str, Ints]:
        """Each resample's training rows, as positions in the table that `train` was given."""
        return {name: self.inputs.kept_rows[self.splits.training(i)] for i, name in enumerate(self.splits.names)}

    @property
    def index_out(self) -> dict[str, Ints]:
        """Each resample's held-out rows."""
        return {name: self.inputs.kept_rows[self.splits.held_out(i)] for i, name in enumerate(self.splits.names)}

    @property
    def final_model(self) -> Model:
        """The model trained on all rows. It prints as coefficients, a tree or rules."""
        return self.pipeline.model

    @property
    def estimator(self) -> "TrainedClassifier | TrainedRegressor":
        """The whole fit as a fitted scikit-learn estimator, which takes the table's own columns."""
        from circumflex.training.estimator import TrainedClassifier, TrainedRegressor

        return TrainedClassifier(self) if self.levels else TrainedRegressor(self)

    @property
    def data(self) -> Dataset:
        return self.inputs.data

    @property
    def levels(self) -> tuple[Label, ...]:
        """The classes, in order. Empty for a numeric outcome."""
        return self.data.y.levels

    @property
    def omitted(self) -> int:
        """The number of rows that `na_action="omit"` left out."""
        return self.inputs.omitted

    @property
    def seed(self) -> int:
        """The seed of the stream that `train` drew from."""
        return self.start.seed

    @named_arguments
    def predict(self, newdata: Table | None = None, *, seed: Seed = None) -> pd.Series:
        """Classes or numbers, on the table's index; by default for the training rows.

        Columns are found by name. A row that cannot be predicted stays in place, as missing. Given the `seed=`
        stream of a ported script, it makes the draws that R's `predict` makes. Otherwise it draws nothing.
        """
        prediction, index = self._predicted(newdata, False, seed)
        return self.data.y.holding(prediction.values).to_series().set_axis(index)

    @named_arguments
    def predict_proba(self, newdata: Table | None = None, *, seed: Seed = None) -> pd.DataFrame:
        """A column of probabilities for each class. caret's `predict(type = "prob")`."""
        if not self.levels:
            raise InputError(f"This fit predicts the number {self.data.y.name!r}, not classes. Use predict().")
        prediction, index = self._predicted(newdata, True, seed if self.final_model.draws_for_probabilities else None)
        return pd.DataFrame(prediction.probabilities, index, list(self.levels))

    def held_out_predictions(self, final: bool = True) -> list[HeldOutPredictions]:
        """What `roc`, `thresholder` and their kin read: those of the chosen candidate, or of every candidate."""
        if not self.levels:
            raise InputError(f"This fit predicts the number {self.data.y.name!r}, not classes. See fit.results.")
        grid = self.record.grid
        return [
            held_out_predictions(self.inputs, *self._held_out_by(one), one, self.record.label, len(grid) > 1)
            for one in ([self.tuning.best] if final else grid)
        ]

    def resampled(self) -> Resampled:
        """What `resamples` reads."""
        tuning, grid, scores = self.tuning, self.record.grid, None
        if tuning.resample is not None:
            first = grid.index(tuning.best) * len(self.splits) if len(tuning.resample) > len(self.splits) else 0
            scores = tuning.resample.iloc[first : first + len(self.splits), : len(tuning.metrics)]
        return Resampled(
            self.data.y,
            self.splits,
            type(self.control.scheme),
            scores,
            self.metric,
            self.maximize,
            is_tuned=len(grid) > 1,
            has_own_summary=self.control.has_own_summary,
            groups=self.data.groups,
            class_counts=tuning.class_counts,
            held_out=tuning.held_out,
        )

    def plot(self, metric: str | None = None) -> "Figure":
        """The tuning curve: the mean score against the tuning parameters."""
        from circumflex.plots.tuning import tuning_plot

        return tuning_plot(self, metric or self.metric)

    def to_r(self, folder: str | PathLike[str] | None = None) -> str:
        """An R script that repeats this fit in caret. Given a folder, also writes the script and its data there."""
        from circumflex.r.script.script import fit_script

        return fit_script(self, folder)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the fit, with its training data, to one file that `load` reads without running code."""
        from circumflex.saving.files import save

        save(self, path)

    def _parts(self) -> list[Part]:
        return fit_parts(self)

    def _predicted(self, newdata: Table | None, probabilities: bool, seed: Seed) -> tuple[Prediction, pd.Index]:
        x = self.data.x if newdata is None else self.inputs.schema.encode(newdata)
        index = self._training_index() if newdata is None else as_frame(newdata).index
        if not self.pipeline.takes_gaps and (unseen := self.inputs.levels_without_rows(x)):
            message = f"No training row had the level {', '.join(unseen[:8])}, so the model has no estimate for it."
            if self.inputs.design is None:
                raise InputError(f"{message} Recode it, drop those rows, or train on data that includes it.")
            warn(f"{message} As in R, its dummy column counts as 0.")
        stream = None if seed is None else as_stream(seed)
        if stream and not self.record.equals_r:
            stream.depart(f"a prediction of {self.record.label}")
        try:
            return self.pipeline.predict(x, len(self.levels), probabilities, stream), index
        except FitError as error:
            raise InputError(f"Cannot predict: {str(error).rstrip('.')}.") from error

    def _held_out_by(self, candidate: Candidate) -> tuple[Ints, Ints, Prediction]:
        tuning, pred = self.tuning, self.tuning.pred
        if candidate == tuning.best and tuning.best_predictions is not None:
            rows = list(map(self.splits.held_out, range(len(self.splits))))
            resamples = np.repeat(np.arange(len(rows)), list(map(len, rows)))
            require_sound(len(tuning.best_predictions[0]) == len(resamples))
            return np.concatenate(rows), resamples, Prediction(*tuning.best_predictions)
        for name, value in candidate.items():
            pred = None if pred is None else pred[pred[name].map(repr) == repr(value)]
        if pred is None or pred.empty:
            saved = "final" if candidate == tuning.best else "all"
            raise InputError(
                f'This fit lacks those held-out predictions. Resample it, with save_predictions="{saved}".'
            )
        return read_pred(pred, self.inputs, self.control.class_probs)

    def _training_index(self) -> pd.Index:
        if self.inputs.index is not None:
            return self.inputs.index
        warn("This fit was saved without its table's index, so rows are numbered by position. Use predict(table).")
        return pd.Index(self.inputs.kept_rows)
