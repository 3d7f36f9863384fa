"""How often does a study name a better instrument, or a better learner, where all are equally good?

    python benchmarks/false_answers.py [--data-sets 400] [--seed 2028]

Three exchangeable instruments of three items each get two unlike learners. Three exchangeable learners, each a tree
that lacks one item, get two instruments of unlike quality. So every difference that is reported is false. For power,
one instrument then has half the noise in its items. Exits with 1 if a question errs in over 7% of the data sets.
"""

import argparse
import sys
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from simulated_designs import ITEMS, RATING_NOISE, THREE_CLASSES, draw, generator, respondents

import circumflex as cx
from circumflex.methods.base.method import Context
from circumflex.methods.base.registry import make_method
from circumflex.study.findings import Findings
from circumflex.study.models import CLASSES, RATINGS, Entry
from circumflex.tables.encoded import Column, Dataset, Features

ROWS, ALPHA, ALLOWED = 100, 0.05, 0.07
ALL_ITEMS = list(range(ITEMS))
TREE = ("rpart", {"cp": 0.01})
UNLIKE = {RATINGS: [("lm", {"intercept": True}), TREE], CLASSES: [("rpart", {"cp": 0.1}), TREE]}


class Design(NamedTuple):
    family: object
    answers: int = 1  # from each respondent
    other_people: bool = False  # each instrument has its own

    def __str__(self):
        return self.family.name + ", grouped" * (self.answers > 1) + ", other people" * self.other_people


DESIGNS = [
    Design(RATINGS),
    Design(RATINGS, answers=4),
    Design(RATINGS, other_people=True),
    Design(CLASSES),
    Design(CLASSES, other_people=True),
]


class Predicted(NamedTuple):
    predicted: np.ndarray


def sample_of(design, rng, noises):
    """One set of people, with an instrument for each noise, partitioned as a study does it."""
    groups = respondents((design.answers,), ROWS)
    trait = draw(rng, groups, 1)
    table = {"rating": (trait + RATING_NOISE * draw(rng, groups, 1))[:, 0], "person": groups}
    instruments = {name: [f"{name} {item}" for item in ALL_ITEMS] for name in noises}
    for name, noise in noises.items():
        table |= dict(zip(instruments[name], (trait + noise * draw(rng, groups, ITEMS)).T, strict=True))
    settings = {"classes": {"breaks": [-99, *THREE_CLASSES, 99]}, "models": ["lm"], "folds": 2, "repeats": 1}
    group, seed = "person" if design.answers > 1 else None, int(rng.integers(2**30))
    return cx.Study(pd.DataFrame(table), "rating", instruments, seed=seed, group=group, **settings).samples[0]


@cache
def method_named(name):
    return make_method(name, {})


def records(sample, family, instrument, method, candidate, items=ALL_ITEMS):
    """The predictions of an untuned model, without the time that `train` spends on checks and tables."""
    values = np.ascontiguousarray(sample.answers[sample.items[instrument]].to_numpy()[:, items])
    data = Dataset(Features(values, tuple(Column(str(item), "numeric") for item in items)), sample.outcome(family))
    context, splits = Context(cx.Stream(1), final=False, class_probs=False), sample.partitions
    models = [method_named(method).fit(data.take(splits.training(i)), candidate, context) for i in range(len(splits))]
    return [Predicted(model.predict(data.x.take(splits.held_out(i))).values) for i, model in enumerate(models)]


def verdicts_of_one_data_set(design, rng):
    noises, family = {"a": 1, "b": 1, "c": 1, "better": 0.5}, design.family
    sets = [{name: noise} for name, noise in noises.items()] if design.other_people else [noises]
    samples = [sample_of(design, rng, own) for own in sets]
    sample = {name: one for one in samples for name in one.items}
    unlike = {
        Entry(name, str(position)): records(sample[name], family, name, *learner)
        for name in noises
        for position, learner in enumerate(UNLIKE[family])
    }
    alike = {
        Entry(name, str(lacking)): records(sample[name], family, name, *TREE, np.delete(ALL_ITEMS, lacking))
        for name in ("a", "better")
        for lacking in ALL_ITEMS
    }
    instruments = Findings.of(family, unlike, samples, {}, None).instruments.pairs
    learners = Findings.of(family, alike, samples, {}, None).learners.pairs
    equal = instruments.query("b != 'better'")["p_unadjusted"]
    return {
        "2 instruments": (equal < ALPHA).mean(),
        "3 instruments": (equal < ALPHA / len(equal)).any(),
        "2 learners": (learners["p_unadjusted"] < ALPHA).mean(),
        "3 learners": (learners["p_value"] < ALPHA).any(),
        "power": (instruments.query("b == 'better'")["p_unadjusted"] < ALPHA).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--data-sets", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2028)
    options, rates = parser.parse_args(), {}
    for design in DESIGNS:
        rng = generator(options.seed, design)
        verdicts = [verdicts_of_one_data_set(design, rng) for _ in range(options.data_sets)]
        rates[str(design)] = pd.DataFrame(verdicts).mean()
    table = pd.DataFrame(rates).T
    print(table.to_string(float_format="{:.1%}".format))
    return int(table.drop(columns="power").gt(ALLOWED).any(axis=None))


if __name__ == "__main__":
    sys.exit(main())
