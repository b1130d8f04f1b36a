"""As much of a BF Runtime client as the traffic manager's tables need.

The ids of tables and fields are asked of the switch, so they may change between releases.
"""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import grpc

from p4price.errors import P4PriceError
from p4price.proto import bfruntime_pb2 as bfrt
from p4price.proto.bfruntime_pb2_grpc import BfRuntimeStub
from p4price.targets.p4runtime.channel import open_channel

ALL_PIPES = 0xFFFF

_TIMEOUT = 10.0
_NO_PROGRAM = "$SHARED"  # what an empty chip lists, for the sake of its fixed tables
_EITHER = 0xFF  # direction, and parser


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
        self._program = program
        self._prefix = prefix
        self._client_id = 1 + secrets.randbelow(1 << 30)  # clients with one id share a session
        self._channel = open_channel(address, None)
        self._stub = BfRuntimeStub(self._channel)
        self._ids: dict[bytes, int] = {}

    def close(self) -> None:
        self._channel.close()

    def programs(self) -> list[str]:
        """The names of those that the chip runs, however they were loaded."""
        request = bfrt.GetForwardingPipelineConfigRequest(
            device_id=self._device_id, client_id=self._client_id
        )
        with self._doing("asking for its programs"):
            reply = self._stub.GetForwardingPipelineConfig(request, timeout=_TIMEOUT)
        return [config.p4_name for config in reply.config if config.p4_name != _NO_PROGRAM]

    def modify(
        self, table: str, key: Row, data: Row, *, action: str = "", pipe: int = ALL_PIPES
    ) -> None:
        """Fields that `data` leaves out stay as they are."""
        entry = self._entry(table, key)
        entry.data.action_id = self._id(table, action_name={"action": action}) if action else 0
        for name, value in data.items():
            field = entry.data.fields.add(field_id=self._data_id(table, name, action))
            if isinstance(value, bool):
                field.bool_val = value
            elif isinstance(value, str):
                field.str_val = value
            else:
                field.stream = _bytes(value)
        update = bfrt.Update(type=bfrt.Update.MODIFY, entity=bfrt.Entity(table_entry=entry))
        request = bfrt.WriteRequest(updates=[update], **self._head(pipe))
        with self._doing(f"writing {table}"):
            self._stub.Write(request, timeout=_TIMEOUT)

    def read(
        self, table: str, keys: Sequence[Row], names: Sequence[str], pipe: int = ALL_PIPES
    ) -> list[list[Any]]:
        """For each key, the values of the named fields, as the hardware has them."""
        ids = [self._data_id(table, name) for name in names]
        entities = [bfrt.Entity(table_entry=self._entry(table, key)) for key in keys]
        for entity in entities:
            entity.table_entry.table_flags.from_hw = True
        rows = [_row(entity) for entity in self._read(entities, pipe, f"reading {table}")]
        if len(rows) != len(keys) or not all(set(ids) <= row.keys() for row in rows):
            raise P4PriceError(f"{self._label} left part of {table} out of its reply.")
        return [[row[field_id] for field_id in ids] for row in rows]

    def _entry(self, table: str, key: Row) -> bfrt.TableEntry:
        entry = bfrt.TableEntry(key=bfrt.TableKey())
        for name, value in key.items():
            field_id = self._id(table, key_field_name={"field": name})
            entry.key.fields.add(field_id=field_id).exact.value = _bytes(value)
        entry.table_id = self._id(table)
        return entry

    def _data_id(self, table: str, name: str, action: str = "") -> int:
        return self._id(table, data_field_name={"field": name, "action": action})

    def _id(self, table: str, **part: Mapping[str, str]) -> int:
        """Of the table, or of the part of it that is named as in ObjectId.TableObject."""
        table = f"{self._prefix}.{table}"
        wanted = bfrt.Entity(object_id={"table_object": {"table_name": table, **part}})
        if (key := wanted.SerializeToString()) not in self._ids:
            what = " ".join([table, *(one.get("field") or one["action"] for one in part.values())])
            replies = self._read([wanted], ALL_PIPES, f"looking up {what}")
            if not replies or not replies[0].object_id.id:
                raise P4PriceError(f"{self._label} has no {what}. Is 'chip' right?")
            self._ids[key] = replies[0].object_id.id
        return self._ids[key]

    def _head(self, pipe: int) -> dict[str, Any]:
        target = bfrt.TargetDevice(
            device_id=self._device_id, pipe_id=pipe, direction=_EITHER, prsr_id=_EITHER
        )
        return {"target": target, "client_id": self._client_id, "p4_name": self._program}

    def _read(self, entities: Sequence[bfrt.Entity], pipe: int, task: str) -> list[bfrt.Entity]:
        request = bfrt.ReadRequest(entities=entities, **self._head(pipe))
        with self._doing(task):
            replies = self._stub.Read(request, timeout=_TIMEOUT)
            return [entity for reply in replies for entity in reply.entities]

    @contextmanager
    def _doing(self, task: str) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            is_silent = error.code() == grpc.StatusCode.UNAVAILABLE
            hint = "Check bfrt_port." if is_silent else "Check device_id, chip and p4_name."
            reason = f"{error.code().name}: {error.details()}"
            raise P4PriceError(f"{self._label}: {task} failed ({reason}). {hint}") from error


def _bytes(value: Value) -> bytes:
    return (
        value.value.to_bytes(value.size, "big") if isinstance(value, Sized) else str(value).encode()
    )


def _row(entity: bfrt.Entity) -> dict[int, Any]:
    row: dict[int, Any] = {}
    for field in entity.table_entry.data.fields:
        match field.WhichOneof("value"):
            case "stream":
                row[field.field_id] = int.from_bytes(field.stream, "big")
            case "str_val":
                row[field.field_id] = field.str_val
            case "int_arr_val":
                row[field.field_id] = list(field.int_arr_val.val)
    return row
