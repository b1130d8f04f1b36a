"""The reading of counters that a controller repeats many times a second."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter

from p4price.proto import p4runtime_pb2 as p4rt
from p4price.switch import Count

_NUMBERS = attrgetter("counter_id", "index.index", "data.packet_count", "data.byte_count")


class CounterPoll:
    """A ReadRequest for some cells, each a counter's id and an index, and a reader of replies."""

    def __init__(self, device_id: int, cells: Sequence[tuple[int, int]]) -> None:
        self.request = p4rt.ReadRequest(device_id=device_id)
        self._cells = cells
        for cell in cells:
            entry = self.request.entities.add().counter_entry
            entry.counter_id, entry.index.index = cell

    def counts(self, replies: Iterable[p4rt.ReadResponse]) -> list[Count]:
        """In the order asked. Raises KeyError for a cell that was left out."""
        entities = chain.from_iterable(reply.entities for reply in replies)
        rows = (_NUMBERS(entity.counter_entry) for entity in entities)
        found = {(key, index): Count(packets, size) for key, index, packets, size in rows}
        return [found[cell] for cell in self._cells]
