"""What every service does: count flows, and work out its entry from them every T."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from p4price.laws.base import fixed, given, micros
from p4price.mechanisms.alarms import Alarm
from p4price.queueing.flows import FlowCounter, Timer, Vectors
from p4price.settings import Port
from p4price.switch import Cell, Count, Entry, Switch
from p4price.telemetry import PortReading, queue_id

SERVICE_TABLE = "port_services"
COUNTING_PARAMS = 8  # every action's first parameters

_UPDATE = 0.4
_EXPIRY = 1.0
_K_BITS = 22
_MOST_BYTES = (1 << 31) - 1  # the pipeline takes a backlog from two counts that wrap
_FIRST_FLOWS = (1, 4)  # what the dissertation assumes at the start, for RD and TMD alike


class Part(NamedTuple):
    """What a class has of its port."""

    buffer_bytes: int
    rate_bps: float | None = None  # at the least; None where the classes share one FIFO


class Notes(NamedTuple):
    """What a port's entry was worked out from."""

    flows: tuple[int, ...]  # in each class, or in the one queue
    k: float | None
    d: float | None


class PortService:
    """By itself, a FIFO port that counts its flows. Subclasses divide the port as well.

    `k` and `d` may be set at any time, and take effect at the next `update`.
    """

    action: ClassVar[str] = "count_flows"

    def __init__(self, number: int, port: Port, vectors: Vectors) -> None:
        assert port.rate is not None, "settings refuse a service without a rate"
        self.number = number
        self.port = port
        self.rate = port.rate
        queue = port.queue
        self.k = queue.ratio
        self.d = queue.bound
        self.parts: tuple[Part, ...] = ()
        self.notes = Notes((), None, None)
        self._vectors = vectors
        queues = [queue_id(number, index) for index in range(len(queue.classes) or 1)]
        self._counter = FlowCounter(queues, vectors, given(queue.expiry, _EXPIRY))
        self._timer = Timer(given(queue.update, _UPDATE))
        self.update()

    @property
    def interval(self) -> float:
        return min(self._timer.period, self._counter.timer.period)

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        return ()

    def entry(self) -> Entry:
        flows, k, d = self.notes
        notes = (fixed(k or 0, _K_BITS, bits=32), micros(d or 0), *(*flows, 0)[:2])
        counts_acks = int(self.port.queue.counts_acks)
        params = (*notes, self._counter.epoch, *self._vectors, counts_acks, *self._own_params())
        return Entry(SERVICE_TABLE, (self.number,), self.action, params)

    def resume(self, installed: Entry) -> None:
        """Takes up the flow counts from the entry that an earlier controller left."""
        flows = notes_of(installed).flows if installed.action == self.action else self.notes.flows
        self._counter.resume(installed.params[4], flows)
        self.update()

    def succeed(self, earlier: "PortService") -> None:
        """Follows `resume` at a live change, so that counting goes on without a gap."""
        if (earlier.action, earlier._counter.layout) == (self.action, self._counter.layout):
            self._counter = earlier._counter
        if earlier._timer.period == self._timer.period:
            self._timer = earlier._timer

    def cells(self, now: float) -> list[Cell]:
        """The counters that `tick` will need at this time."""
        return self._counter.cells(now)

    def advance(self, changes: Sequence[PortReading]) -> None:
        """Sees what each class counted since the last call."""

    def tick(self, now: float, counts: Mapping[Cell, Count]) -> bool:
        """Counts flows and updates, each when it is due. Returns whether it updated."""
        self._counter.advance(now, counts)
        if not self._timer.is_due(now):
            return False
        self._timer.restart(now)
        self.update()
        return True

    def update(self) -> None:
        """Works the classes' parts out from the latest counts, k and d."""
        queue = self.port.queue
        flows = self._counter.flows
        self.notes = Notes(
            flows, self.k if queue.classes else None, self.d if queue.is_divided else None
        )
        # With a count of zero, the class's first flow would find nothing.
        parts = self._divide(*(flows if len(flows) == 2 and all(flows) else _FIRST_FLOWS))
        self.parts = tuple(Part(min(size, _MOST_BYTES), rate) for size, rate in parts)

    def _divide(self, flows_0: int, flows_1: int) -> tuple[Part, ...]:
        return ()

    def _own_params(self) -> Sequence[int]:
        return ()

    def _limit_params(self) -> list[int]:
        """For each class its bytes, and a time after which it surely holds nothing."""
        params = []
        for buffer_bytes, rate in self.parts:
            ahead = (buffer_bytes if rate else self.port.buffer_bytes) + self.port.frame_bytes
            params += [buffer_bytes, micros(2 * ahead * 8 / (rate or self.rate))]
        return params


def notes_of(entry: Entry) -> Notes:
    k, d, *flows = entry.params[:4]
    ratio = float(f"{k / (1 << _K_BITS):.5g}")
    return Notes(tuple(flows if k else flows[:1]), ratio or None, d / 1e6 or None)


def read_services(switch: Switch) -> dict[int, Notes]:
    """For an onlooker: the ports that count flows, as their controller last left them."""
    entries = switch.read_entries(SERVICE_TABLE)
    return {port: notes_of(e) for e in entries if isinstance(port := e.match[0], int)}


def read_service(switch: Switch, port: int) -> Notes | None:
    return read_services(switch).get(port)
