"""Measures the CPU time and the peak memory of read_table against pandas.read_csv.

python benchmarks/reading.py

The tables are simulated, with 200,000 rows and 20 columns. Every number must read back exactly.
"""

import csv
import multiprocessing
import re
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from speed import cpu_seconds

import circumflex as cx

SHAPE = (200_000, 20)
RUNS = 5


def cases():
    """Each table with the options that write it, and those that pandas needs to read it."""
    random = np.random.default_rng(1)
    whole = pd.DataFrame(random.integers(1, 101, SHAPE)).add_prefix("x")
    exact = pd.DataFrame(random.normal(50, 10, SHAPE)).add_prefix("x")
    rounded, german = exact.round(2), {"sep": ";", "decimal": ","}
    yield "whole numbers", whole, {}, {}
    yield "two decimals", rounded, {}, {}
    yield "17 digits", exact, {}, {}
    yield "decimal commas, with gaps and CRLF", rounded.mask(whole > 95), german | {"lineterminator": "\r\n"}, german
    as_r = {"index": True, "quoting": csv.QUOTE_NONNUMERIC}
    yield "two decimals, with R's quoted row names", rounded.rename(index=lambda row: str(row + 1)), as_r, {}


def peak_megabytes(read):
    """What the read adds to the resident memory of a fresh process, as Linux counts it."""

    def resident(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    before = resident("VmRSS")
    read()
    return resident("VmHWM") - before


def main():
    print("| 200,000 × 20 | `read_table` | pandas | Ratio | Memory | pandas' memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "numbers.csv")
        for name, table, writing, reading in cases():
            table.to_csv(path, **{"index": False} | writing)
            readers = partial(cx.read_table, path), partial(pd.read_csv, path, **reading)
            np.testing.assert_array_equal(readers[0](), table)
            ours, theirs = np.min([[cpu_seconds(read)[0] for read in readers] for _ in range(RUNS)], axis=0)
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                memory = " | ".join(f"{pool.apply(peak_megabytes, [read]):.0f} MB" for read in readers)
            print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.1f} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
