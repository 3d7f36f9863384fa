"""Keeps each finished fit in a file, so that a study that was stopped does only what is left."""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from circumflex.common.atomic import replacing
from circumflex.common.errors import InputError
from circumflex.saving.files import load
from circumflex.study.final import FinalFit
from circumflex.study.running.fitting import Done, Record

FORMAT = 2
_KIND = "circumflex study checkpoint"
# A checkpoint, or the draft of one that a kill left behind.
_OUR_NAME = re.compile(r"fit-[0-9a-f]{32}\.(json|fit)|\.[0-9a-f]{32}\.part")


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, key: str) -> Record | None:
        """None if the fit was not kept, or if its file is damaged or of another format."""
        try:
            content = json.loads(self._path(key).read_bytes())
            is_whole = {name: value for name, value in content.items() if name != "fit"} == _header(key, content["fit"])
            return Record(**content["fit"]) if is_whole else None
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return None

    def read_final(self, key: str) -> FinalFit | None:
        try:
            fit = load(self.final_path(key))
        except InputError:
            return None
        return fit if isinstance(fit, FinalFit) and fit.key == key else None

    def write(self, key: str, done: Done) -> None:
        if isinstance(done, FinalFit):
            done.save(self.final_path(key))
            return
        fit = asdict(done)
        with replacing(self._path(key)) as file:
            file.write(json.dumps(_header(key, fit) | {"fit": fit}).encode() + b"\n")

    def keep_only(self, keys: Collection[str]) -> None:
        wanted = {*map(self._path, keys), *map(self.final_path, keys)}
        for path in self.folder.iterdir():
            if _OUR_NAME.fullmatch(path.name) and path not in wanted and path.is_file():
                path.unlink()

    def final_path(self, key: str) -> Path:
        return self.folder / f"fit-{key}.fit"

    def _path(self, key: str) -> Path:
        return self.folder / f"fit-{key}.json"


def _header(key: str, fit: object) -> dict[str, object]:
    return {"kind": _KIND, "format": FORMAT, "key": key, "sha256": hashlib.sha256(json.dumps(fit).encode()).hexdigest()}
