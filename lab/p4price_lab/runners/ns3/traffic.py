"""Starts a scenario's flows in the simulator, and reads what became of them."""

import math
from ctypes import CDLL, c_uint64

from p4price_hosts.media.native import Plan
from p4price_hosts.media.playlist import outcome_of
from p4price_hosts.view import note_view
from p4price_lab.results.recording import Datagrams, Exchange, FlowSample, FlowTrace, count_delays
from p4price_lab.runners.ns3.library import (
    UNDER_WAY,
    DatagramCounts,
    ExchangeRecord,
    FlowSpec,
    SenderSpec,
    nanoseconds,
)
from p4price_lab.scenario import FlowInstance, Scenario, Topology, senders_of, web_schedule
from p4price_lab.scenario.marking import markings_of
from p4price_lab.scenario.media import playlist_of
from p4price_lab.scenario.workload import first_datagram, stream_rate

_ALGORITHMS = {"reno": "TcpLinuxReno", "cubic": "TcpCubic", "bbr": "TcpBbr", "dctcp": "TcpDctcp"}
_INITIAL_WINDOW = 10
# From this round trip on, TCP's timer is cautious. On shorter paths that only starves flows under
# heavy loss, which Linux's timestamps and loss probes would rescue.
_LONG_PATH = 0.1
# IP, and then TCP with timestamps or UDP with our transport's header.
_HEADER_BYTES = {4: 52, 6: 72}
_PRICE_OPTION_BYTES = 8
_TCP_BEYOND_UDP_BYTES = 12
# Each kind's number in api.h, and its payload in each direction.
_PROBES = {"ping": (0, 56), "query": (1, 100), "connect": (2, 0)}
# Past this, making the samples would take longer than simulating the packets.
_SAMPLE_BUDGET = 20_000
_FEWEST_SAMPLES = 20


class Traffic:
    def __init__(
        self, simulator: CDLL, scenario: Scenario, nodes: dict[str, int], seed: int, interval: float
    ) -> None:
        """Flows are sampled at `interval`, or less often when there are many."""
        self._simulator = simulator
        self._scenario = scenario
        self._senders = senders_of(scenario)
        self._topology = Topology(scenario)
        self._markings = markings_of(scenario)
        self._instances = list(scenario.flow_instances())
        samples = max(_FEWEST_SAMPLES, _SAMPLE_BUDGET // max(len(self._instances), 1))
        self.interval = interval * math.ceil(scenario.duration / samples / interval)
        self._traces = [
            FlowTrace(flow.name, index, feedback="transport" if flow.uses_own_law else None)
            for flow, index, *_ in self._instances
        ]
        self._plans: dict[tuple[str, int], Plan] = {}
        for instance in self._instances:
            self._add(instance, nodes, seed)
        self._views = [
            (self._traces[number], simulator.sim_view(number).contents)
            for number, (flow, *_) in enumerate(self._instances)
            if flow.is_unpriced and flow.traffic == "bulk"
        ]

    def tick(self, now: float, milestone: bool) -> None:
        totals, rtts = ((c_uint64 * len(self._traces))() for _ in range(2))
        self._simulator.sim_read_flows(totals, rtts)
        for instance, trace, total, rtt in zip(
            self._instances, self._traces, totals[:], rtts[:], strict=True
        ):
            if instance.flow.traffic not in _PROBES:
                known = rtt and now <= instance.stop
                trace.samples.append(FlowSample(now, total, rtt / 1e9 if known else None))
        for trace, view in self._views:
            note_view(trace.views, now, view.read())

    def finish(self) -> list[FlowTrace]:
        for number, (instance, trace) in enumerate(zip(self._instances, self._traces, strict=True)):
            if instance.flow.is_stream:
                trace.datagrams = self._datagrams(number)
                if instance.flow.traffic == "voice":
                    delays = self._simulator.sim_datagram_delays(number)[: trace.datagrams.received]
                    trace.delay_counts = count_delays(delay / 1e9 for delay in delays)
            elif plan := self._plans.get((trace.name, trace.index)):
                trace.feedback = "transport"
                trace.levels, trace.calls = outcome_of(plan)
            elif instance.flow.traffic != "bulk":
                trace.exchanges = self._exchanges(number, instance.flow.traffic == "web")
        return self._traces

    def _add(self, instance: FlowInstance, nodes: dict[str, int], seed: int) -> None:
        flow, index, start, stop, _ = instance
        simulator = self._simulator
        ends = nodes[flow.source], nodes[flow.destination]
        spec = FlowSpec(*ends, nanoseconds(start), nanoseconds(stop), *self._markings[flow.name])
        if flow.traffic == "bulk":
            simulator.sim_add_bulk(spec, self._sender(instance))
        elif flow.traffic == "web":
            schedule = web_schedule(flow, index, seed, start, stop)
            transfers = (ExchangeRecord * len(schedule))(
                *(ExchangeRecord(nanoseconds(time), size, UNDER_WAY) for time, size in schedule)
            )
            simulator.sim_add_web(spec, self._sender(instance), transfers, len(transfers))
        elif flow.is_media:
            plan = self._plans[flow.name, index] = playlist_of(
                self._scenario, instance, seed
            ).plan()
            simulator.sim_add_media(spec, plan)
        elif rate := stream_rate(flow, self._scenario.ip):
            spec.start_ns = nanoseconds(first_datagram(flow, index, seed, start))
            simulator.sim_add_constant(spec, rate, flow.size, nanoseconds(self._scenario.warmup))
        else:
            kind, payload_bytes = _PROBES[flow.traffic]
            simulator.sim_add_probes(spec, kind, max(1, nanoseconds(flow.interval)), payload_bytes)

    def _sender(self, instance: FlowInstance) -> SenderSpec:
        flow = instance.flow
        segment_bytes = self._scenario.mtu - _HEADER_BYTES[self._scenario.ip]
        if law := self._senders.get(flow.name):
            if self._markings[flow.name].slow_start_bit:
                segment_bytes -= _TCP_BEYOND_UDP_BYTES
            if law.signal == "explicit":
                segment_bytes -= _PRICE_OPTION_BYTES
            return SenderSpec(law=law.pack(), segment_bytes=segment_bytes)
        # As in Linux, DCTCP without ECN is Reno.
        algorithm = "reno" if flow.sender == "dctcp" and not flow.ecn else flow.sender
        return SenderSpec(
            tcp=f"ns3::{_ALGORITHMS[algorithm]}".encode(),
            segment_bytes=segment_bytes,
            initial_window=math.ceil(flow.initial_window or _INITIAL_WINDOW),
            ecn=flow.ecn,
            paced=flow.paced or algorithm == "bbr",  # which is nothing without its pace
            long_path=self._topology.base_rtt(flow.source, flow.destination) >= _LONG_PATH,
        )

    def _exchanges(self, number: int, with_unfinished: bool) -> list[Exchange]:
        count = c_uint64()
        records = self._simulator.sim_exchanges(number, count)
        return [
            Exchange(r.start_ns / 1e9, r.bytes, r.duration_ns / 1e9 if r.duration_ns >= 0 else None)
            for r in records[: count.value]
            if with_unfinished or r.duration_ns != UNDER_WAY
        ]

    def _datagrams(self, number: int) -> Datagrams:
        counts = DatagramCounts()
        self._simulator.sim_read_datagrams(number, counts)
        delays = (counts.mean_delay_ns / 1e9, counts.p99_delay_ns / 1e9) if counts.received else ()
        return Datagrams(counts.received + counts.lost, counts.received, *delays)
