"""R's saved data frames, through rdata."""

import bz2
import gzip
import lzma
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.cells import plain_numbers, plain_text, plain_truths, tidy
from circumflex.tables.readers.columns import note_rows
from circumflex.tables.readers.gaps import Codes
from circumflex.tables.readers.grid import row_index
from circumflex.tables.readers.header import check_names
from circumflex.tables.readers.packed import allowed_bytes, check_unpacked
from circumflex.tables.readers.spss import Labels, valid_labels, with_categories, without_missing

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_SERIALIZED = (b"X\n", b"A\n", b"A\r", b"B\n")
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHUNK_BYTES = 1024**2

_PERIOD = object()  # its numbers are only the seconds, without the minutes, hours and days

Attributes = Mapping[str, Any]


class _Frame(NamedTuple):
    columns: Mapping[str, Any]
    attributes: Attributes


class _Labelled(NamedTuple):
    values: Any
    labels: Labels


def read_rds(file: Path, codes: Codes, categories: Collection[str] | None = None) -> pd.DataFrame:
    import rdata

    allowed = allowed_bytes(file.stat().st_size)
    parsed = rdata.parser.parse_data(
        _unpacked(file),
        altrep_constructor_dict=_counting(rdata.parser.DEFAULT_ALTREP_MAP, allowed) | {b"deferred_string": _as_text},
        extension=".rds",
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor")  # as for a tibble, which is also a data.frame
        frame = rdata.conversion.convert(parsed, _CLASSES, default_encoding=parsed.extra.encoding or "utf_8")
    if not isinstance(frame, _Frame):
        raise InputError("It holds no data frame. In R, save one with saveRDS(as.data.frame(x), file).")
    names = [tidy(str(name)) for name in frame.attributes.get("names", ())]
    if "" in names:
        raise InputError(f"Column {names.index('') + 1} has no name. Name it in R.")
    check_names(names)
    columns = dict(zip(names, frame.columns.values() if names else (), strict=True))
    table = pd.DataFrame({name: _plain(name, values) for name, values in columns.items()})
    if table.empty:
        raise InputError("The data frame is empty.")
    labels = {name: values.labels for name, values in columns.items() if isinstance(values, _Labelled)}
    table = with_categories(table, labels, codes, categories)
    row_names = frame.attributes["row.names"]
    if not np.ma.is_masked(row_names):  # R stores the names 1 to n as NA and the length
        table.index = row_index(pd.Series(row_names.tolist()))
    note_rows(table, range(1, len(table) + 1))
    return table


def _unpacked(file: Path) -> bytes:
    """rdata would unpack without limit. A first pass only counts, so that a refusal takes no memory."""
    with file.open("rb") as packed, _OPENERS.get(packed.peek(2)[:2], nullcontext)(packed) as stream:
        while stream.read(_CHUNK_BYTES):
            check_unpacked(stream.tell(), allowed_bytes(packed.tell()))
        stream.seek(0)
        data: bytes = stream.read()
    if data.startswith(_ZSTD):
        raise InputError('It is compressed by zstd, which is not read. In R, use saveRDS(x, file, compress = "gzip").')
    if not data.startswith(_SERIALIZED):
        raise InputError("It was not written by R's saveRDS(). Save the data frame with that, not with save().")
    return data


def _counting(constructors: Mapping[bytes, Any], allowed: int) -> dict[bytes, Any]:
    """R stores a sequence such as 1:1e9 in three numbers, so sequences count towards the limit too."""
    expanded = 0.0

    def counted(expand: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def expand_within_limit(state: Any) -> Any:
            nonlocal expanded
            expanded += 8 * abs(state.value[0])
            check_unpacked(expanded, allowed)
            return expand(state)

        return expand_within_limit

    return {name: counted(each) if name.startswith(b"compact") else each for name, each in constructors.items()}


def _as_text(state: Any) -> Any:
    """R keeps as.character(numbers) as the numbers, and rdata would spell out their gaps."""
    import rdata

    numbers = state.value[0].value
    gaps = np.isnan(_floats(numbers))
    state.value[0].value = np.where(gaps, 0, np.ma.getdata(numbers))
    info, texts = rdata.parser.DEFAULT_ALTREP_MAP[b"deferred_string"](state)
    for at in np.flatnonzero(gaps):
        texts[at].value = None
    return info, texts


def _plain(name: str, values: Any) -> Any:
    if values is _PERIOD:
        raise InputError(f"Column {listed([name])} is a lubridate Period. In R, convert it with period_to_seconds().")
    if isinstance(values, _Labelled):
        return values.values
    if isinstance(values, pd.Categorical | pd.Series):
        return values
    if getattr(values, "ndim", None) == 2 and values.shape[1] == 1:  # as scale() leaves a column
        values = values[:, 0]
    kind = values.dtype.kind if getattr(values, "ndim", None) == 1 else "none"
    if kind in "iuf":
        return plain_numbers(pd.Series(_floats(values)))
    if kind == "b":
        return plain_truths(np.ma.asarray(values).tolist())
    if kind in "UO":
        return plain_text(np.asarray(values).tolist(), gaps=("",))
    raise InputError(f"Column {listed([name])} is a list, a matrix or of another odd type. Flatten or drop it in R.")


def _floats(values: Any) -> np.ndarray:
    floats = np.ma.filled(np.ma.asarray(values).astype(np.float64), np.nan)
    return np.where(np.isnan(floats), np.nan, floats)  # R's NA is a signalling NaN, on which numpy warns


def _factor(codes: Any, attributes: Attributes) -> pd.Categorical:
    levels = np.asarray(attributes["levels"]).tolist()
    known = [level for level in levels if level is not None]  # addNA() makes a level of the gap
    code_of = np.array([-1, *pd.Index(known, dtype=object).get_indexer(pd.Index(levels, dtype=object))])
    positions = np.nan_to_num(_floats(codes)).astype(np.int64)
    return pd.Categorical.from_codes(code_of[positions], known, ordered="ordered" in attributes["class"])


def _dates(unit: str) -> Callable[[Any, Attributes], pd.Series]:
    return lambda values, _: pd.Series(pd.to_datetime(_floats(values), unit=unit))


def _integer64(values: Any, _: Attributes) -> pd.Series:
    """bit64 keeps its integers in the bits of doubles."""
    integers = pd.Series(np.asarray(values).view(np.int64))
    gaps = integers == np.iinfo(np.int64).min
    return integers.astype("Int64").mask(gaps) if gaps.any() else integers


def _labelled(values: Any, attributes: Attributes) -> _Labelled:
    ranges = [{"lo": value, "hi": value} for value in attributes.get("na_values", ())]
    if "na_range" in attributes:
        ranges.append(dict(zip(("lo", "hi"), attributes["na_range"], strict=True)))
    codes: Any = attributes.get("labels")
    # rdata keeps the names of numeric vectors only, so labelled text stays as it is.
    labels = (
        dict(zip(codes.values.tolist(), codes["dim_0"].values.tolist(), strict=True))
        if hasattr(codes, "coords")
        else {}
    )
    return _Labelled(without_missing(_plain("", values), ranges, ("",)), valid_labels(labels, ranges))


_CLASSES: dict[str | bytes, Callable[[Any, Attributes], Any]] = {
    "data.frame": _Frame,
    "factor": _factor,
    "Date": _dates("D"),
    "POSIXct": _dates("s"),
    "Period": lambda values, attributes: _PERIOD,
    "integer64": _integer64,
    "haven_labelled": _labelled,
}
