"""Short transfers that arrive at random."""

from random import Random
from typing import Annotated

from pydantic import Field

from p4price.base import units
from p4price.base.fields import Size, ranged
from p4price_lab.scenario.traffic.base import Limit, Measure, Slot, Traffic
from p4price_lab.workloads import Transfers


def _per_second(text: str) -> float:
    return units.parse_number(text, ("/s", "/sec", "persecond", "hz"))


class Web(Traffic):
    """Transfers with Poisson arrivals and Pareto sizes, each on a new connection."""

    name = "web"
    measure = Measure.TRANSFERS
    has_sender = True
    limit = Limit(10_000_000, "web transfers")

    arrivals: Annotated[float, ranged(_per_second, 0.001, 1e6)] = Field(
        10.0, description="Transfers a second."
    )
    size: Size = Field(30_000, description="The mean size of a transfer.")
    shape: Annotated[float, ranged(units.parse_number, 1.01, 100)] = Field(
        1.2, description="Pareto's shape. The nearer to 1, the heavier the tail."
    )

    def describe(self, slot: Slot) -> str:
        return f"{self.arrivals:g} web transfers/s of {self.size}B on average"

    def expected(self, seconds: float) -> float:
        return self.arrivals * seconds

    def workload(self, slot: Slot, random: Random) -> Transfers:
        smallest = self.size * (self.shape - 1) / self.shape
        schedule, time = [], slot.start
        while (time := time + random.expovariate(self.arrivals)) < slot.stop:
            schedule.append((time, max(1, round(smallest * random.paretovariate(self.shape)))))
        return Transfers(schedule)
