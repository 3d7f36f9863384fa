"""The command line. It imports the rest only when a command runs, so that --help is quick."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

import circumflex
from circumflex.common.errors import CircumflexError
from circumflex.study.running.processes import collect_less_garbage, starting_workers

app = typer.Typer(
    help="R's caret for Python: trains, tests and compares models of questionnaire ratings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Jobs = Annotated[int, typer.Option(metavar="N", show_default=False, help="Worker processes. Default: one per core.")]
ReadingOption = Annotated[str | None, typer.Option(metavar="TEXT", help="As for read_table, if DATA needs it.")]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"circumflex {circumflex.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    collect_less_garbage()
    # Dask logs a traceback when it loses its scheduler, which the study reports in a sentence.
    logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="replace")


@app.command()
def study(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The study's TOML file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for scores.csv and report.html.")],
    jobs: Jobs = -1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Do the fits on a Dask cluster.")] = None,
    cross_check: Annotated[
        bool, typer.Option("--cross-check", help="Repeat each model's first partition in R's caret.")
    ] = False,
) -> None:
    """Run the study that a spec describes.

    After an interruption, the same command does only what is left.
    """
    with _plain_errors():
        _run(spec, out, jobs, scheduler, cross_check)


@app.command()
def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the data, spec and results.")],
    jobs: Jobs = -1,
) -> None:
    """Write simulated ratings and their spec, and run that study."""
    with _plain_errors():
        from circumflex.study.example import NOTICE, write_example
        from circumflex.study.terminal import say

        spec = write_example(folder)
        say(f"Running {spec}. {NOTICE}")
        _run(spec, folder, jobs)


@app.command()
def replicate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An .rds or .RData file with fits from caret.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the fit here. Of several, each adds its name to this.")
    ] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Only this fit of the file.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Run only the candidate that R chose.")] = False,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="That of the labels, such as cp1252, in a file from R before 3.6."),
    ] = None,
    jobs: Annotated[int, typer.Option(metavar="N", show_default=False, help="Cores to use. Default: all.")] = -1,
) -> None:
    """Train a fit that R saved again, and show R's scores beside ours.

    The exit status is 1 if they disagree, or if a fit cannot be trained.
    """
    with _plain_errors(stopped="Stopped."):
        from circumflex.r.saved.command import replicate_file
        from circumflex.study.terminal import say

        if not replicate_file(file, name, out, quick, encoding, jobs, say):
            raise typer.Exit(1)


@app.command()
def predict(
    fit: Annotated[Path, typer.Argument(metavar="FIT", help="A saved fit, such as one in a study's models folder.")],
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The file of new answers.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .xlsx file: the answers, with predictions.")],
    missing: Annotated[
        list[str] | None, typer.Option(metavar="[COLUMN=]CODE", help="A code for a missing answer. Can be repeated.")
    ] = None,
    no_other_codes: Annotated[
        bool, typer.Option("--no-other-codes", help="Take any other value, even -99, for a true answer.")
    ] = False,
    sheet: ReadingOption = None,
    sep: ReadingOption = None,
    decimal: ReadingOption = None,
    encoding: ReadingOption = None,
    trusted: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A class of your own in the fit, as for load.")
    ] = None,
) -> None:
    """Predict new answers with a saved fit."""
    with _plain_errors(stopped="Stopped."):
        from circumflex.study.predicting import Reading, predict_file
        from circumflex.study.terminal import say

        reading = Reading(missing or (), no_other_codes, sheet, sep, decimal, encoding)
        say(predict_file(fit, data, out, reading, trusted or ()))


@app.command("compile")
def compile_kernels(
    methods: Annotated[
        list[str] | None, typer.Argument(metavar="[METHOD]...", help="Only these, such as rpart C5.0.")
    ] = None,
    jobs: Jobs = -1,
) -> None:
    """Compile the methods now, so that no later run waits for it."""
    with _plain_errors(stopped="Stopped. What is compiled is kept."):
        from circumflex.study.running.compiling import compile_everything, compile_methods
        from circumflex.study.terminal import say

        if methods:
            compile_methods(methods, jobs)
        else:
            compile_everything(jobs)
        say(f"Compiled: {', '.join(methods or ['every method'])}.")


def _run(spec: Path, out: Path, jobs: int, scheduler: str | None = None, cross_check: bool = False) -> None:
    from circumflex.study.terminal import progress_bar, show

    with starting_workers(jobs if jobs and scheduler is None else 1):
        from circumflex.study.study import Study

        study = Study.from_toml(spec)
    with progress_bar() as progress:
        result = study.run(out, jobs=jobs, scheduler=scheduler, cross_check=cross_check, progress=progress)
    show(result)
    if result.cross_checks is not None and not result.cross_checks["agrees"].all():
        raise CircumflexError("caret gave other results for some models. The report's cross-check says where.")


@contextmanager
def _plain_errors(stopped: str = "Stopped. Finished fits are kept: the same command does the rest.") -> Iterator[None]:
    from circumflex.study.terminal import say

    try:
        yield
    except CircumflexError as error:
        say(f"Error: {error}", stderr=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        say(stopped, stderr=True)
        raise typer.Exit(130) from None
