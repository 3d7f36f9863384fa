"""Turns the trees of format 1's rf and gbm, which scikit-learn grew, into today's.

They cut centred and scaled values in single precision, read a factor as the ranks of its levels, and sent gaps to one
of their two sides.
"""

from typing import Any

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.solvers.units import Units

Fields = dict[str, Any]

_LEAF = -1
_LARGEST = 1e30  # standardised values were held to this size


def forest_model(fields: Fields) -> tuple[str, Fields]:
    from circumflex.trees.forest.forest import Forest, level_bytes

    old, inputs, classes = fields["trees"], fields["inputs"], len(fields["classes"])
    sizes, is_split = np.diff(old["starts"]), old["children"][:, 0] != _LEAF
    roots, splits = np.repeat(old["starts"][:-1], sizes), np.flatnonzero(is_split)
    # Siblings must be neighbours. So after each root come the children of its tree's splits, pair by pair.
    earlier = np.cumsum(is_split) - is_split
    left = (roots + 1 + 2 * (earlier - earlier[roots]))[splits]
    source = roots.copy()
    source[left], source[left + 1] = roots[splits] + old["children"][splits].T
    first_child = np.zeros(len(roots), np.int64)
    first_child[splits] = left
    is_split, cut = is_split[source], old["cut"][source]
    columns = np.where(is_split, old["column"][source], 0)

    levels = np.array([0 if ranks is None else len(ranks) for ranks in inputs["level_ranks"]], np.int64)
    left_levels = np.zeros((len(roots), level_bytes(levels)), np.uint8)
    for column in np.flatnonzero(levels):
        bits = np.packbits(inputs["level_ranks"][column] <= cut[columns == column, None], axis=1, bitorder="little")
        left_levels[columns == column, : bits.shape[1]] = bits
    values, units, used = old["value"][source], inputs["units"], columns[is_split]
    values[is_split] = np.nextafter(
        _least_on_the_right(cut[is_split], units.centres[used], units.spreads[used]), -np.inf
    )
    steps = np.where(is_split, first_child[source] - np.arange(len(roots)), 0).astype(np.int32)
    forest = Forest(levels, classes, sizes, steps, columns, values, old["gaps_go_left"][source], left_levels)
    forest.check()
    return "RandomForestModel", {
        "classes": fields["classes"],
        "names": inputs["names"],
        "shifts": np.zeros(len(levels)),
        "forest": forest,
        "cutoffs": np.ones(classes),
        "findings": None,
        "saved_importance": fields["importances"],
    }


def boosted_model(fields: Fields) -> tuple[str, Fields]:
    from circumflex.trees.boosting.trees import Trees

    inputs, start = fields["inputs"], fields["start"]
    # The log odds were those of the second class, and are now those of the first.
    sign = -1 if len(fields["classes"]) and len(start) == 1 else 1
    trees = Trees(**_splits(fields["trees"], inputs), step=sign * fields["trees"]["value"])
    # The starting scores were added last. As a last round of bare leaves they round as they did.
    trees = Trees.joined([trees, Trees.of_leaves(sign * start)])
    trees.check()
    return "BoostedTreesModel", {
        "classes": fields["classes"],
        "names": inputs["names"],
        "levels_met": tuple(None if ranks is None else np.arange(len(ranks)) for ranks in inputs["level_ranks"]),
        "iterations": len(trees) // len(start) - 1,
        "start": np.zeros(len(start)),
        "trees": trees,
        "improvements": fields["improvements"],
    }


def _splits(old: Fields, inputs: Fields) -> Fields:
    left, right = old["children"].T
    column = np.where(left == _LEAF, _LEAF, old["column"])
    units: Units = inputs["units"]
    first_level, goes_left, filled = np.full(len(column), _LEAF), [np.empty(0, bool)], 0
    for position, ranks in enumerate(inputs["level_ranks"]):
        if ranks is not None:
            nodes = np.flatnonzero(column == position)
            first_level[nodes] = filled + len(ranks) * np.arange(len(nodes))
            goes_left.append((ranks <= old["cut"][nodes, None]).ravel())
            filled += len(ranks) * len(nodes)
    return {
        "roots": old["starts"][:-1],
        "children": np.column_stack([left, right, np.where(old["gaps_go_left"], left, right)]),
        "column": column,
        "cut": _least_on_the_right(old["cut"], units.centres[column], units.spreads[column]),
        "first_level": first_level,
        "goes_left": np.concatenate(goes_left),
    }


def _least_on_the_right(cuts: Floats, centres: Floats, spreads: Floats) -> Floats:
    """The smallest value, in a column's own units, that passed each cut. It bisects the doubles in their order."""
    infinity = np.float64(np.inf).view(np.int64)
    low, high = np.full(len(cuts), -infinity), np.full(len(cuts), infinity)
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        with np.errstate(over="ignore"):
            standard = (np.copysign(np.abs(middle).view(np.float64), middle) - centres) / spreads
        passes = np.clip(standard, -_LARGEST, _LARGEST).astype(np.float32) > cuts
        low, high = np.where(passes, low, middle), np.where(passes, middle, high)
    least: Floats = np.copysign(np.abs(high).view(np.float64), high)
    return least
