"""One support vector machine (Cortes and Vapnik, 1995), solved by scikit-learn's libsvm or, on words, liblinear."""

import threading
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints, is_sparse
from circumflex.common.errors import FitError
from circumflex.common.kernels import kernel as compiled
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.solvers.distances import distance_blocks
from circumflex.stream import Stream

_BLOCK_CELLS = 2**22  # of a kernel between new rows and support vectors, computed at a time
_KEPT_CELLS = 2**24  # of all the kernel matrices that are kept for one set of rows: 128 MB
_LEAST_STEPS, _STEPS_PER_ROW = 10**7, 10**4  # far past real use; without a limit, bad units make libsvm run for ever
_LIBLINEAR = threading.Lock()  # it shuffles with one generator for the whole process


class Kernel(NamedTuple):
    """exp(-sigma·|u - v|²), or (sigma·u·v + 1)^degree if there is a degree. With neither it is u·v."""

    sigma: float | None = None
    degree: int | None = None

    def among(self, x: Floats) -> Floats:
        """Sums go in column order, as libsvm's do, so that copies of a row stay tied."""
        matrix = np.empty((len(x), len(x)))
        if self.sigma is not None and self.degree is None:
            for rows, distances in distance_blocks(x, x):
                np.exp(np.multiply(distances, -self.sigma, out=distances), out=matrix[rows])
        else:
            _fill_products(np.array(x.T, order="C"), self.sigma or 0.0, self.degree or 0, matrix)
        return matrix

    def for_libsvm(self) -> dict[str, object]:
        if self.sigma is None:
            return {"kernel": "linear"}
        if self.degree is None:
            return {"kernel": "rbf", "gamma": self.sigma}
        return {"kernel": "poly", "gamma": self.sigma, "degree": self.degree, "coef0": 1.0}

    def __str__(self) -> str:
        if self.sigma is None:
            return "a linear kernel"
        if self.degree is None:
            return f"a radial kernel (sigma = {self.sigma:.6g})"
        return f"a polynomial kernel (degree = {self.degree}, scale = {self.sigma:.6g})"


@stored("Machine")
@dataclass(frozen=True, eq=False)
class Machine:
    """One decision function. The weights belong to the support vectors or, with a linear kernel, to the columns."""

    weights: Floats
    offset: float
    sigma: float | None = None
    vectors: Floats | None = None
    degree: int | None = None

    @property
    def kernel(self) -> Kernel:
        return Kernel(self.sigma, self.degree)

    def negated(self) -> "Machine":
        return replace(self, weights=-self.weights, offset=-self.offset)

    def decisions(self, x: Floats) -> Floats:
        if self.sigma is None or self.vectors is None:
            return x @ self.weights + self.offset
        from scipy.spatial.distance import cdist

        sums = []
        for block in np.array_split(x, 1 + len(x) * len(self.vectors) // _BLOCK_CELLS):
            if self.degree is None:
                sums.append(np.exp(-self.sigma * cdist(block, self.vectors, "sqeuclidean")) @ self.weights)
            else:
                sums.append(_power(self.sigma * (block @ self.vectors.T) + 1, self.degree) @ self.weights)
        decisions: Floats = np.concatenate(sums) + self.offset
        return decisions

    def check(self) -> None:
        require_sound(is_array(self.weights, None))
        require_sound(self.vectors is None or is_array(self.vectors, len(self.weights), None))
        require_sound(self.degree is None or (type(self.degree) is int and self.degree > 0))


class Rows:
    """Training rows, and the kernel matrices that machines of any cost, on any part of the rows, can share."""

    def __init__(self, x: Floats) -> None:
        self.x = x
        self._matrices: dict[Kernel, Floats] = {}

    def matrix(self, kernel: Kernel, rows: Ints) -> Floats | None:
        """None if there are too many rows. libsvm then computes the entries that it needs."""
        cells = len(self.x) ** 2
        if cells > _KEPT_CELLS:
            return None
        if kernel not in self._matrices:
            if (len(self._matrices) + 1) * cells > _KEPT_CELLS:
                self._matrices.popitem()
            self._matrices[kernel] = kernel.among(self.x)
        whole = self._matrices[kernel]
        if np.array_equal(rows, np.arange(len(whole))):
            return whole
        part = np.empty((len(rows), len(rows)))
        _fill_part(whole, rows, part)
        return part


class Solver(NamedTuple):
    """Fits machines to parts of the same rows."""

    rows: Rows
    kernel: Kernel
    cost: float
    tolerance: float
    epsilon: float
    shrinking: bool

    def machine(self, rows: Ints, y: Floats | Bools, stream: Stream) -> Machine:
        """`y` has a value for each of `rows`. Decisions are positive for True. Only sparse rows draw on the stream."""
        from sklearn import config_context

        settings = {"C": self.cost, "tol": self.tolerance} | ({} if y.dtype == bool else {"epsilon": self.epsilon})
        with config_context(assume_finite=True, skip_parameter_validation=True):
            if is_sparse(self.rows.x):
                return _by_liblinear(self.rows.x[rows], y, settings, stream)
            return self._by_libsvm(rows, y, settings)

    def _by_libsvm(self, rows: Ints, y: Floats | Bools, settings: dict[str, float]) -> Machine:
        from sklearn.svm import SVC, SVR

        matrix = self.rows.matrix(self.kernel, rows)
        kernel = self.kernel.for_libsvm() if matrix is None else {"kernel": "precomputed", "gamma": 1.0}
        steps = min(max(_LEAST_STEPS, _STEPS_PER_ROW * len(rows)), 2**31 - 1)
        solver = (SVC if y.dtype == bool else SVR)(**settings, **kernel, shrinking=self.shrinking, max_iter=steps)
        remedy = 'Lower the cost, or bring the columns to like sizes with pre_process=["zv", "center", "scale"]'
        try:
            solver.fit(self.rows.x[rows] if matrix is None else matrix, y)
        except ValueError as error:
            raise FitError(f"the kernel's values are too large for the solver. {remedy}") from error
        if solver.fit_status_:
            raise FitError(f"the solver had not converged after {steps:,} steps. {remedy}")
        weights, offset = solver.dual_coef_.ravel(), float(solver.intercept_[0])
        vectors = self.rows.x[rows[solver.support_]]
        if self.kernel.sigma is None:
            return Machine(weights @ vectors, offset)
        return Machine(weights, offset, self.kernel.sigma, vectors, self.kernel.degree)


def _by_liblinear(x: Any, y: Floats | Bools, settings: dict[str, float], stream: Stream) -> Machine:
    """liblinear's time grows with the rows, and libsvm's with their square."""
    from sklearn.svm import LinearSVC, LinearSVR

    more = {"dual": True, "max_iter": 100_000, "random_state": stream.integer()}
    solver = LinearSVC(loss="hinge", **settings, **more) if y.dtype == bool else LinearSVR(**settings, **more)
    with _LIBLINEAR:
        solver.fit(x, y)
    return Machine(solver.coef_.ravel(), float(solver.intercept_[0]))


def _power(values: Floats, degree: int) -> Floats:
    """By squaring, which is many times faster than numpy's general power."""
    if degree == 1:
        return values
    half = _power(values * values, degree // 2)
    return half * values if degree % 2 else half


@compiled
def _fill_products(columns: Floats, scale: float, degree: int, matrix: Floats) -> None:
    """A degree of 0 leaves the plain products."""
    for row in range(len(matrix)):
        sums = matrix[row]
        for i in range(len(sums)):
            sums[i] = 0.0
        for j in range(len(columns)):
            value, column = columns[j, row], columns[j]
            for i in range(len(sums)):
                sums[i] += value * column[i]
        for i in range(len(sums) if degree else 0):
            sums[i] = (scale * sums[i] + 1) ** degree


@compiled
def _fill_part(whole: Floats, rows: Ints, part: Floats) -> None:
    for i in range(len(rows)):
        for j in range(len(rows)):
            part[i, j] = whole[rows[i], rows[j]]
