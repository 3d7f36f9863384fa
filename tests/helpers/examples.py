"""Small simulated tables and settings that several test files share."""

import numpy as np
import pandas as pd

import circumflex as cx

CV = cx.TrainControl(method="cv", number=3)
NO_RESAMPLING = cx.TrainControl(method="none")


def mixed_table(n=90, seed=0):
    """Numbers, whole numbers, a factor and a logical, with a numeric and a class outcome."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": random.normal(size=n).round(2),
            "z": random.integers(1, 8, n),
            "g": random.permutation(np.resize(["a", "B", "c"], n)),
            "t": random.random(n) < 0.5,
        }
    )
    table["score"] = 2 * table["x"] + table["z"] / 2 + (table["g"] == "B") + random.normal(size=n)
    table["kind"] = np.where(table["score"] > table["score"].quantile(0.35), "yes", "no")
    return table


def pitfall_table():
    return pd.DataFrame({"y": [1, 3, 2, 5, 4, 7], "x": range(1, 7), "z": [2, 1, 4, 3, 7, 5], "g": list("aabbcc")})


def assert_same_numbers(one, other):
    pd.testing.assert_frame_equal(one.results, other.results, check_exact=True)
    assert one.best_tune == other.best_tune
