"""Measures how CPU time and peak memory grow with the table, each in a process of its own.

python benchmarks/growth.py [--with-r]

The tables are simulated: continuous columns, of which five drive the outcome.
"""

import argparse
import multiprocessing
import resource
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import circumflex as cx

SHAPES = [(1_000, 20), (10_000, 20), (100_000, 20), (1_000, 200), (10_000, 200)]
FIVE_FOLDS, ONE_FIT = cx.TrainControl("cv", 5), cx.TrainControl("none")
ONE_TREE = {"trials": 1, "model": "tree", "winnow": False}
# The method, the outcome and train()'s settings.
WORK = {
    "lm, 5 folds": ("lm", "score", {"tr_control": FIVE_FOLDS}),
    "rpart for numbers, 5 folds": ("rpart", "score", {"tr_control": FIVE_FOLDS}),
    "rpart for classes, 5 folds": ("rpart", "band", {"tr_control": FIVE_FOLDS}),
    "gbm, 5 folds": ("gbm", "score", {"tr_control": FIVE_FOLDS}),
    "rf for numbers, 20 trees": ("rf", "score", {"tr_control": ONE_FIT, "ntree": 20}),
    "rf for classes, 20 trees": ("rf", "band", {"tr_control": ONE_FIT, "ntree": 20}),
    "ranger for numbers, 20 trees": ("ranger", "score", {"tr_control": ONE_FIT, "num_trees": 20}),
    "ranger for classes, 20 trees": ("ranger", "band", {"tr_control": ONE_FIT, "num_trees": 20}),
    "C5.0, one tree": ("C5.0", "band", {"tr_control": ONE_FIT, "tune_grid": ONE_TREE}),
    "C5.0, one rule set": ("C5.0", "band", {"tr_control": ONE_FIT, "tune_grid": ONE_TREE | {"model": "rules"}}),
}
R_PATIENCE = 100
R_CODE = """
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE); library(C50)
cat(sum(system.time(C5.0(d[startsWith(names(d), "x")], d$band, rules = commandArgs(TRUE)[2] == "rules"))[1:2]))
"""


def simulated(rows, columns):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, columns)).round(6)
    score = x[:, 0] + x[:, 1] * x[:, 2] + np.abs(x[:, 3]) + x[:, 4] / 2 + random.normal(scale=0.5, size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(score=score, band=pd.qcut(score, 3, ["a", "b", "c"]).as_unordered())


def measured(shape, method, target, settings):
    for table in (simulated(200, shape[1]), simulated(*shape)):  # the first is the warm-up
        started = time.process_time()
        cx.train(table.filter(like="x"), table[target], method, seed=1, **settings)
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{seconds:.3g} s, {peak:.0f} MB"


def in_own_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(measured, *arguments).result()


def r_seconds(shape, model):
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        simulated(*shape).to_csv(file.name, index=False)
        try:
            seconds = subprocess.check_output(["Rscript", "-e", R_CODE, file.name, model], timeout=R_PATIENCE)
        except subprocess.TimeoutExpired:
            return f"unfinished at {R_PATIENCE} s"
        return f"{float(seconds):.3g} s"


def show(label, cells):
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--with-r", action="store_true", help="also time R's C5.0")
    args = parser.parse_args()
    show("Work", (f"{rows:,} × {columns}" for rows, columns in SHAPES))
    for name, work in WORK.items():
        show(name, (in_own_process(shape, *work) for shape in SHAPES))
    for model in ("tree", "rules") if args.with_r else ():
        show(f"R's C5.0, {model}", (r_seconds(shape, model) for shape in SHAPES))
    for repeats in (1, 10):
        settings = {"tr_control": cx.TrainControl("repeatedcv", 10, repeats)}
        show(f"lm, 100,000 × 20, {10 * repeats} resamples", [in_own_process(SHAPES[2], "lm", "score", settings)])


if __name__ == "__main__":
    main()
