"""Tells compiled programs apart, whoever loaded them."""

import hashlib
import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

from google.protobuf.message import DecodeError

from p4price.pipeline import without_sources
from p4price.proto.device_config_pb2 import P4DeviceConfig


def cookie_of(program: bytes, *, is_ours: bool = True) -> int:
    """What we load a program under. So a switch's cookie shows whether it is a release of ours."""
    digest = hashlib.sha256(program).digest()
    return int.from_bytes(digest[:8] if is_ours else digest[8:16], "big")


@lru_cache(maxsize=4)
def differences(one: bytes, other: bytes) -> tuple[str, ...]:
    """The parts in which two programs differ. Paths, line numbers and layout do not count."""
    if one == other:
        return ()
    first, second = _parsed(one), _parsed(other)
    if first is None or second is None:
        return ("its binary",)
    parts = [key for key in first | second if key != "__meta__"]
    changed = [key for key in parts if first.get(key) != second.get(key)]
    if changed == ["actions"]:
        with suppress(LookupError, TypeError):
            new = (action for action in first["actions"] if action not in second["actions"])
            if names := tuple(dict.fromkeys(f"the action {action['name']}" for action in new)):
                return names
    return tuple(f"its {key.replace('_', ' ')}" for key in changed)


def _parsed(program: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(tree := json.loads(program), dict):
            return dict(without_sources(tree))
    with suppress(DecodeError, ValueError, TypeError, RecursionError):
        return dict(without_sources(json.loads(P4DeviceConfig.FromString(program).device_data)))
    return None


def signatures(p4info: Any) -> dict[str, object]:
    """For each table, its keys' names and widths, and the widths of its actions' parameters.

    An action that no entry can have is left out: its name holds those of the user's controls.
    """
    actions = {
        action.preamble.id: (action.preamble.name, [param.bitwidth for param in action.params])
        for action in p4info.actions
    }
    return {
        table.preamble.name: (
            [(field.name, field.bitwidth) for field in table.match_fields],
            sorted(
                actions.get(ref.id, ("", []))
                for ref in table.action_refs
                if ref.scope != ref.DEFAULT_ONLY
            ),
        )
        for table in p4info.tables
    }


def identity(p4info: Any) -> object:
    objects = (*p4info.tables, *p4info.actions, *p4info.counters)
    return {item.preamble.name: item.preamble.id for item in objects}, signatures(p4info)
