"""The study's output folder. It replaces and removes only files that it wrote itself."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from circumflex.common.atomic import replacing
from circumflex.common.errors import InputError
from circumflex.study.running.checkpoints import Checkpoints

SCORES, PREDICTIONS, REPORT = "scores.csv", "predictions.csv", "report.html"
_OUR_NAME = re.compile(
    r"(scores|predictions)\.csv|report\.html|(tables|figures|models)/[a-z0-9-]+\.(csv|docx|tex|svg|pdf|txt|fit)"
)

Written = set[tuple[str, str]]
"""Files by their name and the digest of their content."""


class Folder:
    def __init__(self, path: Path, inputs: Collection[Path]) -> None:
        self.path = path
        self.checkpoints = Checkpoints(path.absolute() / "checkpoints")  # a worker may stand in another folder
        self._listing = self.checkpoints.folder / "written.json"
        self._drafts = self.checkpoints.folder / ".drafts"
        with writing_in(path):
            for output in (path / SCORES, path / PREDICTIONS, path / REPORT):
                if output.exists() and any(source.exists() and output.samefile(source) for source in inputs):
                    raise InputError(f"The study would replace its own input {str(output)!r}. Choose another folder.")
            self.checkpoints.folder.mkdir(parents=True, exist_ok=True)

    def publish(self, files: Mapping[str, bytes], keys: Collection[str]) -> None:
        """Puts the files in place once all are written, and removes what an earlier spec left behind."""
        with writing_in(self.path):
            earlier, new = self._listed(), {(name, _digest(content)) for name, content in files.items()}
            try:
                drafts = self._drafted(files)
                self._list(earlier | new)  # so that after a kill both are still known as ours
                for name, draft in drafts.items():
                    if os.path.lexists(self.path / name) and not self._is_among(name, earlier | new):
                        _set_aside(self.path / name)
                    draft.replace(self.path / name)
            finally:
                shutil.rmtree(self._drafts, ignore_errors=True)
            for name in {name for name, _ in earlier} - set(files):
                if self._is_among(name, earlier):
                    (self.path / name).unlink()
            self._list(new)
            self.checkpoints.keep_only(keys)

    def _drafted(self, files: Mapping[str, bytes]) -> dict[str, Path]:
        self._drafts.mkdir(exist_ok=True)
        drafts = {name: self._drafts / str(number) for number, name in enumerate(files)}
        for name, draft in drafts.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            draft.write_bytes(files[name])
        return drafts

    def _is_among(self, name: str, written: Written) -> bool:
        return (self.path / name).is_file() and (name, _digest((self.path / name).read_bytes())) in written

    def _listed(self) -> Written:
        try:
            pairs = json.loads(self._listing.read_bytes())
            return {(name, digest) for name, digest in pairs if _OUR_NAME.fullmatch(name)}
        except (OSError, ValueError, TypeError, RecursionError):
            return set()

    def _list(self, written: Written) -> None:
        with replacing(self._listing) as file:
            file.write(json.dumps(sorted(written)).encode())


@contextmanager
def claimed(path: Path, inputs: Collection[Path]) -> Iterator[Folder]:
    """The folder, for this study alone. The system holds the lock, and frees it however the process ends."""
    folder = Folder(path, inputs)
    lock = FileLock(folder.checkpoints.folder / ".lock")
    with writing_in(path):
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another study is running in {str(path)!r}. Wait until it ends, or choose another folder."
            ) from None
    try:
        yield folder
    finally:
        lock.release()


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {str(error.filename or folder)!r}: {error.strerror}. Choose a folder that can be written "
            "to and has room, and close any program that holds its files open."
        ) from error


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _set_aside(path: Path) -> None:
    """Someone else's file, or one of ours that was edited, stays as scores.kept-1.csv or the like."""
    names = (path.with_suffix(f".kept-{number}{path.suffix}") for number in count(1))
    path.rename(next(name for name in names if not os.path.lexists(name)))
