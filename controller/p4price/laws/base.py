"""What every link law does: its entry, and the way it treats classic traffic."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import ClassVar, TypeVar

from p4price.base.units import MARKS_PER_WEIGHT
from p4price.mechanisms.alarms import Alarm
from p4price.settings import Port
from p4price.switch import Entry, Switch
from p4price.telemetry import PortReading
from p4price.tuner import LONGEST_INTERVAL, Observation

CHOICE_TABLE = "port_laws"

_NEVER = (1 << 32) - 1
_DEFAULT_TARGET = 0.005
_LEAST_DEFAULT_TARGET_PACKETS = 4
_LEAST_DROP_BACKLOG_PACKETS = 8
_DEFAULT_CLASSIC_RTT = 0.025
_RENO_CONSTANT = math.sqrt(3 / 2)  # Reno sends this many packets / sqrt(p) each round trip
_SATURATED = 0.9  # the share of packets marked
_STANDING = 1.5  # times the usual wait
_ALARM_AFTER = 2.0  # seconds; a burst of slow starts is over sooner

_Value = TypeVar("_Value")


class PortLaw(ABC):
    """The law of one port. Subclasses name their part of p4src/v1model/laws."""

    code: ClassVar[int]  # its LAW_ constant in pricing.p4
    table: ClassVar[str]
    action: ClassVar[str]
    lookup_tables: ClassVar[tuple[str, ...]] = ()

    def __init__(self, number: int, port: Port) -> None:
        assert port.rate is not None, "settings refuse a law without a rate"
        self.number = number
        self.queue = port.queue
        self.byte_time = 8 / port.rate
        self.packet_time = port.frame_bytes * self.byte_time
        self._buffer_time = port.buffer_bytes * self.byte_time
        self._fixed_byte_time = fixed(self.byte_time * 1e6, 24, bits=64)
        # The work that the switch counts for each real second of it, after that rounding.
        self.work_scale = self._fixed_byte_time / (self.byte_time * 1e6 * (1 << 24))
        self.rate_share = 1.0  # of the port's rate; less for one of RD's classes
        self._unheeded_for = 0.0
        self._is_ignored = False

    @abstractmethod
    def _own_params(self) -> Sequence[int]:
        """The action's parameters that follow those for classic traffic."""

    @property
    def usual_wait(self) -> float:
        """The queue delay that this law calls normal."""
        return self.target or 0

    @property
    def target(self) -> float | None:
        """The queue delay that it aims at, if any."""
        return self.queue.target

    @property
    def default_target(self) -> float:
        """A shallow buffer lowers it, or the queue would overflow before any packet was marked."""
        usual = max(_DEFAULT_TARGET, _LEAST_DEFAULT_TARGET_PACKETS * self.packet_time)
        return min(usual, self._buffer_time / 4)

    @property
    def interval(self) -> float:
        """Seconds between calls of `advance` that suit the law."""
        return LONGEST_INTERVAL

    @property
    def parameters(self) -> tuple[float | None, float | None]:
        """Gamma and b0, where the law has them."""
        return None, None

    def read_parameters(self, switch: Switch) -> tuple[float | None, float | None]:
        """The same, as another controller has left them."""
        return self.parameters

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        """Those that stand after the last call of `advance`."""
        return self._alarms(self._is_ignored)

    def read_alarms(self, switch: Switch, change: PortReading) -> tuple[Alarm, ...]:
        """The same for an onlooker, from the installed entry and a second or so of readings."""
        return self._as_installed(switch)._alarms(self._is_unheeded(change))

    def entry(self) -> Entry:
        """All of the port's settings. A retune rewrites this and nothing else."""
        params = (*self._classic_params(), *self._own_params())
        return Entry(self.table, (self.number,), self.action, params)

    def choice(self) -> Entry:
        """The entry that turns the port to this law."""
        byte_time = round(self._fixed_byte_time / self.rate_share)
        max_bytes = min(((1 << 48) - 1) // byte_time, _NEVER)
        action = "observe_law" if self.queue.observe else "use_law"
        return Entry(CHOICE_TABLE, (self.number,), action, (self.code, byte_time, max_bytes))

    def lookups(self) -> Sequence[Entry]:
        """Entries of `lookup_tables` that it needs. Ports may share them."""
        return ()

    def resume(self, installed: Entry) -> None:  # noqa: B027
        """Takes up the tuning from the entry that an earlier controller left."""

    def advance(self, change: PortReading) -> None:
        """Tunes from what the port counted since the last call."""
        # It takes as long to clear as to raise, so that it does not flap.
        elapsed = min(change.time, _ALARM_AFTER / 4)
        total = self._unheeded_for + (elapsed if self._is_unheeded(change) else -elapsed)
        self._unheeded_for = min(max(total, 0), _ALARM_AFTER)
        if self._unheeded_for in (0, _ALARM_AFTER):
            self._is_ignored = self._unheeded_for > 0

    def _alarms(self, is_ignored: bool) -> tuple[Alarm, ...]:
        # Marks that are only counted cannot be heeded.
        raised = {
            Alarm.IGNORES_MARKS: is_ignored and not self.queue.observe,
            Alarm.OSCILLATING: self._has_backed_off,
        }
        return tuple(alarm for alarm, stands in raised.items() if stands)

    @property
    def _has_backed_off(self) -> bool:
        return False

    def _installed_entry(self, switch: Switch) -> Entry | None:
        entries = switch.read_entries(self.table)
        return next((entry for entry in entries if entry.match == (self.number,)), None)

    def _as_installed(self, switch: Switch) -> "PortLaw":
        law = copy(self)
        if self.queue.is_tuned and (entry := self._installed_entry(switch)):
            law.resume(entry)
        return law

    def _observe(self, change: PortReading) -> Observation:
        used = change.sent_bytes * self.byte_time / change.time
        load = used / (1 - change.loss) if change.loss < 1 else used
        return Observation(change.time, change.mean_wait, used, change.mean_price, load)

    def _is_unheeded(self, change: PortReading) -> bool:
        is_saturated = self._signal_strength(change) >= _SATURATED or change.overflowed > 0
        return is_saturated and change.mean_wait > _STANDING * max(
            self.usual_wait, self.packet_time
        )

    def _signal_strength(self, change: PortReading) -> float:
        return change.mark_rate

    def _classic_params(self) -> tuple[int, int, int]:
        queue = self.queue
        is_coupled = queue.classic == "coupled"
        if is_coupled:
            # A priced flow sends w / p packets a second and Reno 1.22 / (RTT sqrt(p')), so they
            # are level when p' = (coupling * p)^2. A classic flow must then lose packets
            # whenever the link is busy, as many laws keep next to no queue.
            marks_per_s = MARKS_PER_WEIGHT * given(queue.classic_weight, 1)
            rtt = given(queue.classic_rtt, _DEFAULT_CLASSIC_RTT)
            coupling = _RENO_CONSTANT / (rtt * marks_per_s)
            drop_above = 0.0
        else:
            coupling = 1
            drop_above = max(4 * self.usual_wait, _LEAST_DROP_BACKLOG_PACKETS * self.packet_time)
        floor = micros(given(queue.drop_above, drop_above)) if queue.not_ect == "drop" else _NEVER
        return floor, max(fixed(coupling, 16, bits=32), 1), int(is_coupled)


def given(value: _Value | None, default: _Value) -> _Value:
    return default if value is None else value


def fixed(value: float, fraction_bits: int, *, bits: int) -> int:
    """Unsigned fixed point that saturates at both ends."""
    return min(max(round(value * (1 << fraction_bits)), 0), (1 << bits) - 1)


def micros(seconds: float) -> int:
    return fixed(seconds * 1e6, 0, bits=32)
