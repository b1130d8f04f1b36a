"""Converts one table's keys and actions between P4Runtime's messages and our own types."""

from collections.abc import Mapping
from typing import Any

from p4price.proto import p4info_pb2
from p4price.switch import Prefix
from p4price_switch.schema import Call, Key, Match, Range, Table, Ternary
from p4price_switch.server.bytestrings import decode, encode
from p4price_switch.tables import RequestError


def invalid(problem: str) -> RequestError:
    return RequestError("INVALID_ARGUMENT", problem)


def mismatch(what: str) -> RequestError:
    return invalid(f"the P4Info and the JSON disagree about {what}: compile both in one run of p4c")


class Codec:
    def __init__(self, info: Any, table: Table, actions: Mapping[int, Any]) -> None:
        self._table = table
        self._field_ids = [field.id for field in info.match_fields]
        self._forms = [
            p4info_pb2.MatchField.MatchType.Name(field.match_type).lower()
            for field in info.match_fields
        ]
        described = [
            (form.replace("optional", "ternary"), field.bitwidth)
            for form, field in zip(self._forms, info.match_fields, strict=True)
        ]
        if described != [(key.kind, key.width) for key in table.keys]:
            raise mismatch(f"the keys of table {table.name!r}")
        self._scopes = {ref.id: ref.scope for ref in info.action_refs}
        self._action_ids: dict[str, int] = {}
        self._actions: dict[int, tuple[str, list[tuple[int, int, str]]]] = {}
        for action_id in self._scopes:
            action = actions.get(action_id)
            known = table.actions.get(action.preamble.name) if action else None
            if not (action and known):
                raise mismatch(f"the actions of table {table.name!r}")
            params = [(param.id, param.bitwidth, param.name) for param in action.params]
            if [width for _, width, _ in params] != list(known.params.values()):
                raise mismatch(f"the parameters of action {action.preamble.name!r}")
            self._action_ids[action.preamble.name] = action_id
            self._actions[action_id] = (action.preamble.name, params)
        if self._action_ids.keys() != table.actions.keys():
            raise mismatch(f"the actions of table {table.name!r}")

    def read_match(self, entry: Any) -> tuple[Match, ...]:
        given = {field.field_id: field for field in entry.match}
        if len(given) != len(entry.match) or not given.keys() <= set(self._field_ids):
            raise invalid(f"table {self._table.name!r}: a field id is unknown or repeated")
        return tuple(
            _read_field(key, form, given.get(field_id))
            for key, form, field_id in zip(
                self._table.keys, self._forms, self._field_ids, strict=True
            )
        )

    def write_match(self, match: tuple[Match, ...], entry: Any) -> None:
        for key, form, field_id, wanted in zip(
            self._table.keys, self._forms, self._field_ids, match, strict=True
        ):
            if wanted == _anything(key):
                continue
            field = getattr(entry.match.add(field_id=field_id), form)
            if isinstance(wanted, Range):
                field.low, field.high = encode(wanted.low), encode(wanted.high)
            elif isinstance(wanted, Prefix):
                field.value, field.prefix_len = encode(wanted.value), wanted.length
            elif isinstance(wanted, Ternary):
                field.value = encode(wanted.value)
                if form == "ternary":
                    field.mask = encode(wanted.mask)
            else:
                field.value = encode(wanted)

    def read_call(self, entry: Any) -> Call:
        if entry.action.WhichOneof("type") != "action":
            raise invalid(f"table {self._table.name!r}: the entry needs a direct action")
        message = entry.action.action
        if message.action_id not in self._actions:
            raise invalid(f"table {self._table.name!r} has no action with id {message.action_id}")
        name, params = self._actions[message.action_id]
        scopes = p4info_pb2.ActionRef
        barred = scopes.TABLE_ONLY if entry.is_default_action else scopes.DEFAULT_ONLY
        if self._scopes[message.action_id] == barred:
            problem = f"{name!r} is {scopes.Scope.Name(barred)} in table {self._table.name!r}"
            raise RequestError("PERMISSION_DENIED", problem)
        given = {param.param_id: param.value for param in message.params}
        if len(message.params) != len(params) or any(key not in given for key, _, _ in params):
            raise invalid(f"action {name!r} needs each of its {len(params)} parameters once")
        return Call(name, tuple(decode(given[key], width, label) for key, width, label in params))

    def write_call(self, call: Call, entry: Any) -> None:
        message = entry.action.action
        message.action_id = self._action_ids[call.action]
        for (key, _, _), value in zip(
            self._actions[message.action_id][1], call.params, strict=True
        ):
            message.params.add(param_id=key, value=encode(value))

    def action_id(self, call: Call) -> int:
        return self._action_ids[call.action]


def _anything(key: Key) -> Match | None:
    """The match that a message expresses by leaving the field out."""
    if key.kind == "range":
        return Range(0, (1 << key.width) - 1)
    if key.kind == "ternary":
        return Ternary(0, 0)
    return Prefix(0, 0) if key.kind == "lpm" else None


def _read_field(key: Key, form: str, message: Any) -> Match:
    anything = _anything(key)
    if message is None and anything is not None:
        return anything
    if message is None or message.WhichOneof("field_match_type") != form:
        raise invalid(f"{key.name!r} needs a match of type {form}")
    field = getattr(message, form)
    wanted: Match
    if form == "range":
        wanted = Range(
            decode(field.low, key.width, key.name), decode(field.high, key.width, key.name)
        )
    else:
        wanted = value = decode(field.value, key.width, key.name)
        if form == "lpm":
            wanted = Prefix(value, field.prefix_len)
        elif form == "ternary":
            wanted = Ternary(value, decode(field.mask, key.width, key.name))
        elif form == "optional":
            wanted = Ternary(value, (1 << key.width) - 1)
    if wanted == anything:
        raise invalid(f"{key.name!r} matches anything, so it must be left out")
    return wanted
