"""Compares the methods that do not equal R with live caret, from the same seed.

    python benchmarks/mapped_methods.py [--data FOLDER] [--rscript RSCRIPT ...] [--seed 1] [METHOD ...]

Each method is tuned over its default grid by 5-fold cross-validation, and the chosen candidates' scores are
compared. A method runs in the first Rscript that has its package. The exit status is 1 if a score is further
from caret's than 0.03 in accuracy or 5% in RMSE, or if no R could run a method.
"""

import argparse
import math
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pandas as pd

import circumflex as cx
from circumflex.methods.base.registry import find_method

METHODS = ("svmLinear", "svmRadial")
CLASSES = {"iris": "Species", "sonar": "Class", "diabetes": "diabetes"}
NUMBERS = {"housing": "medv"}
MOST_ACCURACY, MOST_RMSE = 0.03, 0.05

CARET = """
a <- commandArgs(TRUE)
if (!requireNamespace(a[1], quietly = TRUE)) quit(status = 3)
suppressMessages(library(caret))
for (i in seq(4, length(a), 2)) {
  d <- na.omit(read.csv(a[i], stringsAsFactors = TRUE))
  set.seed(as.integer(a[3]))
  capture.output(seconds <- system.time(fit <- suppressWarnings(
    train(reformulate(".", a[i + 1]), d, method = a[2], trControl = trainControl("cv", 5))
  )))
  cat(format(getTrainPerf(fit)[[1]], digits = 15), seconds[["user.self"]] + seconds[["sys.self"]], fill = TRUE)
}
"""


def in_caret(rscripts, method, outcomes, seed):
    """The score and the CPU seconds for each file. They are missing if no R has the method's package."""
    arguments = [find_method(method).r_package, method, seed, *(part for pair in outcomes.items() for part in pair)]
    for rscript in rscripts:
        run = subprocess.run([rscript, "-", *map(str, arguments)], input=CARET, capture_output=True, text=True)
        if run.returncode == 0:
            return [tuple(map(float, line.split())) for line in run.stdout.splitlines()]
        if run.returncode != 3:
            sys.exit(run.stderr)
    return [(math.nan, math.nan)] * len(outcomes)


def in_circumflex(method, table, outcome, seed):
    started = time.process_time()
    fit = cx.train(f"{outcome} ~ .", table, method, tr_control=cx.TrainControl("cv", 5), seed=seed)
    return fit.metric, fit.resample[fit.metric].mean(), time.process_time() - started


def warm_up(method):
    """Imports and compiles, so that neither is timed."""
    ratings = cx.workload.simulate(100).assign(high=lambda table: table["mwl"] > table["mwl"].median())
    cx.train("high ~ mental + effort", ratings, method, tr_control=cx.TrainControl("cv", 2), tune_length=1, seed=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/reference/data")
    parser.add_argument("--rscript", action="append")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".* fits failed")

    print("| Method | Data | Metric | circumflex | caret | Difference | CPU s | caret's CPU s |\n" + "|---" * 8 + "|")
    misses = 0
    for method in options.methods:
        files = CLASSES | (NUMBERS if find_method(method).regresses else {})
        outcomes = {options.data / f"{name}.csv": outcome for name, outcome in files.items()}
        answers = in_caret(options.rscript or ["Rscript"], method, outcomes, options.seed)
        warm_up(method)
        for name, (path, outcome), (theirs, r_seconds) in zip(files, outcomes.items(), answers, strict=True):
            metric, ours, seconds = in_circumflex(method, pd.read_csv(path).dropna(), outcome, options.seed)
            gap = ours / theirs - 1 if metric == "RMSE" else ours - theirs
            is_near = abs(gap) <= (MOST_RMSE if metric == "RMSE" else MOST_ACCURACY)
            misses += not is_near
            shown = (f"{gap:+.1%}" if metric == "RMSE" else f"{gap:+.3f}") + ("" if is_near else " (too far)")
            cells = (method, name, metric, f"{ours:.3f}", f"{theirs:.3f}", shown, f"{seconds:.1f}", f"{r_seconds:.1f}")
            print(f"| {' | '.join(cells)} |", flush=True)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
