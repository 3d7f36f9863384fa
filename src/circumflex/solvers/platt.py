"""Class probabilities from the decisions of machines that each tell two classes apart."""

import numpy as np

from circumflex.common.arrays import Bools, Floats

_NEWTON_STEPS = 100
_FLAT = 1e-5  # a gradient this small ends the search
_SHORTEST_STEP = 1e-10
_BLOCK_CELLS = 2**22


def fit_sigmoid(decisions: Floats, is_first: Bools, ridge: float) -> Floats:
    """The slope and intercept that turn a decision into the first class's log odds (Platt, 1999).

    It is the Newton's method of Lin, Lin and Weng (2007), with `ridge` added to the Hessian's diagonal.
    """
    firsts, others = is_first.sum(), (~is_first).sum()
    targets = np.where(is_first, (firsts + 1) / (firsts + 2), 1 / (others + 2))
    design = np.column_stack([decisions, np.ones(len(decisions))])

    def loss_at(line: Floats) -> float:
        log_odds = design @ line
        return float(np.sum(np.logaddexp(0, log_odds) - targets * log_odds))

    line = np.array([0.0, np.log((firsts + 1) / (others + 1))])
    loss = loss_at(line)
    for _ in range(_NEWTON_STEPS):
        chances = _chances(design @ line)
        gradient = (chances - targets) @ design
        if np.abs(gradient).max() < _FLAT:
            break
        hessian = (design.T * (chances * (1 - chances))) @ design + ridge * np.eye(2)
        direction, step = -np.linalg.lstsq(hessian, gradient, rcond=0)[0], 1.0
        while not (lower := loss_at(line + step * direction)) < loss + 1e-4 * step * (gradient @ direction):
            step /= 2
            if step < _SHORTEST_STEP:
                return line
        line, loss = line + step * direction, lower
    return line


def coupled(log_odds: Floats, classes: int, least_chance: float, roughly: bool) -> Floats:
    """[row, class] from [row, pair], by the second method of Wu, Lin and Weng (2004)."""
    wins = np.clip(_chances(log_odds), least_chance, 1 - least_chance)
    if roughly and classes == 2:
        return np.hstack([wins, 1 - wins])
    solve = _solved_roughly if roughly else _solved
    blocks = np.array_split(wins, 1 + len(wins) * classes**2 // _BLOCK_CELLS)
    return np.vstack([solve(_squares(block, classes)) for block in blocks])


def _chances(log_odds: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chances


def _squares(wins: Floats, classes: int) -> Floats:
    """For each row, the matrix of the quadratic form that its probabilities minimise."""
    first, second = np.triu_indices(classes, 1)
    beats = np.zeros((len(wins), classes, classes))
    beats[:, first, second], beats[:, second, first] = wins, 1 - wins
    squares: Floats = np.square(beats).sum(axis=1)[:, :, None] * np.eye(classes) - beats * beats.transpose(0, 2, 1)
    return squares


def _solved(squares: Floats) -> Floats:
    # Among shares that sum to 1, adding a constant to the matrix moves no minimum, and it makes the matrix regular.
    shares: Floats = np.maximum(np.linalg.solve(squares + 1, np.ones(squares.shape[1])), 0)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _solved_roughly(squares: Floats) -> Floats:
    """The paper's iteration, which libsvm stops early."""
    classes = squares.shape[1]
    shares = np.full((len(squares), classes), 1 / classes)

    def imbalances() -> Floats:
        pulls = np.einsum("ijk,ik->ij", squares, shares)
        differences: Floats = np.sum(pulls * shares, axis=1, keepdims=True) - pulls
        return differences

    for _ in range(max(100, classes)):
        is_open = np.abs(imbalances()).max(axis=1) >= 0.005 / classes
        if not is_open.any():
            break
        for moved in range(classes):
            gain = is_open * imbalances()[:, moved] / squares[:, moved, moved]
            shares[:, moved] += gain
            shares /= 1 + gain[:, None]
    return shares
