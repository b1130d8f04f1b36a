"""As much of a BF Runtime client as the traffic manager's tables need.

The field numbers are those of bfruntime.proto in p4lang/open-p4studio. The ids of tables and
fields are asked of the switch, so they need not stay the same from one release to the next.
"""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import grpc

from p4price.errors import P4PriceError
from p4price.targets.p4runtime.channel import open_channel
from p4price.targets.p4runtime.wire import block, fields, number

ALL_PIPES = 0xFFFF

_TIMEOUT = 10.0
_SERVICE = "/bfrt_proto.BfRuntime/"
_MODIFY = 2
_EITHER = 0xFF  # direction, and parser
_ACTION_NAME, _KEY_NAME, _DATA_NAME = 2, 3, 4
_STREAM, _TEXT, _NUMBERS, _FLAG = 2, 4, 5, 8


class Sized(NamedTuple):
    """A whole number. The server takes it only at its field's exact size."""

    value: int
    size: int


Value = Sized | str | bool
Row = Mapping[str, Value]


class BfRuntime:
    """It binds to no program, and so can stand beside any other client."""

    def __init__(self, label: str, address: str, device_id: int, program: str, prefix: str) -> None:
        self._label = f"{label} (BF Runtime at {address})"
        self._device_id = device_id
        self._program = program.encode()
        self._prefix = prefix
        self._client_id = 1 + secrets.randbelow(1 << 30)  # clients with one id share a session
        self._channel = open_channel(address, None)
        self._read_call = self._channel.unary_stream(_SERVICE + "Read")
        self._write_call = self._channel.unary_unary(_SERVICE + "Write")
        self._ids: dict[bytes, int] = {}

    def close(self) -> None:
        self._channel.close()

    def modify(
        self, table: str, key: Row, data: Row, *, action: str = "", pipe: int = ALL_PIPES
    ) -> None:
        """Fields that `data` leaves out stay as they are."""
        body = number(1, self._id(table, _ACTION_NAME, action)) if action else b""
        for name, value in data.items():
            field_id = self._id(table, _DATA_NAME, name, action)
            body += block(2, number(1, field_id) + _data_value(value))
        entity = block(1, self._entry(table, key) + block(3, body))
        request = self._head(pipe) + block(3, number(1, _MODIFY) + block(2, entity))
        try:
            self._write_call(request + block(5, self._program), timeout=_TIMEOUT)
        except grpc.RpcError as error:
            raise self._failure(f"writing {table}", error) from error

    def read(
        self, table: str, keys: Sequence[Row], names: Sequence[str], pipe: int = ALL_PIPES
    ) -> list[list[Any]]:
        """For each key, the values of the named fields, as the hardware has them."""
        ids = [self._id(table, _DATA_NAME, name) for name in names]
        from_hardware = block(9, number(1, 1))
        entities = [block(1, self._entry(table, key) + from_hardware) for key in keys]
        rows = [_row(entity) for entity in self._read(entities, pipe, f"reading {table}")]
        if len(rows) != len(keys) or not all(set(ids) <= row.keys() for row in rows):
            raise P4PriceError(f"{self._label} left part of {table} out of its reply.")
        return [[row[field_id] for field_id in ids] for row in rows]

    def _entry(self, table: str, key: Row) -> bytes:
        parts = b""
        for name, value in key.items():
            exact = block(2, block(1, _bytes(value)))
            parts += block(1, number(1, self._id(table, _KEY_NAME, name)) + exact)
        return number(1, self._id(table)) + block(2, parts)

    def _id(self, table: str, kind: int = 0, name: str = "", action: str = "") -> int:
        table = f"{self._prefix}.{table}"
        wanted = block(1, table.encode())
        if kind == _DATA_NAME:
            within = block(1, action.encode()) if action else b""
            wanted += block(kind, within + block(2, name.encode()))
        elif kind:
            wanted += block(kind, block(1, name.encode()))
        if wanted not in self._ids:
            what = f"{table} {name}".strip()
            replies = self._read([block(5, block(1, wanted))], ALL_PIPES, f"looking up {what}")
            found = [_part(_part(reply, 5), 3, 0) for reply in replies]
            if not found or not found[0]:
                raise P4PriceError(f"{self._label} has no {what}. Is 'chip' right?")
            self._ids[wanted] = found[0]
        return self._ids[wanted]

    def _head(self, pipe: int) -> bytes:
        target = number(1, self._device_id) + number(2, pipe) + number(3, _EITHER)
        return block(1, target + number(4, _EITHER)) + number(2, self._client_id)

    def _read(self, entities: Sequence[bytes], pipe: int, task: str) -> list[bytes]:
        request = self._head(pipe) + b"".join(block(3, entity) for entity in entities)
        try:
            replies = b"".join(self._read_call(request + block(4, self._program), timeout=_TIMEOUT))
        except grpc.RpcError as error:
            raise self._failure(task, error) from error
        return [entity for field, entity in fields(replies) if field == 1]

    def _failure(self, task: str, error: Any) -> P4PriceError:
        is_silent = error.code() == grpc.StatusCode.UNAVAILABLE
        hint = "Check bfrt_port." if is_silent else "Check device_id, chip and p4_name."
        reason = f"{error.code().name}: {error.details()}"
        return P4PriceError(f"{self._label}: {task} failed ({reason}). {hint}")


def _bytes(value: Value) -> bytes:
    return (
        value.value.to_bytes(value.size, "big") if isinstance(value, Sized) else str(value).encode()
    )


def _data_value(value: Value) -> bytes:
    if isinstance(value, bool):  # one of a oneof, so False too must be sent
        return bytes([_FLAG << 3, value])
    return block(_STREAM if isinstance(value, Sized) else _TEXT, _bytes(value))


def _part(message: bytes, field: int, default: Any = b"") -> Any:
    return dict(fields(message)).get(field, default)


def _row(entity: bytes) -> dict[int, Any]:
    row: dict[int, Any] = {}
    for field, packed in fields(_part(_part(entity, 1), 3)):
        if field == 2:
            parts = dict(fields(packed))
            if _STREAM in parts:
                row[parts[1]] = int.from_bytes(parts[_STREAM], "big")
            elif _TEXT in parts:
                row[parts[1]] = parts[_TEXT].decode(errors="replace")
            elif _NUMBERS in parts:
                row[parts[1]] = _packed_numbers(_part(parts[_NUMBERS], 1))
    return row


def _packed_numbers(data: bytes) -> list[int]:
    numbers, value, shift = [], 0, 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(value)
            value = shift = 0
    return numbers
