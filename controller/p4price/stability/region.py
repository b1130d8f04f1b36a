"""Whether a port's settings lie in the stable region, in words for `p4price check`."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from p4price.base.units import rough_time as rough_time
from p4price.laws import make_law
from p4price.laws.price_rule import PriceRule
from p4price.laws.red import MAX_P
from p4price.settings import Network, Port
from p4price.tuner import DEFAULT_MAX_RTT, SENDER_GAIN, Goal

if TYPE_CHECKING:
    from p4price.mechanisms.loops import Loop


class Traffic(NamedTuple):
    """The flows that cross a port, taken as equal ones that all have the longest round trip."""

    sender: str  # "price", "direct" or "reno"
    flows: int
    delay: float
    marks_per_s: float = 0  # of all the flows together
    k: float = SENDER_GAIN


def network_notes(network: Network) -> Iterator[str]:
    for name, switch in network.switches.items():
        for number, port in sorted(switch.ports.items()):
            if words := _presumed_instability(port):
                yield f"{name}: port {number}: {words}"


def _presumed_instability(port: Port) -> str | None:
    """Without knowing the traffic. One light flow of the default sender is the worst case."""
    if port.queue.law not in ("sbrm", "epf") or port.queue.is_tuned or port.rate is None:
        return None
    packet_rate = port.rate / 8 / port.frame_bytes
    delay = port.queue.max_rtt or DEFAULT_MAX_RTT
    words = instability(port, Traffic("price", 1, delay, packet_rate / 100))
    if words and port.queue.max_rtt is None:
        words += " If all round trips are shorter, say so with 'max_rtt'."
    return words


def instability(port: Port, traffic: Traffic) -> str | None:
    """None if the port is stable, or if the model does not cover its law and this sender."""
    loop = _red_loop(port, traffic) if traffic.sender == "reno" else _priced_loop(port, traffic)
    if loop is None:
        return None
    from p4price.stability.nyquist import critical, crossing

    found = crossing(loop, traffic.delay)
    if found.margin >= 1:
        return None
    limit = min(critical(loop).delay, traffic.delay)
    reach = f"beyond a round trip of {rough_time(limit)}" if limit else "at any round trip"
    cure = "Lower max_p, or move the thresholds apart"
    if port.queue.is_tuned:
        needed = max_rtt_for(traffic.delay, loop.round_trip(0), traffic.k)
        cure = f"The tuner would have to back off; give 'max_rtt: {rough_time(needed)}'"
    elif port.queue.price_rule:
        cure = "Lower gamma, or give only 'target'; `p4price plan` shows the region"
    return (
        f"at {rough_time(traffic.delay)} its settings are outside the stable region, and the queue "
        f"may oscillate {reach}. {cure}."
    )


def max_rtt_for(delay: float, target: float, k: float) -> float:
    """The tuner takes senders to have the default gain, so a larger one counts as delay."""
    return delay + (delay + target) * max(k / SENDER_GAIN - 1, 0)


def _priced_loop(port: Port, traffic: Traffic) -> "Loop | None":
    queue, law = port.queue, make_law(0, port)
    if law is None or queue.price_rule not in ("pc2", "pc3"):
        return None
    from p4price.mechanisms.loops import PricedLoop, Source

    gamma, b0 = law.parameters
    assert gamma is not None and b0 is not None, "both rules have them"
    gamma *= math.log(queue.base)
    packet_rate = 1 / law.packet_time
    source: Source = "price"
    if traffic.sender == "direct" and queue.law == "epf":
        source = "explicit"
    elif traffic.sender == "direct" and traffic.marks_per_s < packet_rate:
        source = "direct"
    alpha = law.rule.alpha if isinstance(law, PriceRule) else 0
    each = traffic.marks_per_s / traffic.flows
    loop = PricedLoop(packet_rate, traffic.flows, each, gamma, b0, traffic.k, source, alpha)
    if queue.is_tuned and not alpha:
        goal = Goal.for_target(law.usual_wait, queue.max_rtt)
        return loop.holding(goal.target, goal.steepest / packet_rate)
    return loop


def _red_loop(port: Port, traffic: Traffic) -> "Loop | None":
    queue = port.queue
    if queue.min_th is None or queue.max_th is None or queue.wq is None or port.rate is None:
        return None
    if queue.classic == "coupled":  # the model has Reno meet RED's own chance
        return None
    from p4price.mechanisms.loops import RedLoop

    packet_rate = port.rate / 8 / port.frame_bytes
    max_p = MAX_P if queue.max_p is None else queue.max_p
    if not max_p:
        return None
    loop = RedLoop(packet_rate, traffic.flows, queue.min_th, queue.max_th, max_p, queue.wq)
    # The model holds only between the thresholds.
    backlog = (loop.round_trip(traffic.delay) - traffic.delay) * packet_rate
    return loop if backlog <= queue.max_th else None
