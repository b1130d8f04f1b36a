"""PC2, the price gamma [b - b0]+, either fixed or tuned to a target. Plain SBRM is this rule."""

from collections.abc import Sequence

from p4price import tuner
from p4price.laws.base import micros
from p4price.laws.priced import PricedLaw
from p4price.mechanisms.lookups import from_log_gain
from p4price.settings import Port
from p4price.switch import Entry, Switch
from p4price.telemetry import PortReading
from p4price.tuner import Curve, Goal, Tuning


class BacklogPrice(PricedLaw):
    """The curve gives the exponent of the mark's chance, which is the price times ln phi."""

    code = 1
    table = "backlog_prices"
    action = "price_by_backlog"

    def __init__(self, number: int, port: Port) -> None:
        super().__init__(number, port)
        queue = self.queue
        self._goal: Goal | None = None
        if queue.gamma is None:
            self._goal = Goal.for_target(queue.target or self.default_target, queue.max_rtt)
            self._tuning = tuner.start(self._goal)
        else:
            slope = queue.gamma / self.packet_time * self.log_phi
            self._tuning = Tuning(Curve(slope, (queue.b0 or 0) * self.packet_time))

    @property
    def target(self) -> float | None:
        return self._goal.target if self._goal else None

    @property
    def usual_wait(self) -> float:
        return self.target or self._tuning.curve.free_wait

    @property
    def interval(self) -> float:
        return self._goal.interval if self._goal else super().interval

    @property
    def parameters(self) -> tuple[float, float]:
        return self._gamma_and_b0(self._tuning.curve)

    def read_parameters(self, switch: Switch) -> tuple[float | None, float | None]:
        entry = self._installed_entry(switch)
        return self._gamma_and_b0(_curve_of(entry)) if entry else (None, None)

    def resume(self, installed: Entry) -> None:
        if self._goal:
            self._tuning = tuner.resume(self._goal, _curve_of(installed))

    def advance(self, change: PortReading) -> None:
        super().advance(change)
        if self._goal:
            self._tuning = tuner.step(self._goal, self._tuning, self._observe(change))

    @property
    def _has_backed_off(self) -> bool:
        return self._goal is not None and tuner.has_backed_off(self._goal, self._tuning.curve)

    def _own_params(self) -> Sequence[int]:
        slope, free_wait = self._tuning.curve
        return *self._tariff_params(slope / self.log_phi), micros(free_wait), micros(-free_wait)

    def _gamma_and_b0(self, curve: Curve) -> tuple[float, float]:
        return curve.slope / self.log_phi * self.packet_time, curve.free_wait / self.packet_time


def _curve_of(entry: Entry) -> Curve:
    *_, log_gain, _, free_wait, head_start = entry.params
    return Curve(from_log_gain(log_gain) * 1e6, (free_wait - head_start) / 1e6)
