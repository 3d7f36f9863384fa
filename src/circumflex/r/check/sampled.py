"""Makes again the rows that SMOTE, or a user's sampler, made for each fit, so that R can be given them."""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.preprocessing.sampling import sampled
from circumflex.r.counterparts import needs_dummies
from circumflex.r.script.seeding import draws_since_seeding
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset
from circumflex.tables.formulas.design import dummy_coded
from circumflex.training.fit import Fit
from circumflex.training.training import Training


def supplied_samples(fit: Fit) -> dict[str, Floats]:
    """All fits' rows, in caret's order and with the class last; how many each fit has; and how many draws it took."""
    training, stream = Training.behind(fit), Stream.from_state(fit.start)
    _, splits, _, jobs, seeds = training.plan(stream)
    if seeds.final is not None:
        stream.set_seed(seeds.final)
    data = training.pipeline.designed()
    fits = [
        (splits.training(resample), Stream(seed, stream.sample_kind))
        for resample, own_seeds in enumerate(seeds.by_resample)
        for seed in own_seeds[: len(jobs)]
    ]
    fits.append((np.arange(len(data)), stream))
    blocks = [_block(fit, data, rows, own) for rows, own in fits]
    return {
        "samples": np.vstack(blocks),
        "sizes": np.array([len(block) for block in blocks], dtype=float),
        "draws": np.array([draws_since_seeding(own.state) or 0 for _, own in fits], dtype=float),
    }


def _block(fit: Fit, data: Dataset, rows: Ints, stream: Stream) -> Floats:
    try:
        sample = sampled(data, rows, fit.control.sampling, stream)
    except FitError:
        sample = data.take(rows[:0])
    x = dummy_coded(sample.x) if needs_dummies(fit) else sample.x
    return np.column_stack([x.values, sample.y.values])
