"""The reading of counters that a controller repeats many times a second."""

from collections.abc import Sequence

from p4price.proto import p4runtime_pb2 as p4rt
from p4price.proto.columns_pb2 import CounterColumns
from p4price.switch import Count

_ZERO = Count(0, 0)


class CounterPoll:
    """A ReadRequest for some cells, each a counter's id and an index, and a reader of replies.

    Replies are read as columns: a Python object for each part of each cell costs four times more.
    """

    def __init__(self, device_id: int, cells: Sequence[tuple[int, int]]) -> None:
        request = p4rt.ReadRequest(device_id=device_id)
        for cell in cells:
            entry = request.entities.add().counter_entry
            entry.counter_id, entry.index.index = cell
        self.request = request.SerializeToString()
        self._cells = cells
        echo = p4rt.ReadResponse(entities=request.entities).SerializeToString()
        self._names = CounterColumns.FromString(echo).entities.counter_entry

    def counts(self, replies: bytes) -> list[Count]:
        """In the order asked. Raises KeyError for a cell that was left out."""
        columns = CounterColumns.FromString(replies).entities.counter_entry
        data = columns.data[:]
        columns.ClearField("data")
        if columns == self._names and len(data) == len(self._cells):
            return [_count(p4rt.CounterData.FromString(raw)) if raw else _ZERO for raw in data]
        # A switch may answer in any order, and leave out the data of a cell that is zero.
        entries = (one.counter_entry for one in p4rt.ReadResponse.FromString(replies).entities)
        found = {(entry.counter_id, entry.index.index): _count(entry.data) for entry in entries}
        return [found[cell] for cell in self._cells]


def _count(data: p4rt.CounterData) -> Count:
    return Count(data.packet_count, data.byte_count)
