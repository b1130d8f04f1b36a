"""RD and S-RD: a class R flow gets k times the rate of a class D flow, which waits at most d."""

from collections.abc import Sequence

from p4price.laws.base import given, micros
from p4price.mechanisms.alarms import Alarm
from p4price.queueing.allotment import dscp_mask
from p4price.queueing.base import COUNTING_PARAMS, Part, PortService, notes_of
from p4price.queueing.flows import Vectors
from p4price.settings import Port
from p4price.switch import Entry, Share
from p4price.telemetry import PortReading
from p4price.tuning import class_tuner
from p4price.tuning.class_tuner import ClassGoal

_NO_DEADLINE = (1 << 32) - 1
_GENERATIONS = 256


class RateDelay(PortService):
    action = "serve_by_class"

    _generation = 0

    def __init__(self, number: int, port: Port, vectors: Vectors) -> None:
        self._goal = ClassGoal.of(port.queue)
        self._tuning = class_tuner.ClassTuning(port.queue.ratio, port.queue.bound)
        self._unseen: list[PortReading] = []  # class D's, since the last update
        super().__init__(number, port, vectors)

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        return (Alarm.CLASS_D_LOSS,) if self._tuning.is_stuck else ()

    def advance(self, changes: Sequence[PortReading]) -> None:
        if self._goal:
            self._unseen.append(changes[1])

    def update(self) -> None:
        if self._goal and self._unseen:
            self._tuning = class_tuner.step(self._goal, self._tuning, self._unseen)
            self.k, self.d, self._unseen = self._tuning.k, self._tuning.d, []
        super().update()

    def shares(self) -> list[Share]:
        """The pipeline keeps the limits, so the traffic manager's must never bind first."""
        rate, delay = ((part.rate_bps or 0) / self.rate for part in self.parts)
        room = self.port.buffer_bytes
        return [Share(rate, room), Share(delay, room, self.notes.d)]

    def resume(self, installed: Entry) -> None:
        if self._goal and installed.action == self.action:
            _, k, d = notes_of(installed)
            self._tuning = class_tuner.resume(self._goal, k or self.k, d or self.d)
            self.k, self.d = self._tuning.k, self._tuning.d
        super().resume(installed)
        if installed.action == self.action:
            self._generation = installed.params[-1]

    def _divide(self, flows_0: int, flows_1: int) -> tuple[Part, ...]:
        delay_rate = self.rate * flows_1 / (flows_1 + self.k * flows_0)  # Eq. 4.5
        frame = self.port.frame_bytes
        # A buffer under one packet would shut class D. The deadline keeps d all the same.
        delay_bytes = max(self._delay_bytes(delay_rate), frame)
        rate_bytes = max(self.port.buffer_bytes - delay_bytes, frame)
        return Part(rate_bytes, self.rate - delay_rate), Part(delay_bytes, delay_rate)

    def _delay_bytes(self, delay_rate: float) -> int:
        return int(delay_rate / 8 * self.d)  # Eq. 4.7

    def _deadline(self) -> int:
        return micros(self.notes.d or 0)

    def _own_params(self) -> Sequence[int]:
        dscps = dscp_mask(self.port.queue.class_d_dscps)
        return *self._limit_params(), dscps, self._deadline(), self._generation


class StatelessRateDelay(RateDelay):
    """Keeps d with a smaller buffer, and without looking at a packet's age (Theorem 4)."""

    def resume(self, installed: Entry) -> None:
        super().resume(installed)
        if installed.action == self.action:
            self._flush_if_below(installed.params[COUNTING_PARAMS + 2])

    def update(self) -> None:
        earlier = self.parts
        super().update()
        if earlier:
            self._flush_if_below(earlier[1].buffer_bytes)

    def _flush_if_below(self, earlier_bytes: int) -> None:
        """The packets that are waiting were let in for a faster drain."""
        if given(self.port.queue.flush, True) and self.parts[1].buffer_bytes < earlier_bytes:
            self._generation = (self._generation + 1) % _GENERATIONS

    def _delay_bytes(self, delay_rate: float) -> int:
        alpha = delay_rate / (self.rate - delay_rate)
        frame = self.port.frame_bytes
        slack = 2 * 8 / self.rate * (frame / alpha + frame)  # Eq. 4.10
        return int(delay_rate / 8 * (self.d - slack))  # Eq. 4.9

    def _deadline(self) -> int:
        """The theorem says nothing of a buffer that had to be raised to one packet."""
        is_raised = self.parts[1].buffer_bytes <= self.port.frame_bytes
        return super()._deadline() if is_raised else _NO_DEADLINE
