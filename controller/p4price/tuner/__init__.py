"""Tunes PC2 to a delay target, as a pure step from one interval's readings to the next curve.

Demand sets the price, whatever gamma and b0 are. So b0 moves until the queue that yields that
price is the target. Gamma only sets how firmly the queue is held there: it rises while the queue
is calm, and falls when it swings. docs/tuning.md has the reasoning.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from p4price.tuner import swings

__all__ = ["Curve", "Goal", "Observation", "Tuning", "start", "step"]

LONGEST_INTERVAL = 0.1
_SHORTEST_INTERVAL = 0.001
DEFAULT_MAX_RTT = 0.1
_MAX_RTT_PER_TARGET = 100
SENDER_GAIN = 0.2  # the senders' default k
# A window grows by k w packets a second, so small weights converge slowly on a fast link, and
# large ones drive marking towards saturation. A tenth of the packet rate lies between.
DEMAND_PER_PACKET = 0.1

# Loop gains, k * slope * max_rtt. Flows whose round trip is max_rtt oscillate from 1.05.
_LEAST_GAIN = 0.06
_FIRST_GAIN = 0.5
_MOST_GAIN = 0.75  # where noise moves their queue least
_MOST_GAIN_WITH_QUEUE = 0.9  # with the target counted in the round trip

_SETTLING_ROUNDS = 6
_IDLE_PRICE = 1.0  # the error, as a price, that a wholly idle link stands for
_MAX_RISE = 0.05  # in one settling time, beyond the price itself
_STANDING = 0.75  # of the target
_MAX_LATENESS = 0.1  # seconds between a reading and its timestamp
MAX_PRICE = 3.0  # marks 95%
FLOOD_PRICE = 4.6  # marks 99%
FULL = 0.9  # a link that is used less has lost flows, or is priced too high
_REFILLED = 0.02  # the idle share at which it counts as full again
_FLOOD_ROUNDS = 3
_OVERSHOOT_ROUNDS = 5


class Curve(NamedTuple):
    """price = slope * [wait - free_wait]+. With c in packets/s, gamma = slope / c."""

    slope: float  # per second of waiting
    free_wait: float  # seconds; b0 = free_wait * c, and may be negative


@dataclass(frozen=True)
class Goal:
    target: float
    max_rtt: float

    @classmethod
    def for_target(cls, target: float, max_rtt: float | None = None) -> "Goal":
        """A target of microseconds implies a data centre, whose short loops can be tuned harder."""
        return cls(target, max_rtt or min(DEFAULT_MAX_RTT, _MAX_RTT_PER_TARGET * target))

    @cached_property
    def interval(self) -> float:
        return clamp(self.max_rtt, _SHORTEST_INTERVAL, LONGEST_INTERVAL)

    @cached_property
    def loop_time(self) -> float:
        """`max_rtt`, or more where a long target would use up the margin of stability."""
        return max(self.max_rtt, (self.max_rtt + self.target) * _MOST_GAIN / _MOST_GAIN_WITH_QUEUE)

    @property
    def steepest(self) -> float:
        """The slope that the tuner reaches on a calm port, and never passes."""
        return _slope(self, _MOST_GAIN)


@dataclass(frozen=True)
class Observation:
    duration: float
    mean_wait: float
    utilisation: float
    price: float = 0.0  # the mean. This and the next are for PC3, whose price the switch keeps.
    load: float = 0.0  # what arrived, as a share of the rate


class _Memory(NamedTuple):
    """What lets the price jump back after a flood, or after flows have left."""

    fair_price: float = 0.0  # when the queue was last near its target
    flooded: float = 0.0  # rounds for which an idle link means that a flood has ended
    least_use: float = 1.0  # the lowest utilisation since the link was last full
    restored: float = 0.0  # rounds for which a queue is only the windows' overshoot


class Tuning(NamedTuple):
    """Only the curve is installed. Losing the rest does no more than delay a step."""

    curve: Curve
    history: swings.History = swings.History()
    surplus: float = 0.0  # seconds of sending that the counters show beyond the link's rate
    memory: _Memory = _Memory()


def start(goal: Goal) -> Tuning:
    return Tuning(_curve(goal, _slope(goal, _FIRST_GAIN), 0))


def resume(goal: Goal, installed: Curve) -> Tuning:
    """Keeps the installed curve's price at the target, and its slope if the goal allows that."""
    curve = _curve(goal, installed.slope, _price_at_target(goal, installed))
    return Tuning(curve, swings.History(has_swung=has_backed_off(goal, curve)))


def has_backed_off(goal: Goal, curve: Curve) -> bool:
    # The margin is for the rounding of a slope on its way through the switch.
    return curve.slope < 0.99 * _slope(goal, _FIRST_GAIN)


def step(goal: Goal, tuning: Tuning, seen: Observation) -> Tuning:
    slope = tuning.curve.slope
    price = _price_at_target(goal, tuning.curve)
    round_time = _round_time(goal, slope)
    # Idle capacity counts as a negative queue: an empty queue cannot say how far off the price is.
    idle_share, surplus = _idle_share(seen, tuning.surplus)
    shortfall = _IDLE_PRICE * idle_share / slope
    if seen.mean_wait > _STANDING * goal.target:
        # Beside a standing queue it may be a stall or a slow switch, which no price would cure.
        shortfall = min(shortfall, goal.target)
    error = seen.mean_wait - goal.target - shortfall
    # A late step must not make up for all the time it missed.
    duration = min(seen.duration, 2 * round_time)
    rounds, memory = duration / round_time, tuning.memory
    # Once all but a few packets are marked, a higher price would only have to be undone.
    is_flooded = error > 0 and slope * (seen.mean_wait - tuning.curve.free_wait) > FLOOD_PRICE
    # The slope already answers a burst. Following it all the way would leave the link idle after.
    most = 0 if is_flooded or memory.restored else _MAX_RISE + price
    price += rounds / _SETTLING_ROUNDS * min(slope * error, most)
    if is_flooded or memory.flooded or memory.restored:
        memory = memory._replace(
            flooded=_FLOOD_ROUNDS if is_flooded else max(memory.flooded - rounds, 0),
            restored=max(memory.restored - rounds, 0),
        )
    price, memory = _recall(memory, price, seen.mean_wait / goal.target, idle_share)

    if idle_share > 1 - FULL and seen.mean_wait <= _STANDING * goal.target:
        # On a quiet port each rise of the slope would be a step in the error, and pass for a swing.
        error += shortfall * (1 - slope / _slope(goal, _FIRST_GAIN))
    factor, history = swings.watch(
        tuning.history,
        error,
        duration,
        round_time=round_time - goal.interval / 2,
        target=goal.target,
    )
    return Tuning(_curve(goal, slope * factor, price), history, surplus, memory)


def _recall(memory: _Memory, price: float, wait: float, idle: float) -> tuple[float, _Memory]:
    """`wait` is in targets."""
    if memory.flooded and wait < 1 and idle > 1 - FULL:
        price = min(price, memory.fair_price)
    if wait < 0.5 and idle > _REFILLED:
        return price, memory._replace(least_use=min(memory.least_use, 1 - idle))
    if memory.least_use < FULL:
        # Rates follow weights, so the flows that stayed have that share of the old demand.
        owed = math.log1p(memory.least_use * math.expm1(memory.fair_price))
        if owed > price:
            return owed, memory._replace(least_use=1, restored=_OVERSHOOT_ROUNDS)
    fair_price = price if abs(wait - 1) < 0.5 else memory.fair_price
    return price, _Memory(fair_price, memory.flooded, 1, memory.restored)


def _idle_share(seen: Observation, surplus: float) -> tuple[float, float]:
    """The share of the interval that was surely idle, and the surplus to carry on.

    A late reading shows a link over full, and the next one shows it idle for just as long.
    """
    idle_time = (1 - seen.utilisation) * seen.duration - surplus
    return max(idle_time, 0) / seen.duration, clamp(-idle_time, 0, _MAX_LATENESS)


def _round_time(goal: Goal, slope: float) -> float:
    """The tuner's unit of time. Having had to back off, it takes round trips to be longer."""
    return max(goal.interval, goal.loop_time, _FIRST_GAIN / (SENDER_GAIN * slope))


def _slope(goal: Goal, gain: float) -> float:
    return gain / (SENDER_GAIN * goal.loop_time)


def _price_at_target(goal: Goal, curve: Curve) -> float:
    return curve.slope * (goal.target - curve.free_wait)


def _curve(goal: Goal, slope: float, price_at_target: float) -> Curve:
    slope = clamp(slope, _slope(goal, _LEAST_GAIN), _slope(goal, _MOST_GAIN))
    return Curve(slope, goal.target - clamp(price_at_target, 0, MAX_PRICE) / slope)


def clamp(value: float, low: float, high: float) -> float:
    value = low if value < low else value  # several times quicker than min and max
    return high if value > high else value
