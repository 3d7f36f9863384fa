"""Reads what the scripts in r_answers wrote."""

import json

import numpy as np
import pandas as pd

from places import R_ANSWERS


def recorded(name):
    return json.loads((R_ANSWERS / f"{name}.json").read_text())


def table_of(described):
    return _with_factors(described["columns"], described["levels"], described["ordered"])


def main_table(answers):
    """The one table of a file whose cases all share it. Its only ordered factor is dose."""
    return _with_factors(answers["table"], answers["levels"], ["dose"])


def _with_factors(columns, factors, ordered):
    table = pd.DataFrame(columns)
    for name, levels in dict(factors).items():
        table[name] = pd.Categorical(table[name], levels, ordered=name in ordered)
    return table


def from_bits(texts):
    return np.array([float.fromhex(text) for text in texts])
