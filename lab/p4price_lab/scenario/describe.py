"""A scenario in words, so that a user sees how its file was understood."""

from collections.abc import Iterator

from p4price.base.units import format_rate, format_time
from p4price.settings.describe import counted, describe_port, section
from p4price_lab.scenario.checks import TARGETS, target_problems
from p4price_lab.scenario.flow import Flow
from p4price_lab.scenario.link import Link
from p4price_lab.scenario.marking import marking_notes, marking_of
from p4price_lab.scenario.media import describe_media, media_problems
from p4price_lab.scenario.scenario import Scenario
from p4price_lab.scenario.senders import decoding_notes
from p4price_lab.scenario.stability import stability_notes
from p4price_lab.scenario.topology import Topology
from p4price_lab.scenario.unpriced import unpriced_notes


def describe_scenario(scenario: Scenario) -> list[str]:
    scenario.refuse(media_problems(scenario))  # a bad trace cannot be described
    topology = Topology(scenario)
    instances = scenario.flow_instances()
    marks_per_s = {instance.flow.name: instance.marks_per_s for instance in instances}
    targets = [target for target in TARGETS if not any(target_problems(scenario, target))]
    # Links with a rate come first, since a long list is cut short.
    links = sorted(scenario.links, key=lambda link: (link.queue.law == "none", link.rate is None))
    flows = [
        f"{_route(flow, topology)}, {_traffic(scenario, flow, marks_per_s[flow.name])}"
        f"{_marking(flow, topology)}{_timing(flow, scenario)}"
        for flow in scenario.flows
    ]
    return [
        f"A valid scenario: {counted(len(instances), 'flow')}, "
        f"{counted(len(scenario.hosts), 'host')}, {counted(len(scenario.switches), 'switch')}; "
        f"IPv{scenario.ip}, MTU {scenario.mtu}, seed {scenario.seed}.",
        f"It runs for {format_time(scenario.duration)}, measured from "
        f"{format_time(scenario.warmup)} on. Targets: {', '.join(targets) or 'none'}.",
        *section("Links", [_link(link, scenario.mtu) for link in links]),
        *section("Flows", flows),
        *section("Notes", list(_notes(scenario, topology))),
    ]


def _link(link: Link, mtu: int) -> str:
    port = link.port(mtu).model_copy(update={"queue": link.queue})
    words = f"{' - '.join(link.ends)}: delay {format_time(link.delay)}, {describe_port(port)}"
    return words if link.trusted else f"{words}, untrusted"


def _route(flow: Flow, topology: Topology) -> str:
    rtt = format_time(round(topology.base_rtt(flow.source, flow.destination), 9))
    return f"{flow.name}: {flow.count} from {flow.source} to {flow.destination}, RTT {rtt}"


def _traffic(scenario: Scenario, flow: Flow, marks_per_s: float) -> str:
    if flow.is_media:
        return describe_media(scenario, flow, marks_per_s)
    if flow.rate is not None:
        return f"constant {format_rate(flow.rate)}/s of {flow.size}B datagrams"
    if not flow.has_sender:
        return f"{flow.traffic} every {format_time(flow.interval)}"
    words = _sender(flow, marks_per_s)
    if flow.traffic == "web":
        words += f", {flow.arrivals:g} web transfers/s of {flow.size}B on average"
    return words


def _sender(flow: Flow, marks_per_s: float) -> str:
    words = flow.sender
    if flow.smoothed or flow.min_rtt:
        words += " (smoothed)" if flow.smoothed else " (by the least RTT)"
    if flow.sender == "wtp":
        words += f" ({flow.form} form), {flow.weight:g} marks a round trip"
    elif flow.sender == "multcp":
        words += f", as {flow.weight:g} Reno flows"
    elif flow.is_priced:
        words += f", weight {flow.weight:g} ({marks_per_s:.6g} marks/s)"
    elif flow.uses_own_law and flow.transport == "udp":
        words += " over UDP"
    elif flow.ecn:
        words += " with ECN"
    return words


def _marking(flow: Flow, topology: Topology) -> str:
    dscp, slow_start_bit = marking_of(flow, topology.hops(flow.source, flow.destination))
    words = f", class delay (DSCP {dscp})" if flow.service_class == "delay" else ""
    return words + (", with the slow-start bit" if slow_start_bit else "")


def _timing(flow: Flow, scenario: Scenario) -> str:
    first, last, stop = flow.start, flow.start_of(flow.count - 1), scenario.stop_of(flow)
    words = f", starting at {format_time(round(first, 9))}" if last else ""
    if last > first:
        words += f" to {format_time(round(last, 9))}"
    return words + (f", until {format_time(stop)}" if stop < scenario.duration else "")


def _notes(scenario: Scenario, topology: Topology) -> Iterator[str]:
    """What is valid, yet often not what was meant."""
    for link in scenario.links:
        if link.queue.law == "none" and (link.queue.target or link.queue.gamma):
            yield f"{' - '.join(link.ends)}: the law is none, so its parameters do nothing."
    for flow in scenario.flows:
        hops = topology.hops(flow.source, flow.destination)
        links = [end.link for end in hops]
        yield from (f"{flow.name}: {note}" for note in marking_notes(flow, hops))
        yield from (f"{flow.name}: {note}" for note in unpriced_notes(flow, hops))
        if flow.traffic == "bulk" and not any(link.rate for link in links):
            yield f"{flow.name}: no link on its path has a rate, so the machine sets its speed."
        elif (flow.is_priced or flow.is_media) and not any(link.queue.is_priced for link in links):
            yield f"{flow.name}: no switch port on its path has a pricing law."
        if not (flow.is_priced or flow.is_media) and flow.weight != 1:
            yield f"{flow.name}: only priced senders act on a weight."
        if unused := _unused_keys(flow):
            user = flow.sender if flow.has_sender else f"{flow.traffic} traffic"
            yield f"{flow.name}: {user} ignores {', '.join(map(repr, unused))}."
        if scenario.stop_of(flow) <= scenario.warmup:
            yield f"{flow.name}: it stops within the warm-up, so the summary shows nothing of it."
    yield from decoding_notes(scenario, topology)
    yield from stability_notes(scenario, topology)


def _unused_keys(flow: Flow) -> list[str]:
    """These are not refused, so that one edit can change a flow's sender or its traffic."""
    keys: tuple[str, ...] = () if flow.is_priced else ("k",)
    if not flow.uses_own_law:
        keys += ("min_window", "slow_start")
    if flow.is_unpriced and flow.sender == "mcp":
        keys += ("min_window", "slow_start", "initial_window", "paced")
    if not flow.has_sender:
        keys += ("sender", "transport", "initial_window", "paced")
    return [key for key in keys if key in flow.model_fields_set]
