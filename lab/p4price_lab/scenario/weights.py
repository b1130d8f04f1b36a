"""What a weight pays in a scenario, and the rule behind `weight_scale: auto`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from p4price.base.units import MARKS_PER_WEIGHT
from p4price.tuner import DEMAND_PER_PACKET
from p4price_lab.scenario.model.flow import Flow
from p4price_lab.scenario.model.scenario import Scenario
from p4price_lab.scenario.topology import PortId, Topology


def weight_factor(scenario: Scenario, topology: Topology) -> float:
    """`auto` brings the busiest priced port's peak demand to a tenth of its packets."""
    if scenario.weight_scale != "auto":
        return scenario.weight_scale
    peaks = peak_demands(scenario, topology)
    return DEMAND_PER_PACKET / max(peaks.values()) if peaks else 1.0


def peak_demands(scenario: Scenario, topology: Topology) -> dict[PortId, float]:
    """For each priced port: its most marks asked for a packet, before any scaling."""
    demands: dict[PortId, list[tuple[Flow, float]]] = defaultdict(list)
    for flow in (flow for flow in scenario.flows if flow.pays_by_time):
        for end in topology.hops(flow.source, flow.destination):
            if end.link.queue.has_law and end.settings.rate:
                packets_per_s = end.settings.rate / 8 / end.settings.frame_bytes
                demands[end.id].append((flow, flow.weight * MARKS_PER_WEIGHT / packets_per_s))
    return {port: peak_sum(scenario, amounts) for port, amounts in demands.items()}


def peak_sum(scenario: Scenario, amounts: Iterable[tuple[Flow, float]]) -> float:
    """The largest sum over the flows that run at one time. Each of a `count` has the amount."""
    steps: list[tuple[float, float]] = []
    for flow, amount in amounts:
        steps += [(flow.start_of(index), amount) for index in range(flow.count)]
        steps.append((scenario.stop_of(flow), -amount * flow.count))
    return max(accumulate(step for _, step in sorted(steps)), default=0)
