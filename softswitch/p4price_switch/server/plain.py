"""Reads the commonest update straight from its bytes. Field numbers are p4runtime.proto's."""

from typing import Any, NamedTuple

from p4.v1 import p4runtime_pb2 as p4rt

from p4price.switch import Prefix
from p4price.targets.p4runtime.wire import fields


class PlainUpdate(NamedTuple):
    """Inserts or modifies an entry that has only exact and lpm keys, and an action.

    Nothing in it has been checked against the program.
    """

    change: int
    table_id: int
    match: dict[int, int | Prefix]  # by field id
    action_id: int
    params: dict[int, int]  # by id
    raw: bytes


def read_update(raw: bytes) -> Any:
    """A PlainUpdate where it can, or else protobuf's message."""
    return _plain_update(raw) or p4rt.Update.FromString(raw)


def _plain_update(raw: bytes) -> PlainUpdate | None:
    match [*fields(raw)]:
        case [(1, p4rt.Update.INSERT | p4rt.Update.MODIFY as change), (2, bytes(entity))]:
            match [*fields(_only(2, entity))]:
                case [(1, int(table_id)), *keys, (3, bytes(action))]:
                    match [*fields(_only(1, action))]:
                        case [(1, int(action_id)), *params]:
                            match, values = _keys(keys), _params(params)
                            if (len(match), len(values)) == (len(keys), len(params)):
                                return PlainUpdate(change, table_id, match, action_id, values, raw)
    return None


def _only(field: int, message: bytes) -> bytes:
    """Empty unless the message holds this block and nothing else."""
    match [*fields(message)]:
        case [(number, bytes(value))] if number == field:
            return value
    return b""


def _keys(items: list[tuple[int, Any]]) -> dict[int, int | Prefix]:
    """Leaves out an item that is no plain key."""
    keys: dict[int, int | Prefix] = {}
    for number, item in items:
        match [*fields(item)] if number == 2 and isinstance(item, bytes) else None:
            case [(1, int(field_id)), (form, bytes(wanted))]:
                match form, *fields(wanted):
                    case 2, (1, bytes(value)) if value:
                        keys[field_id] = int.from_bytes(value, "big")
                    case 4, (1, bytes(value)), (2, int(length)) if value and length:
                        keys[field_id] = Prefix(int.from_bytes(value, "big"), length)
    return keys


def _params(items: list[tuple[int, Any]]) -> dict[int, int]:
    """Leaves out an item that is no plain parameter."""
    params = {}
    for number, item in items:
        match [*fields(item)] if number == 4 and isinstance(item, bytes) else None:
            case [(2, int(param_id)), (3, bytes(value))] if value:
                params[param_id] = int.from_bytes(value, "big")
    return params
