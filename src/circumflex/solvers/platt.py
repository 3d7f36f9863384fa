"""Class probabilities from the decisions of machines that each tell two classes apart."""

import numpy as np

from circumflex.common.arrays import Bools, Floats

_SUREST = 1e-7  # no pair is taken as certain, which keeps the coupling solvable


def fit_sigmoid(decisions: Floats, is_first: Bools) -> Floats:
    """The slope and intercept that turn a decision into the first class's log odds (Platt, 1999)."""
    from scipy.optimize import minimize
    from scipy.special import expit

    firsts, others = is_first.sum(), (~is_first).sum()
    targets = np.where(is_first, (firsts + 1) / (firsts + 2), 1 / (others + 2))
    unit = np.abs(decisions).max() or 1.0
    design = np.column_stack([decisions / unit, np.ones(len(decisions))])

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        log_odds = design @ line
        loss = np.mean(np.logaddexp(0, log_odds) - targets * log_odds)
        return float(loss), (expit(log_odds) - targets) @ design / len(design)

    start = [0.0, np.log((firsts + 1) / (others + 1))]
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x / [unit, 1]


def coupled(log_odds: Floats, classes: int) -> Floats:
    """[row, class] from [row, pair], by the second method of Wu, Lin and Weng (2004)."""
    wins = np.clip((1 + np.tanh(log_odds / 2)) / 2, _SUREST, 1 - _SUREST)
    blocks = np.array_split(wins, 1 + len(wins) * classes**2 // 2**22)
    return np.vstack([_coupled_block(block, classes) for block in blocks])


def _coupled_block(wins: Floats, classes: int) -> Floats:
    first, second = np.triu_indices(classes, 1)
    beats = np.zeros((len(wins), classes, classes))
    beats[:, first, second], beats[:, second, first] = wins, 1 - wins
    squares = np.square(beats).sum(axis=1)[:, :, None] * np.eye(classes) - beats * beats.transpose(0, 2, 1)
    # Among shares that sum to 1, adding a constant to the matrix moves no minimum, and it makes the matrix regular.
    shares = np.maximum(np.linalg.solve(squares + 1, np.ones(classes)), 0)
    return shares / shares.sum(axis=1, keepdims=True)
