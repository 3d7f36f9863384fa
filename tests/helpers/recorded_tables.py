"""Reads what r_answers/cart_and_lm.R wrote."""

import json

import numpy as np
import pandas as pd

from places import R_ANSWERS


def recorded(name):
    return json.loads((R_ANSWERS / f"{name}.json").read_text())


def table_of(described):
    table = pd.DataFrame(described["columns"])
    for name, levels in dict(described["levels"]).items():
        table[name] = pd.Categorical(table[name], levels, ordered=name in described["ordered"])
    return table


def from_bits(texts):
    return np.array([float.fromhex(text) for text in texts])
