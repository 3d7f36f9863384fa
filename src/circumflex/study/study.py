"""The study: every instrument with every model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.errors import InputError, listed
from circumflex.r.check.rerun import require_r
from circumflex.study.data import Sample, load_samples, table_of
from circumflex.study.files import csv_bytes, model_slugs, slug
from circumflex.study.final import FinalFit
from circumflex.study.findings import Findings, StudyResult, scores_table
from circumflex.study.folder import PREDICTIONS, REPORT, Folder, claimed, writing_in
from circumflex.study.model_spec import checked_models
from circumflex.study.models import FAMILIES, Entry, Family, StudyModel, plain_names
from circumflex.study.running.against_r import cross_checks
from circumflex.study.running.cluster import connected
from circumflex.study.running.fitting import ALL_ROWS, Record, Task, warnings_of
from circumflex.study.running.workers import Fits, Progress
from circumflex.study.spec import (
    checked_classes,
    checked_covariates,
    checked_instruments,
    checked_reference,
    checked_settings,
    checked_text,
    file_options,
    read_spec,
)
from circumflex.tables.readers.gaps import GivenCodes, checked_codes

if TYPE_CHECKING:
    from circumflex.study.report.report import Report


class Study:
    """Which questionnaire, with which model, best predicts an overall rating?

    By default each instrument gets four models: `lm` and `rpart_numeric` on the rating, `C5.0` and `rpart_class` on
    its classes. All are tuned and tested on the same partitions, and then fitted on all rows. The scores equal those
    of a caret script that calls `set.seed(seed)` before `createDataPartition`, and `set.seed(seed + i)` before each
    `train` on partition i.
    Building a study checks all of its input; `run` does the fits.

    Parameters
    ----------
    data : DataFrame, path or None
        The answers. None if every instrument has its own.
    target : str
        The column of overall ratings. Rows without one are left out, and counted.
    instruments : dict
        Each instrument's item columns; or, for one that other people answered, `{"data": ..., "items": [...]}`.
    seed : int
    classes : dict, optional
        `breaks` and `labels`, as in R's `cut(include.lowest = TRUE)`. By default, five equal bands.
    partitions, p : int, float
        The number of train/test partitions, and the share that trains.
    folds, repeats : int
        The cross-validation that tunes a model inside each training partition.
    sampling : {"up", "down", "smote", "smote_hybrid", "none"}
        For the class models.
    models : list of str, or dict, optional
        A subset of the four. Or each model by a name of your own, as `{"forest": {"method": "rf", "outcome":
        "rating"}}`, with any of `tune_length`, `tune_grid`, `metric`, `pre_process` and the method's options.
    covariates : list of str, optional
        Columns of numbers or labels that are added to every instrument.
    reference : str, optional
        The instrument with which the others are compared.
    group : str, optional
        The column that names the respondent. A respondent's rows stay on one side of every split.
    missing : list or dict, optional
        The codes for a missing answer or rating, such as `[-99]`; or such a list for each column. A usual code far
        from a column's other values is an error until this settles it: `[]` says that there are none.
    title : str, optional
        The report's heading.

    Examples
    --------
    >>> import circumflex as cx
    >>> instruments = {"short": ["mental", "effort"], "other": ["verbal", "visual"]}
    >>> study = cx.Study(cx.workload.simulate(), "mwl", instruments, seed=1, models=["lm"], repeats=1)
    >>> study.run(jobs=1).verdicts["ratings"][:34]
    'lm on short has the best mean RMSE'
    """

    @named_arguments
    def __init__(
        self,
        data: Any,
        target: str,
        instruments: Mapping[str, Any],
        *,
        seed: int,
        classes: Mapping[str, Any] | None = None,
        partitions: int = 10,
        p: float = 0.7,
        folds: int = 10,
        repeats: int = 10,
        sampling: str | None = "up",
        models: Sequence[str] | Mapping[str, Mapping[str, object]] | None = None,
        covariates: Sequence[str] | None = None,
        reference: str | None = None,
        group: str | None = None,
        missing: GivenCodes | None = None,
        title: str | None = None,
    ) -> None:
        self.settings = checked_settings(seed, partitions, p, folds, repeats, sampling, checked_models(models))
        self.target = checked_text("target", target)
        self.group = None if group is None else checked_text("group", group)
        self.title = f"Predicting {target}" if title is None else checked_text("title", title)
        tables = checked_instruments(instruments)
        self.instruments = list(tables)
        self.reference = checked_reference(reference, tables)
        if twins := [name for name, count in Counter(map(str, self.entries)).items() if count > 1]:
            raise InputError(f"Two pairs of a model and an instrument read as {listed(twins[:1])}. Rename one.")
        added = checked_covariates(covariates)
        given = None if classes is None else checked_classes(classes)
        codes = checked_codes("missing", missing)
        self.samples, self.classes = load_samples(data, target, group, added, tables, given, self.settings, codes)
        sources = [data, *(table.get("data") for table in tables.values())]
        self._inputs = [Path(source) for source in sources if isinstance(source, str | PathLike)]
        for task in self._tasks([ALL_ROWS, 1]):
            task.check()

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> "Study":
        """Reads a spec, whose keys are this class's parameters. Its files are relative to the spec."""
        file = _path("The spec", path)
        spec = read_spec(file)
        instruments = checked_instruments(spec["instruments"])
        for table in (spec, *instruments.values()):
            if "data" in table:
                table["data"] = file.parent / checked_text("data", table["data"])
        options, source = file_options(spec), spec.get("data")
        spec = {key: value for key, value in spec.items() if key not in options}
        codes = checked_codes("missing", spec.get("missing"))
        spec.update(data=source and table_of(source, options, codes), instruments=instruments)
        study = cls(**spec)
        study._inputs += [file, source] if source else [file]
        return study

    @property
    def models(self) -> dict[str, StudyModel]:
        return {model.name: model for model in self.settings.models}

    @property
    def entries(self) -> list[Entry]:
        """Every instrument with every model."""
        return [Entry(instrument, model) for instrument in self.instruments for model in self.models]

    def sample_of(self, instrument: str) -> Sample:
        return next(sample for sample in self.samples if instrument in sample.items)

    def learner_names(self, family: Family) -> dict[str, str]:
        return plain_names([model for model in self.settings.models if model.family is family])

    def file_name(self, entry: Entry) -> str:
        """The entry's part of a file name, which no other entry has, on any system."""
        instrument = slug(self.instruments.index(entry.instrument), entry.instrument)
        return f"{instrument}-{model_slugs(self.models)[entry.model]}"

    @named_arguments
    def run(
        self,
        out: str | PathLike[str] | None = None,
        *,
        jobs: int = -1,
        scheduler: str | None = None,
        cross_check: bool = False,
        progress: Progress | None = None,
    ) -> StudyResult:
        """Trains, tests and compares the models.

        Parameters
        ----------
        out : path, optional
            The folder for the results, the final models and the checkpoints from which a stopped study resumes.
            Only one study at a time can use it.
        jobs : int
            Worker processes; -1 is one for each core. The scores do not depend on it.
        scheduler : str, optional
            The address of a Dask scheduler, whose workers then do the fits.
        cross_check : bool
            Repeats each model's first partition in caret. Needs R.
        progress : callable, optional
            Called with the number of fits done and of all fits.
        """
        if not isinstance(jobs, Integral) or isinstance(jobs, bool) or not jobs:
            raise InputError(f"jobs={listed([jobs])} is not usable: it must be a number of workers, or -1 for all.")
        tasks = self._tasks([ALL_ROWS, *range(1, self.settings.partitions + 1)])
        if cross_check:
            require_r(model.method for model in self.models.values() if isinstance(model.method, str))
        with ExitStack() as stack:
            client = None if scheduler is None else stack.enter_context(connected(scheduler))
            folder = None if out is None else stack.enter_context(claimed(_path("out", out), self._inputs))
            fits = Fits(tasks, folder.checkpoints if folder else None, progress or (lambda done, total: None))
            with fits.running(jobs, client):
                report = self._new_report() if folder else None
                findings = {family.name: self._found(family, fits, report) for family in self.settings.families}
                finals = {entry: fits.final(entry) for entry in self.entries}
            first = {task.entry: task for task in tasks if task.partition == 1}
            checks = cross_checks([first[entry] for entry in self.entries], jobs) if cross_check else None
            scores = scores_table(findings.values(), self.instruments)
            predictions = pd.concat([self._predictions(e, fits.of(e)) for e in self.entries], ignore_index=True)
            if folder and report:
                files = report.files(scores, checks) | {PREDICTIONS: csv_bytes(predictions)}
                folder.publish(files | self._saved_fits(finals, folder), [task.key for task in tasks])
        warned = warnings_of(done for entry in self.entries for done in (*fits.of(entry), finals[entry]))
        page = folder.path / REPORT if folder else None
        return StudyResult(scores, predictions, finals, findings, checks, warned, fits.reused, page)

    def __repr__(self) -> str:
        return f"<Study of {self.target!r}: {listed(self.models)} on {listed(self.instruments)}>"

    def _tasks(self, partitions: Sequence[int]) -> list[Task]:
        answers = {name: sample.predictors(name) for sample in self.samples for name in sample.items}
        tasks = []
        for entry in self._in_running_order(self.entries):
            model, sample = self.models[entry.model], self.sample_of(entry.instrument)
            for partition in partitions:
                tasks.append(Task.of(entry, model, partition, sample, answers[entry.instrument], self.settings))
        return tasks

    def _predictions(self, entry: Entry, records: Sequence[Record]) -> pd.DataFrame:
        """The entry's rows of predictions.csv."""
        sample = self.sample_of(entry.instrument)
        held_out = [sample.partitions.held_out(partition) for partition in range(len(records))]
        observed = sample.outcome(self.models[entry.model].family).take(np.concatenate(held_out))
        predicted = observed.holding(np.concatenate([record.predicted for record in records]))
        columns = {
            "partition": np.repeat(np.arange(len(held_out)) + 1, list(map(len, held_out))),
            "row": sample.rows[np.concatenate(held_out)] + 1,
            "observed": np.asarray(observed.to_series()),
            "predicted": np.asarray(predicted.to_series()),
        }
        return pd.DataFrame(entry._asdict() | columns)

    def _saved_fits(self, finals: Mapping[Entry, FinalFit], folder: Folder) -> dict[str, bytes]:
        with writing_in(folder.path):
            return {
                f"models/{self.file_name(entry)}.fit": folder.checkpoints.final_path(fit.key).read_bytes()
                for entry, fit in finals.items()
            }

    def _in_running_order(self, entries: Sequence[Entry]) -> list[Entry]:
        """One family is reported on while the next runs. Short fits come last, so that no worker waits long."""
        items = {name: len(items) for sample in self.samples for name, items in sample.items.items()}
        order = {name: (FAMILIES.index(model.family), -model.cost) for name, model in self.models.items()}
        return sorted(entries, key=lambda entry: (order[entry.model], -items[entry.instrument]))

    def _new_report(self) -> "Report":
        from circumflex.study.report.report import Report  # slow to import, so it waits until the workers are busy

        return Report(self)

    def _found(self, family: Family, fits: Fits, report: "Report | None") -> Findings:
        """Each step waits only for the fits that it needs."""
        entries = [entry for entry in self.entries if self.models[entry.model].family is family]
        if report:
            for entry in self._in_running_order(entries):
                report.add_model(entry, fits.of(entry), fits.final(entry))
        records = {entry: fits.of(entry) for entry in entries}
        findings = Findings.of(family, records, self.samples, self.learner_names(family), self.reference)
        if report:
            report.add_findings(findings)
        return findings


def _path(what: str, path: object) -> Path:
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise InputError(f"{what} must be a path, not {listed([path])}.")
    return Path(path)
