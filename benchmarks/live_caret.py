"""caret's answers for the benchmarks, with the CPU time that each took. It needs rpy2, and R with caret."""

import functools
import hashlib
import pickle

from circumflex.common.atomic import replacing
from circumflex.r.check.rerun import rerun
from circumflex.r.check.session import r_session

CPU_SECONDS = 'sum(proc.time()[c("user.self", "sys.self")])'


class Caret:
    """R starts only for an answer that the cache lacks. `setup` is R code to run first."""

    def __init__(self, cache, stack, setup="NULL"):
        self.cache, self.stack, self.setup = cache, stack, setup

    @functools.cached_property
    def session(self):
        session = self.stack.enter_context(r_session())
        session.require(["caret"])
        session.ask(self.setup)
        return session

    def answer(self, asked, fit, x, warm_up=None):
        """`asked` is text that tells this call from any other. `warm_up` is a small fit that R makes untimed."""
        if self.cache is None:
            return self._timed(fit, x, warm_up)
        path = self.cache / f"{fit.method}-{fit.seed}-{hashlib.sha256(asked.encode()).hexdigest()[:12]}.pickle"
        if not path.exists():
            answer = self._timed(fit, x, warm_up)
            self.cache.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                pickle.dump(answer, file)
        return pickle.loads(path.read_bytes())

    def _timed(self, fit, x, warm_up):
        if warm_up is not None:
            rerun(warm_up, warm_up.data.x, self.session)
        (started,) = self.session.ask(CPU_SECONDS)
        answer = rerun(fit, x, self.session)
        return answer | {"seconds": self.session.ask(CPU_SECONDS)[0] - started}


def first_difference(check):
    """One line on a cross-check that disagrees."""
    first = check.table[~check.table["agrees"].fillna(True)].drop(columns="agrees").iloc[0]
    return " | ".join([*first, *check.notes[:1]])
