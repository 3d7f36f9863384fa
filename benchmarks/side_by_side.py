"""Times train() beside caret and scikit-learn, one core each, and checks that the results equal caret's.

    python benchmarks/side_by_side.py rf gbm [--data sonar housing classes numbers] [--set ntree=100] [--cache FOLDER]

Each method is tuned over its default grid by 5-fold cross-validation. Times are CPU seconds, without compiling or
loading. "classes" and "numbers" are simulated tables of 5,000 x 20, and "products" a correlated one of 263 x 190. Any
other data set is a CSV file in --folder, whose last column is the outcome unless it is written NAME:OUTCOME; rows with
gaps are left out. With --cache, R's answers and times are kept. The exit status is 1 if a result differs from caret's.
"""

from speed import cpu_seconds  # noqa: I001 (first, since it holds the libraries to one thread)

import argparse
import ast
import contextlib
import itertools
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from growth import simulated
from live_caret import Caret, first_difference
from sklearn import ensemble
from sklearn.model_selection import GridSearchCV

import circumflex as cx
from circumflex.methods.base.registry import find_method
from circumflex.r.check.cross_check import CrossCheck

FOLDS = 5
CHECKED_ROWS = 50  # whose predictions are compared too
WARM_UP_ROWS = 150


def products(rows=263):
    """Skewed totals that share two traits, three flags, and all their products: 190 closely correlated columns."""
    rng = np.random.default_rng(0)
    season, years = rng.uniform(0.2, 1, (rows, 1)), rng.gamma(2, 3.5, (rows, 1))
    noise = np.exp(rng.normal(size=(rows, 16)) * np.resize([0.03, 0.08, 0.5, 0.15, 0.2, 0.3], 16))
    totals = noise * np.hstack([np.tile(season, 6), np.tile(years * season**0.5, 7), np.ones((rows, 3))])
    x = pd.DataFrame(np.hstack([(100 * totals).round(), rng.integers(0, 2, (rows, 3))])).add_prefix("x")
    y = 100 * season[:, 0] * np.minimum(years[:, 0], 10) * np.exp(rng.normal(0, 0.4, rows))
    pairs = {f"{a}_{b}": x[a] * x[b] for a, b in itertools.combinations(x, 2)}
    return x.join(pd.DataFrame(pairs)), pd.Series(y)


def load(name, folder):
    if name == "products":
        return products()
    if name in ("classes", "numbers"):
        table = simulated(5_000, 20)
        y = table["score"]
        return table.filter(like="x"), y if name == "numbers" else (y > y.median()).map({False: "low", True: "high"})
    name, _, outcome = name.partition(":")
    table = cx.read_table(folder / f"{name}.csv").dropna()
    y = table.pop(outcome or table.columns[-1])
    return table, y


def forest(fit, options):
    kind = ensemble.RandomForestClassifier if fit.levels else ensemble.RandomForestRegressor
    trees = options.get("ntree", options.get("num_trees", 500))
    return kind(trees, min_samples_split=2 if fit.levels else 6), {"max_features": fit.results["mtry"].tolist()}


def boosting(fit, options):
    """As in caret, only the longest run is fitted for each depth."""
    kind = ensemble.GradientBoostingClassifier if fit.levels else ensemble.GradientBoostingRegressor
    estimator = kind(n_estimators=int(fit.results["n.trees"].max()), subsample=0.5, min_samples_leaf=10)
    return estimator, {"max_leaf_nodes": (fit.results["interaction.depth"].unique() + 1).tolist()}


IN_SCIKIT_LEARN = {"rf": forest, "ranger": forest, "gbm": boosting}


def scikit_learn_seconds(fit, options):
    folds = [(fit.splits.training(fold), fit.splits.held_out(fold)) for fold in range(FOLDS)]
    search = GridSearchCV(*IN_SCIKIT_LEARN[fit.method](fit, options), cv=folds)
    return cpu_seconds(lambda: search.fit(fit.data.x.values, fit.data.y.values))[0]


def compare(method, x, y, options, caret, args):
    """The row's cells after the first two, and how the results differ, if they do."""

    def trained(rows, folds, **more):
        control = cx.TrainControl("cv", folds)
        return cx.train(x.iloc[rows], y.iloc[rows], method, tr_control=control, seed=args.seed, **options | more)

    warm_up = trained(np.unique(np.linspace(0, len(y) - 1, WARM_UP_ROWS).astype(int)), 2)
    ours, fit = cpu_seconds(lambda: trained(slice(None), FOLDS), args.runs)
    checked = fit.data.x.take(np.arange(min(len(y), CHECKED_ROWS)))
    answer = caret.answer(repr((x.to_csv(), y.to_csv(), options)), fit, checked, warm_up)
    check, theirs = CrossCheck.of(fit, checked, answer), answer["seconds"]
    is_timed = method in IN_SCIKIT_LEARN and not args.without_scikit_learn
    cells = [f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×"]
    cells += [f"{scikit_learn_seconds(fit, options):.2f}" if is_timed else ""]
    cells += [{True: "yes", False: "NO", None: "not compared"}[check.agrees]]
    return cells, first_difference(check) if check.differing else ""


def option(text):
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except ValueError:
        return name, value


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--data", nargs="+", default=["sonar", "housing", "classes", "numbers"])
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[2] / "shared/reference/data")
    parser.add_argument("--set", nargs="+", type=option, default=[], metavar="NAME=VALUE", help="options of train()")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=1, help="of circumflex, whose median time is shown")
    parser.add_argument("--cache", type=Path, help="a folder of your own for R's answers, which are pickles")
    parser.add_argument("--without-scikit-learn", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    print("| Method | Data | caret | circumflex | Times faster | scikit-learn | Equal |\n" + "|---" * 7 + "|")
    differences = []
    with contextlib.ExitStack() as stack:
        caret = Caret(args.cache, stack)
        for method in args.methods:
            for name in args.data:
                (x, y), facts = load(name, args.folder), find_method(method)
                if facts.regresses if pd.api.types.is_numeric_dtype(y) else facts.classifies:
                    cells, difference = compare(method, x, y, dict(args.set), caret, args)
                    print(f"| {' | '.join([method, name, *cells])} |", flush=True)
                    differences += [f"{method} on {name}: {difference}"] if difference else []
    sys.exit("\n".join(differences) or None)


if __name__ == "__main__":
    main()
