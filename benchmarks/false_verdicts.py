"""How often does a verdict, a p-value or an interval report what is not there?

    python benchmarks/false_verdicts.py [--data-sets 1000] [--seed 2028] [--only POSITION ...] [--list]

Prints a row for each design as it ends. Exits with 1 if false verdicts pass 7%, an interval covers under 92%, or a
tuned model is called better on noise in over 5%.
"""

import argparse
import sys
import time
import warnings
from collections import defaultdict, deque
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from simulated_designs import ANSWERS, DESIGNS, draw, fits_of_one_data_set, generator, respondents

import circumflex as cx

ALPHA, MOST_FALSE, LEAST_COVERED = 0.05, 0.07, 0.92


def percent(outcomes):
    return f"{100 * np.mean(outcomes):.1f}" if len(outcomes) else ""


def equal_models(design, rng, data_sets):
    """Models that are equally good, scored on the same people and on different ones."""
    equals, found = min(design.models, 6), {metric: defaultdict(list) for metric in design.metrics}
    recent = deque((fits_of_one_data_set(design, rng) for _ in range(equals - 1)), maxlen=equals)
    for _ in range(data_sets):
        recent.append(fits := fits_of_one_data_set(design, rng))
        # Each model of an unpaired trial comes from another data set. No fit serves two such trials.
        trials = {"paired": fits[:equals], "unpaired": [own[model] for model, own in enumerate(recent)]}
        collected = {pairing: cx.resamples(models) for pairing, models in trials.items()}
        for metric, seen in found.items():
            for pairing, scores in collected.items():
                comparison = scores.compare(metric)
                pairs = comparison.pairs
                assert set(pairs["paired"]) == {pairing == "paired"}
                assert ((pairs["p_value"] < ALPHA) == ((pairs["low"] > 0) | (pairs["high"] < 0))).all()
                seen[pairing, 2].append(pairs["p_unadjusted"][0] < ALPHA)
                seen[pairing, 6] += [(pairs["p_value"] < ALPHA).any()] * (equals == 6)
            seen["means"].append(comparison.means[["mean", "low", "high"]].to_numpy())
            if design.models > equals:
                note_power(seen, fits, metric)
    for metric, seen in found.items():
        mean, low, high = np.vstack(seen["means"]).T
        covered = (low <= np.nanmean(mean)) & (np.nanmean(mean) <= high)
        rates = [[seen[pairing, count] for count in (2, 6) if seen[pairing, count]] for pairing in trials]
        holds = all(np.mean(one) <= MOST_FALSE for both in rates for one in both) and covered.mean() >= LEAST_COVERED
        cells = [" / ".join(map(percent, both)) for both in rates] + [percent(covered)]
        yield holds, [metric, *cells, *(percent(seen[name]) for name in ("power", "corrected t", "ANOVA"))]


def note_power(seen, fits, metric):
    """Whether the better model is found, by our test and by Nadeau and Bengio's; and whether ANOVA errs."""
    if metric not in fits[0].resample:
        return
    comparison = cx.resamples([fits[-1], fits[0]]).compare(metric)
    sign, pair = 1 if comparison.maximize else -1, comparison.pairs.iloc[0]
    seen["power"].append(pair["p_value"] < ALPHA and sign * pair["difference"] > 0)
    scores = np.array([fit.resample[metric] for fit in fits])
    leads, held = sign * (scores[-1] - scores[0]), np.mean([len(rows) for rows in fits[0].index_out.values()])
    error = leads.std(ddof=1) * np.sqrt(1 / len(leads) + held / (len(fits[0].data) - held))
    seen["corrected t"].append(leads.mean() > error * stats.t.ppf(1 - ALPHA / 2, len(leads) - 1))
    seen["ANOVA"].append(stats.f_oneway(*scores[:-1]).pvalue < ALPHA)


def coin(rng, rows):
    """Predictors that are noise, and exactly half of each class."""
    return rng.normal(size=(rows, 3)), rng.permutation(np.resize(["a", "b"], rows))


def tuned_on_noise(rows, candidates, rng, data_sets):
    control, seen = cx.TrainControl("repeatedcv", 10, 3), defaultdict(list)
    for seed in range(data_sets):
        x, y = coin(rng, rows)
        grids = {"tuned": range(1, 2 * candidates, 2), "untuned": [5]}
        fits = {
            name: cx.train(x, y, "knn", tr_control=control, tune_grid={"k": k}, seed=seed) for name, k in grids.items()
        }
        comparison = cx.resamples(fits).compare()
        seen["better"].append(comparison.pairs["low"][0] > 0)
        seen["differs"].append(comparison.pairs["p_value"][0] < ALPHA)
        seen["caret"].append(fits["tuned"].resample["Accuracy"].mean())
        seen["compare"].append(comparison.means.loc["tuned", "mean"])
    accuracies = [f"{name}'s accuracy {np.mean(seen[name]):.3f}" for name in ("caret", "compare")]
    rates = [f"{name} {percent(seen[name])}" for name in ("better", "differs")]
    yield np.mean(seen["better"]) <= ALPHA and np.mean(seen["differs"]) <= MOST_FALSE, accuracies + rates


def nested_on_noise(rng, data_sets):
    folds, grid = cx.TrainControl("cv", 4), {"k": range(1, 12, 2)}
    results = [
        cx.nested(*coin(rng, 40), "knn", tune_grid=grid, tr_control=folds, outer=folds, seed=seed).results["Accuracy"][
            0
        ]
        for seed in range(data_sets)
    ]
    yield abs(np.mean(results) - 0.5) <= 0.01, [f"accuracy {np.mean(results):.3f} ± {stats.sem(results):.3f}"]


def unrelated_columns(people, answers, between, rng, data_sets):
    """Every p-value of a table in which nothing is related, and in which a person's answers are alike."""
    groups = respondents(answers, int(np.resize(answers, people).sum()))
    none, up, seen = cx.TrainControl("none"), cx.TrainControl("none", sampling="up"), defaultdict(list)
    for turn in range(data_sets):
        y, a, b, c = draw(rng, groups, 4, between).T
        table = pd.DataFrame({"a": a, "b": np.exp(b), "c": np.digitize(c, [-0.5, 0.8]).astype(str), "who": groups})
        table["c"] = table["c"].astype("category")
        targets = [y, np.exp(y), y > 0.8]  # in turn, so that each kind of test is chosen
        screened = cx.screen(table.assign(y=targets[turn % 3]), "y", groups="who").associations
        seen["screen, any after Holm"].append((screened["p_holm"] < ALPHA).any())
        x, classes = table[["a", "b"]], np.where(y > 0.8, "yes", "no")
        weights = rng.uniform(0.5, 2, len(y)) if turn % 2 else None
        fits = {
            "lm": cx.train(x, y, "lm", tr_control=none, groups=groups, weights=weights, seed=1),
            "glm": cx.train(x, classes, "glm", tr_control=up if turn % 2 else none, groups=groups, seed=1),
        }
        for name, fit in fits.items():
            seen[f"{name}'s slopes"] += list(fit.final_model.coefficient_table()["p_value"].iloc[1:] < ALPHA)
    yield max(map(np.mean, seen.values())) <= MOST_FALSE, [f"{name} {percent(one)}" for name, one in seen.items()]


CASES = {str(design): partial(equal_models, design) for design in DESIGNS} | {
    "knn, 25 candidates, 100 rows of noise": partial(tuned_on_noise, 100, 25),
    "knn, 12 candidates, 40 rows of noise": partial(tuned_on_noise, 40, 12),
    "nested knn, 6 candidates, 40 rows of noise": nested_on_noise,
    "46 people × 9, ICC 0.5": partial(unrelated_columns, 46, (9,), 0.5),
    "32 people × 9, ICC 0.7": partial(unrelated_columns, 32, (9,), 0.7),
    "20 people, unequal answers, ICC 0.7": partial(unrelated_columns, 20, ANSWERS["unequal answers"], 0.7),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data-sets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--only", type=int, nargs="+", default=range(len(CASES)), help="designs, by position")
    parser.add_argument("--list", action="store_true", help="show the designs' positions")
    options, names, all_hold = parser.parse_args(), list(CASES), True
    if options.list:
        print(*(f"{position} {name}" for position, name in enumerate(names)), sep="\n")
        return 0
    warnings.simplefilter("ignore", UserWarning)  # of single fits that fail or separate their classes
    print("| Design | Metric | Paired | Unpaired | Covered | Power | Corrected t's power | ANOVA |")
    for name in (names[position] for position in options.only):
        for holds, cells in CASES[name](generator(options.seed, name), options.data_sets):
            print(f"| {name} | {' | '.join(cells)} |{'' if holds else ' FAILS'}", flush=True)
            all_hold &= bool(holds)
        print(f"{time.process_time():.0f} s of CPU so far", file=sys.stderr)
    return int(not all_hold)


if __name__ == "__main__":
    sys.exit(main())
