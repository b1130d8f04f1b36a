"""Samples the ports that have a rate: through the controller, or from one of ns-3's queues."""

from abc import ABC, abstractmethod

from p4price.control.controller import SwitchController
from p4price.switch import Switch
from p4price.telemetry import DELAY_BUCKET_EDGES_US, PortReading
from p4price_lab.results.recording import LinkSample, LinkTrace
from p4price_lab.runners.ns3.library import Simulator, c_text, ffi
from p4price_lab.runners.ns3.rivals import RIVALS, describe
from p4price_lab.runners.sampling import PortSampler
from p4price_lab.scenario import LinkEnd

_MAX_SAMPLES = 2000


class LinkMeter(ABC):
    def __init__(self, ends: list[LinkEnd], interval: float, duration: float) -> None:
        self.traces = {end.port: LinkTrace(end.node, end.peer) for end in ends}
        self.interval = interval
        self._keep_every = max(1, round(duration / interval / _MAX_SAMPLES))
        self._ticks = 0

    def tick(self, now: float, milestone: bool) -> None:
        self._read(now, keep=milestone or self._ticks % self._keep_every == 0)
        self._ticks += 1

    @abstractmethod
    def end_warmup(self) -> None:
        """Comes after the tick at that time."""

    @abstractmethod
    def finish(self) -> list[LinkTrace]: ...

    @abstractmethod
    def _read(self, now: float, keep: bool) -> None: ...


class ControlledMeter(LinkMeter):
    """Each tick is a step of the switch's controller."""

    def __init__(
        self, ends: list[LinkEnd], controller: SwitchController, switch: Switch, duration: float
    ) -> None:
        super().__init__(ends, controller.interval, duration)
        self._controller = controller
        self._samplers = {port: PortSampler(switch, port, t) for port, t in self.traces.items()}

    def end_warmup(self) -> None:
        for sampler in self._samplers.values():
            sampler.end_warmup()

    def finish(self) -> list[LinkTrace]:
        for sampler in self._samplers.values():
            sampler.finish()
        return list(self.traces.values())

    def _read(self, now: float, keep: bool) -> None:
        for port, state in self._controller.step(now).items():
            if keep:
                self._samplers[port].add(state)


class RivalMeter(LinkMeter):
    """Puts one of ns-3's queue discs on a port, and reads it."""

    def __init__(
        self, simulator: Simulator, node: int, end: LinkEnd, interval: float, duration: float
    ) -> None:
        super().__init__([end], interval, duration)
        rate = end.link.rate
        assert rate is not None
        spec = {
            "queue_disc": c_text(describe(end, rate)),
            "overflow_reason": c_text(RIVALS[end.link.queue.law].overflow_reason),
            "rate_bps": rate,
            "frame_bytes": end.settings.frame_bytes,
            "edge_count": len(DELAY_BUCKET_EDGES_US),
            "edges_us": ffi().new("uint32_t[]", DELAY_BUCKET_EDGES_US),
        }
        self._simulator = simulator
        self._trace = self.traces[end.port]
        self._number = simulator.sim_add_rival(node, end.port, [spec])

    def end_warmup(self) -> None:
        self._at_warmup = self._histogram()

    def finish(self) -> list[LinkTrace]:
        totals = zip(self._histogram(), self._at_warmup, strict=True)
        self._trace.delay_histogram = [now - earlier for now, earlier in totals]
        return [self._trace]

    def _read(self, now: float, keep: bool) -> None:
        counts = ffi().new("struct RivalCounts *")
        self._simulator.sim_read_rival(self._number, counts)
        if keep:
            reading = PortReading(time=now, **{name: getattr(counts, name) for name in dir(counts)})
            self._trace.samples.append(LinkSample(reading))

    def _histogram(self) -> list[int]:
        buckets = len(DELAY_BUCKET_EDGES_US) - 1
        return list(self._simulator.sim_rival_histogram(self._number)[0:buckets])
