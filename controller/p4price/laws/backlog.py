"""PC2, the price gamma [b - b0]+, either fixed or tuned to a target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from p4price import tuner
from p4price.base.problems import Problem
from p4price.laws.base import TARGET, Traffic
from p4price.laws.price import B0, MAX_RTT, PricedLaw, PriceValues
from p4price.mechanisms import tofino
from p4price.mechanisms.keys import PortSettings, QueueSettings, given
from p4price.mechanisms.loops import PricedLoop
from p4price.mechanisms.values import micros
from p4price.telemetry import PortReading
from p4price.tuner import Curve, Goal, Tuning

_B0 = replace(
    B0,
    help="The backlog at which the price begins. It needs `gamma`, and may be negative.",
    default=0.0,
    shown="tuned; 0 beside `gamma`",
)


@dataclass(frozen=True)
class BacklogValues(PriceValues):
    table = "backlog_prices"
    action = "price_by_backlog"

    def v1model(self) -> dict[str, int]:
        b0 = {"free_wait": micros(self.free_wait), "head_start": micros(-self.free_wait)}
        return super().v1model() | b0


class Pc2(PricedLaw):
    """The curve gives the exponent of the mark's chance, which is the price times ln phi."""

    rule = "pc2"
    summary = "λ = γ [b − b0]⁺."
    number = 1
    values_type = BacklogValues
    keys = (TARGET, _B0, replace(MAX_RTT, shown="`100ms`, or 100 targets if shorter"))
    tuned_unless = fixed_together = ("gamma", "b0")
    uses_rate = False
    rule_tofino = tofino.PROFILES

    @classmethod
    def set_by_target(cls) -> tuple[str, ...]:
        return cls.tuned_unless

    @classmethod
    def conflicts(cls, queue: QueueSettings) -> Iterator[Problem]:
        if queue.target is not None and (fixed := given(queue, cls.tuned_unless)):
            yield Problem(
                (fixed[0],), "'target' tunes gamma and b0; give either 'target' or those two"
            )
        elif queue.b0 is not None and queue.gamma is None:
            yield Problem(("b0",), "'b0' needs 'gamma'; add it, or give 'target' instead")

    def __init__(self, queue_id: int, port: PortSettings) -> None:
        super().__init__(queue_id, port)
        queue = self.queue
        self._goal: Goal | None = None
        if queue.gamma is None:
            self._goal = Goal.for_target(self.target_or_default, queue.max_rtt)
            self.interval = self._goal.interval
            self._take(tuner.start(self._goal))
        else:
            slope = queue.gamma / self.packet_time * self.log_phi
            self._take(Tuning(Curve(slope, _B0.of(queue) * self.packet_time)))

    @property
    def target(self) -> float | None:
        return self._goal.target if self._goal else None

    @property
    def usual_wait(self) -> float:
        return self.target or self._tuning.curve.free_wait

    def resume(self, held: BacklogValues) -> None:
        if self._goal:
            curve = Curve(held.slope * held.log_phi, held.free_wait)
            self._take(tuner.resume(self._goal, curve))

    def advance(self, change: PortReading) -> None:
        super().advance(change)
        if self._goal:
            self._take(tuner.step(self._goal, self._tuning, self._observe(change)))

    def loop(self, traffic: Traffic) -> PricedLoop | None:
        loop = super().loop(traffic)
        if loop and self._goal:
            return loop.holding(self._goal.target, self._goal.steepest / loop.packet_rate)
        return loop

    @property
    def _has_backed_off(self) -> bool:
        return self._goal is not None and tuner.has_backed_off(self._goal, self._tuning.curve)

    def _take(self, tuning: Tuning) -> None:
        self._tuning = tuning
        (slope, free_wait), signal, log_phi = tuning.curve, self.signal.number, self.log_phi
        self._values = BacklogValues(*self.classic, signal, log_phi, slope / log_phi, free_wait)
