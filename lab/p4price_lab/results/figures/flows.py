"""One flow's figures, from its samples and exchanges."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from p4price_lab.results.figures.fairshare import Floats
from p4price_lab.results.figures.media import admission_figures, video_figures
from p4price_lab.results.figures.pacing import advanced_to_rate
from p4price_lab.results.figures.voice import CallScore, score_call
from p4price_lab.results.recording import Exchange, FlowSample, FlowTrace
from p4price_lab.results.setup import FlowSetup, Setup


@dataclass(frozen=True)
class MeasuredFlow:
    """One instance of a scenario's flow, with what was recorded of it."""

    settings: FlowSetup
    trace: FlowTrace
    start: float
    stop: float
    warmup: float
    most_goodput: float | None  # what its path can carry
    method: int

    @property
    def window(self) -> Floats | None:
        """When it was running after the warm-up, if ever."""
        begin = max(self.start, self.warmup)
        return np.array([begin, self.stop]) if begin < self.stop else None

    @property
    def end(self) -> float:
        """When the last of what it sent had arrived, or its stop if that is later."""
        return max(self.stop, float(self.received[0][-1]))

    @cached_property
    def received(self) -> tuple[Floats, Floats]:
        """Times, and the bits that had arrived by each."""
        samples = [sample for sample in self.trace.samples if sample.time > self.start]
        end = self.stop if self.method == 1 else self._last_arrival(samples)
        # Bytes between two samples that straddle the start or the end belong to the running part.
        inside = [sample for sample in samples if sample.time < end]
        times = [self.start, *(sample.time for sample in inside)]
        counts = [0, *(sample.received_bytes for sample in inside)]
        if len(inside) < len(samples):
            times.append(end)
            counts.append(samples[len(inside)].received_bytes)
        seconds, bits = np.array(times, dtype=float), 8 * np.array(counts, dtype=float)
        if self.method == 1 or self.most_goodput is None:
            return seconds, bits
        # A receiver counts the bytes behind a lost packet only once that has come.
        return seconds, advanced_to_rate(bits, seconds, self.most_goodput)

    def _last_arrival(self, samples: Sequence[FlowSample]) -> float:
        """Data is still under way when a flow stops, and counts over the time that it takes."""
        after = [sample for sample in samples if sample.time >= self.stop]
        if not after or self.stop <= self.start:
            return self.stop
        if self.settings.traffic == "web":
            ends = (
                math.inf if transfer.duration is None else transfer.start + transfer.duration
                for transfer in self.trace.exchanges
            )
            return min(max([self.stop, *ends]), after[-1].time)
        last = next((sample for sample in after if sample.received_bytes), after[0])
        *_, earlier, latest = [FlowSample(self.start, 0)] * 2 + [
            sample for sample in samples if sample.time < last.time
        ]
        rest = 8 * (last.received_bytes - latest.received_bytes)
        if rest <= 0:
            return self.stop
        # The rest is taken to come at the pace of the interval before, or else at a stream's own.
        bits = 8 * (latest.received_bytes - earlier.received_bytes)
        pace = bits / (latest.time - earlier.time) if bits > 0 < latest.time - earlier.time else 0
        if not pace and self.settings.stream_rate:
            room = (self.most_goodput or math.inf) / len(self.settings.starts)
            pace = min(self.settings.stream_rate * self.settings.payload_share, room)
        if not pace:
            return last.time
        pace = min(pace, self.most_goodput or math.inf)
        return min(max(self.stop, latest.time + rest / pace), last.time)

    def goodput(self, edges: Floats) -> Floats:
        """Bit/s between each edge and the next, while running. NaN where nothing is known."""
        times, bits = self.received
        edges = np.clip(edges, times[0], times[-1])
        return per_second(np.interp(edges, times, bits), edges)

    @cached_property
    def mean_goodput(self) -> float | None:
        if (window := self.window) is None:
            return None
        value = float(self.goodput(np.array([window[0], self.end]))[0])
        return None if np.isnan(value) else value

    def transfer_rates(self) -> list[float]:
        """Bit/s of each finished transfer. A shaper may let a short one through in a burst."""
        most = self.most_goodput if self.most_goodput and self.method > 1 else math.inf
        finished = ((item.size_bytes, item.duration) for item in self.exchanges())
        return [min(8 * size / duration, most) for size, duration in finished if duration]

    def mean_rtt(self) -> float | None:
        begin = max(self.start, self.warmup)
        rtts = [s.rtt for s in self.trace.samples if s.rtt and begin <= s.time <= self.stop]
        return sum(rtts) / len(rtts) if rtts else self._mean_round_trip()

    def _mean_round_trip(self) -> float | None:
        times = durations(self.exchanges())
        return float(times.mean()) if len(times) and self.settings.traffic != "web" else None

    @cached_property
    def call(self) -> CallScore | None:
        """For voice that was sent after the warm-up."""
        counts = self.trace.datagrams
        if self.settings.traffic != "voice" or not counts or not counts.sent:
            return None
        return score_call(counts.sent, self.trace.delay_counts)

    def exchanges(self) -> list[Exchange]:
        """Those that began after the warm-up."""
        return [exchange for exchange in self.trace.exchanges if exchange.start >= self.warmup]


def measured_flows(setup: Setup, traces: Sequence[FlowTrace]) -> list[MeasuredFlow]:
    """In the scenario's order."""
    by_key = {(trace.name, trace.index): trace for trace in traces}
    links = setup.links_by_hop()
    flows = []
    for flow in setup.flows:
        slowest = min((rate for hop in flow.hops if (rate := links[hop].rate)), default=None)
        flows += [
            MeasuredFlow(
                settings=flow,
                trace=by_key.get((flow.name, index)) or FlowTrace(flow.name, index),
                start=start,
                stop=max(start, min(flow.stop, setup.duration)),
                warmup=setup.warmup,
                most_goodput=slowest and slowest * flow.payload_share,
                method=setup.method,
            )
            for index, start in enumerate(flow.starts)
        ]
    return flows


def per_second(totals: Floats, times: Floats) -> Floats:
    """A running total's rate over each interval, and NaN for an interval of no length."""
    lengths = np.diff(times)
    rates: Floats = np.diff(totals) / np.where(lengths > 0, lengths, np.nan)
    return rates


def durations(exchanges: Sequence[Exchange]) -> Floats:
    return np.array([item.duration for item in exchanges if item.duration is not None], dtype=float)


def traffic_figures(flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    """What is measured of this kind of traffic beyond goodput, pooled over the given flows."""
    return _FIGURES[flows[0].settings.traffic](flows)


def _web_figures(flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    transfers = [exchange for flow in flows for exchange in flow.exchanges()]
    times = durations(transfers)
    rates = [rate for flow in flows for rate in flow.transfer_rates()]
    return {
        "transfers": len(transfers),
        "unfinished": len(transfers) - len(times),
        "completion_ms": _spread_ms(times),
        "transfer_mbps": fmean(rates) / 1e6 if rates else None,
    }


def _probe_figures(flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    probes = [exchange for flow in flows for exchange in flow.exchanges()]
    times = durations(probes)
    return {**_loss(len(probes), len(times)), "delay_ms": _spread_ms(times)}


def _datagram_figures(flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    counts = [flow.trace.datagrams for flow in flows if flow.trace.datagrams]
    timed = [(c.mean_delay, c.received) for c in counts if c.mean_delay is not None and c.received]
    tails = [count.p99_delay for count in counts if count.p99_delay is not None]
    mean = sum(delay * n for delay, n in timed) / sum(n for _, n in timed) if timed else None
    return {
        **_loss(sum(count.sent for count in counts), sum(count.received for count in counts)),
        "delay_ms": {
            "mean": None if mean is None else 1e3 * mean,
            "p99": 1e3 * max(tails) if tails else None,
        },
    }


def _voice_figures(flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    calls = [flow.call for flow in flows if flow.call]
    heard = [call.mouth_to_ear_ms for call in calls if call.mouth_to_ear_ms is not None]
    return _datagram_figures(flows) | {
        "mos": fmean(call.mos for call in calls) if calls else None,
        "min_mos": min((call.mos for call in calls), default=None),
        "r_factor": fmean(call.r_factor for call in calls) if calls else None,
        "late": fmean(call.late for call in calls) if calls else None,
        "mouth_to_ear_ms": fmean(heard) if heard else None,
    }


def _loss(sent: int, arrived: int) -> dict[str, Any]:
    lost = max(sent - arrived, 0)
    return {"sent": sent, "lost": lost, "loss": lost / sent if sent else None}


def _spread_ms(seconds: Floats) -> dict[str, float | None]:
    if not len(seconds):
        return dict.fromkeys(("mean", "p50", "p99", "max"))
    times = 1e3 * seconds
    # Nearest rank, so that each percentile is a time that was measured.
    p50, p99 = np.percentile(times, [50, 99], method="inverted_cdf").tolist()
    return {"mean": float(times.mean()), "p50": p50, "p99": p99, "max": float(times.max())}


_FIGURES: dict[str, Callable[[Sequence[MeasuredFlow]], dict[str, Any]]] = {
    "bulk": lambda flows: {},
    "web": _web_figures,
    "constant": _datagram_figures,
    "voice": _voice_figures,
    **dict.fromkeys(("ping", "query", "connect"), _probe_figures),
    "video": video_figures,
    "calls": admission_figures,
}
