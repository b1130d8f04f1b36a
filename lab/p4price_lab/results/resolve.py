"""From a scenario to its setup, by today's defaults, routes and laws."""

from p4price.laws import make_law
from p4price.settings.port import ETHERNET_HEADER_BYTES
from p4price.telemetry import DELAY_BUCKET_EDGES_US
from p4price_lab.results.setup import METHOD, FlowSetup, LinkSetup, Setup
from p4price_lab.scenario import Flow, Link, Scenario, Topology
from p4price_lab.scenario.host_queues import queued_hosts
from p4price_lab.scenario.marking import class_at
from p4price_lab.scenario.stability import stability_notes
from p4price_lab.scenario.workload import UDP_FRAME_OVERHEAD, stream_rate

_IP_BYTES = {4: 20, 6: 40}
_TCP_BYTES = 32  # with timestamps


def setup_of(scenario: Scenario) -> Setup:
    topology = Topology(scenario)
    queued = {*scenario.switches, *queued_hosts(scenario)}
    return Setup(
        method=METHOD,
        name=scenario.name,
        description=scenario.description,
        scenario=scenario.to_text(),
        duration=scenario.duration,
        warmup=scenario.warmup,
        frame_bytes=scenario.mtu + ETHERNET_HEADER_BYTES,
        payload_share=_tcp_payload_share(scenario),
        delay_edges_us=DELAY_BUCKET_EDGES_US,
        links=tuple(
            link_setup(link, scenario.mtu, tuple(end for end in link.ends if end in queued))
            for link in scenario.links
        ),
        flows=tuple(_flow_setup(flow, scenario, topology) for flow in scenario.flows),
        notes=tuple(stability_notes(scenario, topology)),
    )


def link_setup(link: Link, mtu: int, measured_at: tuple[str, ...]) -> LinkSetup:
    port, queue = link.port(mtu), link.queue
    law = make_law(0, port)
    return LinkSetup(
        ends=link.ends,
        rate=link.rate,
        measured_at=measured_at,
        buffer_time=link.rate and 8 * port.buffer_bytes / link.rate,
        law=queue.law,
        target=queue.target if queue.is_rival else law.target if law else None,
        service=queue.service,
        classes=queue.classes,
        k=queue.ratio if queue.is_divided else None,
    )


def _flow_setup(flow: Flow, scenario: Scenario, topology: Topology) -> FlowSetup:
    hops = topology.hops(flow.source, flow.destination)
    datagram_share = flow.size / (flow.size + UDP_FRAME_OVERHEAD[scenario.ip])
    return FlowSetup(
        name=flow.name,
        traffic=flow.traffic,
        sender=flow.sender if flow.has_sender else None,
        family="priced" if flow.is_priced else "unpriced" if flow.is_unpriced else None,
        service_class=flow.service_class,
        weight=flow.weight,
        starts=tuple(map(flow.start_of, range(flow.count))),
        stop=scenario.stop_of(flow),
        path=(flow.source, *(end.peer for end in hops)),
        hop_classes=tuple(class_at(flow, hops, end) for end in hops),
        base_rtt=topology.base_rtt(flow.source, flow.destination),
        stream_rate=stream_rate(flow, scenario.ip),
        payload_share=datagram_share if flow.is_stream else _tcp_payload_share(scenario),
        erlangs=flow.load if flow.traffic == "calls" else None,
    )


def _tcp_payload_share(scenario: Scenario) -> float:
    payload = scenario.mtu - _IP_BYTES[scenario.ip] - _TCP_BYTES
    return payload / (scenario.mtu + ETHERNET_HEADER_BYTES)
