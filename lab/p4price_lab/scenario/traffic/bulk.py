"""Traffic that fills its path."""

from random import Random

from p4price_lab.scenario.traffic.base import Measure, Slot, Traffic
from p4price_lab.workloads import Endless


class Bulk(Traffic):
    """One transfer that never runs dry."""

    name = "bulk"
    measure = Measure.SHARE
    has_sender = True
    is_greedy = True

    def describe(self, slot: Slot) -> str:
        return ""

    def workload(self, slot: Slot, random: Random) -> Endless:
        return Endless()
