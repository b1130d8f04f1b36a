"""PC1 and PC3, the price rules that keep their state in the switch."""

import math
from collections.abc import Sequence

from p4price.laws.base import fixed, given, micros
from p4price.laws.priced import PricedLaw
from p4price.mechanisms.lookups import BIT_CHANCE_TABLE, decay_entries, from_log_gain
from p4price.settings import Port
from p4price.switch import Entry, Switch
from p4price.telemetry import PortReading
from p4price.tuner import DEFAULT_MAX_RTT, FLOOD_PRICE
from p4price.tuning import rule_tuner
from p4price.tuning.rule_tuner import Rule, RuleGoal

_DECAY = ("rule.decay.shares", "rule.decay.set_share")
_PAPER_PERIOD = 0.001  # alpha and delta are given for this period, whichever the switch uses
_DELTA = 0.1
_PC1_THETA = 0.85
_MAX_ALPHA = 16

# The defaults fix gamma times the rate, per second, so that they suit any link. A REM source
# jumps to w / price, and needs a far slower price than a source that edges towards it.
# Four bits are read by Vegas/CP, whose swing is least with a quicker price and a lower alpha.
_SLOPES = {"sbrm": 10.0, "epf": 10.0, "rem": 0.2, "rem4": 2.0}
_ALPHAS = {"sbrm": 0.002, "epf": 0.002, "rem": 0.002, "rem4": 0.001}

# Where the tuner stops a price that nobody heeds. Marks say no more beyond FLOOD_PRICE.
_MAX_PRICES = {"epf": 30.0, "rem4": 8.0}
_LONGEST_LEVEL = 15.0  # seconds; the switch holds 16.8


class PriceRule(PricedLaw):
    code = 2
    table = "price_rules"
    action = "price_by_rule"
    lookup_tables = (BIT_CHANCE_TABLE, _DECAY[0])

    def __init__(self, number: int, port: Port) -> None:
        super().__init__(number, port)
        queue = self.queue
        self._is_pc1 = queue.price_rule == "pc1"
        self._period_bits = round(math.log2(given(queue.period, _PAPER_PERIOD) * 1e6))
        self._stretch = (1 << self._period_bits) / 1e6 / _PAPER_PERIOD
        self._delta = fixed(1 - (1 - given(queue.delta, _DELTA)) ** self._stretch, 24, bits=32)
        slope = queue.gamma / self.packet_time if queue.gamma else _SLOPES[queue.law]
        alpha = 0 if self._is_pc1 else given(queue.alpha, _ALPHAS[queue.law]) / _PAPER_PERIOD
        theta = given(queue.theta, _PC1_THETA if self._is_pc1 else 1)
        self.rule = Rule(slope, alpha, self.target or 0, theta)
        self._goal = self._make_goal() if queue.is_tuned else None
        if self._goal:
            self._take(self._goal, rule_tuner.RuleTuning())

    @property
    def target(self) -> float | None:
        if self._is_pc1:
            return None
        if self.queue.b0 is not None:
            return self.queue.b0 * self.packet_time
        return given(self.queue.target, self.default_target)

    @property
    def parameters(self) -> tuple[float, float | None]:
        b0 = None if self._is_pc1 else self.rule.free_wait / self.packet_time
        return self.rule.slope * self.packet_time, b0

    def read_parameters(self, switch: Switch) -> tuple[float | None, float | None]:
        return self._as_installed(switch).parameters

    def lookups(self) -> Sequence[Entry]:
        return *super().lookups(), *decay_entries(*_DECAY, self._delta)

    def resume(self, installed: Entry) -> None:
        if self._goal:
            *_, log_gain, _, period_bits, capacity, _, alpha, free_wait = installed.params
            period = (1 << period_bits) / 1e6
            rule = Rule(
                from_log_gain(log_gain) * 1e6 / self.log_phi,
                alpha / (1 << 24) / period,
                free_wait / 1e6,
                capacity / 256e6 / period / self.work_scale,
            )
            self._take(self._goal, rule_tuner.resume(self._goal, rule))

    def advance(self, change: PortReading) -> None:
        super().advance(change)
        if self._goal:
            self._take(self._goal, rule_tuner.step(self._goal, self._tuning, self._observe(change)))

    @property
    def _has_backed_off(self) -> bool:
        return self._goal is not None and self._tuning.pace < 1

    def _make_goal(self) -> RuleGoal:
        target = self.rule.free_wait
        # The defaults suit round trips up to the default, with as much again in the queue.
        longest = max(given(self.queue.max_rtt, DEFAULT_MAX_RTT), DEFAULT_MAX_RTT, target)
        pace = DEFAULT_MAX_RTT / longest
        slope = self.rule.slope * pace
        alpha = self.rule.alpha * (pace if self.queue.alpha is None else 1)
        max_price = _MAX_PRICES.get(self.queue.law, FLOOD_PRICE / self.log_phi)
        max_price = min(max_price, _LONGEST_LEVEL * slope)
        # Vegas/CP rocks the queue by itself, and the more for either of the tuner's cures.
        is_for_vegas = self.queue.law == "rem4"
        return RuleGoal(target, slope, alpha, max_price, longest, self.packet_time, is_for_vegas)

    def _take(self, goal: RuleGoal, tuning: rule_tuner.RuleTuning) -> None:
        self._tuning = tuning
        self.rule = rule_tuner.rule(goal, tuning)

    def _own_params(self) -> Sequence[int]:
        slope, alpha, free_wait, theta = self.rule
        return (
            *self._tariff_params(slope),
            self._period_bits,
            fixed(theta * self.work_scale * (1 << self._period_bits), 8, bits=32),
            self._delta,
            fixed(min(alpha * _PAPER_PERIOD * self._stretch, _MAX_ALPHA), 24, bits=32),
            micros(free_wait),
        )
