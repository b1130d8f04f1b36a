"""Tunes RD's k and d within their ranges, towards a goal for class D's loss.

A lower k gives class D more of the link, and a longer d gives it more buffer. Each costs someone
something, so both are taken back slowly while the loss is under its goal.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from p4price.telemetry import PortReading
from p4price.tuner import clamp

_PACE = 0.05  # the relative change for each second's worth of loss at the goal
_MAX_STEP = 0.3
_MAX_DEBT = 60.0
_STANDING = 0.5  # of d
_ALARM_AFTER = 5.0  # seconds


@dataclass(frozen=True)
class ClassGoal:
    loss: float
    k_range: tuple[float, float]
    d_range: tuple[float, float]

    def is_out_of_reach(self, k: float, d: float, loss: float) -> bool:
        # The margins are for the rounding in the switch.
        return loss > self.loss and k <= 1.001 * self.k_range[0] and d >= self.d_range[1] - 1e-6


class ClassTuning(NamedTuple):
    """Only k and d are installed. Losing the rest does no more than hurry or delay a step."""

    k: float
    d: float
    debt: float = 0.0  # loss beyond the goal that no step has answered, in seconds at the goal
    stuck_for: float = 0.0  # seconds over the goal with nothing left to give

    @property
    def is_stuck(self) -> bool:
        return self.stuck_for > _ALARM_AFTER


def resume(goal: ClassGoal, k: float, d: float) -> ClassTuning:
    return ClassTuning(clamp(k, *goal.k_range), clamp(d, *goal.d_range))


def step(goal: ClassGoal, tuning: ClassTuning, changes: Sequence[PortReading]) -> ClassTuning:
    """Takes what class D counted since the last step."""
    k, d, debt, stuck_for = tuning
    duration = sum(change.time for change in changes)
    sent = sum(change.sent_packets for change in changes)
    lost = sum(change.dropped + change.overflowed for change in changes)
    if not sent + lost:  # an empty class says nothing of what the next one needs
        return tuning._replace(stuck_for=0)
    mean_wait = sum(change.wait_us for change in changes) / 1e6 / max(sent, 1)
    loss = lost / (sent + lost)
    excess = (loss / goal.loss - 1) * duration
    is_stuck = goal.is_out_of_reach(k, d, loss)
    stuck_for = clamp(stuck_for + (duration if is_stuck else -duration), 0, 2 * _ALARM_AFTER)
    if excess <= 0:
        factor = math.exp(min(_PACE * max(-excess - debt, 0), _MAX_STEP))
        k, d, debt = k * factor, d / factor, max(debt + excess, 0)
    else:
        change = min(_PACE * excess, _MAX_STEP)
        debt = min(debt + excess - change / _PACE, _MAX_DEBT)
        # A queue that stands wants more rate, and a longer one would only add delay.
        wants_rate = mean_wait > _STANDING * d or d >= goal.d_range[1]
        if wants_rate and k > goal.k_range[0]:
            k /= math.exp(change)
        else:
            d *= math.exp(change)
    return ClassTuning(clamp(k, *goal.k_range), clamp(d, *goal.d_range), debt, stuck_for)
