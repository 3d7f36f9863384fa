"""Times caret and circumflex side by side, one core each, and checks that they give the same results.

python benchmarks/speed.py SHARED [train] [study] [cores] [start]

SHARED holds reference/ and workload/. Rscript must be on PATH for "train" and "study".
"""

import os

os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import Pipeline
from sklearn.model_selection import GridSearchCV, RepeatedKFold, RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import circumflex as cx

WORK = [("lm", "mwl"), ("rpart", "mwl"), ("rpart", "band"), ("C5.0", "band")]
COMMAND = Path(sys.executable).with_name("circumflex")


def cpu_seconds(call, runs=1):
    """The median of several runs, and the last result."""
    seconds = []
    for _ in range(runs):
        started = time.process_time()
        result = call()
        seconds.append(time.process_time() - started)
    return statistics.median(seconds), result


def child_seconds(*command, **environment):
    """The CPU and wall seconds of a whole process."""
    cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, time.perf_counter() - wall


def trained(x, y, method, folds=10, repeats=10):
    control = cx.TrainControl("repeatedcv", folds, repeats, sampling="up" if y.name == "band" else None)
    return cx.train(x, y, method, tr_control=control, seed=1)


def grid_search(x, y):
    """What a Python user would otherwise run: three pruning values, with rpart's limits on node size."""
    limits = {"min_samples_split": 20, "min_samples_leaf": 7}
    if y.name == "band":
        steps, folds = (
            [("up", RandomOverSampler()), ("tree", DecisionTreeClassifier(**limits))],
            RepeatedStratifiedKFold,
        )
    else:
        steps, folds = [("tree", DecisionTreeRegressor(**limits))], RepeatedKFold
    search = GridSearchCV(Pipeline(steps), {"tree__ccp_alpha": [0.01, 0.05, 0.1]}, cv=folds(n_splits=10, n_repeats=10))
    return search.fit(x.to_numpy(), y.to_numpy())


def same_results(fit, answer):
    parameters = list(fit.best_tune)
    ours, theirs = (table.sort_values(parameters) for table in (fit.results, pd.DataFrame(answer["results"])))
    scores = [name for name in ours if name != "model"]
    return np.allclose(ours[scores].astype(float), theirs[scores].astype(float), rtol=1e-8, equal_nan=True) and all(
        value == answer["best"][name] or np.isclose(value, answer["best"][name])
        for name, value in fit.best_tune.items()
    )


def time_train(shared, scratch):
    path = shared / "reference" / "data" / "ratings.csv"
    items = tomllib.loads((shared / "reference" / "ratings.toml").read_text())["instruments"]["EFS"]
    subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), path, scratch / "r.json", *items], check=True)
    ratings = cx.read_table(path)
    for (method, target), answer in zip(WORK, json.loads((scratch / "r.json").read_text()), strict=True):
        x, y = ratings[items], ratings[target]
        trained(x, y, method, folds=2, repeats=1)  # warm-up
        seconds, fit = cpu_seconds(lambda: trained(x, y, method), 1 if method == "C5.0" else 5)  # noqa: B023
        theirs = answer["seconds"]
        line = f"{method} on {target}: caret {theirs:.2f} s, circumflex {seconds:.3f} s, {theirs / seconds:.1f}x"
        if method == "rpart":
            line += f", GridSearchCV {cpu_seconds(lambda: grid_search(x, y), 3)[0]:.2f} s"  # noqa: B023
        print(line, flush=True)
        if not same_results(fit, answer):
            sys.exit("The results differ from caret's.")


def run_study(shared, out, jobs):
    return child_seconds(COMMAND, "study", shared / "workload" / "classroom.toml", "--out", out, "--jobs", str(jobs))


def time_study(shared, scratch):
    reference = shared / "reference"
    theirs, _ = child_seconds(
        "Rscript", reference / "study.R", shared / "workload" / "classroom.toml", scratch / "r.csv"
    )
    child_seconds(COMMAND, "example", scratch / "warm-up")
    ours, _ = run_study(shared, scratch / "study", jobs=1)
    print(
        f"classroom study: caret {theirs:.0f} s, circumflex {ours:.1f} s with its report, {theirs / ours:.1f}x",
        flush=True,
    )
    subprocess.run(
        [sys.executable, reference / "check_study.py", scratch / "study" / "scores.csv", scratch / "r.csv"], check=True
    )


def time_cores(shared, scratch):
    one, two = (run_study(shared, scratch / f"jobs-{jobs}", jobs)[1] for jobs in (1, 2))
    print(f"classroom study, wall time: one core {one:.1f} s, two {two:.1f} s, {one / two:.2f}x", flush=True)
    if len({path.read_bytes() for path in scratch.glob("jobs-*/scores.csv")}) > 1:
        sys.exit("The scores depend on the number of workers.")


def time_start(shared, scratch):
    for name, command in {"import": [sys.executable, "-c", "import circumflex"], "--help": [COMMAND, "--help"]}.items():
        print(f"{name}: {statistics.median(child_seconds(*command)[1] for _ in range(5)):.2f} s")
    for method in ("lm", "rpart", "C5.0", "rf", "ranger", "gbm", "glmnet", ""):  # the last is all the rest
        seconds, _ = child_seconds(
            COMMAND, "compile", *method.split(), "--jobs", "1", NUMBA_CACHE_DIR=str(scratch / "cache")
        )
        print(f"circumflex compile {method}, after those above: {seconds:.0f} s", flush=True)


def main():
    parts = {"train": time_train, "study": time_study, "cores": time_cores, "start": time_start}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.parts:
            parts[part](args.shared, Path(scratch))


if __name__ == "__main__":
    main()
