"""Simulated questionnaire ratings, for examples and tests."""

import numpy as np
import pandas as pd

from circumflex.common.arguments import whole_number
from circumflex.common.arrays import Floats, Ints
from circumflex.stream import Seed, Stream, as_stream

BREAKS = (0, 4, 8, 12, 16, 20)
BANDS = ("very low", "low", "medium", "high", "very high")
_MOST_ROWS = 10_000_000

# Each item is a typical answer, plus so many points per standard deviation of each hidden trait, plus noise.
_TRAITS = ("demand", "pressure", "expertise", "handling", "language", "distraction")
_ITEMS: dict[str, tuple[float, dict[str, float]]] = {
    "mental": (11.5, {"demand": 3.4, "expertise": -0.6}),
    "physical": (5.5, {"handling": 2.4}),
    "temporal": (10.0, {"pressure": 3.6, "demand": 0.6}),
    "performance": (8.5, {"expertise": -2.0, "demand": 1.2}),
    "effort": (11.5, {"demand": 2.4, "pressure": 1.4}),
    "frustration": (8.5, {"pressure": 1.8, "distraction": 1.2, "expertise": -1.0}),
    "central": (11.5, {"demand": 2.8}),
    "response": (10.0, {"demand": 1.2, "pressure": 1.0, "handling": 1.0}),
    "spatial": (9.0, {"demand": 1.0, "handling": 1.8}),
    "verbal": (10.5, {"language": 2.8, "demand": 1.0}),
    "visual": (12.5, {"demand": 1.2, "handling": 1.0}),
    "auditory": (8.5, {"language": 2.4, "distraction": 0.8}),
    "manual": (7.5, {"handling": 3.0}),
    "speech": (6.5, {"language": 2.4}),
    "parallelism": (8.5, {"distraction": 3.0, "pressure": 0.6}),
    "interruptions": (8.0, {"distraction": 3.4}),
    "motivation": (13.0, {"expertise": 0.8}),
    "skill": (11.5, {"expertise": 3.4}),
    "knowledge": (10.5, {"expertise": 3.0}),
    "arousal": (11.0, {"pressure": 1.2}),
}
_UTILITY = (12.0, {"expertise": 0.6, "distraction": -0.8})
_ITEM_NOISE = 1.8
_RATING_NOISE = 1.0


def simulate(n: int = 600, seed: Seed = 2019, *, respondents: int | None = None) -> pd.DataFrame:
    """Simulated answers to three workload questionnaires, with an overall rating.

    Hidden traits of the task and the person drive both the items and the rating, so each instrument sees a
    part of what matters. The data show how the tools work; they say nothing about the real instruments.

    Parameters
    ----------
    n : int
        The number of rows.
    seed : Stream, int or None
        A seed gives the same table on every platform. The seed used is kept in `.attrs["seed"]`.
    respondents : int, optional
        Deals the rows to this many people, named in a first column `respondent`. Each keeps one level of
        expertise, and a habit of rating high or low.

    Returns
    -------
    DataFrame
        The 21 items of `INSTRUMENTS` and the overall rating `mwl`, all whole numbers from 1 to 20, and
        `band`, which cuts `mwl` into five uneven classes at 4, 8, 12 and 16.

    Examples
    --------
    >>> ratings = simulate()
    >>> ratings.shape
    (600, 23)
    >>> list(ratings["band"].cat.categories)
    ['very low', 'low', 'medium', 'high', 'very high']
    """
    n = whole_number("n", n, 1, _MOST_ROWS)
    people = None if respondents is None else whole_number("respondents", respondents, 1, n)
    stream = as_stream(seed)
    traits = {name: _bell(stream, n) for name in _TRAITS}
    table = pd.DataFrame(index=pd.RangeIndex(n))
    habit = np.zeros(n)
    if people is not None:
        person = np.arange(n) * people // n
        traits["expertise"] = _bell(stream, people)[person]
        habit = 1.5 * _bell(stream, people)[person]
        table["respondent"] = [f"R{number:0{len(str(people))}}" for number in person + 1]
    for item, (typical, loadings) in _ITEMS.items():
        table[item] = _answers(typical, loadings, traits, _bell(stream, n))
    table["mwl"] = _on_scale(_workload(traits) + habit + _RATING_NOISE * _bell(stream, n))
    table["band"] = pd.cut(table["mwl"], list(BREAKS), labels=list(BANDS), ordered=False)
    # Drawn last, so that the other columns do not depend on it: answers recorded from R rest on their values.
    table.insert(table.columns.get_loc("mwl"), "utility", _answers(*_UTILITY, traits, _bell(stream, n)))
    table.attrs["seed"] = stream.seed
    return table


def _answers(typical: float, loadings: dict[str, float], traits: dict[str, Floats], noise: Floats) -> Ints:
    signal = sum(points * traits[trait] for trait, points in loadings.items())
    return _on_scale(typical + signal + _ITEM_NOISE * noise)


def _workload(traits: dict[str, Floats]) -> Floats:
    """Expertise helps only on hard tasks, and time pressure hurts mostly past a threshold."""
    demand, pressure = traits["demand"], traits["pressure"]
    relief = np.maximum(demand + 0.5, 0) * traits["expertise"]
    overload = pressure > 0.6
    return 9.7 + 2.5 * demand + 0.3 * pressure + 3.0 * overload - 0.9 * relief + 0.9 * traits["distraction"]


def _bell(stream: Stream, n: int) -> Floats:
    """Nearly normal draws of variance 1. Sums of uniforms are exact everywhere; a logarithm's last digit is not."""
    return sum((stream.runif(n) for _ in range(3)), np.zeros(n)) * 2 - 3


def _on_scale(values: Floats) -> Ints:
    return np.clip(np.rint(values), 1, 20).astype(np.int64)
