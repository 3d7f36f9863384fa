"""How often does a comparison report a difference between models that are equally good?

    python benchmarks/false_verdicts.py [--data-sets 1000] [--seed 2019] [--only POSITION ...]

A hidden trait drives a rating and six simulated questionnaires of three items each. The six are exchangeable,
so one learner is equally good on all of them, and every difference that is reported is false. A seventh has
half the noise in its items, and measures power. Exits with 1 if our test errs in over 7% of a design's data sets.
"""

import argparse
import sys
import time
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import circumflex as cx
from circumflex.inference.comparison.comparison import compare_scores
from circumflex.inference.comparison.corrected import corrected_tests
from circumflex.inference.comparison.scores import Scores, design_of
from circumflex.methods.base.method import Context
from circumflex.methods.base.registry import make_method
from circumflex.metrics.scoring import default_scores
from circumflex.tables.encoded import Dataset, Features

ALPHA, ALLOWED = 0.05, 0.07
ROWS, ITEMS, ANSWERS_EACH = 100, 3, 4
ITEM_NOISE = (1.0,) * 6 + (0.5,)
WEAK_ITEMS = 4  # times the noise
RATING_NOISE = 0.7

SCHEMES = {
    "ten 70:30": {"method": "LGOCV", "number": 10, "p": 0.7},
    "10-fold": {"method": "cv", "number": 10},
    "10x10-fold": {"method": "repeatedcv", "number": 10, "repeats": 10},
    "bootstrap": {"method": "boot", "number": 25},
}
LEARNERS = {
    "lm": ("lm", {"intercept": True}, "RMSE"),
    "tree": ("rpart", {"cp": 0.01}, "RMSE"),
    "class tree": ("rpart", {"cp": 0.01}, "Accuracy"),
    "pruned class tree": ("rpart", {"cp": 0.1}, "Accuracy"),
}


class Design(NamedTuple):
    scheme: str
    learner: str
    grouped: bool = False
    weak: bool = False  # poor items, and partitions stratified on five bands of the rating, as in the study

    def __str__(self):
        return f"{self.scheme}, {self.learner}" + ", grouped" * self.grouped + ", weak" * self.weak

    @property
    def metric(self):
        return LEARNERS[self.learner][2]


# A design's position seeds it, so add new ones at the end.
DESIGNS = [
    Design("ten 70:30", "lm"),
    Design("ten 70:30", "tree"),
    Design("ten 70:30", "class tree"),
    Design("ten 70:30", "lm", grouped=True),
    Design("ten 70:30", "tree", grouped=True),
    Design("ten 70:30", "lm", weak=True),
    Design("ten 70:30", "pruned class tree", weak=True),
    Design("10-fold", "lm", grouped=True),
    Design("10-fold", "tree"),
    Design("10x10-fold", "lm"),
    Design("bootstrap", "lm"),
    Design("10-fold", "tree", grouped=True),
    Design("10-fold", "lm"),
    Design("bootstrap", "tree"),
]


def draw(rng, columns, grouped):
    """Standard normal values. With repeated answers, half of their variance belongs to the respondent."""
    values = rng.normal(size=(ROWS, columns))
    if not grouped:
        return values
    habits = rng.normal(size=(ROWS // ANSWERS_EACH, columns)).repeat(ANSWERS_EACH, axis=0)
    return (values + habits) / np.sqrt(2)


def scores_of_one_data_set(design, rng, check):
    """The scores of the seven models, on shared resamples."""
    trait = draw(rng, 1, design.grouped)
    y = rating = (trait + RATING_NOISE * draw(rng, 1, design.grouped))[:, 0]
    if design.metric == "Accuracy":
        y = pd.Categorical.from_codes(np.digitize(rating, [-0.6, 0.6]), ["low", "medium", "high"])
    seed = int(rng.integers(2**31 - 1))
    scale = WEAK_ITEMS if design.weak else 1
    questionnaires = [trait + scale * noise * draw(rng, ITEMS, design.grouped) for noise in ITEM_NOISE]
    strata = y if design.metric == "Accuracy" else pd.cut(rating, 5, labels=list("abcde"))
    index = cx.create_data_partition(strata, times=10, p=0.7, seed=seed) if design.weak else None
    method, candidate, metric = LEARNERS[design.learner]
    settings = {
        "tr_control": cx.TrainControl(**SCHEMES[design.scheme], index=index),
        "tune_grid": {name: [value] for name, value in candidate.items()},
        "groups": np.arange(ROWS) // ANSWERS_EACH if design.grouped else None,
        "seed": seed,
    }
    first = cx.train(questionnaires[0], y, method, **settings)
    splits = [(first.splits.training(i), first.splits.held_out(i)) for i in range(len(first.splits))]
    values = [first.resample[metric], *(refitted(first, items, splits, metric) for items in questionnaires[1:])]
    shared = design_of(first.data.y, splits, settings["groups"])
    scores = [Scores(model, shared) for model in values]
    if check:
        public = cx.resamples([cx.train(items, y, method, **settings) for items in questionnaires]).compare(metric)
        assert np.allclose(public.pairs["p_value"], corrected_tests(list(combinations(scores, 2)), metric)["p_value"])
    return scores


def refitted(fit, items, splits, metric):
    """The scores that `train` would give on other items, without the time that it spends on checks and tables."""
    method, context = make_method(fit.method, {}), Context(cx.Stream(1), final=False, class_probs=False)
    data = Dataset(Features(items, fit.data.x.columns), fit.data.y)
    scores = []
    for training, held_out in splits:
        model, test = method.fit(data.take(training), fit.best_tune, context), data.take(held_out)
        scores.append(default_scores(test.y, model.predict(test.x).values)[metric])
    return scores


def false_rates(trials, metric, paired):
    """The share of trials in which each test reports any difference."""
    corrected = [corrected_tests(list(combinations(models, 2)), metric) for models in trials]
    assert all(set(pairs["paired"]) == {paired} for pairs in corrected)
    p_values = {"Corrected": np.array([np.fmin.reduce(pairs["p_value"]) for pairs in corrected])}
    p_values |= classical_p_values(np.array([[model.values for model in models] for models in trials]), paired)
    # Building a Comparison's tables for every trial would double the time, so one trial checks the short cut.
    whole = compare_scores({str(number): model for number, model in enumerate(trials[0])}, metric, maximize=True)
    reported = {"Corrected": whole.pairs["p_value"].min(), **whole.tests["p_value"]}
    assert all(np.isclose(p_values[test][0], p_value) for test, p_value in reported.items())
    if not paired:  # a metric with no name has no floor under its variance
        bare = [corrected_tests(list(combinations(models, 2)), "")["p_value"] for models in trials]
        p_values["No floor"] = np.fmin.reduce(bare, axis=1)
    return {test: np.mean(values < ALPHA) for test, values in p_values.items()}


@np.errstate(invalid="ignore")  # equal scores leave a test undefined, and so report nothing
def classical_p_values(scores, paired):
    """The p-values of `Comparison.tests` for all trials at once; `scores` is by trial, model and resample."""
    samples = scores.transpose(1, 0, 2)
    p_values = {
        "ANOVA": stats.f_oneway(*samples, axis=1).pvalue,
        "Kruskal-Wallis": stats.kruskal(*samples, axis=1).pvalue,
    }
    if paired:
        models = len(samples)
        ranks = stats.rankdata(scores, axis=1) - (models + 1) / 2
        statistic = (models - 1) * (ranks.sum(axis=2) ** 2).sum(axis=1) / (ranks**2).sum(axis=(1, 2))
        p_values["Friedman"] = stats.chi2.sf(statistic, models - 1)
    return p_values


def power(trials, design):
    """The share of trials in which the seventh model is rightly found better than the first."""
    better = 1 if design.metric == "Accuracy" else -1
    tests = [corrected_tests([(models[-1], models[0])], design.metric) for models in trials]
    return np.mean([test["p_value"][0] < ALPHA and better * test["difference"][0] > 0 for test in tests])


def measure(design, data_sets, seed):
    rng = np.random.default_rng([seed, DESIGNS.index(design)])
    same_people = [scores_of_one_data_set(design, rng, check=i == 0) for i in range(data_sets)]
    # Each model of an unpaired trial comes from another data set. No fit serves two such trials.
    other_people = [[same_people[(i + k) % data_sets][k] for k in range(len(ITEM_NOISE))] for i in range(data_sets)]
    for paired, trials in ((True, same_people), (False, other_people)):
        two, six = (false_rates([models[:count] for models in trials], design.metric, paired) for count in (2, 6))
        yield paired, two, six, power(trials, design)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data-sets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2019)
    parser.add_argument("--only", type=int, nargs="+", default=range(len(DESIGNS)), help="designs, by position from 0")
    options = parser.parse_args()
    tests = ["Corrected", "No floor", "ANOVA", "Kruskal-Wallis", "Friedman"]
    print("False verdicts in %, with two models / six models; and the corrected test's power in %.\n")
    print(f"| Design | Pairing | {' | '.join(tests)} | Power |\n{'|---' * (len(tests) + 3)}|")
    worst = 0.0
    for design in (DESIGNS[position] for position in options.only):
        for paired, two, six, found in measure(design, options.data_sets, options.seed):
            cells = [f"{100 * two[test]:.1f} / {100 * six[test]:.1f}" if test in two else "" for test in tests]
            pairing = "paired" if paired else "unpaired"
            print(f"| {design} | {pairing} | {' | '.join(cells)} | {100 * found:.0f} |", flush=True)
            worst = max(worst, two["Corrected"], six["Corrected"])
    print(f"\nThe corrected test's worst rate is {worst:.1%}. This took {time.process_time():.0f} s of CPU.")
    return int(worst > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
