"""Follows a run that has begun, and ends it if a process or a controller fails."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from p4price_lab.results.recording import FlowTrace
from p4price_lab.runners.calls import Progress
from p4price_lab.runners.mininet import health
from p4price_lab.runners.mininet.capture import Captures
from p4price_lab.runners.mininet.switches import Switches
from p4price_lab.runners.mininet.traffic import Traffic

WATCH_INTERVAL = 0.1
_HEAD_START = 0.1  # for a time to reach every agent


class Measured(NamedTuple):
    cpu_use: tuple[health.CpuUse, health.CpuUse]  # at the end of the warm-up, and of the run
    flows: list[FlowTrace]
    warnings: list[str]


class Watch:
    def __init__(
        self, switches: Switches, traffic: Traffic, captures: Captures | None, progress: Progress
    ) -> None:
        self.switches = switches
        self.epoch = time.monotonic() + _HEAD_START
        self.end = switches.plan.scenario.duration
        self.controllers: list[Future[None]] = []
        self._traffic, self._captures, self._progress = traffic, captures, progress
        self._vital = switches.processes + traffic.processes
        self._is_stopped = False

    def cut_short(self, *_: object) -> None:
        """Safe in a signal handler."""
        self._is_stopped = True

    def measure(self) -> Measured:
        warmup = self.switches.plan.scenario.warmup
        processes = self._vital + (self._captures.processes if self._captures else [])
        self._wait_until(lambda: min(warmup, self.end))
        cpu_before = health.read_cpu_use(processes)
        self.switches.start_counting()
        self._wait_until(lambda: self.end)
        cpu_after = health.read_cpu_use(processes)
        grace = self._traffic.grace()
        self._wait_until(lambda: self.end + grace)
        for controller in self.controllers:
            controller.result()
        flows, warnings = self._traffic.collect()
        self._check()
        return Measured((cpu_before, cpu_after), flows, warnings)

    def _wait_until(self, moment: Callable[[], float]) -> None:
        while (now := time.monotonic() - self.epoch) < moment():
            self._check()
            if self._captures:
                self._captures.watch_disk()
            if self._is_stopped and self.end == self.switches.plan.scenario.duration:
                # No controller may be asleep until after the new end.
                steps = (each.controller.interval for each in self.switches.connections.values())
                self.end = self._traffic.end_soon_after(now + _HEAD_START + max(steps, default=0))
            self._progress(min(max(now, 0.0), self.end))
            time.sleep(max(0.0, min(WATCH_INTERVAL, moment() - now)))

    def _check(self) -> None:
        for process in self._vital:
            process.check()
        for controller in self.controllers:
            if controller.done():
                controller.result()
