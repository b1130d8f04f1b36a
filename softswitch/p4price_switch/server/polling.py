"""Spares slow protobuf the reads that controllers repeat: cells and whole tables."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import grpc
from p4.v1 import p4runtime_pb2 as p4rt

from p4price.switch import Count
from p4price.targets.p4runtime import wire
from p4price_switch.server.device import Device, Loaded
from p4price_switch.server.p4runtime import P4RuntimeService
from p4price_switch.server.status import UNPARSABLE
from p4price_switch.tables import RequestError

_MAX_REQUEST_BYTES = 1 << 18  # the reply then stays under gRPC's 4 MB
_MAX_POLLS = 32


class _Poll:
    """One request. Raises RequestError unless it asks only for single cells that exist."""

    def __init__(self, request: Any, program: Loaded) -> None:
        wanted = [entity.counter_entry for entity in request.entities]
        if not all(entry.HasField("index") for entry in wanted):
            raise RequestError("INVALID_ARGUMENT", "this is no poll")
        self._keys = [(entry.counter_id, entry.index.index) for entry in wanted]
        self.cells = [program.entities.cell(*key) for key in self._keys]

    def reply(self, counts: list[Count]) -> bytes:
        return b"".join(map(_entity, self._keys, counts))


@lru_cache(maxsize=1 << 13)  # most cells stay as they were
def _entity(key: tuple[int, int], count: Count) -> bytes:
    return wire.block(1, wire.pack_counter(*key, count))


def _whole_table(request: Any) -> int | None:
    if len(request.entities) != 1:
        return None
    wanted = request.entities[0].table_entry
    return int(wanted.table_id) if wanted == p4rt.TableEntry(table_id=wanted.table_id) else None


def quick_reads(device: Device, service: P4RuntimeService) -> Any:
    """A handler for Read. All other reads, and so every mistake, go on to the service."""
    polls: WeakKeyDictionary[Loaded, dict[bytes, _Poll]] = WeakKeyDictionary()

    def answer(raw: bytes) -> list[bytes]:
        with device.lock:
            program = device.program()
            known = polls.setdefault(program, {})
            if raw not in known:
                request = p4rt.ReadRequest.FromString(raw)
                device.arbiter.check_device(request.device_id)
                if table_id := _whole_table(request):
                    return program.entities.table(table_id).replies
                known[raw] = _Poll(request, program)
                if len(known) > _MAX_POLLS:
                    del known[next(iter(known))]
            poll = known[raw]
            counts = program.core.read_counters(poll.cells)
        return [poll.reply(counts)]

    def read(raw: bytes, context: Any) -> Iterator[bytes]:
        if len(raw) <= _MAX_REQUEST_BYTES:
            with suppress(RequestError, *UNPARSABLE):
                yield from answer(raw)
                return
        try:
            request = p4rt.ReadRequest.FromString(raw)
        except UNPARSABLE:
            context.abort(grpc.StatusCode.INTERNAL, "this is not a ReadRequest")
        for reply in service.Read(request, context):
            yield reply.SerializeToString()

    methods = {"Read": grpc.unary_stream_rpc_method_handler(read)}
    return grpc.method_handlers_generic_handler("p4.v1.P4Runtime", methods)
