"""Prices each RD class by itself, as though it had a link of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from p4price.control.encoder import Slot
from p4price.laws import Law, make_law
from p4price.laws.base import CHOICE_TABLE, Choice
from p4price.mechanisms.values import Values
from p4price.queueing.rate_delay import RateDelay
from p4price.settings import Buffer, Port
from p4price.telemetry import PortReading, queue_id

_TARGET_PER_D = 0.25


class ClassLaws:
    def __init__(self, port: Port, service: RateDelay, rate_law: Law) -> None:
        self._port = port
        self._service = service
        self._d = service.d
        self.laws = [rate_law, self._delay_law()]
        self._used: list[float] = []  # shares of the port's rate, once they are known

    def resume(self, held: Mapping[Slot, Values]) -> None:
        """Follows the service's, and keeps each class's rate until it has been measured again."""
        self.update()
        for law in self.laws:
            choice = held.get((CHOICE_TABLE, law.queue_id))
            if law.uses_rate and isinstance(choice, Choice):
                law.rate_share = min(choice.rate / law.rate * choice.share, 1)

    def advance(self, changes: Sequence[PortReading]) -> None:
        self._used = [c.sent_bytes * 8 / c.time / self._service.rate for c in changes]
        for law, change, share in zip(self.laws, changes, self._shares(), strict=True):
            # A law takes its link to be idle for whatever it did not fill of the port's rate.
            law.advance(replace(change, sent_bytes=round(change.sent_bytes / share)))

    def update(self) -> None:
        """Follows the service's update."""
        if self._d != self._service.d:
            self._d = self._service.d
            earlier, self.laws[1] = self.laws[1], self._delay_law()
            self.laws[1].resume(earlier.values())
        if self._used and self.laws[0].uses_rate:
            for law, share in zip(self.laws, self._shares(), strict=True):
                law.rate_share = share

    def _shares(self) -> list[float]:
        """A class can have its own rate, or all that the other one leaves."""
        owed = ((part.rate_bps or 0) / self._service.rate for part in self._service.parts)
        return [max(own, 1 - other) for own, other in zip(owed, self._used[::-1], strict=True)]

    def _delay_law(self) -> Law:
        """Its buffer is d, and its target leaves room for bursts below that."""
        port = self._port
        target = port.queue.target and min(port.queue.target, _TARGET_PER_D * self._d)
        queue = port.queue.model_copy(update={"target": target})
        port = port.model_copy(update={"queue": queue, "buffer": Buffer(self._d, "s")})
        law = make_law(queue_id(self._service.number, 1), port)
        assert law is not None, "class R has the same law"
        return law
