"""A progress bar for work that turns out to be long. It appears in a terminal or a notebook, and nowhere else."""

import html
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

Advance = Callable[[int], None]
"""Takes the number of steps just finished. Any thread may call it."""

_DELAY_SECONDS = 2.0
_REFRESH_SECONDS = 0.25


def unwatched(steps: int) -> None:
    """The `Advance` of work that shows no bar."""


@contextmanager
def progress_bar(title: str, total: int, wanted: bool = True) -> Iterator[Advance]:
    show = _in_notebook if _is_notebook() else _in_terminal if sys.stderr and sys.stderr.isatty() else None
    if not wanted or show is None:
        yield unwatched
        return
    work = _Work(title, total)
    # A thread of its own, so that the bar also appears during one long fit.
    watcher = threading.Thread(target=lambda: work.ended.wait(_DELAY_SECONDS) or show(work), daemon=True)
    watcher.start()
    try:
        yield work.advance
    finally:
        work.ended.set()
        watcher.join()


class _Work:
    def __init__(self, title: str, total: int) -> None:
        self.title, self.total, self.done = title, total, 0
        self.ended, self._lock = threading.Event(), threading.Lock()
        self._first: tuple[float, int] | None = None  # the pace is taken from here on, past any compiling
        self._finish: float | None = None

    def advance(self, steps: int) -> None:
        with self._lock:
            now, self.done = time.monotonic(), self.done + steps
            if self._first is None:
                self._first = now, self.done
            elif self.done > self._first[1]:
                self._finish = now + (now - self._first[0]) / (self.done - self._first[1]) * (self.total - self.done)

    def states(self) -> Iterator[str]:
        """Words on how far it is, a few times a second until it ends."""
        while not self.ended.is_set():
            left = "-:--"
            if self._finish is not None:
                left = "{}:{:02}".format(*divmod(max(round(self._finish - time.monotonic()), 0), 60))
            yield f"{self.done:,}/{self.total:,}, {left} left"
            self.ended.wait(_REFRESH_SECONDS)


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _in_terminal(work: _Work) -> None:
    with _rich_bar() as bar:
        task = bar.add_task(work.title, total=work.total, state="")
        for state in work.states():
            bar.update(task, completed=work.done, state=state, refresh=True)


def _rich_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[state]}")
    return Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
    )


def _in_notebook(work: _Work) -> None:
    """Rich would need ipywidgets here."""
    from IPython.display import display

    place = display({"text/plain": ""}, raw=True, display_id=True)
    for state in work.states():
        bar = f'<progress value="{work.done}" max="{work.total}"></progress>'
        place.update({"text/html": f"{html.escape(work.title)} {bar} {state}", "text/plain": state}, raw=True)
    place.update({"text/plain": ""}, raw=True)
