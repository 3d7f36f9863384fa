"""R code that puts R's random stream where one of ours stood."""

import numpy as np

from circumflex.r.script.quoting import comment, string, wrapped
from circumflex.stream import Stream, StreamState

_WORDS = 624
_MOST_BLOCKS = 2_000  # past a million draws, the state itself is written
_KIND_CODES = {"Rejection": 10403, "Rounding": 403}


def seeding_code(state: StreamState) -> str:
    kind = f'RNGkind("Mersenne-Twister", sample.kind = {string(state.sample_kind)})'
    lines = [f"suppressWarnings({kind})" if state.sample_kind == "Rounding" else kind, f"set.seed({state.seed:d})"]
    if state.departure:
        lines.append(comment(f"NOT A SCRIPT'S NUMBERS: an earlier call could not follow R ({state.departure})."))
    if state.words is not None:
        lines.append(comment("The stream was already in use when train() began."))
        if (draws := draws_since_seeding(state)) is not None:
            lines.append(f"invisible(runif({draws}))")
        else:
            # R's missing integer has the bits of -2^31.
            signed = ["NA" if word == -(2**31) else f"{word}L" for word in state.words.astype(np.int32).tolist()]
            words = wrapped([f"{_KIND_CODES[state.sample_kind]}L", *signed], ", ")
            lines.append(f'assign(".Random.seed", c({words}), globalenv())')
    return "\n".join(lines)


def draws_since_seeding(state: StreamState) -> int | None:
    """None if they are too many to count. The words change once for every 624 draws."""
    if state.words is None:
        return 0
    stream = Stream(state.seed)
    for block in range(_MOST_BLOCKS):
        stream.runif(_WORDS if block else 0)
        if np.array_equal(np.asarray(stream.state.words)[1:], state.words[1:]):
            return (block - 1) * _WORDS + int(state.words[0])
    return None
