"""Writes a simulated data set and its spec."""

import json
import os
from pathlib import Path

from circumflex.common.atomic import replacing
from circumflex.common.errors import InputError
from circumflex.study.folder import writing_in
from circumflex.workload.instruments import INSTRUMENTS
from circumflex.workload.simulated import BANDS, BREAKS, simulate

DATA, SPEC = "simulated_ratings.csv", "simulated_study.toml"
NOTICE = (
    "The ratings are simulated: they say nothing about the real instruments. To be quick, the example uses fewer "
    "partitions (5), folds (5) and repeats (1) than a real study, which has 10 of each."
)
_SPEC = f"""\
# A study of simulated ratings: they say nothing about the real instruments.
title = "Example study of simulated ratings"
data = "{DATA}"
target = "mwl"
seed = 2019
sampling = "up"

# Fewer than a real study needs, to be quick. Remove these lines to get 10 of each.
partitions = 5
folds = 5
repeats = 1

[classes]
breaks = {list(BREAKS)}
labels = {json.dumps(BANDS)}

[instruments]
"""


def write_example(folder: Path) -> Path:
    """Returns the spec's path. Writes nothing if a different file has one of the two names."""
    spec = _SPEC + "".join(f'"{name}" = {json.dumps(items)}\n' for name, items in INSTRUMENTS.items())
    files = {folder / DATA: simulate().to_csv(index=False, lineterminator="\n").encode(), folder / SPEC: spec.encode()}
    with writing_in(folder):
        for path, content in files.items():
            if os.path.lexists(path) and path.read_bytes().splitlines() != content.splitlines():
                raise InputError(
                    f"{str(path)!r} exists and differs from the example's file. Choose another folder; or, to run the "
                    f"files as they are, use `circumflex study` on {SPEC}."
                )
        folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        if not path.exists():
            with replacing(path) as file:
                file.write(content)
    return folder / SPEC
