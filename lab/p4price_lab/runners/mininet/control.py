"""Runs the controller of one switch in real time, and keeps what it reads."""

import itertools
import math
import time
from collections.abc import Callable

from p4price_lab.sampling import SwitchSampler


def timetable(warmup: float, duration: float, interval: float) -> list[float]:
    """Times about `interval` apart, among them 0, `warmup` and `duration` exactly."""
    times = [0.0]
    for start, end in itertools.pairwise((0.0, warmup, duration)):
        if end > start:
            steps = max(1, round((end - start) / interval))
            times += [start + (end - start) * step / steps for step in range(1, steps)] + [end]
    return times


def control(sampler: SwitchSampler, epoch: float, warmup: float, end: Callable[[], float]) -> None:
    """Returns at the `end`, which may move closer."""
    previous = -math.inf
    for planned in timetable(warmup, end(), sampler.interval):
        moment = min(planned, duration := end())
        if moment < previous + sampler.interval / 2 and moment not in (warmup, duration):
            continue  # after a stall, a burst of steps would tune on next to no packets
        time.sleep(max(0.0, epoch + moment - time.monotonic()))
        sampler.step(previous := time.monotonic() - epoch)
        if moment == warmup < duration:
            sampler.end_warmup()
        if moment == duration:
            break
    sampler.finish()
