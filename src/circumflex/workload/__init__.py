"""Mental-workload questionnaires: their items, their scores and simulated ratings."""

from circumflex.workload.instruments import INSTRUMENTS
from circumflex.workload.scores import profile, raw_tlx, weighted_tlx
from circumflex.workload.simulated import simulate

__all__ = ["INSTRUMENTS", "profile", "raw_tlx", "simulate", "weighted_tlx"]
