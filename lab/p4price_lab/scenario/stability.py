"""Notes on the ports that cannot hold their queues: `check`, `run` and the summary give them."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from p4price.settings import Port
from p4price.stability.region import Traffic, instability
from p4price_lab.scenario.crowding import crowding_notes
from p4price_lab.scenario.flow import Flow
from p4price_lab.scenario.host_queues import queued_hosts
from p4price_lab.scenario.scenario import Scenario
from p4price_lab.scenario.topology import LinkEnd, Topology

# The model has these mixes of senders, each as the source that stands for it.
_MODELLED = {
    frozenset({"price"}): "price",
    frozenset({"direct"}): "direct",
    frozenset({"price", "direct"}): "price",
    frozenset({"reno"}): "reno",
}


def stability_notes(scenario: Scenario, topology: Topology) -> Iterator[str]:
    queued = {*scenario.switches, *queued_hosts(scenario)}
    ends: dict[tuple[str, int], LinkEnd] = {}
    crossing: dict[tuple[str, int], list[Flow]] = defaultdict(list)
    rtts: dict[str, float] = {}
    for flow in (flow for flow in scenario.flows if flow.has_sender):
        rtts[flow.name] = topology.base_rtt(flow.source, flow.destination)
        for end in topology.hops(flow.source, flow.destination):
            if end.node in queued and end.link.rate:
                ends[end.node, end.port] = end
                crossing[end.node, end.port].append(flow)

    def base_rtt(flow: Flow) -> float:
        return rtts[flow.name]

    marks_per_weight = scenario.marks_per_weight()
    for place, end in ends.items():
        port, flows = end.link.port(scenario.mtu), crossing[place]
        bulk = [flow for flow in flows if flow.traffic == "bulk"]
        notes = list(crowding_notes(scenario, port, bulk, base_rtt, marks_per_weight))
        if words := _instability(port, flows, base_rtt, marks_per_weight):
            notes.append(words)
        yield from (f"{end.name}: {note}" for note in notes)


def _instability(
    port: Port, flows: list[Flow], base_rtt: Callable[[Flow], float], marks_per_weight: float
) -> str | None:
    if port.queue.price_rule:  # other senders hardly answer a price
        flows = [flow for flow in flows if flow.is_priced]
    sender = _MODELLED.get(frozenset(flow.sender for flow in flows))
    if port.queue.law == "none" or not sender:
        return None
    traffic = Traffic(
        sender,
        flows=sum(flow.count for flow in flows),
        delay=max(map(base_rtt, flows)),
        marks_per_s=marks_per_weight * sum(flow.count * flow.weight for flow in flows),
        k=max(flow.k for flow in flows),
    )
    return instability(port, traffic) if traffic.delay else None
