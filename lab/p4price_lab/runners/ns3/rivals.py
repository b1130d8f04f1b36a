"""ns-3's own queue discs, with the settings that their authors recommend, and their samples."""

from collections.abc import Callable
from typing import NamedTuple

from p4price.base.native import nanoseconds
from p4price.telemetry import DELAY_BUCKET_EDGES_US, PortReading
from p4price_lab.results.recording import LinkSample, LinkTrace
from p4price_lab.runners.ns3.library import Simulator, c_text, ffi, queue_bytes
from p4price_lab.sampling import counted_since
from p4price_lab.scenario import LinkEnd

Attributes = dict[str, object]


class Sizing(NamedTuple):
    rate: float
    frame_bytes: int
    buffer_bytes: int
    target: float
    ecn: bool


class Rival(NamedTuple):
    type_name: str
    overflow_reason: str
    default_target: float
    attributes: Callable[[Sizing], Attributes]


def _time(seconds: float) -> str:
    return f"{nanoseconds(seconds)}ns"


def _codel(port: Sizing) -> Attributes:
    return {"Target": _time(port.target), "UseEcn": port.ecn, "MinBytes": port.frame_bytes}


def _fq_codel(port: Sizing) -> Attributes:
    packets = port.buffer_bytes // port.frame_bytes  # it cannot count bytes
    return {"Target": _time(port.target), "UseEcn": port.ecn, "MaxSize": f"{packets}p"}


def _pie(port: Sizing) -> Attributes:
    return {
        "QueueDelayReference": _time(port.target),
        "UseEcn": port.ecn,
        "MeanPktSize": port.frame_bytes,
        "MaxBurstAllowance": _time(0.15),  # RFC 8033's. ns-3 3.35 has a tenth of it.
    }


def _any_red(port: Sizing) -> Attributes:
    return {
        "LinkBandwidth": f"{round(port.rate)}bps",
        "MeanPktSize": port.frame_bytes,
        "UseEcn": port.ecn,
        "UseHardDrop": False,
    }


def _adaptive_red(port: Sizing) -> Attributes:
    return _any_red(port) | {"ARED": True, "TargetDelay": _time(port.target), "LInterm": 10}


def _step(port: Sizing) -> Attributes:
    """RED on the instantaneous queue with equal thresholds, as the DCTCP paper sets it."""
    threshold = max(1, round(port.target * port.rate / 8))
    return _any_red(port) | {"MinTh": threshold, "MaxTh": threshold, "QW": 1, "Gentle": False}


# The targets are from RFC 8289, RFC 8290, RFC 8033 and ns-3's Adaptive RED.
RIVALS = {
    "codel": Rival("CoDelQueueDisc", "Overlimit drop", 0.005, _codel),
    "fq-codel": Rival("FqCoDelQueueDisc", "Overlimit drop", 0.005, _fq_codel),
    "pie": Rival("PieQueueDisc", "Forced drop", 0.015, _pie),
    "ns3-red": Rival("RedQueueDisc", "internal queue", 0.005, _adaptive_red),
    "step": Rival("RedQueueDisc", "internal queue", 0.001, _step),
    "ns3-fifo": Rival("FifoQueueDisc", "limit exceeded", 0, lambda _: {}),
}


class RivalSampler:
    """Puts a rival on a port, and reads it as a SwitchSampler reads our queues."""

    def __init__(self, simulator: Simulator, node: int, end: LinkEnd, interval: float) -> None:
        assert end.link.rate
        spec = {
            "queue_disc": c_text(_describe(end, end.link.rate)),
            "overflow_reason": c_text(RIVALS[end.link.queue.law].overflow_reason),
            "rate_bps": end.link.rate,
            "frame_bytes": end.settings.frame_bytes,
            "edge_count": len(DELAY_BUCKET_EDGES_US),
            "edges_us": ffi().new("uint32_t[]", DELAY_BUCKET_EDGES_US),
        }
        self.interval = interval
        self._simulator = simulator
        self._trace = LinkTrace(end.node, end.peer)
        self._number = simulator.sim_add_rival(node, end.port, [spec])

    def step(self, now: float, keep: bool) -> None:
        counts = ffi().new("struct RivalCounts *")
        self._simulator.sim_read_rival(self._number, counts)
        if keep:
            reading = PortReading(time=now, **{name: getattr(counts, name) for name in dir(counts)})
            self._trace.samples.append(LinkSample(reading))

    def end_warmup(self) -> None:
        self._at_warmup = self._histogram()

    def finish(self) -> list[LinkTrace]:
        self._trace.delay_histogram = counted_since(self._at_warmup, self._histogram())
        return [self._trace]

    def _histogram(self) -> list[int]:
        buckets = len(DELAY_BUCKET_EDGES_US) - 1
        return list(self._simulator.sim_rival_histogram(self._number)[0:buckets])


def _describe(end: LinkEnd, rate: float) -> str:
    """The queue disc of a rival's port, as ns-3's ObjectFactory reads it."""
    queue, port = end.link.queue, end.settings
    rival = RIVALS[queue.law]
    # On a slow link one frame outlasts the usual target (RFC 8290, 5.2.2).
    target = queue.target or max(rival.default_target, 8 * port.frame_bytes / rate)
    sizing = Sizing(rate, port.frame_bytes, queue_bytes(port.buffer_bytes), target, queue.ecn)
    attributes = {"MaxSize": f"{sizing.buffer_bytes}B"} | rival.attributes(sizing)
    values = (
        f"{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in attributes.items()
    )
    return f"ns3::{rival.type_name}[{'|'.join(values)}]"
