"""Runs the controller of one switch in real time, and keeps what it reads."""

import itertools
import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from p4price_lab.results.recording import LinkTrace
from p4price_lab.runners.sampling import PortSampler

if TYPE_CHECKING:
    from p4price.connect import Connection


def timetable(warmup: float, duration: float, interval: float) -> list[float]:
    """Times about `interval` apart, among them 0, `warmup` and `duration` exactly."""
    times = [0.0]
    for start, end in itertools.pairwise((0.0, warmup, duration)):
        if end > start:
            steps = max(1, round((end - start) / interval))
            times += [start + (end - start) * step / steps for step in range(1, steps)] + [end]
    return times


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


def control(
    connection: "Connection",
    traces: dict[int, LinkTrace],
    epoch: float,
    warmup: float,
    end: Callable[[], float],
) -> None:
    """Fills the trace of each port in `traces`, and returns at the `end`, which may move closer."""
    interval = connection.controller.interval
    previous = -math.inf
    samplers = {port: PortSampler(connection.switch, port, trace) for port, trace in traces.items()}
    for planned in timetable(warmup, end(), interval):
        moment = min(planned, duration := end())
        if moment < previous + interval / 2 and moment not in (warmup, duration):
            continue  # after a stall, a burst of steps would tune on next to no packets
        sleep_until(epoch + moment)
        previous = time.monotonic() - epoch
        for port, state in connection.controller.step(previous).items():
            samplers[port].add(state)
        if moment == warmup < duration:
            for sampler in samplers.values():
                sampler.end_warmup()
        if moment == duration:
            break
    for sampler in samplers.values():
        sampler.finish()


def keep_tuning(connection: "Connection", epoch: float, stop: threading.Event) -> None:
    """For a network that outlives its run."""
    while not stop.wait(connection.controller.interval):
        connection.controller.step(time.monotonic() - epoch)
