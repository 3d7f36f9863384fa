"""Writes R's serialisation by hand, for tables and for files that R would never write."""

import gzip
import struct

import pandas as pd


def integers(*values):
    return struct.pack(f">{len(values)}i", *values)


HEADER = b"X\n" + integers(2, 0x040500, 0x020300)
NIL = integers(254)


def string(text):
    if pd.isna(text):
        return integers(9, -1)
    return integers(9 | 1 << 15, len(text.encode())) + text.encode()


def vector(values):
    values = pd.Series(values)
    if values.dtype.kind == "b":
        return integers(10, len(values), *values.astype("Int64").fillna(-(2**31)))
    if values.dtype.kind in "if":
        return integers(14, len(values)) + values.to_numpy(float).astype(">f8").tobytes()
    return integers(16, len(values)) + b"".join(map(string, values))


def save_rds(table, path):
    attributes = {"names": list(table), "class": ["data.frame"], "row.names": [None, -float(len(table))]}
    content = [HEADER, integers(19 | 3 << 8, table.shape[1]), *(vector(table[name]) for name in table)]
    content += [integers(2 | 1 << 10, 1) + string(name) + vector(values) for name, values in attributes.items()]
    path.write_bytes(gzip.compress(b"".join(content) + NIL))
