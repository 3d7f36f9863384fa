"""Reads what recorded/cart_and_lm.R wrote."""

import json
from pathlib import Path

import numpy as np
import pandas as pd


def recorded(name):
    return json.loads((Path(__file__).parent / "recorded" / f"{name}.json").read_text())


def table_of(described):
    table = pd.DataFrame(described["columns"])
    for name, levels in dict(described["levels"]).items():
        table[name] = pd.Categorical(table[name], levels, ordered=name in described["ordered"])
    return table


def from_bits(texts):
    return np.array([float.fromhex(text) for text in texts])
