"""The process that holds ns-3. SIGTERM cuts its run short."""

import heapq
import signal
from collections.abc import Callable, Iterator
from itertools import repeat
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Protocol

from p4price.base.native import nanoseconds
from p4price_lab.plan import Plan
from p4price_lab.results.recording import Recording
from p4price_lab.runners.calls import answer
from p4price_lab.runners.ns3.build import find_ns3
from p4price_lab.runners.ns3.library import open_simulator
from p4price_lab.runners.ns3.network import Network
from p4price_lab.runners.ns3.traffic import Traffic

_LONGEST_INTERVAL = 0.1
_FEWEST_INTERVALS = 100


class Ticker(Protocol):
    interval: float

    def tick(self, now: float, milestone: bool) -> None:
        """A milestone is the start, the end of the warm-up or the end."""


class Progress:
    def __init__(self, interval: float, report: Callable[[float], None]) -> None:
        self.interval = interval
        self._report = report

    def tick(self, now: float, milestone: bool) -> None:
        self._report(now)


def simulate(
    library: Path,
    plan: Plan,
    report: Callable[[float], None],
    is_stopped: Callable[[], bool],
) -> Recording:
    scenario, simulator = plan.scenario, open_simulator(library, plan.seed)
    interval = min(_LONGEST_INTERVAL, scenario.duration / _FEWEST_INTERVALS)
    network = Network(simulator, plan, interval)
    traffic = Traffic(simulator, plan, network.nodes, interval)
    progress = Progress(scenario.duration / _FEWEST_INTERVALS, report)
    tickers: list[Ticker] = [*network.meters, traffic, progress]

    warmup, end = nanoseconds(scenario.warmup), nanoseconds(scenario.duration)
    timetables = [
        zip(_times(ticker.interval, warmup, end), repeat(number))
        for number, ticker in enumerate(tickers)
    ]
    reached, cut_short_at = -1, None
    for now, number in heapq.merge(*timetables):
        if now > reached:
            simulator.sim_run_until(reached := now)
        if number == 0 and 0 < now < end and is_stopped():  # no ticker has had this time yet
            cut_short_at = now / 1e9
            for ticker in tickers:
                ticker.tick(cut_short_at, True)
            break
        tickers[number].tick(now / 1e9, now in (0, warmup, end))
        # At the start too, in case the run is cut short within its warm-up.
        if now in (0, warmup) and number < len(network.meters):
            network.meters[number].end_warmup()
    return Recording(
        target="ns3",
        seed=plan.seed,
        links=[trace for meter in network.meters for trace in meter.finish()],
        flows=traffic.finish(),
        environment={"ns3": find_ns3().release},
        cut_short_at=cut_short_at,
    )


def _times(interval: float, warmup: int, end: int) -> Iterator[int]:
    step = max(1, nanoseconds(interval))
    yield from range(0, warmup, step)
    yield from range(warmup, end, step)
    yield end


def main(parent: Connection) -> None:
    stops: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stops.append(number))
    for number in (signal.SIGINT, signal.SIGHUP):  # the terminal's signals are for the parent
        signal.signal(number, signal.SIG_IGN)
    library, plan = parent.recv()
    answer(parent, lambda report: simulate(library, plan, report, lambda: bool(stops)))
