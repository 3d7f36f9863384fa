"""Fits a network by BFGS with a backtracking search (Nash, 1990), taking R's steps and stopping where R stops."""

import math
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import borrowed, inner_kernel, kernel
from circumflex.solvers.network.passes import Cases, Shape, gradient, objective

_SHRINK = 0.2
_ENOUGH_GAIN = 1e-4  # of what the slope promises
_OFFSET = 10.0  # a step that this hides in every weight is no step


class Stopping(NamedTuple):
    maxit: int = 100  # gradients
    abstol: float = 1e-4
    reltol: float = 1e-8


@kernel
def minimise(
    shape: Shape, weights: Floats, fixed: int, decay: float, cases: Cases, stop: Stopping
) -> tuple[float, bool]:
    """Moves all but the first `fixed` weights. Gives the objective, and whether it converged."""
    cases, free, slopes = borrowed(cases), weights[fixed:], np.empty(len(weights))
    start, direction, changes = np.empty(len(free)), np.empty(len(free)), np.empty(len(free))
    inverse = np.empty((len(free), len(free)))  # of the Hessian, as estimated so far
    value = reference = objective(shape, weights, decay, cases)
    if not stop.maxit or not math.isfinite(value):
        return value, False
    gradient(shape, weights, decay, cases, slopes)
    gradients, updates = 1, 0
    while True:
        if not updates:
            _reset(inverse)
        _multiply(inverse, slopes[fixed:], direction)
        slope, step, has_gained = -_dot(direction, slopes[fixed:]), 1.0, False
        if -math.inf < slope < 0:
            _copy(free, start)
            while True:
                has_moved = _move(start, -step, direction, free)
                if not has_moved:
                    break
                value = objective(shape, weights, decay, cases)
                if math.isfinite(value) and value <= reference + slope * step * _ENOUGH_GAIN:
                    break
                step *= _SHRINK
            is_large = value > stop.abstol and abs(value - reference) > stop.reltol * (abs(reference) + stop.reltol)
            reference = value if has_moved or not is_large else reference
            has_gained = has_moved and is_large
        if has_gained:
            _copy(slopes[fixed:], changes)
            gradient(shape, weights, decay, cases, slopes)
            gradients += 1
            for i in range(len(free)):
                direction[i], changes[i] = -step * direction[i], slopes[fixed + i] - changes[i]
            updates = updates + 1 if _update(inverse, direction, changes, start) and updates < 2 * len(free) else 0
        elif updates:
            updates = 0
        else:
            return reference, gradients < stop.maxit
        if gradients >= stop.maxit:
            return reference, False


@inner_kernel
def _move(start: Floats, step: float, direction: Floats, weights: Floats) -> bool:
    has_moved = False
    for i in range(len(weights)):
        weights[i] = start[i] + step * direction[i]
        has_moved |= _OFFSET + start[i] != _OFFSET + weights[i]
    return has_moved


@inner_kernel
def _update(inverse: Floats, moves: Floats, changes: Floats, bent: Floats) -> bool:
    """`changes` are those of the gradient, and `bent` is room. False if the curvature is not positive."""
    curvature = _dot(moves, changes)
    if not curvature > 0:
        return False
    _multiply(inverse, changes, bent)
    scale = 1 + _dot(bent, changes) / curvature
    # Both triangles round as the lower one does, so the matrix stays exactly symmetric.
    for i in range(len(moves)):
        move, bend = moves[i], bent[i]
        lower, upper, later_moves, later_bent = inverse[i, : i + 1], inverse[i, i + 1 :], moves[i + 1 :], bent[i + 1 :]
        for j in range(len(lower)):
            lower[j] += (scale * move * moves[j] - bend * moves[j] - move * bent[j]) / curvature
        for j in range(len(upper)):
            upper[j] += (scale * later_moves[j] * move - later_bent[j] * move - later_moves[j] * bend) / curvature
    return True


@inner_kernel
def _multiply(symmetric: Floats, vector: Floats, product: Floats) -> None:
    product.fill(0.0)
    for j in range(len(vector)):
        column, factor = symmetric[j], vector[j]
        for i in range(len(product)):
            product[i] += column[i] * factor


@inner_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner_kernel
def _reset(inverse: Floats) -> None:
    inverse.fill(0.0)
    for i in range(len(inverse)):
        inverse[i, i] = 1.0


@inner_kernel
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]
