"""Spares slow protobuf the table entries that controllers write by the thousand."""

from typing import Any

import grpc
from p4.v1 import p4runtime_pb2 as p4rt

from p4price.targets.p4runtime import wire
from p4price_switch.server.p4runtime import P4RuntimeService
from p4price_switch.server.plain import read_update
from p4price_switch.server.status import UNPARSABLE

_UPDATES = p4rt.WriteRequest.UPDATES_FIELD_NUMBER


def quick_writes(service: P4RuntimeService) -> Any:
    """A handler for Write."""

    def write(raw: bytes, context: Any) -> bytes:
        try:
            request, updates = _read_request(raw)
        except UNPARSABLE:
            context.abort(grpc.StatusCode.INTERNAL, "this is not a WriteRequest")
        service.Write(request, context, updates)
        return b""  # a WriteResponse has no fields

    methods = {"Write": grpc.unary_unary_rpc_method_handler(write)}
    return grpc.method_handlers_generic_handler("p4.v1.P4Runtime", methods)


def _read_request(raw: bytes) -> tuple[Any, list[Any]]:
    """The request, and the updates that were taken out of it."""
    rest, updates = b"", []
    try:
        for field, value in wire.fields(raw):
            if isinstance(value, int):
                rest += wire.number(field, value)
            elif field == _UPDATES:
                updates.append(read_update(value))
            else:
                rest += wire.block(field, value)
    except (IndexError, ValueError):
        return p4rt.WriteRequest.FromString(raw), []
    return p4rt.WriteRequest.FromString(rest), updates
