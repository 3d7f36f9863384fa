"""A study in the terminal: a progress bar while it runs, then the short answer and the rankings."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

from circumflex.common import progress
from circumflex.common.display import visible

if TYPE_CHECKING:
    from circumflex.study.findings import Findings, StudyResult
    from circumflex.study.running.workers import Progress

_MOST_METRICS = 3  # more do not fit 80 columns beside two names


def say(text: str, style: str | None = None, stderr: bool = False) -> None:
    """One paragraph, which the terminal wraps, so that a path or a name in it can be copied whole."""
    _console(stderr).print(visible(text), style=style, soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """It appears when the fits start, so an error in the input stands alone."""
    with ExitStack() as stack:
        advance: progress.Advance | None = None
        heard = 0

        def hear(done: int, total: int) -> None:
            nonlocal advance, heard
            advance = advance or stack.enter_context(progress.progress_bar("Fitting", total))
            advance(done - heard)
            heard = done

        yield hear


def show(result: "StudyResult") -> None:
    from circumflex.study.answer import READING  # an error is said without it, and sooner

    if result.reused:
        say(f"Resumed: {result.reused} fits came from the checkpoints of an earlier run.")
    for findings in result.findings.values():
        answer = findings.answer
        say(f"{answer.title} ({answer.scale})", "bold")
        for topic, text in answer.lines.items():
            say(f"{topic}: {text}")
        say("")
        _console().print(_ranking(findings))
        say("")
    say(f"{READING} ± gives the corrected standard error.", "dim")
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
    deciding, *others = findings.family.metrics[:_MOST_METRICS]
    names = [Column(name, overflow="fold") for name in ("#", "Instrument", "Model")]
    numbers = [Column(name, justify="right", no_wrap=True) for name in (deciding, *others)]
    table = Table(*names, *numbers, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for place, (entry, scores) in enumerate(findings.ranked.items(), 1):
        means = [_score(scores[metric].mean) for metric in (deciding, *others)]
        means[0] += f" ± {_score(scores[deciding].corrected_se)}"
        labels = map(visible, (entry.instrument, findings.model_name(entry.model)))
        table.add_row(str(place) if entry in findings.models else "", *labels, *means)
    return table


def _score(value: float) -> str:
    return f"{value:.3f}".replace("nan", "NA")


def _console(stderr: bool = False) -> Console:
    """Square brackets and colons in a name are not markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
