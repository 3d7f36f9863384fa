"""The best threshold on a numeric column.

A histogram over ranks stands in for sorting. Every gap between values is screened with a rough
logarithm, and only those that could be the best are computed exactly.
"""

import numpy as np

from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import EPSILON, NONE, Positions, Record, Scan, Singles, Walk
from circumflex.trees.c50.numerics import (
    NO_BITS,
    ONE,
    ROUGH_ERROR,
    information,
    lg,
    lg_from_below,
    lowest_bit,
    rough_x_lg_x,
    single,
    unsigned,
)

_ALL, _KNOWN, _RUNNING = range(3)  # rows of Scan.sums
LANES = 16


@inner_kernel
def load_cases(scan: Scan, walk: Walk, visit: Record) -> tuple[int, float]:
    """Lines up a weighed node's rows for all its columns. Gives the number of classes present, and their weight."""
    n_slots, total = 0, 0.0
    for k in range(len(walk.tally)):
        scan.slots[k], scan.sums[_ALL, n_slots] = n_slots, walk.tally[k]
        n_slots += walk.tally[k] != 0
        total += walk.tally[k]
    for place in range(visit.stop - visit.start):
        case = scan.cases[place]
        case.row = walk.order[unsigned(visit.start + place)]
        row = walk.rows[case.row]
        case.weight, case.slot = row.weight * row.copies, scan.slots[row.label]
    return n_slots, total


@inner_kernel
def _fill_histogram(scan: Scan, ranks: Positions, n_cases: int, gap_rank: int) -> None:
    cases, histogram, occupied, seen = scan.cases, scan.histogram, scan.occupied, NO_BITS
    for place in range(n_cases):
        case = cases[place]
        rank = ranks[case.row]
        histogram[rank, case.slot] += case.weight
        if gap_rank < 64:
            seen |= ONE << unsigned(rank & 63)
        else:
            occupied[rank >> 6] |= ONE << unsigned(rank & 63)
    occupied[0] |= seen
    occupied[gap_rank >> 6] &= ~(ONE << unsigned(gap_rank & 63))


@inner_kernel
def _take_gaps(scan: Scan, gap_rank: int, n_slots: int) -> float:
    missing = 0.0
    for slot in range(n_slots):
        weight = scan.histogram[unsigned(gap_rank), slot]
        scan.histogram[unsigned(gap_rank), slot] = scan.sums[_RUNNING, slot] = 0.0
        scan.sums[_KNOWN, slot] = scan.sums[_ALL, slot] - weight
        missing += weight
    return missing


@inner_kernel
def _accumulate(scan: Scan, gap_rank: int, n_slots: int, known: float, least: float) -> tuple[int, int, int]:
    """Empties the histogram into running sums. Gives the number of values, and the range of admissible gaps."""
    histogram, occupied, below, above = scan.histogram, scan.occupied, scan.below, scan.above
    known_sums, running_sums = scan.sums[_KNOWN], scan.sums[_RUNNING]
    count, first, stop, at = 0, 0, 0, unsigned(0)
    for word in range((gap_rank >> 6) + 1):
        bits = occupied[word]
        while bits:
            rank = unsigned(64 * word + lowest_bit(bits))
            occupied[word] = bits = bits & (bits - ONE)
            total = 0.0
            for slot in range(n_slots):
                running = running_sums[slot] + histogram[rank, slot]
                histogram[rank, slot] = 0.0
                running_sums[slot] = below[at] = running
                above[at] = known_sums[slot] - running
                total += running
                at += ONE
            below[at], above[at] = total, known - total
            at += ONE
            scan.ranks[unsigned(count)] = rank
            count += 1
            first += total < least - 1e-5
            stop += known - total >= least
    return count, first, stop


@inner_kernel
def _screen(scan: Scan, n_slots: int, first: int, stop: int) -> float:
    """Estimates the impurity that each admissible gap leaves, and gives the least."""
    below, above, terms, impurities = scan.below, scan.above, scan.terms, scan.impurities
    start = first * (n_slots + 1)
    for i in range(((stop - first) * (n_slots + 1) + LANES - 1) // LANES * LANES):
        at = unsigned(start + i)
        terms[i] = rough_x_lg_x(np.float32(below[at])) + rough_x_lg_x(np.float32(above[at]))
    least, at = np.inf, unsigned(0)
    for gap in range(first, stop):
        parts = np.float32(0)
        for _ in range(n_slots):
            parts += terms[at]
            at += ONE
        impurities[unsigned(gap)] = impurity = np.float64(terms[at] - parts)
        at += ONE
        least = impurity if impurity < least else least
    return least


@inner_kernel
def _shortlist(scan: Scan, first: int, stop: int, most: float) -> int:
    impurities, shortlist, count = scan.impurities, scan.shortlist, 0
    for gap in range(first, stop):
        shortlist[unsigned(count)] = gap
        count += impurities[unsigned(gap)] <= most
    return count


@inner_kernel
def _choices(scan: Scan, distinct: Singles, gap: int, count: int, tries: int) -> float:
    """How many thresholds this one was picked from. The gain pays for the choice."""
    spread = distinct[scan.ranks[unsigned(count - 1)]] - distinct[scan.ranks[0]]
    steps = spread / (distinct[scan.ranks[unsigned(gap + 1)]] - distinct[scan.ranks[unsigned(gap)]])
    return np.float64(steps) if steps < tries else np.float64(tries)


@inner_kernel
def _purest(scan: Scan, n_slots: int, n_close: int) -> tuple[int, float]:
    """The best gap on the shortlist, and exactly the impurity that it leaves."""
    best, least = NONE, np.inf
    for place in range(n_close):
        at = scan.shortlist[place] * (n_slots + 1)
        impurity = information(scan.below[at : at + n_slots]) + information(scan.above[at : at + n_slots])
        if impurity < least:
            best, least = scan.shortlist[place], impurity
    return best, least


@inner_kernel
def lowered_threshold(distinct: Singles, lower_rank: int, upper_rank: int) -> np.float32:
    """The greatest training value that is not above the middle of a gap."""
    middle = (distinct[lower_rank] + distinct[upper_rank]) / np.float32(2)
    if middle >= distinct[upper_rank]:
        return np.float32(distinct[lower_rank])
    while upper_rank - lower_rank > 1:
        rank = (lower_rank + upper_rank) >> 1
        if distinct[rank] <= middle:
            lower_rank = rank
        else:
            upper_rank = rank
    return np.float32(distinct[lower_rank])


@inner_kernel
def _may_gain(scan: Scan, distinct: Singles, n_close: int, count: int, tries: int, most_bits: float) -> bool:
    for place in range(n_close):
        if lg_from_below(_choices(scan, distinct, scan.shortlist[place], count, tries)) <= most_bits:
            return True
    return False


@inner_kernel
def _split_information(missing: float, lower: float, upper: float, total: float) -> float:
    return single(-(missing * lg(missing / total) + lower * lg(lower / total) + upper * lg(upper / total)) / total)


@inner_kernel
def offer_threshold(
    scan: Scan,
    ranks: Positions,
    distinct: Singles,
    n_cases: int,
    n_slots: int,
    total: float,
    base: float,
    offer: Record,
) -> None:
    """Offers the column's best threshold. `base` is the node's information per unit of weight."""
    _fill_histogram(scan, ranks, n_cases, len(distinct))
    missing = _take_gaps(scan, len(distinct), n_slots)
    known = total - missing
    least_side = max(min(0.1 * known / len(scan.slots), 25.0), scan.min_cases)
    count, first, stop = _accumulate(scan, len(distinct), n_slots, known, least_side)
    if first >= stop or known < 2 * scan.min_cases:
        return
    if missing != 0:
        base = information(scan.sums[_KNOWN, :n_slots]) / known

    slack = known * (2 * ROUGH_ERROR + 2e-6 * n_slots)
    least = _screen(scan, n_slots, first, stop)
    n_close = _shortlist(scan, first, stop, least + 2 * slack)
    if not _may_gain(scan, distinct, n_close, count, stop - first, base * known - least + slack - EPSILON * total):
        return

    best, impurity = _purest(scan, n_slots, n_close)
    missing_share = 1 - known / total
    gain = (1 - missing_share) * (base - impurity / known)
    offer.gain = single(gain - lg(_choices(scan, distinct, best, count, stop - first)) / total)
    lower = scan.below[best * (n_slots + 1) + n_slots]
    offer.split_information = _split_information(missing, lower, known - lower, total)
    offer.lower_rank, offer.upper_rank = scan.ranks[best], scan.ranks[best + 1]
