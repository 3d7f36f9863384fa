"""Searches for disagreement with live caret on awkward tables.

    python benchmarks/disagreement.py --methods lm rpart C5.0 --first 200000 --tables 500 --cache FOLDER

It takes any method that equals R, and needs rpy2, and R with caret and the method's package. With --cache, R's answers
are kept by seed, and R starts only for a new one.
"""

import argparse
import contextlib
import sys
import warnings
from collections import Counter
from pathlib import Path

from awkward import awkward_case
from live_caret import Caret, first_difference

from circumflex.common.errors import InputError
from circumflex.methods.base.registry import METHODS
from circumflex.r.check.cross_check import CrossCheck, predicted_rows
from circumflex.r.differences import deliberate_differences

# On small tables caret spends its time compiling its loop and reading its list of models. Neither changes a result.
HASTE = """
compiler::enableJIT(0)
assignInNamespace("comp", function(expr, ...) expr, asNamespace("foreach"))
local({
  look_up <- caret::getModelInfo
  known <- new.env()
  assignInNamespace("getModelInfo", ns = "caret", function(model, ...) {
    if (is.null(known[[model]])) known[[model]] <- look_up(model, ...)
    known[[model]]
  })
})
NULL
"""
TREES_AND_LM = ["lm", "rpart", "C5.0", "rf", "gbm", "ranger"]


def examine(case, caret):
    """The deliberate differences that the table meets, whether it agrees, and if not, how."""
    try:
        fit = case.train()
    except InputError as error:
        return [], False, f"circumflex refused it: {error}"
    x = predicted_rows(fit, case.newdata)
    asked = repr((case.table.to_csv(), case.newdata.to_csv(), case.formula, case.control, case.arguments))
    check = CrossCheck.of(fit, x, caret.answer(asked, fit, x))
    apart = list(deliberate_differences(fit))
    return apart, bool(check.agrees), first_difference(check) if check.differing else check.verdict


def search(method, seeds, caret, verbose):
    """Prints the method's figures, and returns the share of agreeing tables among those that count."""
    tried, agreed = Counter(), Counter()
    for seed in seeds:
        apart, agrees, how = examine(awkward_case(method, seed), caret)
        group = apart[0] if apart else "counted"
        tried[group] += 1
        agreed[group] += agrees
        if not agrees and (verbose or not apart):
            print(f"  {method} {seed} ({group}): {how[:250]}", flush=True)
    share = agreed["counted"] / max(tried["counted"], 1)
    print(f"{method}: {agreed['counted']} of {tried['counted']} agree ({share:.2%})")
    for group in sorted(tried.keys() - {"counted"}):
        print(f"  apart, {group}: {agreed[group]} of {tried[group]} agree", flush=True)
    return share


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=TREES_AND_LM, metavar="METHOD")
    parser.add_argument("--first", type=int, default=200_000, help="the first seed; lower ones are for debugging")
    parser.add_argument("--tables", type=int, default=500, help="for each method")
    parser.add_argument("--cache", type=Path, help="a folder of your own for R's answers, which are pickles")
    parser.add_argument("--verbose", action="store_true", help="also list the disagreements that are counted apart")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with contextlib.ExitStack() as stack:
        caret, seeds = Caret(args.cache, stack, HASTE), range(args.first, args.first + args.tables)
        shares = [search(method, seeds, caret, args.verbose) for method in args.methods]
    sys.exit(min(shares) < 0.99)


if __name__ == "__main__":
    main()
