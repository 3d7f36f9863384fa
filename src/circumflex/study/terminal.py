"""A study in the terminal: a progress bar while it runs, then the rankings and the verdicts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from circumflex.study.findings import Findings, StudyResult
    from circumflex.study.running.workers import Progress

_ONLY_IN_FILES = ("WithinOne", "Precision", "Recall", "F1")  # more do not fit 80 columns beside two names


def say(text: str, style: str | None = None, stderr: bool = False) -> None:
    """One paragraph, which the terminal wraps, so that a path or a name in it can be copied whole."""
    _console(stderr).print(_visible(text), style=style, soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """It appears when the fits start, so an error in the input stands alone."""
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    bar = progress.Progress("Fitting", *columns, console=_console(stderr=True), refresh_per_second=2)
    task = bar.add_task("")

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def show(result: "StudyResult") -> None:
    if result.reused:
        say(f"Resumed: {result.reused} fits came from the checkpoints of an earlier run.")
    for name, findings in result.findings.items():
        say("")
        say(f"Predicting the {name}: mean test scores, ± the corrected standard error", "bold")
        _console().print(_ranking(findings))
        for verdict in findings.verdicts:
            say("")
            for line in verdict:
                say(line)
    if result.cross_checks is not None:
        say("")
        say("Cross-check with R's caret, on the first partition", "bold")
        for check in result.cross_checks.itertuples():
            say(f"{check.model} on {check.instrument}: {check.outcome}")
    say("")
    for warning in result.warnings:
        say(f"Warning: {warning}", stderr=True)
    say(f"Report: {result.report}")


def _ranking(findings: "Findings") -> Table:
    deciding, *others = (metric for metric in findings.family.metrics if metric not in _ONLY_IN_FILES)
    names = [Column(name, overflow="fold") for name in ("#", "instrument", "model")]
    numbers = [Column(name, justify="right", no_wrap=True) for name in (deciding, *others)]
    table = Table(*names, *numbers, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for place, (entry, scores) in enumerate(findings.ranked.items(), 1):
        means = [_score(scores[metric].mean) for metric in (deciding, *others)]
        means[0] += f" ± {_score(scores[deciding].corrected_se)}"
        table.add_row(str(place) if entry in findings.models else "", *map(_visible, entry), *means)
    return table


def _score(value: float) -> str:
    return f"{value:.3f}".replace("nan", "NA")


def _console(stderr: bool = False) -> Console:
    """Square brackets and colons in a name are not markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def _visible(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
