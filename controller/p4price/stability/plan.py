"""Settings for one link, with what the model predicts of them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from p4price.base import units
from p4price.base.fields import Mtu, Rate, Wait, Weight, in_order, ranged, whole
from p4price.base.model import Model
from p4price.base.problems import Problem, quoted
from p4price.mechanisms.loops import PricedLoop
from p4price.settings.port import ETHERNET_HEADER_BYTES, MAX_WAIT
from p4price.stability.nyquist import Crossing, critical, crossing
from p4price.stability.region import max_rtt_for
from p4price.tuner import DEMAND_PER_PACKET, SENDER_GAIN, Goal


def _ends(value: object) -> object:
    """One value, or two as in 10ms-100ms, 10-100ms or 4..40."""
    if not isinstance(value, str):
        return value
    ends = re.split(r"(?<=[^eE\s])\s*(?:\.\.|-|–|to)\s*", value.strip())
    if len(ends) > 2:
        raise ValueError(f"expected one value or two, such as 10-100, not {quoted(value)}")
    if re.fullmatch(r"[\d.]+", ends[0]):
        ends[0] += re.sub(r"^.*\d", "", ends[-1])
    return ends[0], ends[-1]


_Count = Annotated[int, whole(1, 10_000_000)]


class Request(Model):
    """What `p4price plan` is told. The keys are its options."""

    rate: Rate
    rtt: Annotated[tuple[Wait, Wait], BeforeValidator(_ends), AfterValidator(in_order)]
    flows: Annotated[tuple[_Count, _Count], BeforeValidator(_ends), AfterValidator(in_order)]
    target: Wait | None = None
    gamma: Annotated[float, ranged(units.parse_number, 1e-9, 100)] | None = None
    b0: Annotated[float, ranged(units.parse_window, -1e9, 1e9)] | None = None
    weight: Weight | None = None
    k: Annotated[float, ranged(units.parse_number, 0.001, 1)] = SENDER_GAIN
    mtu: Mtu = 1500

    @property
    def packet_rate(self) -> float:
        return self.rate / 8 / (self.mtu + ETHERNET_HEADER_BYTES)

    def _problems(self) -> Iterator[Problem]:
        if self.target is None and self.gamma is None:
            yield Problem(("target",), "give a delay target, such as 2ms, or --gamma to judge one")
        elif self.b0 is not None and self.target is not None:
            yield Problem(("b0",), "--target sets b0; give only one of them")
        elif abs(self.b0 or 0) > MAX_WAIT * self.packet_rate:
            yield Problem(("b0",), f"this is over {MAX_WAIT:g}s of packets at this rate")


@dataclass(frozen=True)
class Plan:
    """For equal flows of the default sender, on a port with the default law."""

    request: Request

    @cached_property
    def weight(self) -> float:
        """Of each flow. By default, the most flows together pay for a tenth of the packets."""
        request = self.request
        usual = DEMAND_PER_PACKET * request.packet_rate / request.flows[1] / units.MARKS_PER_WEIGHT
        return request.weight or usual

    @cached_property
    def goal(self) -> Goal | None:
        """The tuner's, unless gamma is fixed."""
        request = self.request
        if request.target is None or request.gamma is not None:
            return None
        needed = min(max_rtt_for(request.rtt[1], request.target, request.k), MAX_WAIT)
        return Goal(request.target, max(needed, Goal.for_target(request.target).max_rtt))

    @cached_property
    def gamma(self) -> float:
        """As given, or the highest that the tuner reaches."""
        if self.goal:
            return self.goal.steepest / self.request.packet_rate
        assert self.request.gamma is not None, "a request has a target or a gamma"
        return self.request.gamma

    def loop(self, flows: int) -> PricedLoop:
        request = self.request
        marks_per_s = self.weight * units.MARKS_PER_WEIGHT
        b0 = request.b0 or 0
        loop = PricedLoop(request.packet_rate, flows, marks_per_s, self.gamma, b0, request.k)
        return loop.holding(request.target, self.gamma) if request.target else loop

    @cached_property
    def worst_loop(self) -> PricedLoop:
        """Of the fewest flows and the most, that with the smaller margin."""
        loops = map(self.loop, self.request.flows)
        return min(loops, key=lambda loop: crossing(loop, self.request.rtt[1]).margin)

    @cached_property
    def at_longest(self) -> Crossing:
        return crossing(self.worst_loop, self.request.rtt[1])

    @cached_property
    def critical(self) -> Crossing:
        return critical(self.worst_loop)

    @cached_property
    def clocked_critical(self) -> Crossing:
        return critical(replace(self.worst_loop, is_ack_clocked=True))

    def refill_time(self, flows: int) -> float:
        """For which the link is not full if half of these flows leave. No price shortens it."""
        loop = self.loop(flows)
        return loop.round_trip(self.request.rtt[1]) / (self.request.k * loop.demand)

    def price(self, flows: int) -> float:
        """A fixed b0 below zero prices even an empty queue, perhaps above what the flows pay."""
        loop = self.loop(flows)
        return max(loop.price, -loop.gamma * loop.b0)

    def mark_rate(self, flows: int) -> float:
        return -math.expm1(-self.price(flows))

    def fixed_utilisation(self, flows: int) -> float:
        """With gamma and b0 held as they suit the most flows."""
        loop = self.loop(flows)
        least_price = -self.gamma * self.loop(self.request.flows[1]).b0
        if least_price <= loop.price:
            return 1
        return loop.demand * math.exp(-least_price) / -math.expm1(-least_price)
