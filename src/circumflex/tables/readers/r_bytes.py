"""Unpacks a file that R wrote, and reads its numbers and strings in either of R's spellings."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import struct
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from circumflex.common.errors import InputError
from circumflex.tables.readers.packed import allowed_bytes, check_unpacked

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHUNK_BYTES = 1024**2
_HEADER = re.compile(rb"(?P<workspace>RD[XAB][23]\r?\n)?(?P<spelling>[XAB])\r?\n")


def damaged(cause: str) -> InputError:
    return InputError(f"It is cut short or damaged: {cause}. Save or download it again.")


class Binary:
    def __init__(self, data: bytes, start: int, order: str) -> None:
        self._data, self._at, self._order = data, start, order
        self._integer = struct.Struct(f"{order}i").unpack_from

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def integer(self) -> int:
        value: int = self._integer(self._data, self._passed(4))[0]
        return value

    def array(self, code: str, count: int) -> NDArray[Any]:
        dtype = np.dtype(self._order + code)
        return np.frombuffer(self._data, dtype, count, self._passed(count * dtype.itemsize))

    def string(self, size: int) -> bytes:
        start = self._passed(size)
        return self._data[start : start + size]

    def _passed(self, size: int) -> int:
        start, self._at = self._at, self._at + size
        if size < 0 or self._at > len(self._data):
            raise damaged("it ends early")
        return start


class Ascii:
    """A value on each line."""

    def __init__(self, data: bytes, start: int) -> None:
        self._lines, self._size = io.BytesIO(data), len(data)
        self._lines.seek(start)

    @property
    def left(self) -> int:
        return self._size - self._lines.tell()

    def integer(self) -> int:
        return int(self.array("i4", 1)[0])

    def array(self, code: str, count: int) -> NDArray[Any]:
        if not 0 <= 2 * count <= self.left:
            raise damaged("it ends early")
        try:
            return np.fromiter((self._number(code, self._line()) for _ in range(count)), code, count)
        except (ValueError, OverflowError):
            raise damaged("a line holds no number") from None

    def string(self, size: int) -> bytes:
        string = re.sub(rb"\\([0-3][0-7]{2}|[abfnrtv]|[^\w\s])", _unescaped, self._line())
        if len(string) != size:
            raise damaged("a text has the wrong length")
        return string

    def _line(self) -> bytes:
        if not (line := self._lines.readline()).endswith(b"\n"):
            raise damaged("it ends early")
        return line.rstrip(b"\r\n")

    @staticmethod
    def _number(code: str, line: bytes) -> float:
        if code == "f8":
            return np.nan if line == b"NA" else float.fromhex(line.decode()) if b"x" in line else float(line)
        return np.iinfo(np.int32).min if line == b"NA" else int(line, 16 if code == "u1" else 10)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return codecs.decode(escape[0], "unicode_escape").encode("latin-1") if escape[1].isalnum() else escape[1]


def opened(file: Path) -> tuple[Binary | Ascii, bool]:
    """The content past its first line, and whether `save` wrote it rather than `saveRDS`. The name does not matter."""
    data = _unpacked(file)
    if data.startswith(_ZSTD):
        raise InputError('It is compressed by zstd, which is not read. In R, save it with compress = "gzip".')
    if not (header := _HEADER.match(data)):
        raise InputError("It was not written by R's saveRDS() or save(). Check that the download is the file itself.")
    spelling, start = header["spelling"], header.end()
    source = Ascii(data, start) if spelling == b"A" else Binary(data, start, ">" if spelling == b"X" else "<")
    return source, header["workspace"] is not None


def _unpacked(file: Path) -> bytes:
    """A first pass only counts, so that a refusal takes no memory."""
    try:
        with file.open("rb") as packed, _OPENERS.get(packed.peek(2)[:2], nullcontext)(packed) as stream:
            while stream.read(_CHUNK_BYTES):
                check_unpacked(stream.tell(), allowed_bytes(packed.tell()))
            stream.seek(0)
            data: bytes = stream.read()
    except PermissionError:
        raise InputError("It may not be read. Check its permissions.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        raise damaged("it cannot be unpacked") from None
    return data
