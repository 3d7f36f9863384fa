"""Reads a study's spec, and checks every setting that can be judged without the data."""

import math
import os
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from circumflex.common import limits
from circumflex.common.arguments import one_of, whole_number
from circumflex.common.errors import InputError, listed, unknown
from circumflex.preprocessing.sampling import SAMPLINGS
from circumflex.stream import LARGEST_SEED
from circumflex.study.models import FAMILIES, Family, StudyModel

FILE_OPTIONS = ("sheet", "sep", "decimal", "encoding")
_REQUIRED = {
    "target": 'the column of overall ratings, as in target = "workload"',
    "seed": "a whole number that makes the study repeatable, as in seed = 1",
    "instruments": 'a table [instruments] with lines such as NASA-TLX = ["mental", "effort"]',
}
_OPTIONAL = (
    "data",
    "missing",
    "classes",
    "partitions",
    "p",
    "folds",
    "repeats",
    "sampling",
    "models",
    "covariates",
    "reference",
    "group",
    "title",
)
STUDY_KEYS = (*_REQUIRED, *_OPTIONAL, *FILE_OPTIONS)
_LISTS = ("models", "missing", "covariates")


class Classes(NamedTuple):
    """Bands of the rating, closed on the right, the lowest on both sides."""

    breaks: tuple[float, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    """How every instrument is split, tuned and scored."""

    seed: int
    partitions: int
    p: float
    folds: int
    repeats: int
    sampling: str
    models: tuple[StudyModel, ...]

    @property
    def families(self) -> list[Family]:
        return [family for family in FAMILIES if any(model.family is family for model in self.models)]


def read_spec(path: Path) -> dict[str, Any]:
    """A TOML file's keys, with none unknown and none lacking."""
    try:
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            raise InputError(f"There is no spec {str(path)!r}. Check the path.")
        if path.stat().st_size > limits.SPEC_BYTES:
            raise InputError(f"{path.name} is past the limit of {limits.SPEC_BYTES:,} bytes. Pass the spec, not data.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check its permissions.") from error
    except UnicodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save the spec as UTF-8.") from error
    try:
        spec = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Put text, and names with spaces, in quotes; write paths with /."
        ) from error
    check_keys(spec, STUDY_KEYS, path.name)
    _refuse_misplaced(spec)
    for key, meaning in _REQUIRED.items():
        if key not in spec:
            raise InputError(f"{path.name} has no {key!r}. Add {meaning}.")
    return spec


def _refuse_misplaced(spec: Mapping[str, Any]) -> None:
    """In TOML, a line added at the end of the file falls into the last table."""
    for table in ("classes", "instruments", "models"):
        for key, value in spec[table].items() if isinstance(spec.get(table), dict) else ():
            may_be_items = table == "instruments" and isinstance(value, list) and key not in _LISTS
            is_own = may_be_items or (table != "classes" and isinstance(value, dict) and key not in _LISTS)
            if key in STUDY_KEYS and not is_own:
                raise InputError(f"{key!r} stands under [{table}]. Move it above the first line in square brackets.")


def check_keys(table: Mapping[Any, Any], known: Collection[str], where: str) -> None:
    for key in table:
        if key not in known:
            raise unknown(f"key in {where}:", key, known)


def checked_settings(
    seed: Any, partitions: Any, p: Any, folds: Any, repeats: Any, sampling: Any, models: tuple[StudyModel, ...]
) -> Settings:
    partitions = whole_number("partitions", partitions, 1, limits.STUDY_PARTITIONS)
    folds = whole_number("folds", folds, 2, limits.RESAMPLES)
    if not _is_number(p) or not 0 < p < 1:
        raise InputError(f"p={listed([p])} is not usable: it must be a share between 0 and 1, such as 0.7.")
    return Settings(
        seed=whole_number("seed", seed, -LARGEST_SEED, LARGEST_SEED - partitions),
        partitions=partitions,
        p=float(p),
        folds=folds,
        repeats=whole_number("repeats", repeats, 1, limits.RESAMPLES // folds),
        sampling=one_of("sampling", "none" if sampling is None else sampling, (*SAMPLINGS, "none")),
        models=models,
    )


def checked_classes(classes: Any) -> Classes:
    if not isinstance(classes, Mapping):
        raise InputError("classes must be a table with breaks and labels, such as breaks = [0, 50, 100].")
    check_keys(classes, ("breaks", "labels"), "[classes]")
    given = classes.get("breaks")
    if not isinstance(given, list | tuple) or len(given) < 3 or not all(map(_is_number, given)):
        raise InputError(f"breaks={listed([given])} is not usable: it must list at least 3 numbers, as [0, 50, 100].")
    if len(given) > limits.STUDY_CLASSES + 1:
        raise InputError(f"breaks make {len(given) - 1} classes, past the limit of {limits.STUDY_CLASSES}. Use fewer.")
    breaks = tuple(map(float, given))
    if not all(low < high for low, high in pairwise(breaks)):
        raise InputError(f"breaks={listed([given])} is not usable: each break must be above the one before.")
    labels = classes.get("labels", intervals(breaks))
    if isinstance(labels, list | tuple):
        labels = [str(label) if _is_number(label) else label for label in labels]
    if len(labels := names_in("labels", labels)) != len(breaks) - 1:
        raise InputError(f"{len(breaks)} breaks make {len(breaks) - 1} classes, but there are {len(labels)} labels.")
    return Classes(breaks, labels)


def intervals(breaks: tuple[float, ...]) -> list[str]:
    """As R writes them: "[0, 20]", "(20, 40]"."""
    texts = [repr(value).removesuffix(".0") for value in breaks]
    return [f"{'(' if position else '['}{low}, {high}]" for position, (low, high) in enumerate(pairwise(texts))]


def checked_instruments(instruments: Any) -> dict[str, dict[str, Any]]:
    """Each instrument as a table of its `items` and, if other people answered it, their `data`."""
    if not isinstance(instruments, Mapping) or not instruments:
        raise InputError(f"instruments must be {_REQUIRED['instruments']}.")
    if len(instruments) > limits.STUDY_INSTRUMENTS:
        raise InputError(f"{len(instruments):,} instruments are past the limit of {limits.STUDY_INSTRUMENTS}.")
    checked = {}
    for name, value in instruments.items():
        checked_name("instrument", name)
        table = dict(value) if isinstance(value, Mapping) else {"items": value}
        where = f"the instrument {listed([name])}"
        check_keys(table, ("items", "data", "missing", *FILE_OPTIONS), where)
        if "missing" in table and "data" not in table:
            raise InputError(f"'missing' stands in {where}, which has no data of its own. Move it beside data.")
        checked[name] = table | {"items": names_in(f"The items of {where}", table.get("items"))}
    return checked


def checked_covariates(covariates: object) -> tuple[str, ...]:
    is_empty = covariates is None or (isinstance(covariates, list | tuple) and not covariates)
    return () if is_empty else names_in("covariates", covariates)


def checked_reference(reference: object, instruments: Collection[str]) -> str | None:
    if reference is None:
        return None
    name = one_of("instrument in reference:", reference, instruments)
    if len(instruments) < 2:
        raise InputError(f"{listed([name])} is the reference, but the only instrument. Add another, or drop reference.")
    return name


def file_options(table: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that go to `read_table`."""
    options = {name: table[name] for name in FILE_OPTIONS if name in table}
    for name, value in options.items():
        if not isinstance(value, str) and not (name == "sheet" and type(value) is int):
            raise InputError(f"{name}={listed([value])} is not usable: it must be text, in quotes.")
    if options and "data" not in table:
        raise InputError(f"{listed(options)} says how to read a file, but no data stands beside it. Add data.")
    return options


def checked_text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be some text in quotes, not {listed([value])}.")
    return value


def checked_name(kind: str, name: object) -> str:
    text = checked_text(f"The name of each {kind}", name)
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise InputError(f"The {kind} {listed([text])} has a control character in its name. Rename it.")
    return text


def names_in(what: str, value: Any) -> tuple[str, ...]:
    is_list = isinstance(value, Collection) and not isinstance(value, str | Mapping | set | frozenset)
    if not is_list or not len(value) or not all(isinstance(name, str) and name.strip() for name in value):
        raise InputError(f'{what} must be a list of names, such as ["a", "b"], not {listed([value])}.')
    if repeated := [name for name, count in Counter(value).items() if count > 1]:
        raise InputError(f"{what} list {listed(repeated)} more than once. Remove the copies.")
    return tuple(map(str, value))


def _is_number(value: Any) -> bool:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)
    except OverflowError:
        return False
