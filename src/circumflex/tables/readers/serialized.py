"""Reads R's serialisation, versions 2 and 3 ("R Internals", section 1.8). Code is stepped over, and never run."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from circumflex.common import limits
from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.packed import allowed_bytes, check_unpacked
from circumflex.tables.readers.r_bytes import Ascii, Binary, damaged, opened
from circumflex.tables.readers.r_objects import NULL, RObject, Undecoded, number_text

Reading: TypeAlias = "Generator[RObject | Reading, RObject, RObject]"
"""An object being read. It yields each part, or the reading of that part, and is sent the part.

The formula of a wide table nests once for each column, which is too deep for recursion.
"""

# R's numbers for its types.
_SYMBOL, _CLOSURE, _ENVIRONMENT, _STRING, _COMPLEX, _CHARACTER = 1, 3, 4, 9, 15, 16
_BYTECODE, _POINTER, _WEAK_REFERENCE, _RAW, _S4, _ALTREP, _NIL, _REFERENCE = 21, 22, 23, 24, 25, 238, 254, 255
_PAIRS = {2: "pairlist", 5: "promise", 6: "call", 17: "pairlist"}
_ARRAYS = {10: ("logical", "i4"), 13: ("integer", "i4"), 14: ("double", "f8")}
_LISTS, _PRIMITIVES, _NAMED_ENVIRONMENTS, _MARKERS = (19, 20), (7, 8), (247, 248, 249), (241, 242, 250, 251, 252, 253)
_CODE_PAIRS, _CODE_PAIRS_WITH_ATTRIBUTES, _CODE_REFERENCE, _CODE_DEFINITION = (2, 6), (239, 240), 243, 244
_HAS_ATTRIBUTES, _HAS_TAG, _IN_LATIN_1, _IN_UTF_8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15

_OPAQUE = RObject.of("opaque")
_TEXT_BYTES = 64  # what a short string takes in memory


class RFile(NamedTuple):
    objects: dict[str, RObject]  # the one object of `saveRDS` has the name ""
    r_version: tuple[int, int, int]  # of the R that wrote it


def read_serialized(file: Path, encoding: str | None = None) -> RFile:
    """`encoding` is that of any text that is not marked with one. Version 3 states it, and otherwise it is UTF-8."""
    if encoding is not None and not _is_encoding(encoding):
        raise InputError(f'The encoding {listed([encoding])} is not known. Name one such as "cp1252".')
    source, is_workspace = opened(file)
    version, writer, _ = source.integer(), source.integer(), source.integer()
    if version not in (2, 3):
        raise InputError(f"It is in version {version} of R's format. In R, save it with version = 3.")
    stated = source.string(source.integer()).decode("latin-1") if version == 3 else ""
    encoding = encoding or (stated if _is_encoding(stated) else "utf-8")
    content = _Reader(source, encoding, allowed_bytes(file.stat().st_size)).whole()
    if source.left:
        raise damaged("bytes follow its end")
    objects = dict(content.items()) if is_workspace else {"": content}
    return RFile(objects, (writer >> 16, writer >> 8 & 255, writer & 255))


def _is_encoding(name: str) -> bool:
    try:
        b"\xff".decode(name, "backslashreplace")
    except (LookupError, TypeError, ValueError):
        return False
    return True


class _Reader:
    def __init__(self, source: Binary | Ascii, encoding: str, allowed: int) -> None:
        self.source, self.encoding, self.allowed = source, encoding, allowed
        self.references: list[RObject] = []
        self.objects = 0  # those that are held: what was stepped over is forgotten
        self.expanded = 0.0

    def whole(self) -> RObject:
        pending: list[Reading] = []
        step = self._item()
        while pending or not isinstance(step, RObject):
            part: Any = step
            if not isinstance(step, RObject):
                pending.append(step)
                part = None
                if len(pending) > limits.R_NESTING:
                    raise InputError(
                        f"It nests past the limit of {limits.R_NESTING:,} levels. Save only what you need."
                    )
            try:
                step = pending[-1].send(part)
            except StopIteration as finished:
                pending.pop()
                step = finished.value
        return step

    def _item(self, flags: int | None = None) -> "RObject | Reading":
        flags = self.source.integer() if flags is None else flags
        code = flags & 255
        if code == _NIL:
            return NULL
        if code == _REFERENCE:
            position = (flags >> 8 or self.source.integer()) - 1
            if not 0 <= position < len(self.references):
                raise damaged("it refers to an object that it lacks")
            return self.references[position]
        if code in _MARKERS:
            return _OPAQUE
        self._hold(1)
        if code in _PAIRS:
            return self._pairs(flags)
        if code in _ARRAYS:
            kind, dtype = _ARRAYS[code]
            return self._finished(RObject.of(kind, self.source.array(dtype, self._length())), flags)
        if code == _CHARACTER:
            return self._finished(RObject.of("character", self._strings(self._length())), flags)
        if code == _SYMBOL:
            return self._referable(RObject.of("symbol", self._strings(1)))
        if code in _NAMED_ENVIRONMENTS:
            self.source.integer()
            return self._referable(RObject.of("namespace", self._strings(self._length())))
        if code in _LISTS:
            return self._list(flags)
        if code == _CLOSURE:
            return self._function(flags)
        return self._altrep() if code == _ALTREP else self._stepped_over(flags)

    def _hold(self, count: int) -> None:
        self.objects += count
        if self.objects + len(self.references) > limits.R_OBJECTS:
            raise InputError(f"It is past the limit of {limits.R_OBJECTS:,} objects. Save only what you need.")

    def _referable(self, item: RObject) -> RObject:
        self.references.append(item)
        return item

    def _length(self) -> int:
        if not 0 <= (length := self.source.integer()) <= self.source.left:
            raise damaged("it ends early")
        return length

    def _strings(self, count: int) -> list[str | None]:
        strings: list[str | None] = []
        known: dict[tuple[int, bytes], str] = {}  # labels repeat
        for _ in range(count):
            flags, size = self.source.integer(), self.source.integer()
            if flags & 255 != _STRING:
                raise damaged("a text is malformed")
            if size == -1:
                strings.append(None)
                continue
            if (key := (flags, self.source.string(size))) not in known:
                known[key] = self._decoded(*key)
            strings.append(known[key])
        return strings

    def _decoded(self, flags: int, string: bytes) -> str:
        encoding = "utf-8" if flags & _IN_UTF_8 else "cp1252" if flags & _IN_LATIN_1 else self.encoding
        try:
            return string.decode(encoding)
        except UnicodeError:
            return Undecoded(string.decode(encoding, "backslashreplace"))

    def _finished(self, item: RObject, flags: int) -> "RObject | Reading":
        return self._with_attributes(item) if flags & _HAS_ATTRIBUTES else item

    def _with_attributes(self, item: RObject) -> Reading:
        return RObject(item.kind, item.values, dict((yield self._item()).items()))

    def _list(self, flags: int) -> Reading:
        self._hold(length := self._length())
        items = []
        for _ in range(length):
            items.append((yield self._item()))
        return (yield self._finished(RObject.of("list", items), flags))

    def _pairs(self, flags: int) -> Reading:
        """A chain of cells, each with a value and perhaps a name. The first cell's attributes are the chain's."""
        kind, items, names = _PAIRS[flags & 255], [], []
        attributes: dict[str, RObject] = {}
        while flags & 255 in _PAIRS:
            self._hold(1)
            if flags & _HAS_ATTRIBUTES:
                attributes = dict((yield self._item()).items()) | attributes
            names.append((yield self._item()).text if flags & _HAS_TAG else "")
            items.append((yield self._item()))
            flags = self.source.integer()
        if flags & 255 != _NIL:
            items.append((yield self._item(flags)))
            names.append("")
        if any(names):
            attributes["names"] = RObject.of("character", names)
        return RObject(kind, items, attributes)

    def _function(self, flags: int) -> Reading:
        """Keeps the names of its arguments, and as the attribute "package" the namespace that it was defined in."""
        held = self.objects
        if flags & _HAS_ATTRIBUTES:
            yield self._item()
        home = (yield self._item()) if flags & _HAS_TAG else NULL
        arguments = (yield self._item()).names
        yield self._item()
        self.objects = held + len(arguments)
        package = RObject.of("character", home.values[:1] if home.kind == "namespace" else [])
        return RObject("function", arguments, {"package": package})

    def _altrep(self) -> Reading:
        """A vector in a short form: its class, its state and its attributes."""
        about, state = (yield self._item()), (yield self._item())
        name = next((item.text for _, item in about.items()), "")
        parts = [item for _, item in state.items()]
        if name in ("compact_intseq", "compact_realseq"):
            vector = self._sequence(state, name == "compact_intseq")
        elif name == "deferred_string" and len(parts) == 2:
            vector = self._spelled(*parts)
        else:
            vector = parts[0] if name.startswith("wrap_") and parts else _OPAQUE
        return (yield self._with_attributes(vector))

    def _sequence(self, state: RObject, is_whole: bool) -> RObject:
        if len(state.numbers) != 3 or not np.isfinite(state.numbers).all():
            raise damaged("a sequence is malformed")
        length, start, step = state.numbers.tolist()
        if length < 0 or abs(step) != 1 or (is_whole and max(abs(start), abs(start + step * (length - 1))) >= 2**31):
            raise damaged("a sequence is malformed")
        self._expand(8 * length)
        values = start + step * np.arange(int(length))
        return RObject.of("integer", values.astype(np.int32)) if is_whole else RObject.of("double", values)

    def _spelled(self, numbers: RObject, scipen: RObject) -> RObject:
        """R keeps as.character(numbers) as the numbers."""
        self._expand(_TEXT_BYTES * len(numbers))
        penalty = int(np.nan_to_num(scipen.numbers[:1]).sum())
        spell: Callable[[float], str] = "{:.0f}".format
        if numbers.kind == "double":
            spell = lambda value: number_text(value, penalty)  # noqa: E731
        return RObject.of("character", [spell(value) if value == value else None for value in numbers.numbers.tolist()])

    def _expand(self, size: float) -> None:
        """R stores 1:1e9 in three numbers, so what is expanded counts towards the limit too."""
        self.expanded += size
        check_unpacked(self.expanded, self.allowed)

    def _stepped_over(self, flags: int) -> Reading:
        code, held, parts = flags & 255, self.objects, 0
        if code in (_ENVIRONMENT, _POINTER, _WEAK_REFERENCE):
            self._referable(_OPAQUE)
            parts = {_ENVIRONMENT: 4, _POINTER: 2, _WEAK_REFERENCE: 0}[code]
            if code == _ENVIRONMENT:
                self.source.integer()  # whether it is locked
        elif code in _PRIMITIVES:
            self.source.string(self._length())
        elif code == _RAW:
            self.source.array("u1", self._length())
        elif code == _COMPLEX:
            self.source.array("f8", 2 * self._length())
        elif code == _BYTECODE:
            self.source.integer()  # the number of shared cells
            yield self._bytecode()
        elif code != _S4:
            raise damaged(f"it holds an object of the unknown type {code}")
        for _ in range(parts + bool(flags & _HAS_ATTRIBUTES)):
            yield self._item()
        self.objects = held
        return _OPAQUE

    def _bytecode(self) -> Reading:
        """Its instructions, and then its constants, each after its type."""
        yield self._item()
        for _ in range(self._length()):
            code = self.source.integer()
            yield self._bytecode() if code == _BYTECODE else self._constant(code)
        return _OPAQUE

    def _constant(self, code: int) -> Reading:
        """Calls within bytecode share their cells, and so have a form of their own."""
        while code in (*_CODE_PAIRS, *_CODE_PAIRS_WITH_ATTRIBUTES, _CODE_DEFINITION):
            if code == _CODE_DEFINITION:
                _, code = self.source.integer(), self.source.integer()
            if code in _CODE_PAIRS_WITH_ATTRIBUTES:
                yield self._item()
            yield self._item()
            yield self._constant(self.source.integer())
            code = self.source.integer()
        if code == _CODE_REFERENCE:
            self.source.integer()
        else:
            yield self._item()
        return _OPAQUE
