"""Why a port cannot serve its flows well, however its law is tuned."""

import math
from collections.abc import Callable, Iterator, Sequence

from p4price.base.units import format_rate, format_time, rough_time
from p4price.laws import make_law
from p4price.settings import Port, Queue
from p4price.settings.describe import counted
from p4price_lab.plan.flows import FlowGroup
from p4price_lab.scenario.model.flow import Flow
from p4price_lab.scenario.model.scenario import Scenario
from p4price_lab.scenario.weights import peak_sum

_PRICED_MIN_WINDOW = 0.05  # P4P_DEFAULT_MIN_WINDOW in hosts/laws/core/sender.h
_TCP_MIN_WINDOW = 2
# From this many marks asked for each packet sent, three packets in four are marked.
_MOST_DEMAND = 3
_MOST_DECODED_EXPONENT = 3.5  # marks 97%, beyond which REM's senders cannot read the price
_MOST_PRICES = {"epf": 30, "rem4": 8}  # these need few marks, but their tuner stops here
_LEAST_BUFFER_PACKETS = 5
_FULL = 0.9


def crowding_notes(scenario: Scenario, port: Port, groups: Sequence[FlowGroup]) -> Iterator[str]:
    """`groups` are the greedy flows that cross the port."""

    def peak(amount: Callable[[FlowGroup], float]) -> float:
        measured = (group for group in groups if group.slot.stop > scenario.warmup)
        return peak_sum(scenario, ((group.settings, amount(group)) for group in measured))

    flows, count = [group.settings for group in groups], round(peak(lambda _: 1))
    if port.rate is None or not count:
        return
    law, link = make_law(0, port), f"{format_rate(port.rate)}/s"
    packet_time = 8 * port.frame_bytes / port.rate
    buffered = port.buffer_bytes // port.frame_bytes

    if buffered < _LEAST_BUFFER_PACKETS and (port.buffer is None or port.buffer.unit == "s"):
        yield (
            f"at {link} its buffer holds only {counted(buffered, 'packet')}, so packets are lost "
            "whenever a few come together. Give a buffer such as 'buffer: 20 packets'."
        )
    if law and law.target and law.target < packet_time:
        yield (
            f"at {link} one packet takes {rough_time(packet_time)}, which is longer than the "
            f"target of {format_time(law.target)}, so the link cannot be both full and on target. "
            f"Give a target of {rough_time(4 * packet_time)} or more, or a smaller mtu."
        )

    demand = packet_time * peak(lambda g: g.slot.marks_per_s * _pays_for_rate(g.settings))
    if port.queue.price_rule and demand > _most_demand(port.queue, flows):
        yield (
            f"the weights of {counted(count, 'flow')} ask for {demand:.3g} times as many marks as "
            f"{link} carries packets, so the price saturates, and shares, delay and utilisation "
            "suffer. Lower the weights, or give 'weight_scale: auto'."
        )

    if (used := _fixed_utilisation(port.queue, flows, demand)) < _FULL:
        yield (
            f"its fixed b0 below zero prices even an empty queue, which holds "
            f"{counted(count, 'flow')} to {used:.0%} of the link. Give only 'target'."
        )

    queue = (law.usual_wait if law else 0) or buffered * packet_time
    least = peak(lambda group: _min_window(group.settings) / (group.base_rtt + queue))
    if law is not None and least * packet_time > 1:
        yield (
            f"{counted(count, 'flow')} are too many for {link}: at their smallest windows they "
            f"send {least * packet_time:.0%} of it, so no price can hold the queue and keep the "
            "link full. Use fewer flows, a higher rate or a longer target."
        )


def _most_demand(queue: Queue, flows: Sequence[Flow]) -> float:
    if queue.law in _MOST_PRICES:
        return _MOST_PRICES[queue.law] if queue.is_tuned else math.inf
    if any(flow.sender in ("rem", "vegas-cp") for flow in flows):
        return _MOST_DECODED_EXPONENT / math.log(queue.base)
    return _MOST_DEMAND


def _fixed_utilisation(queue: Queue, flows: Sequence[Flow], demand: float) -> float:
    """The default sender settles at w (1 - p) / p, and p is never under an empty queue's."""
    least_price = -(queue.gamma or 0) * (queue.b0 or 0)
    if queue.law != "sbrm" or least_price <= 0 or any(flow.sender != "price" for flow in flows):
        return 1
    return demand * math.exp(-least_price) / -math.expm1(-least_price)


def _pays_for_rate(flow: Flow) -> bool:
    """The marks that TCP/RM asks for fall as its window does."""
    return flow.pays_by_time and flow.sender != "rm"


def _min_window(flow: Flow) -> float:
    if flow.is_priced:
        return flow.min_window or _PRICED_MIN_WINDOW
    return 0 if flow.sender == "mcp" else _TCP_MIN_WINDOW  # MCP sets a rate
