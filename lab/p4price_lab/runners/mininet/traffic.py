"""Gives each host's agent its share of a scenario's flows, and joins their reports."""

import sys
from collections import Counter

import p4price_hosts
from p4price_hosts import PricedTcp
from p4price_lab.results.recording import Datagrams, Exchange, FlowSample, FlowTrace
from p4price_lab.runners.mininet.agent.messages import Job, Measured, Plan, Report
from p4price_lab.runners.mininet.control import timetable
from p4price_lab.runners.mininet.network import Network, tcp_ecn
from p4price_lab.runners.mininet.processes import Peer
from p4price_lab.scenario import Flow, FlowInstance, senders_of, web_schedule
from p4price_lab.scenario.marking import markings_of
from p4price_lab.scenario.media import playlist_of
from p4price_lab.scenario.workload import first_datagram, stream_interval

MAX_FLOWS_AT_HOST = 20_000  # each takes a port, and ephemeral ports start at 32768
_FIRST_PORT = 1024
_PROBE_PAYLOAD = {"ping": 56, "query": 100, "connect": 0}
_SAMPLE_INTERVAL = 0.1
_MAX_FLOW_SAMPLES = 1_000_000


class Agent(Peer):
    def __init__(self, network: Network, host: str) -> None:
        command = [sys.executable, "-m", "p4price_lab.runners.mininet.agent"]
        super().__init__(f"the traffic agent on {host}", network.inside(host, command))


class Traffic:
    def __init__(self, network: Network, seed: int, priced_tcp: PricedTcp | None) -> None:
        """Without `priced_tcp`, every priced flow runs over UDP."""
        self._network = network
        self._priced_tcp = priced_tcp
        self._scenario = scenario = network.scenario
        self._senders = senders_of(scenario)
        self._markings = markings_of(scenario)
        self._jobs: list[tuple[Flow, int, Job]] = []
        jobs_at: Counter[str] = Counter()
        for instance in scenario.flow_instances():
            flow = instance.flow
            job = self._job(instance, _FIRST_PORT + jobs_at[flow.destination], seed)
            jobs_at[flow.destination] += 1
            self._jobs.append((flow, instance.index, job))
        busy = {host for flow in scenario.flows for host in (flow.source, flow.destination)}
        self._agents = {host: Agent(network, host) for host in scenario.hosts if host in busy}
        self.processes = [agent.process for agent in self._agents.values()]

    def prepare(self) -> None:
        """Returns once every receiver is listening."""
        scenario, priced_tcp = self._scenario, self._priced_tcp
        interval = max(_SAMPLE_INTERVAL, scenario.duration * len(self._jobs) / _MAX_FLOW_SAMPLES)
        self._sample_times = timetable(scenario.warmup, scenario.duration, interval)
        for host, agent in self._agents.items():
            sources = [job for flow, _, job in self._jobs if flow.source == host]
            sinks = [job for flow, _, job in self._jobs if flow.destination == host]
            times = self._sample_times, scenario.warmup, scenario.duration
            agent.send(
                Plan(sources, sinks, *times, priced_tcp, self._marked(host, sources + sinks))
            )
        for agent in self._agents.values():
            agent.receive()

    def start(self, epoch: float) -> None:
        for agent in self._agents.values():
            agent.send(epoch)

    def end_soon_after(self, moment: float) -> float:
        """Ends the run at the agents' next sample, and returns its time."""
        end = next((time for time in self._sample_times if time >= moment), self._scenario.duration)
        for agent in self._agents.values():
            agent.send(end)
        return end

    def grace(self) -> float:
        """How long after the end a probe or a datagram could still be on its way."""
        topology = self._network.topology
        longest = 0.0
        for flow in self._scenario.flows:
            if not flow.has_sender:
                full_queues = 2 * sum(
                    8 * end.settings.buffer_bytes / end.link.rate
                    for end in topology.hops(flow.source, flow.destination)
                    if end.link.rate
                )
                round_trip = topology.base_rtt(flow.source, flow.destination) + full_queues
                longest = max(longest, round_trip + 0.1)
        return longest

    def collect(self) -> tuple[list[FlowTrace], list[str]]:
        """Each flow's trace, and warnings about those that went wrong."""
        for agent in self._agents.values():
            agent.send("report")
        reports: dict[str, Report] = {host: agent.receive() for host, agent in self._agents.items()}
        traces, warnings = [], []
        for flow, index, job in self._jobs:
            source = reports[flow.source].sources[job.number]
            receiver = reports[flow.destination]
            sink = receiver.sinks[job.number]
            traces.append(_trace(flow, index, source, sink, receiver.sample_times))
            warnings += [
                f"Flow {flow.name} {end.problem}." for end in (source, sink) if end.problem
            ]
        return traces, list(dict.fromkeys(warnings))

    def _marked(self, host: str, jobs: list[Job]) -> str | None:
        """The host's interface, if its TCP is to carry TMD's bit."""
        is_asked = any(job.slow_start_bit and not job.over_udp for job in jobs)
        if not is_asked or p4price_hosts.unavailable():
            return None
        return self._network.interface(self._network.topology.ports_of(host)[0])

    def _job(self, instance: FlowInstance, port: int, seed: int) -> Job:
        flow, index, start, stop, _ = instance
        marking = self._markings[flow.name]
        return Job(
            number=len(self._jobs),
            traffic=flow.traffic,
            over_udp=flow.uses_own_law and (flow.transport == "udp" or not self._priced_tcp),
            mtu=self._scenario.mtu,
            start=first_datagram(flow, index, seed, start),
            stop=stop,
            address=str(self._network.topology.address(flow.destination)),
            port=port,
            # Every kernel has Reno.
            sender=self._senders.get(flow.name, flow.sender if flow.has_sender else "reno"),
            tcp_ecn=tcp_ecn(self._scenario, priced=flow.is_priced, ecn=flow.ecn),
            size=_PROBE_PAYLOAD.get(flow.traffic, flow.size),
            interval=stream_interval(flow, self._scenario.ip),
            transfers=web_schedule(flow, index, seed, start, stop) if flow.traffic == "web" else [],
            playlist=playlist_of(self._scenario, instance, seed) if flow.is_media else None,
            dscp=marking.dscp,
            slow_start_bit=marking.slow_start_bit,
        )


def _trace(
    flow: Flow, index: int, source: Measured, sink: Measured, times: list[float]
) -> FlowTrace:
    rtts = source.rtts or [None] * len(sink.received_bytes)
    trace = FlowTrace(
        name=flow.name,
        index=index,
        samples=list(map(FlowSample, times, sink.received_bytes, rtts)),
        exchanges=[Exchange(*exchange) for exchange in source.exchanges + sink.exchanges],
        feedback=source.feedback,
        levels=source.levels,
        calls=source.calls,
        delay_counts=sink.delay_counts,
        views=source.views,
    )
    if flow.is_stream:
        trace.datagrams = Datagrams(
            source.datagrams, sink.datagrams, sink.mean_delay, sink.p99_delay
        )
    return trace
