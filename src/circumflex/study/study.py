"""The twelve-model study."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from circumflex.common.arguments import named_arguments
from circumflex.common.errors import InputError, listed
from circumflex.r.check.rerun import require_r
from circumflex.study.data import Sample, load_samples, table_of
from circumflex.study.findings import Findings, StudyResult, scores_table
from circumflex.study.folder import REPORT, claimed
from circumflex.study.models import FAMILIES, MODELS, Entry, Family, StudyModel
from circumflex.study.running.against_r import cross_checks
from circumflex.study.running.cluster import connected
from circumflex.study.running.fitting import Task, warnings_of
from circumflex.study.running.workers import Fits, Progress
from circumflex.study.spec import (
    checked_classes,
    checked_instruments,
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

    Each instrument gets four models: `lm` and `rpart_numeric` on the rating, `C5.0` and `rpart_class` on its
    classes. All are tuned and tested on the same partitions. The scores equal those of a caret script that calls
    `set.seed(seed)` before `createDataPartition`, and `set.seed(seed + i)` before each `train` on partition i.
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
        For the two class models.
    models : list of str, optional
        A subset of the four.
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
        models: Sequence[str] | None = None,
        group: str | None = None,
        missing: GivenCodes | None = None,
        title: str | None = None,
    ) -> None:
        self.settings = checked_settings(seed, partitions, p, folds, repeats, sampling, models)
        self.target = checked_text("target", target)
        self.group = None if group is None else checked_text("group", group)
        self.title = f"Predicting {target}" if title is None else checked_text("title", title)
        tables = checked_instruments(instruments)
        self.instruments = list(tables)
        given = None if classes is None else checked_classes(classes)
        codes = checked_codes("missing", missing)
        self.samples, self.classes = load_samples(data, target, group, tables, given, self.settings, codes)
        sources = [data, *(table.get("data") for table in tables.values())]
        self._inputs = [Path(source) for source in sources if isinstance(source, str | PathLike)]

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
        return {name: MODELS[name] for name in self.settings.models}

    @property
    def entries(self) -> list[Entry]:
        """Every instrument with every model."""
        return [Entry(instrument, model) for instrument in self.instruments for model in self.models]

    def sample_of(self, instrument: str) -> Sample:
        return next(sample for sample in self.samples if instrument in sample.items)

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
            The folder for scores.csv, report.html and the checkpoints from which a stopped study resumes.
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
        tasks = self._tasks()
        if cross_check:
            require_r(model.method for model in self.models.values())
        with ExitStack() as stack:
            client = None if scheduler is None else stack.enter_context(connected(scheduler))
            folder = None if out is None else stack.enter_context(claimed(_path("out", out), self._inputs))
            fits = Fits(tasks, folder.checkpoints if folder else None, progress or (lambda done, total: None))
            with fits.running(jobs, client):
                report = self._new_report() if folder else None
                findings = {family.name: self._found(family, fits, report) for family in self.settings.families}
            first = {task.entry: task for task in tasks if task.partition == 1}
            checks = cross_checks([first[entry] for entry in self.entries], jobs) if cross_check else None
            scores = scores_table(findings.values(), self.instruments)
            if folder and report:
                folder.publish(report.files(scores, checks), [task.key for task in tasks])
        warned = warnings_of(record for entry in self.entries for record in fits.of(entry))
        return StudyResult(scores, findings, checks, warned, fits.reused, folder.path / REPORT if folder else None)

    def __repr__(self) -> str:
        return f"<Study of {self.target!r}: {listed(self.settings.models)} on {listed(self.instruments)}>"

    def _tasks(self) -> list[Task]:
        answers = {name: sample.answers[items] for sample in self.samples for name, items in sample.items.items()}
        tasks = []
        for entry in self._in_running_order(self.entries):
            model, sample = self.models[entry.model], self.sample_of(entry.instrument)
            for partition in range(1, self.settings.partitions + 1):
                tasks.append(Task.of(entry, model, partition, sample, answers[entry.instrument], self.settings))
        return tasks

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
                report.add_model(entry, fits.of(entry))
        findings = Findings.of(family, {entry: fits.of(entry) for entry in entries}, self.samples)
        if report:
            report.add_findings(findings)
        return findings


def _path(what: str, path: object) -> Path:
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise InputError(f"{what} must be a path, not {listed([path])}.")
    return Path(path)
