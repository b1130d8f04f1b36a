"""Reads and writes of table entries and counters, in a program that a P4Info describes."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, TypeVar

from p4price.proto import p4runtime_pb2 as p4rt
from p4price.switch import Cell, Count
from p4price_switch.core import Core
from p4price_switch.schema import Counter, Rule
from p4price_switch.server.codec import Codec, mismatch
from p4price_switch.server.status import Outcomes, attempt, invalid, unimplemented
from p4price_switch.tables import Entries, RequestError

_Object = TypeVar("_Object")
_LACKING = {"counter_data", "idle_timeout_ns", "meter_config", "meter_counter_data"}


class TableEntities:
    def __init__(self, info: Any, entries: Entries, actions: Mapping[int, Any]) -> None:
        self._id = info.preamble.id
        self._entries = entries
        self._codec = Codec(info, entries.table, actions)
        self._default = Rule((), entries.default)

    def write(self, change: int, entry: Any) -> None:
        if lacking := _LACKING.intersection(field.name for field, _ in entry.ListFields()):
            raise invalid(f"table {self._entries.table.name!r} has no {min(lacking)}")
        stored = entry.metadata, entry.controller_metadata
        if entry.is_default_action:
            if change != p4rt.Update.MODIFY or entry.match or entry.priority:
                raise invalid("a default entry can only be modified, and has no match or priority")
            self._entries.set_default(
                self._codec.read_call(entry) if entry.HasField("action") else None
            )
            self._default = Rule((), self._entries.default, 0, *stored)
        elif change == p4rt.Update.DELETE:
            self._entries.delete(self._codec.read_match(entry), entry.priority)
        else:
            store = self._entries.insert if change == p4rt.Update.INSERT else self._entries.modify
            match, call = self._codec.read_match(entry), self._codec.read_call(entry)
            store(Rule(match, call, entry.priority, *stored))

    def read(self, wanted: Any) -> Iterator[Any]:
        """Each field that `wanted` sets is a filter."""
        for rule in self._candidates(wanted):
            if (
                wanted.priority in (0, rule.priority)
                and wanted.action.action.action_id in (0, self._codec.action_ids[rule.call.action])
                and wanted.controller_metadata in (0, rule.controller_metadata)
                and wanted.metadata in (b"", rule.metadata)
            ):
                entity = p4rt.Entity()
                entry = entity.table_entry
                entry.table_id, entry.priority = self._id, rule.priority
                entry.controller_metadata, entry.metadata = rule.controller_metadata, rule.metadata
                if wanted.is_default_action:
                    entry.is_default_action = True
                else:
                    self._codec.write_match(rule.match, entry)
                self._codec.write_call(rule.call, entry)
                yield entity

    def _candidates(self, wanted: Any) -> list[Rule]:
        if wanted.is_default_action:
            if wanted.match or wanted.priority:
                raise invalid("a default entry has no match or priority")
            return [self._default]
        if not wanted.match:
            return self._entries.rules()
        match = self._codec.read_match(wanted)
        if self._entries.table.prioritised:
            return [rule for rule in self._entries.rules() if rule.match == match]
        found = self._entries.find(match)
        return [found] if found else []


class Entities:
    def __init__(self, p4info: Any, core: Core) -> None:
        self._core = core
        self._tables: dict[int, TableEntities] = {}
        self._counters: dict[int, Counter] = {}
        actions = {action.preamble.id: action for action in p4info.actions}
        for info in p4info.tables:
            if info.preamble.name not in core.tables:
                raise mismatch(f"table {info.preamble.name!r}")
            entries = core.tables[info.preamble.name]
            self._tables[info.preamble.id] = TableEntities(info, entries, actions)
        for info in p4info.counters:
            counter = core.counters.get(info.preamble.name)
            if counter is None or counter.size != info.size:
                raise mismatch(f"counter {info.preamble.name!r}")
            self._counters[info.preamble.id] = counter

    def write(self, update: Any) -> None:
        if update.type not in (p4rt.Update.INSERT, p4rt.Update.MODIFY, p4rt.Update.DELETE):
            raise invalid("an update needs a type")
        if _kind(update.entity) == "table_entry":
            entry = update.entity.table_entry
            _find(self._tables, entry.table_id, "table").write(update.type, entry)
            return
        entry = update.entity.counter_entry
        counter = _find(self._counters, entry.counter_id, "counter")
        if update.type != p4rt.Update.MODIFY:
            raise invalid("a counter can only be modified")
        count = Count(entry.data.packet_count, entry.data.byte_count)
        if min(count) < 0:
            raise invalid("a count cannot be negative")
        if entry.HasField("data"):
            self._core.write_counter(counter.name, _index(entry), count)

    def read(self, requests: Any) -> tuple[Iterator[Any], Outcomes]:
        """What was found, and the outcome of each request. Counters are read at one instant."""
        entries: list[Any] = []
        cells: list[tuple[int, int]] = []

        def look_up(request: Any) -> None:
            if _kind(request) == "table_entry":
                entries.extend(self._read_table(request.table_entry))
            else:
                cells.extend(self._cells(request.counter_entry))

        outcomes = attempt(look_up, requests)
        counts = self._core.read_counters([Cell(self._counters[key].name, at) for key, at in cells])
        return chain(entries, map(_counter_entity, cells, counts)), outcomes

    def _read_table(self, wanted: Any) -> list[Any]:
        if wanted.table_id == 0 and wanted.match:
            raise invalid("a match needs a table id")
        tables = _select(self._tables, wanted.table_id, "table")
        return [entity for table in tables.values() for entity in table.read(wanted)]

    def _cells(self, wanted: Any) -> list[tuple[int, int]]:
        """Each as a counter's id and an index."""
        index, cells = _index(wanted), []
        for key, counter in _select(self._counters, wanted.counter_id, "counter").items():
            self._core.counter(counter.name, index)
            cells += [(key, at) for at in (range(counter.size) if index is None else [index])]
        return cells


def _kind(entity: Any) -> str:
    kind: str | None = entity.WhichOneof("entity")
    if kind is None:
        raise invalid("the entity is empty")
    if kind not in ("table_entry", "counter_entry"):
        raise unimplemented(kind)
    return kind


def _find(objects: Mapping[int, _Object], key: int, kind: str) -> _Object:
    if key == 0:
        raise invalid(f"the {kind}'s id is missing")
    if key not in objects:
        raise RequestError("NOT_FOUND", f"the P4Info has no {kind} with id {key}")
    return objects[key]


def _select(objects: Mapping[int, _Object], key: int, kind: str) -> Mapping[int, _Object]:
    return {key: _find(objects, key, kind)} if key else objects


def _index(entry: Any) -> int | None:
    return int(entry.index.index) if entry.HasField("index") else None


def _counter_entity(cell: tuple[int, int], count: Count) -> Any:
    entity = p4rt.Entity()
    entry = entity.counter_entry
    entry.counter_id, entry.index.index = cell
    entry.data.packet_count, entry.data.byte_count = count
    return entity
