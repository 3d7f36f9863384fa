"""Scores and times text classifiers on a file with the columns `sentence` and `label`.

python benchmarks/text_models.py FILE svmLinear nb distilbert [--rows 900] [--folds 3]
"""

import argparse
import time

import pandas as pd

import circumflex as cx
from circumflex.metrics.classes import mean_class_scores

BAG_OF_WORDS = ("svmLinear", "nb", "glmnet")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--rows", type=int, help="use a random sample of this many rows")
    parser.add_argument("--folds", type=int, help="by default 10 for a bag of words and 3 for a transformer")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    table = cx.read_table(args.file)
    if args.rows:
        table = table.iloc[cx.Stream(args.seed).sample(len(table), args.rows)]
    for method in args.methods:
        words = method in BAG_OF_WORDS
        control = cx.TrainControl(method="cv", number=args.folds or (10 if words else 3), verbose_iter=not words)
        cpu, wall = time.process_time(), time.perf_counter()
        fit = cx.train(
            table[["sentence"]],
            table["label"].astype("category"),
            method=method,
            pre_process=["tfidf"] if words else None,
            tr_control=control,
            seed=args.seed,
        )
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        print(f"{method}: {len(table)} rows, {control.number} folds, {cpu:.0f} CPU s, {wall:.0f} s", *fit.record.notes)
        print(summary(fit), flush=True)


def summary(fit):
    scores = fit.resample[["Accuracy"]].join(pd.DataFrame([mean_class_scores(counts) for counts in fit.class_counts]))
    return scores.agg(["mean", "sem"]).round(3)


if __name__ == "__main__":
    main()
