"""What one source plays and what became of it, in a form that both shells take."""

import math
from array import array
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from p4price.base.native import nanoseconds
from p4price_hosts.media.trace import Trace
from p4price_hosts.native import enum_value, ffi

ADMISSIONS = ("none", "passive", "probing", "combined")
# Ethernet, IP, UDP and our own header, by the version of IP.
OVERHEAD_BYTES = {4: 66, 6: 86}
MEMORY = 0.2
PROBING_TIME = 0.1
PATIENCE = 1.0
MAX_PROBES = 1000

_ETHERNET_BYTES = 14
_SAMPLES = 400
_SHORTEST_SAMPLE = 0.2


class Plan(NamedTuple):
    pointer: Any  # a `struct p4m_plan *`
    fields: object  # keeps the arrays that it points to alive


class Arrival(NamedTuple):
    time: float
    holding: float
    first_frame: int = 0


class Call(NamedTuple):
    """What became of an arrival. Times are seconds."""

    arrival: float
    holding: float
    decided: float | None  # None: it was still probing when the source stopped
    admitted: bool


class LevelSample(NamedTuple):
    time: float
    level: int  # from 1, the lowest; 0 is a pause
    target: float  # bit/s, on the wire
    reported: int  # datagrams so far that the receiver's reports have covered
    lost: int


@dataclass(frozen=True)
class VideoRule:
    """The defaults are those of Zimmermann's Table 7.3.1."""

    adapt: bool = True
    gain: float = 0.005
    f_incr: float = 1.1
    f_decr: float = 0.95
    random_increase: bool = False
    rearm: float = 60.0
    pause: bool = False


@dataclass(frozen=True)
class Playlist:
    trace: Trace
    arrivals: tuple[Arrival, ...]
    stop: float
    marks_per_second: float
    seed: int  # 64 random bits
    mtu: int = 1500
    ip: int = 4
    level: int = 1
    video: VideoRule | None = None  # for a single arrival
    admission: str = "none"
    memory: float = MEMORY
    probing_time: float = PROBING_TIME
    patience: float = PATIENCE

    @property
    def segment_bytes(self) -> int:
        return self.mtu + _ETHERNET_BYTES - OVERHEAD_BYTES[self.ip]

    @cached_property
    def packets_per_second(self) -> float:
        """Of one call at the first level."""
        sizes = self.trace.sizes[self.level - 1]
        packets = sum(max(1, math.ceil(size / self.segment_bytes)) for size in sizes)
        return packets / len(sizes) / self.trace.interval

    @property
    def threshold(self) -> float:
        """w / x: the highest price at which a call is admitted."""
        return self.marks_per_second / self.packets_per_second

    def plan(self) -> Plan:
        trace = self.trace
        sizes = array("I", chain.from_iterable(zip(*trace.sizes, strict=True)))
        calls = [
            {"arrival_ns": nanoseconds(time), "holding_ns": nanoseconds(holding), "first_frame": at}
            for time, holding, at in self.arrivals
        ]
        fields = {
            "frame_bytes": ffi().from_buffer("uint32_t[]", sizes),
            "is_key": ffi().from_buffer("uint8_t[]", bytes(trace.is_key)),
            "frames": len(trace.is_key),
            "levels": len(trace.sizes),
            "frame_ns": nanoseconds(trace.interval),
            "level": self.level,
            "segment_bytes": self.segment_bytes,
            "overhead_bytes": OVERHEAD_BYTES[self.ip],
            "admission": enum_value("p4m_admission", f"P4M_ADMISSION_{self.admission}"),
            "threshold": self.threshold,
            "memory_ns": nanoseconds(self.memory),
            "probing_ns": nanoseconds(max(self.probing_time, self._least_probing_time())),
            "patience_ns": nanoseconds(self.patience),
            "stop_ns": nanoseconds(self.stop),
            "seed": self.seed,
            "calls": ffi().new("struct p4m_call[]", calls),
            "call_count": len(calls),
            **(self._video_fields(self.video) if self.video else {}),
        }
        return Plan(ffi().new("struct p4m_plan *", fields), fields)

    def _least_probing_time(self) -> float:
        """Any faster, and a call's probes would load the path more than the call itself."""
        overhead = OVERHEAD_BYTES[self.ip]
        rate = self.trace.rate(self.level) + overhead * self.packets_per_second
        return overhead / self.threshold / rate

    def _video_fields(self, rule: VideoRule) -> dict[str, object]:
        length, is_key = self.arrivals[0].holding, self.trace.is_key
        # The level can change at every key frame, in each pass through the trace.
        passes = math.ceil(length / self.trace.interval / len(is_key))
        room = passes * sum(is_key) + _SAMPLES + 2
        video = {
            # A mark is worth a full packet, so a stream pays what a bulk flow pays for its rate.
            "willingness": self.marks_per_second * (self.mtu + _ETHERNET_BYTES),
            "gain": rule.gain,
            "f_incr": rule.f_incr,
            "f_decr": rule.f_decr,
            "rearm_ns": nanoseconds(rule.rearm),
            "adapts": rule.adapt,
            "random_increase": rule.random_increase,
            "pauses": rule.pause,
        }
        return {
            "video": video,
            "samples": ffi().new("struct p4m_sample[]", room),
            "sample_room": room,
            "sample_ns": nanoseconds(max(_SHORTEST_SAMPLE, length / _SAMPLES)),
        }


def outcome_of(plan: Plan) -> tuple[list[LevelSample], list[Call]]:
    """A video stream's levels, or else what became of each call."""
    return (_levels(plan.pointer), []) if plan.pointer.samples else ([], _calls(plan.pointer))


def is_admitted(call: Any) -> bool:
    """Of a `struct p4m_call`."""
    return bool(call.verdict == enum_value("p4m_verdict", "P4M_ADMITTED"))


def _calls(plan: Any) -> list[Call]:
    return [
        Call(
            call.arrival_ns / 1e9,
            call.holding_ns / 1e9,
            call.decided_ns / 1e9 if call.verdict else None,
            is_admitted(call),
        )
        for call in plan.calls[0 : plan.call_count]
    ]


def _levels(plan: Any) -> list[LevelSample]:
    return [
        LevelSample(
            each.time_ns / 1e9, each.level, round(8 * each.target), each.reported, each.lost
        )
        for each in (plan.samples[n] for n in range(plan.sample_count))
    ]
