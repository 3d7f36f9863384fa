"""What `circumflex replicate` does: each fit of a file, in turn."""

import re
import warnings
from pathlib import Path
from typing import Protocol

from circumflex.common.arguments import worker_count
from circumflex.common.errors import InputError
from circumflex.r.saved.record import Record, read_records
from circumflex.r.saved.replication import replication_of

_OUTCOMES = {True: "agrees", False: "DIFFERS", None: "not compared"}
_FAILED = "NOT TRAINED"


class Say(Protocol):
    def __call__(self, text: str, style: str | None = None, stderr: bool = False) -> None: ...


def replicate_file(
    file: Path, name: str | None, out: Path | None, quick: bool, encoding: str | None, jobs: int, say: Say
) -> bool:
    """False if a fit disagrees or cannot be trained. One that cannot does not stop the rest."""
    jobs, records = worker_count("--jobs", jobs), read_records(file, name, encoding, every=True)
    outcomes = []
    for record, target in zip(records, _targets(records, out, file), strict=True):
        say(record.title, "bold")
        try:
            outcomes.append(_replicated(record, target, quick, jobs, say))
        except InputError as error:
            say(f"Error: {error}", stderr=True)
            outcomes.append(_FAILED)
        say("")
    for record, outcome in zip(records, outcomes, strict=True) if len(records) > 1 else ():
        say(f"{record.name}: {outcome}")
    return {_OUTCOMES[False], _FAILED}.isdisjoint(outcomes)


def _replicated(record: Record, target: Path | None, quick: bool, jobs: int, say: Say) -> str:
    with warnings.catch_warnings(record=True) as caught:
        replication = replication_of(record, quick, jobs, progress=True)
    for line in repr(replication).split("\n"):
        say(line)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        say(f"Warning: {message}", stderr=True)
    if target is not None:
        replication.fit.save(target)
        say(f"Saved the fit as {target}.")
    return _OUTCOMES[replication.agrees]


def _targets(records: list[Record], out: Path | None, file: Path) -> list[Path | None]:
    """Checked before any training. The names come from the file, so only their letters and digits are kept."""
    if out is None:
        return [None] * len(records)
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, such as model.fit, not {str(out)!r}.")
    names = ["-".join(re.findall(r"[A-Za-z0-9]+", record.name))[:80] for record in records]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    targets = [out] if len(records) == 1 else [out.with_stem(f"{out.stem}-{name}") for name in names]
    if any(target.exists() and target.samefile(file) for target in targets):
        raise InputError("--out would overwrite R's file. Give it another name, such as model.fit.")
    return list(targets)
