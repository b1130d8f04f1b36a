"""Translates entries between names and P4Runtime's messages, as a P4Info describes them."""

from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from google.protobuf import text_format
from p4.config.v1 import p4info_pb2

from p4price.errors import P4PriceError
from p4price.switch import Entry, Prefix
from p4price.targets.p4runtime.wire import block, number

_Key = TypeVar("_Key")
_LPM = p4info_pb2.MatchField.LPM


class _Param(NamedTuple):
    name: str
    bitwidth: int


class Schema:
    def __init__(self, p4info_text: str, pads_values: bool = False) -> None:
        self._bytes = _padded_bytes if pads_values else _bytes
        # Newer p4c releases add fields that the pinned P4Runtime stubs do not know.
        self.p4info = text_format.Parse(p4info_text, p4info_pb2.P4Info(), allow_unknown_field=True)
        self._tables = {table.preamble.name: table for table in self.p4info.tables}
        self._actions = {action.preamble.name: action for action in self.p4info.actions}
        self._actions_by_id = {action.preamble.id: action for action in self.p4info.actions}
        self._counters = {counter.preamble.name: counter for counter in self.p4info.counters}
        self._packed_key = lru_cache(maxsize=1024)(self._pack_key)
        self._signature = cache(self._find_signature)

    def has_table(self, name: str) -> bool:
        return name in self._tables

    def blank_entry(self, table: str, key: int) -> Entry:
        """With the table's first action, and zero for each of its parameters."""
        action = self._actions_by_id[_find(self._tables, table, "table").action_refs[0].id]
        return Entry(table, (key,), action.preamble.name, (0,) * len(action.params))

    def table_id(self, name: str) -> int:
        return int(_find(self._tables, name, "table").preamble.id)

    def table_size(self, name: str) -> int:
        return int(_find(self._tables, name, "table").size)

    def counter_id(self, name: str) -> int:
        return int(_find(self._counters, name, "counter").preamble.id)

    def encode(self, entry: Entry, message: Any, *, with_action: bool = True) -> None:
        """Fills a TableEntry message."""
        message.MergeFromString(self.pack(entry, with_action=with_action))

    def pack(self, entry: Entry, *, with_action: bool = True) -> bytes:
        """A TableEntry message, serialised."""
        packed = self._packed_key(entry.table, entry.match)
        if with_action:
            call, params = self._signature(entry.action)
            for (head, param), value in zip(params, entry.params, strict=True):
                call += block(4, head + block(3, self._bytes(value, param, entry.table)))
            packed += block(3, block(1, call))
        return packed

    def _pack_key(self, name: str, match: tuple[int | Prefix, ...]) -> bytes:
        table = _find(self._tables, name, "table")
        packed = number(1, table.preamble.id)
        for field, value in zip(table.match_fields, match, strict=True):
            if not isinstance(value, Prefix):
                exact = block(1, self._bytes(value, field, name))
                packed += block(2, number(1, field.id) + block(2, exact))
            elif value.length > 0:  # a field that matches anything is left out (P4Runtime, 9.1.1)
                lpm = block(1, self._bytes(value.value, field, name)) + number(2, value.length)
                packed += block(2, number(1, field.id) + block(4, lpm))
        return packed

    def _find_signature(self, name: str) -> tuple[bytes, list[tuple[bytes, _Param]]]:
        """The packed id of an action, and of each of its parameters."""
        action = _find(self._actions, name, "action")
        params = [(number(2, one.id), _Param(one.name, one.bitwidth)) for one in action.params]
        return number(1, action.preamble.id), params

    def decode(self, table_name: str, message: Any) -> Entry:
        """Reads a TableEntry message, whether or not the server pads its values."""
        given = {field.field_id: field for field in message.match}
        match = tuple(
            _key(field, given.get(field.id)) for field in self._tables[table_name].match_fields
        )
        call = message.action.action
        action = _find(self._actions_by_id, call.action_id, "action")
        values = {param.param_id: _number(param.value) for param in call.params}
        params = tuple(values[param.id] for param in action.params)
        return Entry(table_name, match, action.preamble.name, params)


def _find(objects: dict[_Key, Any], key: _Key, kind: str) -> Any:
    if key not in objects:
        raise P4PriceError(f"the pipeline's P4Info has no {kind} {key}")
    return objects[key]


def _key(field: Any, given: Any) -> int | Prefix:
    if field.match_type != _LPM:
        return _number(given.exact.value)
    if given is None:
        return Prefix(0, 0)
    return Prefix(_number(given.lpm.value), given.lpm.prefix_len)


def _number(raw: bytes) -> int:
    return int.from_bytes(raw, "big")


def _bytes(value: int, field: Any, table: str) -> bytes:
    """The canonical, shortest byte string (P4Runtime, 8.3)."""
    if not 0 <= value < 1 << field.bitwidth:
        raise P4PriceError(
            f"table {table}: {field.name} is {value}, "
            f"but its {field.bitwidth} bits hold 0 to {(1 << field.bitwidth) - 1}"
        )
    return value.to_bytes(max(1, (value.bit_length() + 7) // 8), "big")


def _padded_bytes(value: int, field: Any, table: str) -> bytes:
    return _bytes(value, field, table).rjust((field.bitwidth + 7) // 8, b"\0")
