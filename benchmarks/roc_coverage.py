"""How often roc(fit).interval covers the true area, and roc_test tells two equal models apart, on simulated tables.

python benchmarks/roc_coverage.py [--tables 1000] [--seed 3]

The true area is that of the table's final model on 5,000 new people, averaged over the tables.
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import circumflex as cx

# The strength of the signal, the answers from each person, and the resampling.
DESIGNS = {
    "noise, 5-fold": (0.0, 1, ("cv", 5)),
    "noise, 5-fold × 3": (0.0, 1, ("repeatedcv", 5, 3)),
    "weak signal, 5-fold": (0.25, 1, ("cv", 5)),
    "signal, 5-fold × 3": (0.6, 1, ("repeatedcv", 5, 3)),
    "signal, 25 people × 4, 5-fold": (0.6, 4, ("cv", 5)),
}


def table_of(random, rows, strength, answers):
    """Half of every column's variance lies between people. The models a + b and c + d are equally good."""
    people = np.arange(rows) // answers
    values = (random.normal(size=(rows, 5)) + random.normal(size=(people[-1] + 1, 5))[people]) / np.sqrt(2)
    y = strength * values[:, :4].sum(axis=1) + values[:, 4] > 0
    return pd.DataFrame(values[:, :4], columns=list("abcd")).assign(y=y, person=people)


def rates(random, tables, strength, answers, scheme):
    control, new = (
        cx.TrainControl(*scheme, class_probs=True),
        table_of(random, 5000, strength, 1),
    )
    intervals, areas, p_values = [], [], []
    for seed in range(tables):
        table, groups = table_of(random, 100, strength, answers), "person" if answers > 1 else None
        one, other = (
            cx.train(formula, table, "glm", tr_control=control, groups=groups, seed=seed)
            for formula in ("y ~ a + b", "y ~ c + d")
        )
        intervals.append(cx.roc(one).interval)
        areas.append(cx.roc(new["y"], one.predict_proba(new)).auc)
        p_values.append(cx.roc_test(cx.roc(one), cx.roc(other)).p_value)
    low, high = np.transpose(intervals)
    return np.mean((low <= np.mean(areas)) & (np.mean(areas) <= high)), np.mean(np.array(p_values) < 0.05)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Design | Covered | False differences |\n|---|---|---|")
    for name, design in DESIGNS.items():
        covered, false = rates(np.random.default_rng(arguments.seed), arguments.tables, *design)
        print(f"| {name} | {covered:.1%} | {false:.1%} |", flush=True)
