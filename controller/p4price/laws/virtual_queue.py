"""The virtual queue. Given no `limit` or `theta`, it is tuned so that its target is a ceiling."""

from dataclasses import dataclass

from p4price.laws.base import TARGET, THETA, Law, MarkingValues, work_scale
from p4price.mechanisms import tofino
from p4price.mechanisms.keys import Key, packets
from p4price.mechanisms.values import fixed
from p4price.telemetry import PortReading
from p4price.tuner import LONGEST_INTERVAL, clamp

_MOST_THETA = 0.95
_LEAST_THETA = 0.5
_SPARE_BYTES = 9  # two VLAN tags, and rounding
_NEAR = 0.8  # of the target
_FALL = 0.2  # of theta, a second
_RISE = 0.004
_LONGEST_FALL = 0.25  # seconds of one excursion, so that a flood cannot wind theta down

_LIMIT = Key(
    "limit", packets(1), "B. The virtual queue holds θB.", shown="from `target`", in_packets=True
)
_THETA = Key("theta", THETA, "The share of the rate at which it drains.", _MOST_THETA)


@dataclass(frozen=True)
class VirtualQueueValues(MarkingValues):
    table = "virtual_queues"
    action = "mark_by_virtual_queue"

    rate: float
    theta: float
    limit: float  # seconds at the port's rate

    def v1model(self) -> dict[str, int]:
        scale = work_scale(self.rate)
        return super().v1model() | {
            "theta": fixed(self.theta * scale, 16, bits=24),
            "limit": fixed(self.limit * scale * 1e6, 16, bits=40),
        }


class VirtualQueue(Law):
    name = "vq"
    summary = "Marks every packet, from when a virtual queue would overflow until it is empty."
    number = 3
    values_type = VirtualQueueValues
    keys = (TARGET, _LIMIT, _THETA)
    tuned_unless = ("theta", "limit")
    tofino = (tofino.PRICES,)

    _tuned_theta = _MOST_THETA
    _near_for = 0.0

    def values(self) -> VirtualQueueValues:
        theta = _THETA.of(self.queue, round(self._tuned_theta, 3))
        # A queue too short for one packet would mark them all.
        limit = max(theta * self.usual_wait, self.packet_time + _SPARE_BYTES * self.byte_time)
        return VirtualQueueValues(*self.classic, self.rate, theta, limit)

    @property
    def usual_wait(self) -> float:
        """B, the real buffer that the virtual one stands for."""
        limit: float | None = self.queue.limit
        return self.target_or_default if limit is None else limit * self.packet_time

    def resume(self, held: VirtualQueueValues) -> None:
        if self.is_tuned(self.queue):
            self._tuned_theta = clamp(held.theta, _LEAST_THETA, _MOST_THETA)

    def advance(self, change: PortReading) -> None:
        """Senders overshoot for a round trip, and only spare capacity keeps that from queueing."""
        super().advance(change)
        if not self.is_tuned(self.queue):
            return
        elapsed = min(change.time, 2 * LONGEST_INTERVAL)
        # Packets that merely arrive together wait a little at any load.
        is_near = change.mean_wait > max(_NEAR * self.usual_wait, self.packet_time)
        fall = _FALL * clamp(_LONGEST_FALL - self._near_for, 0, elapsed)
        self._near_for = self._near_for + elapsed if is_near else 0
        theta = self._tuned_theta + (-fall if is_near else _RISE * elapsed)
        self._tuned_theta = clamp(theta, _LEAST_THETA, _MOST_THETA)
