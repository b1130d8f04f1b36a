"""The waits in a queue, from its histogram."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Bucket(NamedTuple):
    at_least_us: int
    below_us: int
    packets: int


@dataclass(frozen=True)
class Delays:
    histogram: Sequence[int]
    edges_us: Sequence[int]
    longest_us: int | None = None  # where it is known, the last bucket ends with this wait

    @cached_property
    def buckets(self) -> list[Bucket]:
        """Those that are not empty."""
        rows = zip(self.edges_us, self.edges_us[1:], self.histogram, strict=False)
        buckets = [Bucket(*row) for row in rows if row[2]]
        if buckets and self.longest_us is not None:
            last = buckets[-1]
            if last.at_least_us <= self.longest_us < last.below_us:
                buckets[-1] = last._replace(below_us=self.longest_us + 1)
        return buckets

    def quantile_ms(self, fraction: float) -> float:
        """The wait that this fraction of packets stayed within, spreading each bucket evenly."""
        totals = np.cumsum([bucket.packets for bucket in self.buckets], dtype=float)
        if not len(totals) or totals[-1] <= 0:
            return 0.0
        wanted = fraction * float(totals[-1])
        position = int(np.searchsorted(totals, wanted))
        low, below, packets = self.buckets[position]
        high = below - 1  # waits are whole microseconds
        return (high - (float(totals[position]) - wanted) / packets * (high - low)) / 1e3
