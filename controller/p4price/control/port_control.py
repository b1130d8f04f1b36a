"""One port's part of the controller: the values that it wants, and their tuning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from p4price.control.allotment import Allotment
from p4price.control.class_laws import ClassLaws
from p4price.control.encoder import Slot
from p4price.errors import P4PriceError
from p4price.laws import Law, make_law
from p4price.mechanisms.alarms import Alarm
from p4price.mechanisms.values import Values
from p4price.queueing.base import SERVICE_TABLE, CountingValues
from p4price.queueing.rate_delay import RateDelay
from p4price.settings import Port
from p4price.switch import Cell, Count, QueueLoad, Shape, TrafficManager, WeightedManager
from p4price.telemetry import PortReading, total
from p4price.tuner import LONGEST_INTERVAL

Setting = tuple[int, Values]  # for a queue


@dataclass(frozen=True)
class ClassState:
    name: str
    reading: PortReading
    flows: int
    rate_bps: float | None  # its share while both classes are busy; None under TMD
    buffer_bytes: int
    gamma: float | None = None
    b0: float | None = None


@dataclass(frozen=True)
class PortState:
    reading: PortReading
    gamma: float | None  # under RD, class R's
    b0: float | None
    alarms: tuple[Alarm, ...] = ()
    classes: tuple[ClassState, ...] = ()
    flows: int | None = None  # if the port counts them
    k: float | None = None
    d: float | None = None


class _Divided(NamedTuple):
    """What a port has if each class has a queue of its own."""

    service: RateDelay
    manager: WeightedManager


class PortControl:
    """Making one changes nothing. A live change makes another, which succeeds this one."""

    def __init__(
        self, number: int, settings: Port, manager: TrafficManager, allotment: Allotment
    ) -> None:
        self.number = number
        self.settings = settings
        self.allotment = allotment
        self.law = make_law(number, settings)
        kind, vectors = settings.queue.declared_service, allotment.vectors
        self.service = kind(number, settings, vectors) if vectors else None
        self.has_classes = bool(settings.queue.classes)
        self._manager = manager
        self._shape = Shape(settings.rate, settings.buffer_bytes, settings.frame_bytes)
        self._keeps_queues = False
        self._has_new_shares = False
        self._divided: _Divided | None = None
        self._class_laws: ClassLaws | None = None
        if isinstance(self.service, RateDelay):
            if not isinstance(manager, WeightedManager):
                raise P4PriceError(
                    f"port {number}: {settings.queue.service} needs two weighted queues, "
                    "which this switch's traffic manager cannot set"
                )
            self._divided = _Divided(self.service, manager)
            self._class_laws = ClassLaws(settings, self.service, self.law) if self.law else None

    @property
    def laws(self) -> Sequence[Law]:
        """One for each queue that has a law."""
        if self._class_laws:
            return self._class_laws.laws
        return [self.law] if self.law else []

    @cached_property
    def interval(self) -> float:
        longest = self.service.interval if self.service else LONGEST_INTERVAL
        return min(longest, LONGEST_INTERVAL, *(law.interval for law in self.laws))

    def tuned(self) -> list[Setting]:
        """Those that tuning may rewrite."""
        # A port starts to observe before the settings on trial are in.
        first = self._law_choices() if self.settings.queue.observe else []
        last = [(self.number, self.service.values())] if self.service else []
        return [*first, *((law.queue_id, law.values()) for law in self.laws), *last]

    def choices(self) -> list[Setting]:
        """Those that put the others to use, and so are written after them."""
        laws = [] if self.settings.queue.observe else self._law_choices()
        distrust = self.allotment.distrust
        return [*laws, (self.number, distrust)] if distrust else laws

    def retuned(self) -> list[Setting]:
        """All that a step may have changed. A class's choice of law holds its rate."""
        return self.tuned() + (self._law_choices() if self._class_laws else [])

    def resume(self, held: Mapping[Slot, Values]) -> None:
        counting = held.get((SERVICE_TABLE, self.number))
        if self.service and isinstance(counting, CountingValues):
            self.service.resume(counting)
        if self._class_laws:
            self._class_laws.resume(held)
        for law in self.laws:
            if values := held.get((law.values_type.table, law.queue_id)):
                law.resume(values)

    def succeed(self, old: "PortControl") -> None:
        self.resume({(values.table, queue): values for queue, values in old.retuned()})
        if self.service and old.service:
            self.service.succeed(old.service)
        is_divided = self.settings.queue.is_divided and old.settings.queue.is_divided
        self._keeps_queues = is_divided and self._shape == old._shape

    def shape(self) -> None:
        """Comes before the entries are written, and `share` after them."""
        if not self._keeps_queues:  # shaping would merge the classes' queues for a moment
            self._manager.shape(self.number, self._shape)
            self._has_new_shares = True
            self.share()  # class D's queue must be there before a packet asks for it
        self._keeps_queues = False
        self._has_new_shares = True

    def share(self) -> None:
        if self._has_new_shares and self._divided:
            self._divided.manager.share(self.number, self._divided.service.shares())
        self._has_new_shares = False

    def advance(self, changes: Sequence[PortReading]) -> None:
        """Takes what each class counted since the last step."""
        if self.service:
            self.service.advance(changes)
        if self._class_laws:
            self._class_laws.advance(changes)
        elif self.law:
            self.law.advance(total(changes))
        self.report_load(changes)

    def report_load(self, changes: Sequence[PortReading]) -> None:
        if self._divided:
            self._divided.manager.observe_queues(self.number, list(map(self._load, changes)))
        else:
            self.observe(total(changes))

    def observe(self, change: PortReading) -> None:
        mean_frame_bytes = change.sent_bytes / max(change.sent_packets, 1)
        self._manager.observe(self.number, change.sent_packets / change.time, mean_frame_bytes)

    def cells(self, now: float) -> list[Cell]:
        """The counters that `tick` will need."""
        return self.service.cells(now) if self.service else []

    def tick(self, now: float, counts: Mapping[Cell, Count]) -> None:
        if self.service and self.service.tick(now, counts):
            self._has_new_shares = True
            if self._class_laws:
                self._class_laws.update()

    def state(self, readings: Sequence[PortReading]) -> PortState:
        gamma, b0 = self.law.parameters if self.law else (None, None)
        alarms = [alarm for law in self.laws for alarm in law.alarms]
        if self.service is None:
            return PortState(total(readings), gamma, b0, tuple(alarms))
        flows, k, d = self.service.basis
        classes = tuple(
            ClassState(
                self.settings.queue.classes[index],
                readings[index],
                flows[index],
                part.rate_bps,
                part.buffer_bytes,
                *(self.laws[index].parameters if self._class_laws else ()),
            )
            for index, part in enumerate(self.service.parts)
        )
        standing = tuple(dict.fromkeys((*alarms, *self.service.alarms)))
        return PortState(total(readings), gamma, b0, standing, classes, sum(flows), k, d)

    def _law_choices(self) -> list[Setting]:
        return [(law.queue_id, law.choice()) for law in self.laws]

    def _load(self, change: PortReading) -> QueueLoad:
        """A dropped packet's size is not counted, so it is taken to be like those sent."""
        packets, sent_bytes = change.sent_packets, change.sent_bytes
        size = sent_bytes / packets if packets else self.settings.frame_bytes
        offered = packets + change.dropped + change.overflowed
        return QueueLoad(*(n / change.time for n in (offered, offered * size, packets, sent_bytes)))
