"""Packet-out and packet-in: the `@controller_header` in front of a frame on the CPU port."""

from typing import Any

from p4price.proto import p4runtime_pb2 as p4rt
from p4price_switch.server.bytestrings import decode, encode
from p4price_switch.server.status import invalid


class ControllerHeader:
    def __init__(self, p4info: Any, name: str) -> None:
        self._fields = [
            (field.id, field.bitwidth, field.name)
            for header in p4info.controller_packet_metadata
            if header.preamble.name == name
            for field in header.metadata
        ]
        bits = sum(width for _, width, _ in self._fields)
        if bits % 8 or any(not 0 <= width <= 128 for _, width, _ in self._fields):
            raise invalid(f"the {name} header must be whole bytes, in fields of up to 128 bits")
        self._bytes = bits // 8

    def to_frame(self, packet_out: Any) -> bytes:
        """A field that is left out is zero."""
        given = {item.metadata_id: item.value for item in packet_out.metadata}
        known = {key for key, _, _ in self._fields}
        if len(given) != len(packet_out.metadata) or not given.keys() <= known:
            raise invalid("a metadata id of the packet is unknown or repeated")
        header = 0
        for key, width, name in self._fields:
            header = header << width | decode(given.get(key, b"\0"), width, name)
        return header.to_bytes(self._bytes, "big") + bytes(packet_out.payload)

    def to_packet_in(self, frame: bytes) -> Any:
        """None if the frame is too short to hold the header."""
        if len(frame) < self._bytes:
            return None
        packet = p4rt.PacketIn(payload=frame[self._bytes :])
        header, below = int.from_bytes(frame[: self._bytes], "big"), 8 * self._bytes
        for key, width, _ in self._fields:
            below -= width
            packet.metadata.add(metadata_id=key, value=encode(header >> below & (1 << width) - 1))
        return packet
