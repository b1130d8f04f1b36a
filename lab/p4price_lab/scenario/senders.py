"""What each priced flow's sender is told: its own keys, and what its path's ports signal."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from p4price.base.units import MARKS_PER_WEIGHT, format_rate
from p4price.settings import Queue
from p4price_hosts.sender import Sender
from p4price_lab.scenario.model.flow import Flow
from p4price_lab.scenario.topology import LinkEnd, PortId
from p4price_lab.scenario.unpriced import with_own_keys

# The senders that work a price out, with the laws that give them one and the signal they read.
_DECODERS = {
    "rem": {"rem": "ecn", "rem4": "ecn"},
    "vegas-cp": {"rem": "ecn", "rem4": "four-bits", "epf": "explicit"},
}
_PAIRS = (
    "sender rem works with laws rem and rem4; vegas-cp with rem, rem4 and epf; "
    "price, direct, rm, wtp and multcp with any law"
)
# The mark rates at which a price can be decoded (Athuraliya and Low, VI-A).
_READABLE = (0.05, 0.99)
_SIGNAL_NAMES = {"ecn": "ECN marks", "four-bits": "four bits", "explicit": "an explicit price"}


class _Reading(NamedTuple):
    signal: str = "ecn"
    phi: float | None = None


def reading_faults(flow: Flow, hops: list[LinkEnd]) -> Iterator[tuple[str, str]]:
    """Why a priced flow cannot read its path, each with the flow's key that is at fault."""
    managed = _managed(hops)
    if laws := _DECODERS.get(flow.sender):
        foreign = [end for end in managed if end.link.queue.law not in laws]
        if foreign:
            law = f"law {foreign[0].link.queue.law} on {foreign[0].name}"
            yield "sender", f"sender {flow.sender} cannot read {law}; {_PAIRS}"
            return
        if not managed:
            yield "sender", f"no link on this flow's path has a law for it to read; {_PAIRS}"
            return
    readings = [(end, _reading(flow, end.link.queue)) for end in managed]
    for end, reading in readings[1:]:
        if reading != readings[0][1]:
            yield "sender", _disagreement(flow, *readings[0], end, reading)
            break
    if flow.x_min and flow.x_min > (x_max := _x_max(flow, hops) or math.inf):
        yield "x_min", f"this is above x_max, which is {format_rate(x_max)}; lower it"


def decoding_notes(
    flow: Flow, hops: list[LinkEnd], prices: Mapping[PortId, float]
) -> Iterator[str]:
    """For a flow whose path will mark too seldom or too often to tell it its price."""
    if not flow.is_priced or flow.sender not in _DECODERS:
        return
    managed = _managed(hops)
    signal, phi = _reading(flow, managed[0].link.queue)
    own = [prices.get(end.id, 0) for end in managed]
    if signal == "explicit" or not phi or not all(own):
        return
    # The path's price lies between the largest of these and their sum.
    least, most = 1 - phi ** -max(own), 1 - phi ** -sum(own)
    if most < _READABLE[0] or (signal == "ecn" and least > _READABLE[1]):
        yield (
            f"about {most:.2%} of its packets will be marked, and {flow.sender} "
            f"reads a price well only from {_READABLE[0]:.0%} to {_READABLE[1]:.0%}; "
            "use 'weight_scale: auto', or another phi."
        )


def sender_of(flow: Flow, hops: list[LinkEnd], marks_per_weight: float) -> Sender:
    """For a flow that runs one of our laws."""
    reading = next((_reading(flow, end.link.queue) for end in _managed(hops)), _Reading())
    frame_bits = 8 * hops[0].settings.frame_bytes
    x_max = _x_max(flow, hops) if flow.sender == "rem" else None
    sender = Sender(
        law=flow.sender,
        marks_per_second=flow.weight
        * (marks_per_weight if flow.pays_by_time else MARKS_PER_WEIGHT),
        weight=1.0 if flow.pays_by_time else flow.weight,
        k=flow.k,
        min_window=flow.min_window,
        initial_window=flow.initial_window,
        slow_start=flow.slow_start,
        signal=reading.signal,
        phi=reading.phi,
        history=flow.history,
        x_min=flow.x_min and flow.x_min / frame_bits,
        x_max=x_max and x_max / frame_bits,
        beta=flow.beta,
        smoothed=flow.smoothed,
        min_rtt=flow.min_rtt,
        form=flow.form,
        ignore_loss=flow.ignore_loss,
        paced=flow.paced,
    )
    return with_own_keys(sender, flow, hops) if flow.is_unpriced else sender


def _managed(hops: list[LinkEnd]) -> list[LinkEnd]:
    return [end for end in hops if end.link.queue.law != "none"]


def _reading(flow: Flow, queue: Queue) -> _Reading:
    if laws := _DECODERS.get(flow.sender):
        return _Reading(laws[queue.law], queue.base)
    return _Reading("explicit" if (flow.sender, queue.law) == ("direct", "epf") else "ecn")


def _x_max(flow: Flow, hops: list[LinkEnd]) -> float | None:
    return flow.x_max or min((2 * end.link.rate for end in hops if end.link.rate), default=None)


def _disagreement(flow: Flow, a: LinkEnd, at_a: _Reading, b: LinkEnd, at_b: _Reading) -> str:
    if at_a.signal != at_b.signal:
        return (
            f"sender {flow.sender} reads one signal, but {a.name} gives it "
            f"{_SIGNAL_NAMES[at_a.signal]} and {b.name} {_SIGNAL_NAMES[at_b.signal]}; "
            "give both links the same law"
        )
    return (
        f"sender {flow.sender} decodes with one phi, but {a.name} has {at_a.phi:.10g} and "
        f"{b.name} has {at_b.phi:.10g}; give both links the same"
    )
