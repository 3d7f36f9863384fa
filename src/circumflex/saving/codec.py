"""Turns stored dataclasses into JSON and binary parts, and back, building nothing but the stored classes."""

import contextlib
import dataclasses
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common.display import WholeTable
from circumflex.common.errors import InputError
from circumflex.common.stored import CLASS_OF_TAG, TAG_OF_CLASS
from circumflex.saving.upgrades import upgraded


class Encoder:
    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def encode(self, value: Any) -> Any:
        """Plain JSON values stand for themselves. Anything else is an object whose one key names its kind."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, Mapping):
            return {"dict": [self.encode(list(pair)) for pair in value.items()]}
        if isinstance(value, bytes):
            return {"bytes": self._part(value)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            np.save(buffer := io.BytesIO(), np.asarray(value, order="C"), allow_pickle=False)
            return {"array": self._part(buffer.getvalue())}
        if isinstance(value, pd.DataFrame):
            return {
                "whole table" if isinstance(value, WholeTable) else "table": [
                    [self.encode(name), self._column(column)] for name, column in value.items()
                ]
            }
        if isinstance(value, pd.Index):
            return self._index(value)
        if type(value) in TAG_OF_CLASS:
            fields = {field.name: self.encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return {"stored": [TAG_OF_CLASS[type(value)], fields]}
        from circumflex.saving import foreign

        return {"skops": self._part(foreign.dumps(value))}

    def _column(self, column: pd.Series) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype):
            return {
                "factor": self.encode([column.cat.codes.to_numpy(), column.cat.categories.tolist(), column.cat.ordered])
            }
        if isinstance(column.dtype, pd.StringDtype):
            codes, texts = pd.factorize(column)
            return {"texts": self.encode([codes, texts.tolist()])}
        return {"objects": self.encode(column.tolist())} if column.dtype == object else self.encode(column.to_numpy())

    def _index(self, index: pd.Index) -> Any:
        """Labels that would not come back the same, such as a user's own objects, are left out."""
        levels = [
            [level.to_numpy() if _is_numeric(level) else list(map(_plain, level)), str(level.dtype), _plain(level.name)]
            for level in map(index.get_level_values, range(index.nlevels))
        ]
        with contextlib.suppress(TypeError, ValueError):
            if _index_of(levels).equals(index):
                return {"index": self.encode(levels)}
        return None

    def _part(self, data: bytes) -> int:
        self.parts.append(data)
        return len(self.parts) - 1


class Decoder:
    def __init__(self, parts: Sequence[bytes], trusted: Sequence[str], version: int) -> None:
        self.unread = dict(enumerate(parts))  # each is read once, so no file unfolds beyond its size
        self.trusted = trusted
        self.version = version

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("tuple", items)]:
                return tuple(self.decode(items))
            case [("dict", pairs)]:
                return dict(self.decode(pairs))
            case [("bytes", part)]:
                return self.unread.pop(part)
            case [("array", part)]:
                return np.asarray(np.load(io.BytesIO(self.unread.pop(part)), allow_pickle=False), order="C")
            case [("table", columns)]:
                return pd.DataFrame(dict(self.decode(columns)))
            case [("whole table", columns)]:
                return WholeTable(dict(self.decode(columns)))
            case [("factor", items)]:
                return pd.Categorical.from_codes(*self.decode(items))
            case [("texts", items)]:
                texts = pd.Series(pd.Categorical.from_codes(*self.decode(items)))
                return texts.astype(str).where(texts.notna())  # pandas 2 spells a gap as "nan"
            case [("objects", items)]:
                return pd.Series(self.decode(items), dtype=object)
            case [("index", levels)]:
                return _index_of(self.decode(levels))
            case [("stored", [tag, fields])]:
                return self._stored(tag, fields)
            case [("skops", part)]:
                from circumflex.saving import foreign

                return foreign.loads(self.unread.pop(part), self.trusted)
        raise InputError("it holds a value of an unknown kind")

    def _stored(self, old_tag: str, nodes: dict[str, Any]) -> Any:
        tag, fields = upgraded(self.version, old_tag, {name: self.decode(node) for name, node in nodes.items()})
        built = fields if tag is None else CLASS_OF_TAG[tag](**fields)
        if hasattr(built, "check"):
            built.check()
        return built


def _is_numeric(labels: pd.Index) -> bool:
    return isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "biuf"


def _plain(label: object) -> object:
    return label if isinstance(label, bool | int | float | str | None) else None if label is pd.NA else str(label)


def _index_of(levels: Sequence[Sequence[Any]]) -> pd.Index:
    indexes = [pd.Index(labels, dtype=object, name=name).astype(dtype) for labels, dtype, name in levels]
    return pd.MultiIndex.from_arrays(indexes) if len(indexes) > 1 else indexes[0]
