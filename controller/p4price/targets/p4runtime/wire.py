"""Protocol Buffers' wire format, for the few messages that are sent many times a second.

p4runtime-shell holds protobuf at a pure-Python release, which takes about 40 µs for each counter
and 200 µs for each entry. The field numbers are those of p4/v1/p4runtime.proto.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from p4price.switch import Count

_NUMBER, _EIGHT_BYTES, _BLOCK, _FOUR_BYTES = 0, 1, 2, 5
_COUNTER_ENTRY = 7
_ZERO = Count(0, 0)

# A counter's entity as protobuf libraries write it: the whole, its name, its bytes and its packets.
# Other layouts are valid too, and take the slow way.
_USUAL_ENTITY = re.compile(
    rb"(\x0a.\x3a.(\x08N\x12(?:\x00|.\x08N))\x1a.(?:\x08(N))?(?:\x10(N))?)".replace(
        b"N", rb"[\x80-\xff]*[\x00-\x7f]"
    ),
    re.DOTALL,
)


def number(field: int, value: int) -> bytes:
    """Of an unsigned field. Zero is left out, as in proto3."""
    return _varint(field << 3 | _NUMBER) + _varint(value) if value else b""


def block(field: int, data: bytes) -> bytes:
    """A field that holds bytes or a message."""
    return _varint(field << 3 | _BLOCK) + _varint(len(data)) + data


def fields(data: bytes) -> Iterator[tuple[int, Any]]:
    """Each field's number with its value, which is a number or bytes.

    Raises IndexError or ValueError for a damaged message.
    """
    at, end = 0, len(data)
    while at < end:
        tag, at = _read_varint(data, at)
        kind = tag & 7
        if tag == kind:
            raise ValueError("there is no field 0")
        if kind == _BLOCK:
            size, start = _read_varint(data, at)
            at = start + size
            yield tag >> 3, data[start:at]
        elif kind == _NUMBER:
            value, at = _read_varint(data, at)
            yield tag >> 3, value
        elif kind in (_EIGHT_BYTES, _FOUR_BYTES):
            at += 8 if kind == _EIGHT_BYTES else 4
        else:
            raise ValueError(f"proto3 has no wire type {kind}")
    if at > end:
        raise IndexError("the message ends inside a field")


def pack_counter(counter_id: int, index: int, count: Count | None = None) -> bytes:
    """An Entity that names a cell, or gives its count too."""
    entry = _cell_name(counter_id, index)
    if count is not None:
        entry += block(3, number(1, count.bytes) + number(2, count.packets))
    return block(_COUNTER_ENTRY, entry)


def unpack_counter(entity: bytes) -> tuple[tuple[int, int], Count]:
    """The counter's id and the index, and the count."""
    entry = dict(fields(dict(fields(entity))[_COUNTER_ENTRY]))
    index, data = dict(fields(entry.get(2, b""))), dict(fields(entry.get(3, b"")))
    return (entry[1], index.get(1, 0)), Count(data.get(2, 0), data.get(1, 0))


class CounterPoll:
    """A ReadRequest for some cells, each a counter's id and an index, and a reader of replies."""

    def __init__(self, device_id: int, cells: Sequence[tuple[int, int]]) -> None:
        self.request = number(1, device_id) + b"".join(block(2, pack_counter(*at)) for at in cells)
        self._cells = cells
        self._names = tuple(_cell_name(*at) for at in cells)

    def counts(self, replies: bytes) -> list[Count]:
        """In the order asked. Raises KeyError for a cell that was left out."""
        if found := _USUAL_ENTITY.findall(replies):
            whole, names, sizes, packets = zip(*found, strict=True)
            if names == self._names and sum(map(len, whole)) == len(replies):
                return [
                    Count(_value(count), _value(size)) if count or size else _ZERO
                    for count, size in zip(packets, sizes, strict=True)
                ]
        counts = dict(unpack_counter(entity) for _, entity in fields(replies))
        return [counts[at] for at in self._cells]


def _cell_name(counter_id: int, index: int) -> bytes:
    return number(1, counter_id) + block(2, number(1, index))


def _value(varint: bytes) -> int:
    value = 0
    for group in reversed(varint):
        value = value << 7 | group & 0x7F
    return value


_SHORT_VARINTS = [bytes([value]) for value in range(0x80)]


def _varint(value: int) -> bytes:
    if value < 0x80:
        return _SHORT_VARINTS[value]
    groups = bytearray()
    while value >= 0x80:
        groups.append(value & 0x7F | 0x80)
        value >>= 7
    groups.append(value)
    return bytes(groups)


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = data[at]
    if value < 0x80:
        return value, at + 1
    value, shift = 0, 0
    while data[at] >= 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1
