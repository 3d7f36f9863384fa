"""What the regressions on components share."""

from circumflex.methods.base.method import Grid, Job, Method, shared_jobs
from circumflex.methods.base.parameters import Candidate, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset


class ComponentMethod(Method):
    """It is tuned by its number of components, and the model with the most serves every candidate."""

    parameters = (whole("ncomp", "#Components"),)

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"ncomp": ncomp + 1} for ncomp in range(max(min(len(data.x.columns) - 1, length), 1))]

    def jobs(self, grid: Grid) -> list[Job]:
        return shared_jobs(grid, "ncomp")

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["ncomp"],)
