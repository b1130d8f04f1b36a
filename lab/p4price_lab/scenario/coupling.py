"""What a classic flow's weight is worth at each coupled port of a scenario."""

import math
from collections import defaultdict
from statistics import geometric_mean
from typing import TYPE_CHECKING

from p4price_lab.scenario.senders import senders_of
from p4price_lab.scenario.topology import Topology

if TYPE_CHECKING:
    from p4price_lab.scenario.scenario import Scenario


def coupled_topology(scenario: "Scenario") -> Topology:
    """The topology to run, in which `classic_weight` means what the flows' weights do.

    A port takes a weight of 1 to accept 20 marks a second. `weight_scale` multiplies that, and a
    sender that decodes its price from 1 - phi^-price accepts ln phi times as many.
    """
    topology, senders = Topology(scenario), senders_of(scenario)
    factor = scenario.weight_factor()
    scales: dict[tuple[str, int], list[float]] = defaultdict(list)
    for flow in scenario.flows:
        if flow.pays_by_time:
            scale = factor * math.log(senders[flow.name].phi or math.e)
            for end in topology.hops(flow.source, flow.destination):
                scales[end.node, end.port].append(scale)
    return Topology(scenario, {port: geometric_mean(each) for port, each in scales.items()})
