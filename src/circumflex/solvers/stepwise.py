"""Stepwise selection by Akaike's (1974) criterion, in the order of R's stepAIC."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

_TIED = 1e-13  # of a criterion: rounding. Where classes separate, deviances of 1e-10 decide

Terms = tuple[int, ...]


class Assessed(NamedTuple):
    loss: float  # minus twice the log likelihood, less any constant
    rank: int
    is_least: bool = True  # false if the fit stopped short of its least loss
    misreport: float = 0.0  # what R's reported AIC adds to the loss. It chooses no step, but can end the search


class Search:
    """`assess` fits the model with these terms and an intercept. `widths` holds each term's number of columns."""

    def __init__(self, assess: Callable[[Terms], Assessed], widths: Sequence[int], penalty: float) -> None:
        self.assess, self.widths, self.penalty = assess, widths, penalty
        # For each term, a loss that the present model cannot beat without it. Fewer terms never fit better, so this
        # spares most of the fits.
        self._floors: dict[int, float] = {}

    def run(self, terms: Terms, removes: bool, adds: bool) -> Terms:
        """The terms that are left, in the order in which they joined."""
        now, seen = self.assess(terms), set()
        while frozenset(terms) not in seen:  # fits that do not converge could lead in a circle
            seen.add(frozenset(terms))
            step = self._without_aliased(terms, now) if removes else None
            if (step := step or self._best_step(terms, now, removes, adds)) is None:
                break
            if len(step[0]) > len(terms):
                self._floors.clear()
            before, (terms, now) = now, step
            if self._criterion(now) + now.misreport >= self._criterion(before) + before.misreport + 1e-7:
                break
        return terms

    def _criterion(self, model: Assessed) -> float:
        return model.loss + self.penalty * model.rank

    def _without_aliased(self, terms: Terms, now: Assessed) -> tuple[Terms, Assessed] | None:
        if now.rank < 1 + sum(self.widths[term] for term in terms):
            for term in reversed(terms):
                fewer = _without(terms, term)
                if (model := self.assess(fewer)).rank == now.rank:
                    return fewer, model
        return None

    def _best_step(self, terms: Terms, now: Assessed, removes: bool, adds: bool) -> tuple[Terms, Assessed] | None:
        steps = self._removals(terms, now) if removes else []
        for term in range(len(self.widths) if adds else 0):
            if term not in terms and (model := self.assess((*terms, term))).rank > now.rank:
                steps.append(((*terms, term), model))
        best, lowest = None, self._criterion(now)
        for step in steps:
            if self._criterion(step[1]) < lowest - _TIED * (1 + abs(lowest)):
                best, lowest = step, self._criterion(step[1])
        return best

    def _removals(self, terms: Terms, now: Assessed) -> list[tuple[Terms, Assessed]]:
        """Those that could be the best, in the terms' order."""
        hopes = {
            term: self._floors.get(term, -math.inf) + self.penalty * (now.rank - self.widths[term]) for term in terms
        }
        tried, lowest = {}, self._criterion(now)
        for term in sorted(terms, key=hopes.__getitem__):
            if hopes[term] > lowest + 1e-6 * (1 + abs(lowest)):  # well beyond the error of a converged fit
                break
            tried[term] = model = self.assess(_without(terms, term))
            lowest = min(lowest, self._criterion(model))
            if model.is_least:
                self._floors[term] = model.loss
        return [(_without(terms, term), tried[term]) for term in terms if term in tried]


def _without(terms: Terms, left_out: int) -> Terms:
    return tuple(term for term in terms if term != left_out)
