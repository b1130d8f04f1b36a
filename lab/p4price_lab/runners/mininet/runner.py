"""One run from start to end, inside the sandbox, which also does all the cleaning up."""

import gc
import os
import platform
import resource
import signal
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from p4price.base.processes import Process
from p4price.connect import Connection, connect
from p4price.errors import P4PriceError
from p4price_hosts import PricedTcp
from p4price_lab.plan import Plan
from p4price_lab.results.recording import FlowTrace, LinkTrace, Recording
from p4price_lab.runners.mininet import health
from p4price_lab.runners.mininet.capture import Captures
from p4price_lab.runners.mininet.control import control
from p4price_lab.runners.mininet.extras import Extras, Page
from p4price_lab.runners.mininet.network import Network, uses_accurate_ecn
from p4price_lab.runners.mininet.prompt import beside_prompt
from p4price_lab.runners.mininet.switches import Counters, Switches
from p4price_lab.runners.mininet.traffic import Traffic

if TYPE_CHECKING:
    from p4price_lab.live.view import LabView

_HEAD_START = 0.1  # for the epoch to reach every agent
_WATCH_INTERVAL = 0.1
_NICENESS = -15


class _Measured(NamedTuple):
    cpu_use: tuple[health.CpuUse, health.CpuUse]  # at the end of the warm-up, and of the run
    flows: list[FlowTrace]
    warnings: list[str]


@dataclass
class _Watch:
    """Follows a run that has begun, and ends it if a process or a controller fails."""

    switches: Switches
    traffic: Traffic
    captures: Captures | None
    connections: Mapping[str, Connection]
    epoch: float
    end: float
    progress: Callable[[float], None]
    controllers: list[Future[None]] = field(default_factory=list)
    _is_stopped: bool = False

    def cut_short(self, *_: object) -> None:
        """Safe in a signal handler."""
        self._is_stopped = True

    def measure(self) -> _Measured:
        warmup = self.switches.plan.scenario.warmup
        processes = self._vital + (self.captures.processes if self.captures else [])
        self._wait_until(lambda: min(warmup, self.end))
        cpu_before = health.read_cpu_use(processes)
        self.switches.start_counting(self.connections)
        self._wait_until(lambda: self.end)
        cpu_after = health.read_cpu_use(processes)
        grace = self.traffic.grace()
        self._wait_until(lambda: self.end + grace)
        for controller in self.controllers:
            controller.result()
        flows, warnings = self.traffic.collect()
        _check(self._vital, self.controllers)
        return _Measured((cpu_before, cpu_after), flows, warnings)

    @property
    def _vital(self) -> list[Process]:
        return self.switches.processes + self.traffic.processes

    def _wait_until(self, moment: Callable[[], float]) -> None:
        while (now := time.monotonic() - self.epoch) < moment():
            _check(self._vital, self.controllers)
            if self.captures:
                self.captures.watch_disk()
            if self._is_stopped and self.end == self.switches.plan.scenario.duration:
                # No controller may be asleep until after the new end.
                steps = (each.controller.interval for each in self.connections.values())
                self.end = self.traffic.end_soon_after(now + _HEAD_START + max(steps, default=0))
            self.progress(min(max(now, 0.0), self.end))
            time.sleep(max(0.0, min(_WATCH_INTERVAL, moment() - now)))


def record(
    plan: Plan,
    kind: type[Switches],
    priced_tcp: PricedTcp | None,
    progress: Callable[[float], None],
    extras: Extras | None = None,
) -> Recording:
    scenario, extras = plan.scenario, extras or Extras()
    _claim_resources()
    switches = kind(plan)
    traffic = Traffic(plan, switches.network, priced_tcp)
    _set_niceness(traffic.processes, 0)  # they can load their code while the switches wait
    switches.start()
    captures = Captures(switches.network, extras.capture_folder) if extras.capture_folder else None
    processes = switches.processes + traffic.processes
    traces = {name: _empty_traces(switches.network, name) for name in plan.topology.switches}

    with ExitStack() as resources:
        resources.push(lambda _, error, __: _blame_dead_process(error, processes))
        pool = ThreadPoolExecutor(len(plan.topology.switches))
        sessions = [connect(settings, name) for name, settings in switches.settings.items()]
        connected = pool.map(resources.enter_context, sessions)
        connections = dict(zip(switches.settings, connected, strict=True))
        _set_niceness(traffic.processes, _NICENESS)
        traffic.prepare()
        gc.freeze()  # a full collection would stall the controllers

        epoch = time.monotonic() + _HEAD_START
        traffic.start(epoch)
        watch = _Watch(switches, traffic, captures, connections, epoch, scenario.duration, progress)
        signal.signal(signal.SIGTERM, watch.cut_short)
        watch.controllers += [
            pool.submit(control, each, traces[name], epoch, scenario.warmup, lambda: watch.end)
            for name, each in connections.items()
        ]
        view = _serve_page(extras.page, plan, connections, traces, epoch) if extras.page else None
        if extras.terminal:
            measured = beside_prompt(
                watch.measure,
                watch.cut_short,
                switches.network,
                extras.terminal,
                connections,
                epoch,
            )
        else:
            measured = watch.measure()
        extra_warnings = [
            *(captures.finish() if captures else ()),
            *(view.warnings if view else ()),
        ]
        counters = switches.finish(connections)
        progress(watch.end)

    cpu_warnings, cpu_figures = health.judge(*measured.cpu_use, list(counters.values()))
    return Recording(
        target=switches.name,
        seed=plan.seed,
        links=[trace for ports in traces.values() for trace in ports.values()],
        flows=measured.flows,
        warnings=[
            *cpu_warnings,
            *_host_queue_warnings(counters),
            *measured.warnings,
            *extra_warnings,
        ],
        environment={
            "kernel": platform.release(),
            "cores": len(os.sched_getaffinity(0)),
            "accurate_ecn": "on" if uses_accurate_ecn(scenario) else "off",
            **cpu_figures,
        },
        cut_short_at=watch.end if watch.end < scenario.duration else None,
    )


def _serve_page(
    page: Page,
    plan: Plan,
    connections: Mapping[str, Connection],
    traces: Mapping[str, Mapping[int, LinkTrace]],
    epoch: float,
) -> "LabView":
    from p4price_lab.live.server import LiveServer  # with numpy, which other runs can spare
    from p4price_lab.live.view import LabView

    controllers = {name: connection.controller for name, connection in connections.items()}
    view = LabView(plan, controllers, traces, epoch)
    LiveServer(socket.socket(fileno=page.listener_fd), page.token, view).start()
    return view


def _claim_resources() -> None:
    """Open files and priority, for the lab's own processes alone."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, _NICENESS)
    # Where the kernel shares the CPU between sessions first, only the session's niceness counts.
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(_NICENESS))


def _set_niceness(processes: Sequence[Process], niceness: int) -> None:
    with suppress(OSError):  # as in a user namespace, where all of them stay as they began
        for process in processes:
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)


def _empty_traces(network: Network, switch: str) -> dict[int, LinkTrace]:
    return {
        end.port: LinkTrace(switch, end.peer)
        for end in network.topology.ports_of(switch)
        if end.link.rate
    }


def _check(processes: Sequence[Process], controllers: Sequence[Future[None]]) -> None:
    for process in processes:
        process.check()
    for controller in controllers:
        if controller.done():
            controller.result()


def _blame_dead_process(error: BaseException | None, processes: Sequence[Process]) -> None:
    """A dying switch often shows first as a failed call. Its own last words say more."""
    if isinstance(error, P4PriceError):
        time.sleep(_WATCH_INTERVAL)
        _check(processes, [])


def _host_queue_warnings(counters: Counters) -> list[str]:
    return [
        f"The queue at {host}'s own end of its link overflowed ({count['line_drops']:,} frames). "
        "The link figures leave it out, unless the link has a 'queue'."
        for (host, _), count in counters.items()
        if count["line_drops"]
    ]
