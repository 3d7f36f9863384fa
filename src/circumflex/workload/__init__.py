"""Mental-workload questionnaires: their items, their scores and simulated ratings."""

from circumflex.workload.instruments import INSTRUMENTS
from circumflex.workload.simulated import simulate

__all__ = ["INSTRUMENTS", "simulate"]
