"""A network's outputs, its penalised loss and its gradient.

A network magnifies rounding, so every sum keeps R's order. Loops run along the rows, or along one unit's weights,
which lets them use vector instructions without reordering any sum.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel, kernel

LOGISTIC, LINEAR, ENTROPY, SOFTMAX = range(4)  # the outputs: the first two have squared errors
_CLIP = 15.0


class Shape(NamedTuple):
    """Each unit's weights are its bias and then one for each source. The hidden units come first."""

    columns: int
    hidden: int
    outputs: int
    skip: bool  # the outputs also take the columns, after the hidden units
    kind: int

    @property
    def weights(self) -> int:
        return self.hidden * (self.columns + 1) + self.outputs * (1 + self.hidden + self.skip * self.columns)


class Cases(NamedTuple):
    """The training rows, with room for their units' values."""

    rows: Floats
    columns: Floats  # the same, transposed
    targets: Floats  # by output and row
    case_weights: Floats
    hidden: Floats
    outputs: Floats

    @classmethod
    def of(cls, shape: Shape, x: Floats, targets: Floats, case_weights: Floats | None) -> "Cases":
        room = np.empty((shape.hidden, len(x))), np.empty((shape.outputs, len(x)))
        weights = np.ones(len(x)) if case_weights is None else case_weights.copy()
        return cls(x.copy(order="C"), x.T.copy(order="C"), targets.T.copy(order="C"), weights, *room)


def outputs_of(shape: Shape, weights: Floats, x: Floats) -> Floats:
    """By row and output."""
    outputs = np.empty((shape.outputs, len(x)))
    forward(shape, weights, x.T.copy(order="C"), np.empty((shape.hidden, len(x))), outputs)
    return outputs.T.copy(order="C")


@kernel
def forward(shape: Shape, weights: Floats, columns: Floats, hidden: Floats, outputs: Floats) -> None:
    at = 0
    for unit in range(shape.hidden):
        hidden[unit].fill(weights[at])
        at = _add_sources(hidden[unit], columns, weights, at + 1)
        _squash(hidden[unit])
    for unit in range(shape.outputs):
        outputs[unit].fill(weights[at])
        at = _add_sources(outputs[unit], hidden, weights, at + 1)
        if shape.skip:
            at = _add_sources(outputs[unit], columns, weights, at)
        if shape.kind in (LOGISTIC, ENTROPY):
            _squash(outputs[unit])
    if shape.kind == SOFTMAX:
        _softmax(outputs)


@inner_kernel
def objective(shape: Shape, weights: Floats, decay: float, cases: Cases) -> float:
    """Leaves the units' values in `cases`, for `gradient`."""
    forward(shape, weights, cases.columns, cases.hidden, cases.outputs)
    loss = penalty = 0.0
    for row in range(len(cases.rows)):
        for unit in range(shape.outputs):
            loss += cases.case_weights[row] * _loss(shape.kind, cases.outputs[unit, row], cases.targets[unit, row])
    for weight in weights:
        penalty += decay * weight * weight
    return loss + penalty


@inner_kernel
def gradient(shape: Shape, weights: Floats, decay: float, cases: Cases, slopes: Floats) -> None:
    """At the weights that `objective` was last given."""
    for i in range(len(weights)):
        slopes[i] = 2 * decay * weights[i]
    errors, first_output = np.empty(shape.outputs), shape.hidden * (shape.columns + 1)
    width = 1 + shape.hidden + shape.skip * shape.columns
    for row in range(len(cases.rows)):
        x, case_weight = cases.rows[row], cases.case_weights[row]
        for unit in range(shape.outputs):
            errors[unit] = _error(shape.kind, cases.outputs[unit, row], cases.targets[unit, row])
            at, error = first_output + unit * width, case_weight * errors[unit]
            slopes[at] += error
            for source in range(shape.hidden):
                slopes[at + 1 + source] += error * cases.hidden[source, row]
            if shape.skip:
                _add_multiple(slopes[at + 1 + shape.hidden : at + width], error, x)
        for unit in range(shape.hidden):
            blame, value = 0.0, cases.hidden[unit, row]
            for output in range(shape.outputs - 1, -1, -1):
                blame += errors[output] * weights[first_output + output * width + 1 + unit]
            error = case_weight * (blame * (value * (1 - value)))
            if error != 0:
                at = unit * (shape.columns + 1)
                slopes[at] += error
                _add_multiple(slopes[at + 1 : at + 1 + shape.columns], error, x)


@inner_kernel
def _add_sources(inputs: Floats, sources: Floats, weights: Floats, at: int) -> int:
    for source in range(len(sources)):
        _add_multiple(inputs, weights[at + source], sources[source])
    return at + len(sources)


@inner_kernel
def _add_multiple(totals: Floats, factor: float, values: Floats) -> None:
    for i in range(len(totals)):
        totals[i] += factor * values[i]


@inner_kernel
def _squash(inputs: Floats) -> None:
    for i in range(len(inputs)):
        inputs[i] = 0.0 if inputs[i] < -_CLIP else 1.0 if inputs[i] > _CLIP else 1 / (1 + math.exp(-inputs[i]))


@inner_kernel
def _softmax(inputs: Floats) -> None:
    for row in range(inputs.shape[1]):
        largest, total = inputs[0, row], 0.0
        for unit in range(1, len(inputs)):
            largest = max(largest, inputs[unit, row])
        for unit in range(len(inputs)):
            inputs[unit, row] = math.exp(inputs[unit, row] - largest)
            total += inputs[unit, row]
        for unit in range(len(inputs)):
            inputs[unit, row] /= total


@inner_kernel
def _loss(kind: int, output: float, target: float) -> float:
    if kind == ENTROPY:
        return -math.log((output if target else 1 - output) + 1e-80)
    if kind == SOFTMAX:
        return 0.0 if not target else -math.log(output) if output else 1000.0
    return (output - target) * (output - target)


@inner_kernel
def _error(kind: int, output: float, target: float) -> float:
    if kind == LOGISTIC:
        return 2 * (output - target) * (output * (1 - output))
    return 2 * (output - target) if kind == LINEAR else output - target
