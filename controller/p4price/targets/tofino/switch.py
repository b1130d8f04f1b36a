"""Makes a Tofino program and its traffic manager look like the v1model pipeline and its own.

So the laws, the services and the tuner are the same code on every target.
"""

from collections.abc import Sequence
from typing import Protocol

from p4price.queueing.base import SERVICE_TABLE
from p4price.switch import Cell, Count, Entry, QueueLoad, Shape, Share, Switch, Update
from p4price.targets.p4runtime.schema import Schema
from p4price.targets.tofino.counters import Counters
from p4price.targets.tofino.notes import named
from p4price.targets.tofino.tables import Tables


class Queues(Protocol):
    def shape(self, port: int, shape: Shape) -> None: ...

    def share(self, port: int, shares: Sequence[Share]) -> None: ...

    def overflows(self, queues: Sequence[int]) -> Sequence[int]:
        """The packets that each has turned away so far, by `telemetry.queue_id`."""


class TofinoSwitch:
    """Both the `Switch` and the `WeightedManager` of a SwitchController.

    On v1model the pipeline keeps each class to its part of the buffer. Here the queues do, so
    their limits come from the port's entry.
    """

    masks_flow_hash = True  # so a class's slots must be a power of two

    def __init__(self, chip: Switch, schema: Schema, queues: Queues, gap_bytes: int) -> None:
        sizes = {counter.preamble.name: counter.size for counter in schema.p4info.counters}
        self._queues = queues
        self._tables = tables = Tables(chip, schema, sizes["sent"])
        self._counters = Counters(
            chip, sizes["sent"], gap_bytes, queues.overflows, tables.prices_per_level
        )
        self._shares: dict[int, list[Share]] = {}

    def table_size(self, table: str) -> int | None:
        return self._tables.size(table)

    def read_entries(self, table: str) -> list[Entry]:
        return self._tables.read(table)

    def read_counters(self, cells: Sequence[Cell]) -> list[Count]:
        return self._counters.read(cells)

    def write(self, updates: Sequence[Update]) -> None:
        self._tables.write(updates)
        for _, entry in updates:
            if entry.table == SERVICE_TABLE and isinstance(port := entry.match[0], int):
                self._split_buffer(port)

    def shape(self, port: int, shape: Shape) -> None:
        self._queues.shape(port, shape)
        self._shares.pop(port, None)
        if shape.rate_bps is not None:
            self._split_buffer(port)

    def share(self, port: int, shares: Sequence[Share]) -> None:
        limits = self._limits(port, "serve_by_class") or [share.buffer_bytes for share in shares]
        self._share(
            port,
            [Share(s.weight, size, s.max_wait) for s, size in zip(shares, limits, strict=True)],
        )

    def observe(self, port: int, packets_per_s: float, mean_frame_bytes: float) -> None:
        """The chip counts bytes itself."""

    def observe_queues(self, port: int, loads: Sequence[QueueLoad]) -> None:
        """And it lends by itself."""

    def _limits(self, port: int, action: str) -> list[int]:
        entry = self._tables.stated(SERVICE_TABLE, port)
        if entry is None or entry.action != action:
            return []
        return [named(entry)[key] for key in ("bytes_0", "bytes_1")]

    def _split_buffer(self, port: int) -> None:
        """TMD. Served in proportion to their sizes, full queues delay alike, as in one FIFO."""
        if limits := self._limits(port, "split_buffer"):
            self._share(port, [Share(size, size) for size in limits])

    def _share(self, port: int, shares: list[Share]) -> None:
        if shares != self._shares.get(port):
            self._queues.share(port, shares)
            self._shares[port] = shares
