"""What the discriminant analyses share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.tables.encoded import Label


def squared_distances(x: Floats, means: Floats, scalings: Floats) -> Floats:
    """[row, class]: from the class's mean, once its scaling has made the columns independent, with variance 1."""
    distances = np.empty((len(x), len(means)))
    for position, (mean, scaling) in enumerate(zip(means, scalings, strict=True)):
        # Unlike BLAS, einsum gives equal rows equal scores, so that they stay tied on a ROC curve.
        deviations = np.einsum("ij,jk->ik", x - mean, scaling)
        distances[:, position] = np.einsum("ij,ij->i", deviations, deviations)
    return distances


def log_heights(scalings: Floats) -> Floats:
    """Of each class's density at its mean, less a constant. The scalings are triangular."""
    return np.asarray(np.log(np.abs(np.diagonal(scalings, axis1=1, axis2=2))).sum(axis=1))


def groups_text(names: Sequence[str], classes: Sequence[Label], priors: Floats, means: Floats) -> str:
    tables = {
        "Prior probabilities of groups": pd.Series(priors, list(classes)),
        "Group means": pd.DataFrame(means.T, list(names), list(classes)),
    }
    return "\n\n".join(f"{title}:\n{table.to_string(max_rows=60)}" for title, table in tables.items())
